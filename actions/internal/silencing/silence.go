// Package silencing has the handler of [actions.Silence], which writes to Alertmanager and not to the cluster.
package silencing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/alertmanager"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/internal/backoff"
)

const (
	// asGoodAsOver is how close to its end a silence is left to run out.
	asGoodAsOver = 2 * time.Second
	// landingTimeout is how long a write of several waits to see one whose reply was lost, before it gives up the rest.
	landingTimeout = 3 * time.Second
)

// Handler carries out [actions.Silence].
type Handler struct{ Client *kube.Client }

// Plan lists the alerts that the silence would cover.
func (h Handler) Plan(ctx context.Context, s actions.Silence, target actions.Target) (actions.Plan, error) {
	switch {
	case h.Client.Options.Alertmanager == nil:
		return actions.Plan{}, errNoAlertmanager
	case !target.Kind.CanSilence():
		return actions.Plan{}, &actions.Refusal{
			Reason: actions.Invalid, Cause: "I cannot tell the alerts about " + target.String() + " from others.",
			Next: "Name a workload, a Job or a CronJob.",
		}
	case s.End:
		return h.planEnd(ctx, s, target)
	case s.For <= 0 || s.For > actions.LongestSilence:
		return actions.Plan{}, &actions.Refusal{
			Reason: actions.Invalid, Cause: "A silence lasts at most 24 hours.", Next: "Ask for a shorter one, or change the alert's rule.",
		}
	}
	object, err := h.Client.GetObject(ctx, target)
	if err != nil {
		return actions.Plan{}, err
	}
	target.UID = object.GetUID()
	selectors, others, err := h.Client.AlertSelectors(ctx, target)
	if err != nil {
		return actions.Plan{}, err
	}
	server := h.Client.Options.Alertmanager
	alerts, err := server.Alerts(ctx, server.Place(target.Namespace))
	if err != nil {
		return actions.Plan{}, refuseUnread(err)
	}
	existing, err := h.silencesOf(ctx, target, "")
	if err != nil {
		return actions.Plan{}, refuseUnread(err)
	}
	// One more silence is worth making only for an alert that those before it miss.
	count := func(selectors []actions.Selector) (total int) {
		for _, each := range alertmanager.Picked(alerts, selectors...) {
			total += each.Count
		}
		return total
	}
	for _, selector := range others {
		if more := append(slices.Clip(selectors), selector); count(more) > count(selectors) {
			selectors = more
		}
	}

	plan := newPlan(actions.Silence{For: s.For, Selectors: selectors}, target, "Silence")
	if slices.ContainsFunc(existing, isLive) {
		plan.NoOp, plan.Found = true, "already silenced"
		return plan, nil
	}
	plan.Confirm, plan.Inverse = true, &actions.Change{Target: target, Action: actions.Silence{End: true}}
	plan.Effects = []string{"No alert fires for it now."}
	if covered := alertmanager.Picked(alerts, selectors...); len(covered) > 0 {
		plan.Effects = []string{"Covers: " + alertmanager.Describe(covered) + "."}
	}
	plan.Effects = append(plan.Effects, "New alerts that name it by "+labelsOf(server, selectors)+" will notify nobody either.")
	return plan, nil
}

// newPlan asks of a person, where Kubernetes has the last word, that they could change the workload whose alerts they would hide.
func newPlan(s actions.Silence, target actions.Target, verb string) actions.Plan {
	return actions.Plan{
		Change: actions.Change{Target: target, Action: s}, Verb: verb, Right: actions.RightSilence,
		Needs: kube.PermissionOn(target.Kind.Resource(), target.Name, "patch", ""),
	}
}

// planEnd reads nothing from the cluster: a silence can outlive its workload.
func (h Handler) planEnd(ctx context.Context, s actions.Silence, target actions.Target) (actions.Plan, error) {
	if s.Record == "" {
		return actions.Plan{}, &actions.Refusal{Reason: actions.Invalid, Cause: "That names no silence.", Next: "Tap End now on its card."}
	}
	own, err := h.silencesOf(ctx, target, s.Record)
	if err != nil {
		return actions.Plan{}, refuseUnread(err)
	}
	plan := newPlan(actions.Silence{End: true, Record: s.Record}, target, "End the silence of")
	if !slices.ContainsFunc(own, isLive) {
		plan.NoOp, plan.Found = true, "already over"
	}
	return plan, nil
}

func isLive(silence alertmanager.Silence) bool {
	return !silence.Expired() && time.Until(silence.EndsAt) > asGoodAsOver
}

// labelsOf names the label by which each selector picks the workload: "deployment or pod".
func labelsOf(server *alertmanager.Client, selectors []actions.Selector) string {
	var labels []string
	for _, selector := range selectors {
		// A selector may be older than the setting of a cluster label.
		at := slices.IndexFunc(selector, func(m actions.Matcher) bool { return m.Name != "namespace" && m.Name != server.ClusterLabel })
		labels = append(labels, strings.Replace(selector[max(at, 0)].Name, "horizontalpodautoscaler", "autoscaler", 1))
	}
	labels = slices.Compact(labels)
	if last := len(labels) - 1; last > 0 {
		return strings.Join(labels[:last], ", ") + " or " + labels[last]
	}
	return strings.Join(labels, "")
}

// mark ends the comment of each silence that Deckhand makes. Without a record, it is the start of any for that workload.
func mark(target actions.Target, record string) string {
	return fmt.Sprintf("[deckhand %s/%s record=%s", target.Kind, target.Name, record)
}

