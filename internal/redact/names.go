package redact

import (
	"slices"
	"strings"
)

// content is what the name of a key says of its value.
type content int

const (
	nothingSecret content = iota
	// password may be a plain word, which a token never is.
	password
	token
)

var (
	passwordEndings = strings.Fields("password passwd passphrase")
	tokenEndings    = strings.Fields("secret token credential credentials authorization cookie apikey accesskey secretkey privatekey " +
		"accountkey appkey authkey clientkey encryptionkey signingkey masterkey licensekey subscriptionkey")
	// forms may follow those, as in client-key-data.
	forms = strings.Fields("base b data value hash confirm confirmation old new")
	// facts end a name whose value only tells of a secret, as DB_PASSWORD_FILE does.
	facts = strings.Fields("name names namespace ref id arn file path dir url uri endpoint type count length ttl at in expiry expires " +
		"expired expiration timeout seconds enabled required policy version reset changed")
)

// contentOf goes mostly by how a name ends, so secretName and token_count hold nothing secret.
func contentOf(key string) content {
	words := wordsOf(key)
	if len(words) > 1 && slices.Contains(forms, words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	if len(words) == 0 {
		return nothingSecret
	}
	last, joined := words[len(words)-1], strings.Join(words[max(0, len(words)-2):], "")
	ends := func(ending string) bool { return strings.HasSuffix(joined, ending) }
	switch {
	case slices.ContainsFunc(passwordEndings, ends), last == "pass", last == "pwd":
		return password
	case slices.ContainsFunc(tokenEndings, ends), last == "auth", last == "sig", last == "signature", strings.HasSuffix(key, "_KEY"):
		return token
	case !strings.Contains(key, "_") || slices.Contains(facts, last):
		return nothingSecret
	// A variable can have the word in its middle, as DB_PASSWORD_PROD has.
	case slices.Contains(words, "password"):
		return password
	case slices.Contains(words, "secret"), strings.Contains(key, "TOKEN_"), strings.Contains(key, "API_KEY_"):
		return token
	}
	return nothingSecret
}

// wordsOf splits snake_case, kebab-case and camelCase into words in lower case. Digits are left out.
func wordsOf(key string) []string {
	lower, words, start := strings.ToLower(key), make([]string, 0, 4), 0
	for i := 0; i <= len(key); i++ {
		breaks := i == len(key) || !isLetter(key[i])
		startsHump := !breaks && i > start && key[i] != lower[i] && key[i-1] == lower[i-1]
		if (breaks || startsHump) && i > start {
			words, start = append(words, lower[start:i]), i
		}
		if breaks {
			start = i + 1
		}
	}
	return words
}
