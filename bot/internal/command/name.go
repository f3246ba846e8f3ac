package command

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/deckhand-bot/deckhand/actions"
)

// readName takes [KIND] [NAMESPACE/][KIND/]NAME from the line. kubectl's form has no namespace, and may have no name.
func readName(w *words, target *actions.Target) error {
	kind, isKind := actions.ParseKind(w.peek(0))
	switch {
	case isKind && (len(w.plain) > 1 || w.kubectl): // alone, "deploy" is otherwise a name
		target.Kind = kind
		w.next()
		if len(w.plain) == 0 {
			return nil
		}
	case w.kubectl && !strings.Contains(w.peek(0), "/") && (len(w.plain) > 1 || OtherKind(w.peek(0)) != nil):
		return unknownKind(w.peek(0))
	}
	typed := w.next()
	parts := strings.Split(typed, "/")
	target.Name = parts[len(parts)-1]
	namespace := ""
	for _, part := range parts[:len(parts)-1] {
		kind, isKind := actions.ParseKind(part)
		switch {
		case isKind && (target.Kind == "" || w.kubectl && kind == target.Kind):
			target.Kind = kind
		case isKind && w.kubectl:
			return &Error{fmt.Sprintf("Two kinds are named: %s and %s.", target.Kind, kind), "Keep the one you mean, as in deploy/web."}
		case namespace != "" || part == "":
			return badName(typed)
		case w.kubectl, target.Namespace != "" && target.Namespace != part && OtherKind(part) != nil:
			return unknownKind(part)
		default:
			namespace = part
		}
	}
	if checkName(target.Name) != nil {
		return badName(typed)
	}
	return setNamespace(target, namespace)
}

func checkName(name string) error {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return badName(name)
	}
	return nil
}

// takeNamespace takes -n NAMESPACE, in any of its spellings.
func takeNamespace(w *words, target *actions.Target) error {
	namespace, given := w.option("namespace")
	if given && namespace == "" {
		return &Error{"The namespace is empty.", "Name it, as in -n shop."}
	}
	return setNamespace(target, strings.ToLower(namespace))
}

func badName(typed string) error {
	return &Error{fmt.Sprintf("“%s” is not a Kubernetes name.", typed), "Type it like web, shop/web or deploy/web."}
}

func setNamespace(target *actions.Target, namespace string) error {
	switch {
	case namespace == "":
		return nil
	case len(validation.IsDNS1123Label(namespace)) > 0:
		return &Error{
			fmt.Sprintf("“%s” is not a namespace or a kind that I know.", namespace),
			"Type it like shop/web, deploy/web or -n shop.",
		}
	case target.Namespace != "" && target.Namespace != namespace:
		return &Error{fmt.Sprintf("Two namespaces are named: %s and %s.", namespace, target.Namespace), "Keep the one you mean."}
	}
	target.Namespace = namespace
	return nil
}

func looksNumeric(text string) bool {
	return strings.Trim(text, "+-.0123456789") == ""
}
