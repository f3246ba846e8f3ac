package command

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/deckhand-bot/deckhand/actions"
)

// Some of kubectl's lines ask for what a command of the bot does, in other words. This file puts them in the bot's, or points to those.

// translate rewrites "create job --from" and "patch" as the commands that do the same. It leaves any other line as it is.
func (w *words) translate() error {
	kind, _ := actions.ParseKind(strings.Split(w.peek(1), "/")[0])
	switch {
	case w.unknownFlag != "" && kind != "" && (w.peek(0) == "patch" || w.peek(0) == "create" && kind == actions.KindJob):
		return notUnderstood(w.unknownFlag, ownWords(w.peek(0), kind))
	case w.peek(0) == "create" && kind == actions.KindJob:
		return w.translateCreateJob()
	case w.peek(0) == "patch" && kind != "":
		return w.translatePatch(kind)
	}
	return nil
}

// translateCreateJob drops the Job's name. The plan gives one of its own, by which a repeat is refused.
func (w *words) translateCreateJob() error {
	from, _ := w.option("from")
	source, _, _ := strings.Cut(from, "/")
	if kind, _ := actions.ParseKind(source); !kind.Can(actions.Scheduled) {
		return &Error{"I start a Job only from a CronJob.", ownWords("create", actions.KindJob)}
	}
	w.kubectl, w.plain = true, []word{{text: "run"}, {text: from}}
	return nil
}

// patchable gives, for each field of a spec that a command sets, that command and its option. A switch has a verb for each value instead.
var patchable = map[string]struct {
	can          actions.Capability
	verb, option string
	verbIfFalse  string
}{
	"minReplicas":     {can: actions.HasBounds, verb: string(Bounds), option: "min"},
	"maxReplicas":     {can: actions.HasBounds, verb: string(Bounds), option: "max"},
	"minReplicaCount": {can: actions.HasBounds, verb: string(Bounds), option: "min"},
	"maxReplicaCount": {can: actions.HasBounds, verb: string(Bounds), option: "max"},
	"replicas":        {can: actions.Scalable, verb: string(Scale), option: "replicas"},
	"suspend":         {can: actions.Scheduled, verb: "suspend", verbIfFalse: "resume"},
	"paused":          {can: actions.Pausable, verb: "pause", verbIfFalse: "resume"},
	"unschedulable":   {can: actions.HostsPods, verb: "cordon", verbIfFalse: "uncordon"},
}

// translatePatch carries out a patch only if one command does all of it.
func (w *words) translatePatch(kind actions.Kind) error {
	w.option("type") // the patch's own shape tells
	text, _ := w.option("patch")
	fields := specFields(text)
	refusal := &Error{"I apply no patches, and no command of mine does all that this one asks.", ownWords("patch", kind)}
	var verbs []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		field, known := patchable[name]
		on, isSwitch := fields[name].(bool)
		number, isNumber := fields[name].(float64)
		switch {
		case !known || !kind.Can(field.can) || w.has(field.option):
			return refusal
		case isNumber && field.option != "":
			w.options = append(w.options, option{flag: flag{key: field.option}, value: fmt.Sprint(number), typed: name})
		case !isSwitch || field.option != "":
			return refusal
		case !on:
			field.verb = field.verbIfFalse
		}
		verbs = append(verbs, field.verb)
	}
	if len(slices.Compact(verbs)) != 1 {
		return refusal
	}
	w.kubectl, w.plain[0] = true, word{text: verbs[0]}
	return nil
}

// specFields returns the fields of a spec that a merge patch or a JSON patch sets. It returns none if the patch does anything else.
func specFields(patch string) map[string]any {
	var merge struct {
		Spec map[string]any `json:"spec"`
	}
	if yaml.UnmarshalStrict([]byte(patch), &merge) == nil {
		return merge.Spec
	}
	var operations []struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	if yaml.UnmarshalStrict([]byte(patch), &operations) != nil {
		return nil
	}
	fields := map[string]any{}
	for _, operation := range operations {
		name, inSpec := strings.CutPrefix(operation.Path, "/spec/")
		if !inSpec || operation.Op != "replace" && operation.Op != "add" {
			return nil
		}
		fields[name] = operation.Value
	}
	return fields
}

// ownWords is the next step for one of kubectl's commands that the bot lacks. The kind is the one after the verb, if any.
func ownWords(verb string, kind actions.Kind) string {
	usage := func(verbs ...Verb) string {
		var synopses []string
		for _, verb := range verbs {
			spec, _ := Lookup(verb)
			synopses = append(synopses, spec.Synopsis())
		}
		return "The nearest that I have: " + strings.Join(synopses, "; ")
	}
	edits := verb == "patch" || verb == "edit"
	switch {
	case verb == "create" && kind == actions.KindJob:
		return usage("run")
	case verb == "autoscale", edits && kind.Can(actions.HasBounds):
		return usage(Bounds)
	case edits && kind.Can(actions.Scheduled):
		return usage("suspend")
	case edits && kind.Can(actions.RunsToEnd):
		return usage("stop")
	case verb == "taint", edits && kind.Can(actions.HostsPods):
		return usage("cordon", "drain")
	case edits && kind.Can(actions.Scalable):
		return usage(Scale, "resize", "rollout undo")
	case verb == "set", edits && kind.Can(actions.RunsContainers):
		return usage("resize", "rollout undo")
	}
	return "Ask me for “help” to see the commands."
}

// readPipe reads what follows a "|". A grep for plain text is an option of its own; there is no shell for anything else.
func readPipe(text string) (word, error) {
	const next = `I look for plain text in logs and lists, as in logs web grep="timed out". Lists put what is unwell first.`
	command, err := tokenize(text)
	if len(command) == 0 || !slices.Contains([]string{"grep", "egrep", "fgrep"}, command[0].text) {
		return word{}, refuseShell("|")
	}
	if err != nil {
		return word{}, err
	}
	var patterns []string
	anyCase, fixed := false, command[0].text == "fgrep"
	for _, each := range command[1:] {
		switch {
		case each.quoted || !strings.HasPrefix(each.text, "-"):
			patterns = append(patterns, each.text)
		case each.text == "--ignore-case", strings.Trim(each.text, "-iEFe") == "":
			anyCase, fixed = anyCase || strings.Contains(each.text, "i"), fixed || strings.Contains(each.text, "F")
		case each.text != "--line-buffered" && !strings.HasPrefix(each.text, "--color"):
			return word{}, notUnderstood("grep "+each.text, next)
		}
	}
	switch {
	case len(patterns) != 1:
		return word{}, &Error{"That grep has to have one text to look for.", next}
	case !fixed && strings.ContainsAny(patterns[0], `|\^$*[+?`):
		return word{}, &Error{fmt.Sprintf("“%s” is a pattern, and I match none.", patterns[0]), next}
	case anyCase:
		patterns[0] = strings.ToLower(patterns[0]) // without a capital letter, it matches in any case
	}
	return word{text: "grep=" + patterns[0]}, nil
}

func refuseShell(syntax string) error {
	return &Error{fmt.Sprintf("“%s” is for a shell, and I run none.", syntax), "Send one command, with no pipe, redirection or substitution."}
}

// refuseSelector points from -l, on a command that takes names, to the way to find those.
func refuseSelector(typed, usage string) error {
	return notUnderstood(typed, "Labels choose only pods to look at, in “pods”, “top” and “logs”. Here, give names. "+usage)
}
