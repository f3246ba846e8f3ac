package command

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// flag describes an option as kubectl spells it. Any option can be typed as key=value; it needs an
// entry here to take the next word as its value, to take none, or to have other spellings.
type flag struct {
	// key is what a parser asks for, and the flag's long name.
	key string
	// aliases are its other names. One of a single letter is its shorthand.
	aliases []string
	// isSwitch marks a flag that takes no value.
	isSwitch bool
	// cosmetic marks a flag that only shapes kubectl's output or its waiting. It is accepted, and dropped.
	cosmetic bool
	// verbs, if set, are the only commands that know it. Elsewhere kubectl means something else by it.
	verbs []Verb
}

var flags = []flag{
	{key: "namespace", aliases: []string{"n", "ns"}},
	{key: "all-namespaces", aliases: []string{"A"}, isSwitch: true, verbs: []Verb{List, PodList, Autoscalers, Events}},
	{key: "context"},
	{key: "container", aliases: []string{"c"}},
	{key: "replicas"},
	{key: "current-replicas"},
	{key: "min"},
	{key: "max"},
	{key: "cpu", aliases: []string{"cpu-percent"}},
	{key: "memory", aliases: []string{"mem"}},
	{key: "pods"},
	{key: "surge"},
	{key: "unavailable"},
	{key: "from"},
	{key: "patch"},
	{key: "type"},
	{key: "revision", aliases: []string{"to-revision"}},
	{key: "reason"},
	{key: "for"},
	{key: "previous", aliases: []string{"p"}, isSwitch: true, verbs: []Verb{Logs}},
	{key: "since", verbs: []Verb{Logs, Timeline}},
	{key: "tail", verbs: []Verb{Logs}},
	{key: "grep", verbs: []Verb{Logs, List, PodList, Autoscalers}},
	{key: "all-containers", isSwitch: true, verbs: []Verb{Logs}},
	{key: "all-pods", isSwitch: true, verbs: []Verb{Logs}},
	{key: "selector", aliases: []string{"l"}, verbs: []Verb{Logs, Top, Pods, PodList, Park, Watch, Unwatch}},
	{key: "ignore-daemonsets", isSwitch: true},
	{key: "delete-emptydir-data", aliases: []string{"delete-local-data"}, isSwitch: true},
	{key: "full", isSwitch: true, verbs: []Verb{promote}},
	{key: "force", isSwitch: true},
	{key: "grace-period"},
	{key: "help", aliases: []string{"h"}, isSwitch: true},

	{key: "output", aliases: []string{"o"}, cosmetic: true},
	{key: "sort-by", cosmetic: true},
	{key: "label-columns", aliases: []string{"L"}, cosmetic: true},
	{key: "timeout", cosmetic: true},
	{key: "request-timeout", cosmetic: true},
	{key: "watch", aliases: []string{"w"}, isSwitch: true, cosmetic: true},
	{key: "wait", isSwitch: true, cosmetic: true},
	{key: "no-headers", isSwitch: true, cosmetic: true},
	{key: "show-labels", isSwitch: true, cosmetic: true},
	{key: "show-kind", isSwitch: true, cosmetic: true},
	{key: "show-events", isSwitch: true, cosmetic: true},
	{key: "ignore-not-found", isSwitch: true, cosmetic: true},
	{key: "timestamps", isSwitch: true, cosmetic: true},
	{key: "prefix", isSwitch: true, cosmetic: true},
	{key: "max-log-requests", cosmetic: true, verbs: []Verb{Logs}},
	{key: "follow", aliases: []string{"f"}, isSwitch: true, cosmetic: true, verbs: []Verb{Logs}},
}

// lookupFlag finds a flag by any of its names. Case counts only where two flags differ in nothing else.
func lookupFlag(name string) (flag, bool) {
	for _, spelling := range []string{name, strings.ToLower(name)} {
		if i := slices.IndexFunc(flags, func(f flag) bool { return f.key == spelling || slices.Contains(f.aliases, spelling) }); i >= 0 {
			return flags[i], true
		}
	}
	return flag{key: strings.ToLower(name)}, false
}

// option is a flag as it was given.
type option struct {
	flag
	value string
	// typed is how a refusal names it. That of a flag leaves out its value, which may be a secret.
	typed string
}

var (
	flagStart  = regexp.MustCompile(`^-+[a-zA-Z]|^--$`)
	optionName = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9./-]*=`)
)

// isOption reports whether a word is a flag, or has the form key=value.
func (w word) isOption() bool {
	return !w.quoted && (flagStart.MatchString(w.text) || optionName.MatchString(w.text))
}

// isUnknownFlag reports whether a word is a long flag that no command has, with or without a value.
func isUnknownFlag(text string) bool {
	name, _, _ := strings.Cut(strings.Trim(text, "-`*_~"), "=")
	_, known := lookupFlag(name)
	return strings.HasPrefix(text, "--") && flagStart.MatchString(text) && !known
}

// readOption reads the option that starts the words, as kubectl would, and returns the words after it.
// It reports false for a flag that no command has.
func readOption(words []word) (given option, rest []word, known bool, err error) {
	typed, rest := words[0].text, words[1:]
	body := strings.TrimLeft(typed, "-")
	name, value, hasValue := strings.Cut(body, "=")
	f, known := lookupFlag(name)
	dashes := strings.TrimSuffix(typed, body)
	if dashes != "" {
		typed = dashes + name
	}
	if dashes == "-" && !known && len(name) > 1 {
		// In -nshop the rest of the word is a value. In -pf it is more shorthands.
		f, known = lookupFlag(body[:1])
		value, hasValue = body[1:], !f.isSwitch
		if !known {
			return option{typed: typed}, nil, false, nil
		}
		if typed = typed[:2]; f.isSwitch {
			rest = slices.Insert(slices.Clone(rest), 0, word{text: "-" + value})
		}
	}
	switch {
	case !known && dashes != "":
		return option{typed: typed}, nil, false, nil
	case hasValue:
		f.cosmetic = f.cosmetic && dashes != "" // timeout=5m is no flag of kubectl's
	case f.isSwitch:
		value = "true"
	case len(rest) == 0:
		return option{}, nil, false, &Error{fmt.Sprintf("“%s” needs a value.", typed), "Put it after the option, as in -n shop."}
	default:
		value, rest = rest[0].text, rest[1:]
	}
	if f.isSwitch && value != "true" && value != "false" {
		return option{}, nil, false, &Error{fmt.Sprintf("“%s” is neither true nor false.", words[0].text), "Leave out its value."}
	}
	return option{flag: f, value: value, typed: typed}, rest, true, nil
}

// checkFlags refuses the first flag that the command cannot know, and drops those that are cosmetic.
func (w *words) checkFlags(verb Verb, usage string) error {
	for _, given := range w.options {
		switch {
		case given.verbs == nil || slices.Contains(given.verbs, verb):
		case given.key == "selector":
			return refuseSelector(given.typed, usage)
		case given.key == "grep":
			return notUnderstood("grep", "It searches only logs and lists. Leave it out.")
		default:
			return notUnderstood(given.typed, usage)
		}
	}
	if w.unknownFlag != "" {
		return notUnderstood(w.unknownFlag, usage)
	}
	w.options = slices.DeleteFunc(w.options, func(given option) bool { return given.cosmetic })
	if w.isOn("all-namespaces") {
		w.option("namespace") // as in kubectl, it overrides a namespace
	}
	return nil
}

func notUnderstood(typed, next string) error {
	return &Error{fmt.Sprintf("I don’t understand “%s” here.", typed), next}
}
