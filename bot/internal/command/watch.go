package command

import (
	"k8s.io/apimachinery/pkg/labels"

	"github.com/deckhand-bot/deckhand/actions"
)

// The verbs of watches. Mute is a button's, and cannot be typed.
const (
	Watch   Verb = "watch"
	Unwatch Verb = "unwatch"
	Mute    Verb = "mute"
)

// Watching is what a watch asks for beside its target, whose name may be a namespace's. Its JSON is a stored format.
type Watching struct {
	Selector string `json:"selector,omitempty"`
	Deploys  bool   `json:"deploys,omitempty"`
	Next     bool   `json:"next,omitempty"`
}

// WatchedKinds are what the name of a watch may mean, beside a namespace and an operator's object.
func WatchedKinds() []actions.Kind { return can(actions.KeepsPods, actions.RunsToEnd) }

// parseWatch takes a namespace, a workload or a label selector, and then "deploys" or "next". Alone, either word is a name.
func parseWatch(w *words, r *Write) error {
	var picked Read
	if err := parseSelector(w, &picked); err != nil {
		return err
	}
	r.Watching.Selector = picked.Selector
	placed := r.Watching.Selector != "" || r.Change.Target.Namespace != ""
	if last := len(w.plain) - 1; last > 0 || last == 0 && placed {
		r.Watching.Deploys, r.Watching.Next = w.peek(last) == "deploys", w.peek(last) == "next"
		if r.Watching.Deploys || r.Watching.Next {
			w.plain = w.plain[:last]
		}
	}
	if len(w.plain) > 0 {
		if err := readName(w, &r.Change.Target); err != nil {
			return err
		}
	}
	return r.Watching.validate(*r)
}

func (watching Watching) validate(w Write) error {
	target := w.Change.Target
	switch _, err := labels.Parse(watching.Selector); {
	case w.Verb != Watch && w.Verb != Unwatch:
		return nil
	case err != nil || len(watching.Selector) > maxWatchSelector:
		return &Error{"That is not a label selector that I can keep.", "Write a short one, such as -l team=pay."}
	case watching.Selector != "" && target.Name != "":
		return &Error{"That has both a name and a label selector.", "Keep the one you mean. For labels in one namespace, add -n shop."}
	case target.Kind != "" && !target.Kind.Can(actions.KeepsPods) && !target.Kind.Can(actions.RunsToEnd):
		return &Error{"I watch workloads, Jobs and CronJobs, and no " + target.Kind.Noun() + ".", "Name one of those, or a namespace."}
	case watching.Next && target.Name == "":
		return &Error{"“next” follows the next deploy of one workload.", "Name it, as in “watch web next”."}
	}
	return nil
}

const maxWatchSelector = 200
