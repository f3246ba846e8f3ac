package router

import (
	"context"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/logs"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/report"
)

// lastWordsTimeout is how long a diagnosis waits for a log. The node that has it may be the trouble.
const lastWordsTimeout = 2 * time.Second

func showWhy(ctx context.Context, c *call, r reading) (view.Message, error) {
	diagnosis, err := c.site.Why.Diagnose(ctx, r.Target)
	if err != nil {
		return view.Message{}, err
	}
	scene, writes := c.scene(), writesBefore(c, r.Target, diagnosis)
	audience := report.Audience{SharedBy: r.sharedBy, Under: r.Under, Alerts: alertsOn(ctx, c, r.Target, diagnosis.Workload)}
	if r.sharedBy == "" {
		audience.LastWords = lastWords(ctx, c, diagnosis)
		return report.Why(scene, r.Target, diagnosis, audience, writes...), nil
	}
	// Other responders may have rights that the asker lacks, and each tap is authorized when it comes.
	scene.Can, scene.Place.Started = c.router.Fleet.Scene(c.site.Cluster).Can, true
	return report.Why(scene, r.Target, diagnosis, audience, writes...), r.checkSeen(report.DiagnosisSeen(diagnosis, audience.Alerts))
}

// lastWords returns the log of the pod that is unwell, if the caller may read it and it comes quickly.
func lastWords(ctx context.Context, c *call, diagnosis health.Diagnosis) string {
	pod := diagnosis.Pod
	if diagnosis.Healthy() || diagnosis.NeverRan || pod == nil || !c.site.who.Can(rights.Logs, *pod) {
		return ""
	}
	if _, err := c.authorize(ctx, access.Read{Verb: command.Logs, Target: *pod}); err != nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, lastWordsTimeout)
	defer cancel()
	log, _ := logs.Read(ctx, c.site.Kube, *pod, actions.LogQuery{Previous: diagnosis.Crashed}) // the Logs button says why there is none
	return log.Text()
}

// inPublic makes a diagnosis that was asked for in front of others one that they can all read.
func inPublic(request command.Request) command.Request {
	if read, ok := request.(command.Read); ok && read.Verb == command.Why {
		read.Share = true
		return read
	}
	return request
}

// diagnoseEach adds to a question of which cluster is meant how the workload is doing in each, since that is what "why" asks.
func diagnoseEach(ctx context.Context, c *call, question *problem.Problem) view.Message {
	findings, silent, _ := span(ctx, c.sites, func(ctx context.Context, at *site) (found []report.Finding, err error) {
		for _, choice := range question.Choices {
			_, target := choice.Subject()
			if target.Cluster != at.Name {
				continue
			}
			if _, err := at.Gate.Authorize(ctx, at.who, access.Read{Verb: command.Why, Target: target}); err != nil {
				found = append(found, report.Finding{Target: target, Request: choice, Diagnosis: health.Diagnosis{Cause: problem.From(err).Cause}})
				continue
			}
			diagnosis, err := at.Why.Diagnose(ctx, target)
			if err != nil {
				return nil, err
			}
			found = append(found, report.Finding{Target: target, Request: choice, Diagnosis: diagnosis})
		}
		return found, nil
	})
	return report.Findings(c.scene(), findings, slices.Concat(c.sites.silent, silent))
}

// cardDiagnosisTimeout is how long a card waits for a fresh verdict.
const cardDiagnosisTimeout = 3 * time.Second

// standing judges the target of a card afresh. If that takes too long, if the caller may not ask why, or after a tap on a stepper, it
// gives the catalog's verdict, with no cause.
func standing(ctx context.Context, c *call, r reading, target actions.Target) health.Diagnosis {
	ctx, cancel := context.WithTimeout(ctx, cardDiagnosisTimeout)
	defer cancel()
	stepped := r.stepping.Change.Action != nil
	if _, err := c.site.Gate.Authorize(ctx, c.site.who, access.Read{Verb: command.Why, Target: target}); err == nil && !stepped {
		if diagnosis, err := c.site.Why.Diagnose(ctx, target); err == nil {
			return diagnosis
		}
	}
	if entry, known := c.site.Catalog.Entry(target); known {
		return health.Diagnosis{Verdict: entry.Verdict}
	}
	return health.Diagnosis{Verdict: health.Verdict{Level: health.Unknown, Code: health.NotLooked}}
}

// writesBefore lists what the bot wrote to the diagnosed objects shortly before their trouble began, or since, newest first. Kubernetes
// records the tool that wrote, and only the journal knows the person.
func writesBefore(c *call, target actions.Target, diagnosis health.Diagnosis) []report.PastWrite {
	if diagnosis.Healthy() {
		return nil
	}
	since := diagnosis.Since
	if since.IsZero() {
		since = c.router.Clock.Now()
	}
	about := []actions.Target{target}
	if diagnosis.Pod != nil {
		about = append(about, *diagnosis.Pod)
	}
	if diagnosis.Workload != nil {
		about = append(append(about, *diagnosis.Workload), autoscalersOf(c.site, *diagnosis.Workload)...)
	}
	bears := func(step change.Step) bool {
		wrote := step.State == change.Applied && !rights.OnlyReads(step.Plan.Right) && !step.Hold && !step.IsSilence()
		return wrote && since.Sub(step.Receipt.At) < health.RecentChange && slices.ContainsFunc(about, step.Target().HasNameOf)
	}
	var writes []report.PastWrite
	for _, record := range c.site.Journal.Matching(func(record change.Record) bool { return slices.ContainsFunc(record.Steps, bears) }) {
		if c.site.who.SeesRecord(record) {
			writes = append(writes, report.PastWrite{By: record.Asker, Step: record.Steps[slices.IndexFunc(record.Steps, bears)]})
		}
	}
	slices.SortStableFunc(writes, func(a, b report.PastWrite) int { return b.Step.Receipt.At.Compare(a.Step.Receipt.At) })
	return writes
}

// autoscalersOf returns those that scale a workload. Its namespace and its kind may be left open.
func autoscalersOf(at *site, workload actions.Target) []actions.Target {
	if workload.Name == "" {
		return nil
	}
	var found []actions.Target
	for _, each := range at.Catalog.ListAutoscalers(catalog.Query{Visible: at.who.Sees, Namespace: workload.Namespace}) {
		if each.Workload.Name == workload.Name && (workload.Kind == "" || workload.Kind == each.Workload.Kind) {
			found = append(found, each.Target)
		}
	}
	return found
}
