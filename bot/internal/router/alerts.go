package router

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/alertmanager"
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/bot/internal/alert"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/view/report"
)

// alertsTimeout is how long an answer waits for Alertmanager.
const alertsTimeout = 2 * time.Second

// alertsOn returns what Alertmanager has on a diagnosis' subject. Workload is the one that runs a pod, if the target is one.
func alertsOn(ctx context.Context, c *call, target actions.Target, workload *actions.Target) report.Alerts {
	if workload != nil {
		target = *workload
	}
	if c.site.Kube.Options.Alertmanager == nil || !target.Kind.CanSilence() {
		return report.Alerts{}
	}
	ctx, cancel := context.WithTimeout(ctx, alertsTimeout)
	defer cancel()
	firing, err := inspect.Alerts(ctx, c.site.Kube, target)
	if err != nil {
		c.router.Log.Warn("cannot read alerts, so a diagnosis goes without them", "namespace", target.Namespace, "error", err)
	}
	silenced := slices.ContainsFunc(change.OwedIn(c.site.Journal.Open(), ""), func(owed change.Owed) bool {
		return owed.Step().IsSilence() && owed.Step().Target().HasNameOf(target)
	})
	return report.Alerts{About: target, Firing: firing, Unread: err != nil, Silenced: silenced}
}

// withTrueLabels returns the message as the labels of its alerts give it, if an Alertmanager still has those, and otherwise as it reads.
// Only addresses from the settings are asked, and the labels only ever choose among what the caller may see.
func withTrueLabels(ctx context.Context, s sites, message alert.Message) alert.Message {
	if !message.NeedsLabels() {
		return message
	}
	servers, clusters := sites{}, map[string]string{}
	for _, at := range s.admitted {
		server := at.Kube.Options.Alertmanager
		if server == nil {
			continue
		}
		clusters[server.Cluster] = at.Name
		if !slices.ContainsFunc(servers.admitted, func(other *site) bool { return other.Kube.Options.Alertmanager.URL == server.URL }) {
			servers.admitted = append(servers.admitted, at)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, alertsTimeout)
	defer cancel()
	matching, _, _ := span(ctx, servers, func(ctx context.Context, at *site) (matching []map[string]string, err error) {
		server := at.Kube.Options.Alertmanager
		alerts, err := server.Alerts(ctx, nil)
		for _, each := range slices.DeleteFunc(alerts, func(a alertmanager.Alert) bool {
			return !message.Describes(a.Labels, a.Annotations.Description)
		}) {
			if value, labelled := each.Labels[server.ClusterLabel]; labelled {
				delete(each.Labels, server.ClusterLabel)
				if each.Labels["cluster"] = value; clusters[value] != "" {
					each.Labels["cluster"] = clusters[value]
				}
			}
			matching = append(matching, each.Labels)
		}
		return matching, err
	})
	if len(matching) == 0 {
		return message
	}
	return alert.FromLabels(matching...)
}

// extendSilence moves a silence's end in Alertmanager, and only then on its card. Unlike a timer's, that is a write. It is made by
// whichever replica took the tap, as it gives the end itself, and so does no more when it is repeated.
func extendSilence(ctx context.Context, c *call, click command.Click, record change.Record, until time.Time) error {
	step, now, by := record.Main(), c.router.Clock.Now(), c.person.Signature()
	if err := cmp.Or(c.site.Gate.SwitchedOff(step.Plan.Right), c.site.Gate.MayWrite(record, step.Plan, false)); err != nil {
		return err
	}
	if until.After(step.LatestEnd()) {
		until = step.LatestEnd()
	}
	if step.Timer.State == change.Armed && !step.Timer.Deadline.Before(step.LatestEnd()) {
		return problem.New("A silence lasts at most 24 hours.", "Ask for a new one once it has ended.")
	}
	extend := func(r *change.Record) error { return r.Extend(now, by, click.Deadline, until) }
	if err := extend(new(record.Clone())); err != nil {
		return movedOn(err)
	}
	if err := c.site.Actions.Prolong(ctx, step.Plan, until); problem.IsExpected(err) {
		return err
	} else if err != nil {
		return &problem.Problem{Cause: "Alertmanager did not say whether it extended the silence.", Next: "Tap again.", Fault: err}
	}
	if err := amend(ctx, c, record, audit.Revert, "extended", extend); err != nil {
		return err
	}
	if c.out.canRedraw() {
		c.out.redraw(ctx, c.scene().ShortMessage("The silence is extended. Its card says so."))
	}
	return nil
}