// silencesOf lists the silences that one record made, or with no record those that any made, for the target.
func (h Handler) silencesOf(ctx context.Context, target actions.Target, record string) ([]alertmanager.Silence, error) {
	server := h.Client.Options.Alertmanager
	if server == nil {
		return nil, errNoAlertmanager
	}
	place := server.Place(target.Namespace)
	if record != "" {
		place = place[:1] // The cluster may have been renamed since, and the record's ID says enough.
	}
	all, err := server.Silences(ctx, place)
	return slices.DeleteFunc(all, func(silence alertmanager.Silence) bool {
		// A person's reason stands before the mark, and could imitate one.
		own := silence.Comment[max(strings.LastIndex(silence.Comment, "[deckhand "), 0):]
		elsewhere := slices.ContainsFunc(place, func(m actions.Matcher) bool { return !slices.Contains(silence.Matchers, m) })
		return elsewhere || !strings.HasPrefix(own, mark(target, record)) || record != "" && own != mark(target, record)+"]"
	}), err
}

// Apply sends each selector's silence once, or expires them all.
func (h Handler) Apply(ctx context.Context, s actions.Silence, plan actions.Plan, _ func(actions.Progress)) (actions.Receipt, error) {
	target := plan.Change.Target
	if s.End {
		return actions.Receipt{}, h.end(ctx, target, s.Record)
	}
	existing, err := h.silencesOf(ctx, target, "")
	if err != nil {
		return actions.Receipt{}, refuseUnread(err)
	}
	if slices.ContainsFunc(existing, isLive) {
		return actions.Receipt{}, kube.RefuseAlreadyDone("silenced", target)
	}
	now := time.Now()
	for i, selector := range s.Selectors {
		err := h.put(ctx, target, s.Record, alertmanager.Silence{
			Matchers: selector, StartsAt: now, EndsAt: cmp.Or(s.Until, now.Add(s.For)),
			CreatedBy: strings.TrimSpace(s.By + " (Deckhand)"),
			Comment:   strings.TrimSpace(phrase.Shorten(s.Reason, phrase.MaxQuote) + " " + mark(target, s.Record) + "]"),
		})
		switch {
		case err != nil && i == 0:
			return actions.Receipt{}, err
		case err != nil:
			return actions.Receipt{}, nil // Some of it stands, and Follow says which part does not.
		}
	}
	return actions.Receipt{}, nil
}

// put sends a silence once. If the reply is lost, it looks for it, so that the next can be sent.
func (h Handler) put(ctx context.Context, target actions.Target, record string, silence alertmanager.Silence) error {
	_, err := h.Client.Options.Alertmanager.Put(ctx, silence)
	if err = explainWrite(err); err == nil || kube.IsRefusal(err) {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, landingTimeout)
	defer cancel()
	for pause := backoff.New(20*time.Millisecond, time.Second); pause.Wait(ctx) == nil; {
		if own, _ := h.silencesOf(ctx, target, record); find(own, silence.Matchers) != nil {
			return nil
		}
	}
	return err
}

// find returns the silence that has the selector's matchers, in any order. Of several, it is the one that ends last.
func find(silences []alertmanager.Silence, selector actions.Selector) (found *alertmanager.Silence) {
	for i, silence := range silences {
		lacks := func(m actions.Matcher) bool { return !slices.Contains(silence.Matchers, m) }
		if !slices.ContainsFunc(selector, lacks) && (found == nil || silence.EndsAt.After(found.EndsAt)) {
			found = &silences[i]
		}
	}
	return found
}

// end goes on past a failure, since to expire a silence can be repeated and each one that ends is a gain.
func (h Handler) end(ctx context.Context, target actions.Target, record string) error {
	own, err := h.silencesOf(ctx, target, record)
	if err != nil {
		return refuseUnread(err)
	}
	for _, silence := range slices.DeleteFunc(own, alertmanager.Silence.Expired) {
		err = errors.Join(err, explainWrite(h.Client.Options.Alertmanager.Expire(ctx, silence.ID)))
	}
	return err
}

// Landed reports whether any of the record's silences is there or, for their end, whether none is in force.
func (h Handler) Landed(ctx context.Context, s actions.Silence, plan actions.Plan) (actions.Receipt, bool, error) {
	own, err := h.silencesOf(ctx, plan.Change.Target, s.Record)
	if s.End {
		return actions.Receipt{}, err == nil && !slices.ContainsFunc(own, isLive), err
	}
	return actions.Receipt{}, len(own) > 0, err
}

// Prolong moves the end of the plan's silences. Since it names each and gives the time itself, it can be repeated.
func (h Handler) Prolong(ctx context.Context, s actions.Silence, plan actions.Plan, until time.Time) error {
	own, err := h.silencesOf(ctx, plan.Change.Target, s.Record)
	if err != nil {
		return refuseUnread(err)
	}
	if own = slices.DeleteFunc(own, alertmanager.Silence.Expired); len(own) == 0 {
		return errOver
	}
	server := h.Client.Options.Alertmanager
	for _, silence := range own {
		silence.EndsAt = until
		id, err := server.Put(ctx, silence)
		if err = explainWrite(err); err != nil && !kube.IsRefusal(err) {
			id, err = server.Put(ctx, silence)
		}
		if err != nil {
			return explainWrite(err)
		}
		if id != silence.ID {
			// It was ended just before the write, which Alertmanager then takes for a new silence.
			return errors.Join(errOver, h.end(ctx, plan.Change.Target, s.Record))
		}
	}
	return nil
}
