package ticket

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// quantityKeys are the JSON keys under which an action holds quantities.
var quantityKeys = []string{"request", "limit", "requests", "limits", "each"}

var exponent = regexp.MustCompile(`(^|:)[\s"\pZ\x85]*[-+]?[0-9.]*[eE][-+]?[0-9]+([\s",}\pZ\x85]|$)`)

// holdsExponent finds a quantity such as "1e-999999999", which would stall Kubernetes' parser from
// inside json.Unmarshal. It reads keys as that does: unescaped, in any case, and each repeat.
func holdsExponent(value string) bool {
	decoder := json.NewDecoder(strings.NewReader(value))
	decoder.UseNumber()
	for {
		token, err := decoder.Token()
		if err != nil {
			return false
		}
		key, _ := token.(string)
		isKey := strings.HasPrefix(strings.TrimSpace(value[decoder.InputOffset():]), ":")
		if !isKey || !slices.ContainsFunc(quantityKeys, func(name string) bool { return strings.EqualFold(name, key) }) {
			continue
		}
		var amounts json.RawMessage
		if decoder.Decode(&amounts) != nil || exponent.Match(amounts) {
			return true
		}
	}
}
