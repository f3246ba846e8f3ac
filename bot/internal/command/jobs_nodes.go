package command

import "github.com/deckhand-bot/deckhand/actions"

const clearJob Verb = "clear"

// suspendInstead returns what pausing or resuming means for a CronJob.
func suspendInstead(request Request) Request {
	write, _ := request.(Write)
	if pause, ok := write.Change.Action.(actions.Pause); ok {
		write.Change.Action = actions.Suspend{Suspended: pause.Paused}
	}
	return write
}

// clearInstead returns what deleting means for a Job.
func clearInstead(request Request) Request {
	write, _ := request.(Write)
	write.Verb, write.Change.Action, write.Form = clearJob, actions.ClearJob{}, false
	return write
}

// parsePods reads -l as the list of those pods, whosever they are.
func parsePods(w *words, r *Read) error {
	err := parseSelector(w, r)
	if r.Selector != "" {
		r.Verb = PodList
	}
	return err
}

// parseDrain reads kubectl's flags. DaemonSets' pods always stay, and pods that nothing would recreate never go.
func parseDrain(w *words, r *Write) error {
	w.option("ignore-daemonsets")
	if w.isOn("force") {
		return &Error{
			"A drain of mine leaves the pods that nothing would recreate, so it has no “--force”.", "Leave it out, and evict those by name.",
		}
	}
	r.Change.Action = actions.Drain{LocalData: w.isOn("delete-emptydir-data")}
	return nil
}

// parseTop reads "top pods" as the whole namespace, and "top nodes" as their list.
func parseTop(w *words, r *Read) error {
	listed := r.Target.Kind
	if r.Target.Name != "" {
		if listed, _ = actions.ParseKind(r.Target.Name); r.Target.Kind != "" {
			listed = ""
		}
	}
	switch {
	case listed.Can(actions.HostsPods):
		*r = Read{Verb: Nodes}
		return nil
	case r.Target.Name == "" || listed == actions.KindPod:
		r.Target.Kind, r.Target.Name = "", ""
	}
	return parseSelector(w, r)
}
