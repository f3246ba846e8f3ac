package inspect

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/internal/bulk"
)

// Deploys returns those of which Kubernetes still keeps the revision, each workload's oldest first. They are of the workloads that have
// the target's name or, if it has none, of all in its namespace.
func Deploys(ctx context.Context, c *kube.Client, target actions.Target) ([]actions.Deploy, error) {
	type key struct {
		client *kube.Client
		of     actions.Target
	}
	return kube.Read(c, target, func() ([]actions.Deploy, error) {
		return bulk.Share(ctx, key{c, target}, func() ([]actions.Deploy, error) { return listDeploys(ctx, c, target) })
	})
}

func listDeploys(ctx context.Context, c *kube.Client, target actions.Target) ([]actions.Deploy, error) {
	var selection metav1.ListOptions
	if target.Name != "" {
		selection.FieldSelector = fields.OneTermEqualSelector("metadata.name", target.Name).String()
	} else if err := bulk.Keep(ctx, bulk.Small); err != nil { // It keeps whole templates, so even one page of them is large.
		return nil, err
	}
	workloads, err := c.ListWorkloads(ctx, target.Namespace, selection)
	if err != nil {
		return nil, err
	}
	workloads = slices.DeleteFunc(workloads, func(w *kube.Workload) bool { return target.Kind != "" && w.Target.Kind != target.Kind })
	revisions, err := c.RevisionsOfEach(ctx, workloads)
	var deploys []actions.Deploy
	for i, own := range revisions {
		deploys = append(deploys, deploysOf(workloads[i], own, time.Now())...)
	}
	return deploys, err
}

// use is one stretch in which a workload had a revision's template.
type use struct {
	kube.Revision
	again bool
}

// usesOf orders the first use of each revision, and its latest return. A revision that returns keeps its date and takes the next
// number, so it follows the one that has the number before.
func usesOf(newestFirst []kube.Revision) []use {
	var uses []use
	for _, revision := range slices.Backward(newestFirst) {
		at := slices.IndexFunc(uses, func(other use) bool { return !other.again && revision.Predates(other.Revision) })
		if at < 0 {
			uses = append(uses, use{Revision: revision})
			continue
		}
		uses = append(slices.Insert(uses, at, use{Revision: revision}), use{revision, true})
	}
	return uses
}

func deploysOf(w *kube.Workload, revisions []kube.Revision, now time.Time) []actions.Deploy {
	uses := usesOf(revisions)
	deploys := make([]actions.Deploy, len(uses))
	for i, used := range uses {
		deploy := actions.Deploy{Workload: w.Target, After: used.Created, At: used.Created, Return: used.again}
		for _, container := range used.Template.Spec.Containers {
			deploy.Images = append(deploy.Images, phrase.Shorten(container.Image, phrase.MaxQuote/2))
		}
		if i == 0 {
			// A ControllerRevision that has returned does not say which number it had.
			deploy.First = used.IsFirst() || used.Created.Sub(w.GetCreationTimestamp().Time) < time.Second
			deploy.EarlierLost = !deploy.First
		} else if before := uses[i-1].Template; podspec.SameButForRestart(before, used.Template) {
			deploy.Restart = true
		} else {
			deploy.Tags = podspec.TagEdits(before, used.Template)
			if retagged := podspec.WithTagsOf(before, used.Template); !podspec.SameButForRestart(retagged, used.Template) {
				deploy.Edits = podspec.Edits(retagged, used.Template)
			}
		}
		if used.again {
			deploy.After, deploy.At = deploys[i-1].After, now
			if next := slices.IndexFunc(uses[i:], func(later use) bool { return !later.again }); next >= 0 {
				deploy.At = uses[i+next].Created
			}
		}
		// An annotation that a deploy leaves alone is copied to each later revision.
		if i == 0 || used.ChangeCause != uses[i-1].ChangeCause {
			deploy.ChangeCause = phrase.Shorten(used.ChangeCause, phrase.MaxQuote/4)
		}
		if i == len(uses)-1 && used.Digest == podspec.Digest(w.Template) {
			credit(&deploy, w)
		}
		deploys[i] = deploy
	}
	return deploys
}

// credit names the tool behind the present template. A manager's time is that of its latest write, so it bounds a return, and names the
// author of a new revision only if it has written nothing since.
func credit(deploy *actions.Deploy, w *kube.Workload) {
	writers := w.LatestWriter(deploy.After.Add(-follow.ReactionTime))
	if len(writers) == 0 {
		return
	}
	written := writers[0].Time.Time
	if deploy.Return && !written.Before(deploy.After) {
		deploy.At = written
	}
	if !written.After(deploy.At) {
		deploy.Tool = phrase.Shorten(owners.DescribeManager(writers[0].Manager), phrase.MaxQuote/4)
	}
}
