// Package linktemplate fills an object's names into the address of a dashboard, a log search or a runbook.
package linktemplate

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
)

// maxLength leaves room in a card for three links with the longest names.
const maxLength = 1000

// placeholder leaves alone the braces of JSON and of a log query, which such addresses often hold.
var placeholder = regexp.MustCompile(`\{\w+\}`)

// Template is an address that may hold {cluster}, {namespace}, {kind} and {name}.
type Template string

// Check returns what is wrong with the template, in words for whoever set it. The empty one is valid.
func (t Template) Check() error {
	if t == "" {
		return nil
	}
	for _, name := range placeholder.FindAllString(string(t), -1) {
		if _, known := valueOf(name, actions.Target{}); !known {
			return fmt.Errorf("%s is not one of {cluster}, {namespace}, {kind} and {name}", name)
		}
	}
	address, err := url.Parse(t.For(actions.Target{Cluster: "a", Namespace: "a", Kind: "a", Name: "a"}))
	switch {
	case len(t) > maxLength:
		return fmt.Errorf("it is longer than %d characters", maxLength)
	case err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http":
		return errors.New("it is not an http or https address")
	case address.User != nil:
		return errors.New("it holds a user name or a password, which every card would show")
	}
	return nil
}

// For returns the target's address. It is empty if the template asks for a name that the target lacks, as a node does a namespace.
func (t Template) For(target actions.Target) string {
	complete := true
	address := placeholder.ReplaceAllStringFunc(string(t), func(name string) string {
		value, _ := valueOf(name, target)
		complete = complete && value != ""
		return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") // so that it is right in a path too
	})
	if !complete {
		return ""
	}
	return unsafe.Replace(address)
}

// unsafe encodes what a browser lets a person paste, but would end a link in Slack's markup.
var unsafe = strings.NewReplacer(" ", "%20", "|", "%7C", "<", "%3C", ">", "%3E", `"`, "%22", "`", "%60", "{", "%7B", "}", "%7D")

func valueOf(placeholder string, target actions.Target) (value string, known bool) {
	switch placeholder {
	case "{cluster}":
		return target.Cluster, true
	case "{namespace}":
		return target.Namespace, true
	case "{kind}":
		return strings.ToLower(string(target.Kind)), true
	case "{name}":
		return target.Name, true
	}
	return "", false
}
