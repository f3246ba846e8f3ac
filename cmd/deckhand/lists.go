package main

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot"
)

// The types of settings that are lists. Each is an [envconfig.Decoder] that names every bad item.
type (
	channelIDs      []string
	personIDs       []string
	namespaces      []string
	disabledActions []string
	cronJobNames    []string
	destinations    []string
	customKinds     []schema.GroupResource
)

func (ids *channelIDs) Decode(text string) error {
	*ids = splitList(text)
	return checkEach(*ids, checkChannelID)
}

func (ids *personIDs) Decode(text string) error {
	*ids = splitList(text)
	return checkEach(*ids, checkPersonID)
}

func (n *namespaces) Decode(text string) error {
	*n = splitList(text)
	switch {
	case !slices.Contains(*n, "*"):
		return checkEach(*n, checkNamespace)
	case len(*n) > 1:
		return badValue{"* stands beside names", "Keep either * or the names."}
	}
	return nil
}

func (n *namespaces) orNilForAll() []string {
	if slices.Contains(*n, "*") {
		return nil
	}
	return *n
}

func (d *disabledActions) Decode(text string) error {
	*d = splitList(text)
	known := slices.DeleteFunc(bot.Actions(), func(action string) bool { return action == "view" })
	return checkEach(*d, func(action string) error {
		if slices.Contains(known, action) {
			return nil
		}
		return badValue{quote(action) + " is not an action that can be switched off", "Choose from " + strings.Join(known, ", ") + "."}
	})
}

// integrations is a list of names, in which "auto" stands for several and "none" for an empty list.
type integrations struct {
	auto  bool
	named []actions.Integration
}

func (i *integrations) Decode(text string) error {
	names := splitList(text)
	return checkEach(names, func(name string) error {
		var integration actions.Integration
		switch {
		case name == "auto":
			i.auto = true
		case name == "none" && len(names) > 1:
			return badValue{"none stands beside names", "Keep either none or the names."}
		case name == "none":
		case integration.UnmarshalText([]byte(name)) != nil:
			return badValue{
				quote(name) + " is not an integration",
				"Choose from auto, none, flux, argocd, keda, rollouts, helm, jobs, nodes, quotas, services, volumes.",
			}
		default:
			i.named = append(i.named, integration)
		}
		return nil
	})
}

// Decode takes any names and addresses, as Argo CD does.
func (d *destinations) Decode(text string) error { //nolint:unparam // It implements envconfig.Decoder.
	*d = splitList(text)
	return nil
}

func (n *cronJobNames) Decode(text string) error {
	*n = splitList(text)
	return checkEach(*n, func(name string) error {
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			return badValue{quote(name) + " is not the name of a CronJob", "Give the name alone, with no namespace, as in nightly-report."}
		}
		return nil
	})
}

func (k *customKinds) Decode(text string) error {
	return checkEach(splitList(text), func(name string) error {
		resource := schema.ParseGroupResource(name)
		// The group of a custom resource always has a dot.
		if len(validation.IsDNS1123Subdomain(name)) > 0 || !strings.Contains(resource.Group, ".") {
			return badValue{
				quote(name) + " is not the name of a custom resource", "Write it as \"kubectl get crd\" does, as in clusters.postgresql.cnpg.io.",
			}
		}
		*k = append(*k, resource)
		return nil
	})
}

// splitList splits at commas and spaces, which no item can hold, and drops repeats.
func splitList(text string) []string {
	var items []string
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

func checkEach(items []string, check func(string) error) error {
	var errs []error
	for _, item := range items {
		errs = append(errs, check(item))
	}
	return errors.Join(errs...)
}
