package command

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/deckhand-bot/deckhand/actions"
)

var shortKinds = map[string]actions.Kind{
	"deploy": actions.KindDeployment,
	"sts":    actions.KindStatefulSet,
	"ds":     actions.KindDaemonSet,
	"po":     actions.KindPod,
	"hpa":    actions.KindAutoscaler, "autoscaler": actions.KindAutoscaler,
}

// kindOf reads kubectl's spellings of a kind: short, singular or plural, with or without its group.
func kindOf(text string) (actions.Kind, bool) {
	name, group, _ := strings.Cut(text, ".")
	if !slices.Contains([]string{"", "apps", "v1.apps", "batch", "autoscaling", "v2.autoscaling"}, group) {
		return "", false
	}
	if kind, ok := shortKinds[name]; ok {
		return kind, true
	}
	for _, spec := range Grammar() {
		for _, kind := range spec.Kinds {
			if lower := strings.ToLower(string(kind)); name == lower || name == lower+"s" {
				return kind, true
			}
		}
	}
	return "", false
}

// readName takes [KIND] [NAMESPACE/][KIND/]NAME from the line.
func readName(w *words, target *actions.Target) error {
	// In "deploy 5", deploy is a name.
	if kind, ok := kindOf(w.peek(0)); ok && w.peek(1) != "" && !looksNumeric(w.peek(1)) {
		target.Kind = kind
		w.next()
	}
	typed := w.next()
	parts := strings.Split(typed, "/")
	target.Name = parts[len(parts)-1]
	namespace := ""
	for _, part := range parts[:len(parts)-1] {
		kind, isKind := kindOf(part)
		switch {
		case isKind && target.Kind == "":
			target.Kind = kind
		case namespace == "" && part != "":
			namespace = part
		default:
			return badName(typed)
		}
	}
	if len(validation.IsDNS1123Subdomain(target.Name)) > 0 {
		return badName(typed)
	}
	return setNamespace(target, namespace)
}

func badName(typed string) error {
	return &Error{fmt.Sprintf("“%s” is not a Kubernetes name.", typed), "Type it like web, shop/web or deploy/web."}
}

func setNamespace(target *actions.Target, namespace string) error {
	switch {
	case namespace == "":
		return nil
	case len(validation.IsDNS1123Label(namespace)) > 0:
		return &Error{fmt.Sprintf("“%s” is not a namespace or a kind that I know.", namespace), "Type it like shop/web, deploy/web or -n shop."}
	case target.Namespace != "" && target.Namespace != namespace:
		return &Error{fmt.Sprintf("Two namespaces are named: %s and %s.", namespace, target.Namespace), "Keep the one you mean."}
	}
	target.Namespace = namespace
	return nil
}

func looksNumeric(text string) bool {
	return strings.Trim(text, "+-.0123456789") == ""
}
