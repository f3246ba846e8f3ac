package command

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/deckhand-bot/deckhand/actions"
)

// takeCount reads "to 5" and "5 replicas" as 5, and tells the count from a name that is all digits.
func takeCount(w *words) {
	fromEnd := func(i int) string { return w.peek(len(w.plain) - i) }
	if len(w.plain) > 2 && looksNumeric(fromEnd(2)) && slices.Contains([]string{"replica", "replicas", "pod", "pods"}, fromEnd(1)) {
		w.plain = w.plain[:len(w.plain)-1]
	}
	_, afterKind := actions.ParseKind(w.peek(0))
	switch {
	case len(w.plain) < 2 || w.has("replicas") || !looksNumeric(fromEnd(1)):
	case len(w.plain) > 2 && fromEnd(2) == "to":
		w.lastAsOption("replicas")
		w.plain = w.plain[:len(w.plain)-1]
	case len(w.plain) == 2 && (!afterKind || !w.kubectl): // in "deploy 5", deploy is a name
		w.lastAsOption("replicas")
	}
}

func parseScale(w *words, r *Write) error {
	text, given := w.option("replicas")
	if !given && len(w.plain) > 0 {
		text, given = w.next(), true
	}
	if !given {
		return nil
	}
	to, err := Replicas(text)
	if err != nil {
		return err
	}
	scale := actions.Scale{To: to}
	if text, ok := w.option("current-replicas"); ok {
		from, err := Replicas(text)
		if err != nil {
			return err
		}
		scale.From = &from
	}
	r.Change.Action, r.Form = scale, false
	return nil
}

func parseBounds(w *words, r *Write) error {
	var bounds actions.Bounds
	for key, field := range map[string]**int32{"min": &bounds.Min, "max": &bounds.Max} {
		if text, ok := w.option(key); ok {
			count, whole := Whole(text)
			if !whole {
				return &Error{BoundsRule, "Use whole numbers, as in min=3 max=12."}
			}
			*field, r.Form = &count, false
		}
	}
	if text, ok := w.option("cpu"); ok {
		percent, err := Percent(text)
		if err != nil {
			return err
		}
		bounds.CPU, r.Form = &percent, false
	}
	r.Change.Action = bounds
	return nil
}

func parseResize(w *words, r *Write) error {
	container, err := takeContainer(w)
	if err != nil {
		return err
	}
	resize := actions.Resize{Container: container}
	if text, ok := w.option("pods"); ok {
		count, whole := Whole(text)
		if !whole || count < 1 {
			return &Error{fmt.Sprintf("“%s” is not a number of pods.", text), "Use a whole number of at least one, as in pods=1."}
		}
		resize.Pods = int(count)
	}
	// Any other option is offered as a resource, so that gpu=1 is told why it cannot be resized.
	for _, given := range slices.Clone(w.options) {
		if strings.HasPrefix(given.typed, "-") && given.key != "cpu" && given.key != "memory" {
			continue // a flag is left over, and refused by its name
		}
		size, err := parseSize(corev1.ResourceName(given.key), given.value)
		if err != nil {
			return err
		}
		switch corev1.ResourceName(given.key) {
		case corev1.ResourceCPU:
			resize.CPU = size
		case corev1.ResourceMemory:
			resize.Memory = size
		default:
			continue
		}
		w.option(given.key)
		r.Form = false
	}
	r.Change.Action = resize
	return nil
}

func parseSize(name corev1.ResourceName, text string) (actions.Size, error) {
	requestText, limitText, hasLimit := strings.Cut(text, "/")
	request, err := actions.ParseQuantity(name, requestText)
	if err != nil || !hasLimit {
		return actions.Size{Request: &request}, err
	}
	limit, err := actions.ParseQuantity(name, limitText)
	return actions.Size{Request: &request, Limit: &limit}, err
}

func parsePreview(w *words, r *Read) (err error) {
	if text, ok := w.option("surge"); ok {
		r.Surge, err = podCount(text)
		if err != nil {
			return err
		}
	}
	if text, ok := w.option("unavailable"); ok {
		r.Unavailable, err = podCount(text)
	}
	return err
}

func parseRollback(w *words, r *Write) error {
	text, ok := w.option("revision")
	if !ok {
		return nil
	}
	revision, whole := Whole(text)
	if !whole {
		return &Error{fmt.Sprintf("“%s” is not a revision.", text), "Use a number from the rollout history."}
	}
	r.Change.Action = actions.Rollback{Revision: int64(revision)}
	return nil
}

// parseDelete reads --force as kubectl does: alone or with a grace period of zero, it does not wait.
func parseDelete(w *words, r *Write) error {
	isPod := r.Change.Target.Kind == "" || r.Change.Target.Kind == actions.KindPod
	if grace, given := w.peekOption("grace-period"); given && (grace != "0" || !w.has("force")) {
		return &Error{"“--grace-period” can only be 0, and only with --force.", "Leave it out to give the pod its own grace period."}
	}
	if isPod && w.isOn("force") {
		w.option("grace-period")
		r.Change.Target.Kind, r.Change.Action = actions.KindPod, actions.DeletePod{Now: true}
	}
	return nil
}

// takeEventsFor reads kubectl's --for KIND/NAME as the name.
func takeEventsFor(w *words) {
	if object, given := w.option("for"); given {
		w.push(object)
	}
}

func takeContainer(w *words) (string, error) {
	text, given := w.option("container")
	name := strings.ToLower(text)
	if given && len(validation.IsDNS1123Label(name)) > 0 {
		return "", &Error{fmt.Sprintf("“%s” is not a container’s name.", text), "Name it as the pod does, as in container=app."}
	}
	return name, nil
}

// parseHelp takes a command under any of its names. Other text is left for the help to match.
func parseHelp(w *words, r *Read) error {
	if len(w.plain) > 0 {
		w.plain[0].text = strings.TrimPrefix(w.plain[0].text, "/")
	}
	if spec, named := pickSpec(w); named {
		r.Filter = string(spec.Verb)
		return nil
	}
	return parseFilter(w, r)
}

func parseFilter(w *words, r *Read) error {
	r.Filter = w.next()
	word, rest, _ := strings.Cut(r.Filter, "/")
	if kind, ok := actions.ParseKind(word); ok && kind.Can(actions.KeepsPods) {
		r.Target.Kind, r.Filter = kind, rest
	}
	return takeGrep(w, r)
}

// takeGrep reads grep=TEXT, or a pipe to grep, as the filter of a listing.
func takeGrep(w *words, r *Read) error {
	if text, given := w.peekOption("grep"); given && r.Filter == "" {
		w.option("grep")
		r.Filter = strings.ToLower(text)
	}
	if len(r.Filter) > 63 {
		return &Error{"That filter is too long.", "Use a part of the name."}
	}
	return nil
}

// parseOptionalName takes a name that need not resolve: history outlives what it is about.
func parseOptionalName(w *words, r *Read) error {
	if len(w.plain) == 0 {
		return nil
	}
	return readName(w, &r.Target)
}

func parseNamespace(w *words, r *Write) error {
	return setNamespace(&r.Change.Target, w.next())
}

func showPod(request Request) Request {
	_, pod := request.Subject()
	return About(Pod, pod)
}

func deletePod(request Request) Request {
	write, _ := request.(Write)
	deletion, _ := write.Change.Action.(actions.DeletePod) // --force has made it one already
	write.Change.Action = deletion
	return write
}
