package cronjobs

import (
	"context"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/jobs"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// maxChoices bounds the Jobs that a refusal offers to choose from.
const maxChoices = 5

// choice says which of a CronJob's Jobs an action can be meant for.
type choice struct {
	among func([]*batchv1.Job) []*batchv1.Job
	// state is as in "no running Job", and ifNone is the next step then.
	state, ifNone string
	offer         func(job actions.Target) actions.Offer
}

// pick reads the target if it is a Job, and otherwise the CronJob's one Job that can be meant. Of several, it asks which.
func (c choice) pick(ctx context.Context, client *kube.Client, target actions.Target) (*batchv1.Job, error) {
	if !target.Kind.Can(actions.Scheduled) {
		return client.GetJob(ctx, target)
	}
	_, own, err := client.GetCronJobWithJobs(ctx, target)
	if err != nil {
		return nil, err
	}
	meant := c.among(own)
	switch len(meant) {
	case 0:
		return nil, &actions.Refusal{Reason: actions.Invalid, Cause: fmt.Sprintf("%s has no %s Job.", target, c.state), Next: c.ifNone}
	case 1:
		return meant[0], nil
	}
	refusal := &actions.Refusal{
		Reason: actions.Invalid, Cause: fmt.Sprintf("%s has %s.", target, phrase.Count(len(meant), c.state+" Job")),
		Next: "Which one do you mean?",
	}
	for _, job := range meant[:min(len(meant), maxChoices)] {
		offer := c.offer(client.TargetOf(actions.KindJob, job))
		offer.Label += " " + job.Name
		refusal.Offers = append(refusal.Offers, offer)
	}
	return nil, refusal
}

func unended(all []*batchv1.Job) []*batchv1.Job {
	return slices.DeleteFunc(slices.Clone(all), func(job *batchv1.Job) bool { return jobs.Ending(job) != nil })
}

func failed(all []*batchv1.Job) []*batchv1.Job {
	return slices.DeleteFunc(slices.Clone(all), func(job *batchv1.Job) bool { return !jobs.Failed(job) })
}

func namesOf(all []*batchv1.Job) []string {
	var names []string
	for _, job := range all {
		names = append(names, job.Name)
	}
	return names
}
