package rollouts

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/ownership"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// fate is what has become of a write to a workload.
type fate int

const (
	stands fate = iota
	// undone means that what was there before is back, and movedOn that something new is.
	undone
	movedOn
)

// fateJudge returns the fate of one write. With undone come the field managers who did it, if the object says.
type fateJudge func(*kube.Workload) (fate, []metav1.ManagedFieldsEntry)

// judge returns the report on a write that someone else has undone, or on one that is done already. For any other it has no State.
func (j fateJudge) judge(now follow.Snapshot, watch actions.Watch) (progress actions.Progress, stop bool) {
	verdict, by := movedOn, []metav1.ManagedFieldsEntry(nil)
	switch w := now.Workload; {
	case w != nil && w.GetGeneration() < watch.Receipt.Generation:
		verdict = stands
	case w != nil:
		verdict, by = j(w)
	}
	switch {
	case verdict == undone && len(by) > 0 && !ownership.ByDeckhand(by, *watch.Plan):
		return actions.Progress{State: actions.PutBack, Summary: "put back by " + owners.DescribeManager(by[0].Manager), Overwritten: true}, true
	case verdict == undone && !ownership.ByDeckhand(by, *watch.Plan):
		return actions.Progress{State: actions.PutBack, Summary: "put back as it was", Overwritten: true}, true
	case now.Last.State == actions.Done:
		return now.Last, verdict != stands
	}
	return actions.Progress{}, false
}

func restartFate(r actions.Restart, watch actions.Watch) fateJudge {
	return func(w *kube.Workload) (fate, []metav1.ManagedFieldsEntry) {
		stamped := w.Template.DeepCopy()
		metav1.SetMetaDataAnnotation(&stamped.ObjectMeta, podspec.RestartAnnotation, r.Stamp)
		switch {
		case podspec.Digest(stamped) != watch.Receipt.Template:
			return movedOn, nil
		case podspec.RestartStamp(w.Template) == r.Seen:
			return undone, owners.Managers(w, "spec", "template", "metadata", "annotations", podspec.RestartAnnotation)
		case podspec.RestartStamp(w.Template) != r.Stamp:
			return movedOn, nil
		}
		return stands, nil
	}
}

// pauseFate counts only a controller as undoing a pause: a person who resumes has had the next word.
func pauseFate(p actions.Pause) fateJudge {
	return func(w *kube.Workload) (fate, []metav1.ManagedFieldsEntry) {
		switch managers := owners.Managers(w, "spec", "paused"); {
		case w.Paused == p.Paused:
			return stands, nil
		case slices.ContainsFunc(managers, owners.IsAutomaton):
			return undone, managers
		}
		return movedOn, nil
	}
}

func permanentFate(m actions.MakePermanent, watch actions.Watch) fateJudge {
	return func(w *kube.Workload) (fate, []metav1.ManagedFieldsEntry) {
		switch {
		case hasSizes(m, w):
			return stands, nil
		case m.Seen != nil && hasSizes((actions.MakePermanent{Container: m.Container, Resources: *m.Seen}), w):
			return undone, sizesUndoneBy(m, w, watch.Receipt.At)
		}
		return movedOn, nil
	}
}

// sizesUndoneBy returns who now manages a size that the write changed. A size that was removed has no manager, so that goes by the time.
func sizesUndoneBy(m actions.MakePermanent, w *kube.Workload, written time.Time) []metav1.ManagedFieldsEntry {
	wanted, seen := sizes.Flatten(m.Resources), sizes.Flatten(*m.Seen)
	for _, field := range sizes.FieldsIn(wanted) {
		list := "requests"
		if field.IsLimit {
			list = "limits"
		}
		managers := owners.Managers(w, "spec", "template", "spec", "containers", owners.ListItem(m.Container),
			"resources", list, string(field.Resource))
		if len(managers) > 0 && !field.Matches(wanted, seen) {
			return managers
		}
	}
	return w.LatestWriter(written)
}

// rollbackFate goes by the images as well as by the whole template. A tool that applies on the server restores what it declares, and leaves
// whatever else the rollback brought.
func rollbackFate(ctx context.Context, c *kube.Client, r actions.Rollback, watch actions.Watch) fateJudge {
	before, written := c.TemplateByDigest(ctx, watch.Plan.Change.Target, r.From), new(corev1.PodTemplateSpec)
	return func(w *kube.Workload) (fate, []metav1.ManagedFieldsEntry) {
		digest, images := podspec.Digest(w.Template), podspec.Images(w.Template)
		if digest == watch.Receipt.Template {
			written = w.Template
		}
		if podspec.SameButForRestart(w.Template, written) {
			return stands, nil
		}
		writer := w.LatestWriter(watch.Receipt.At)
		for _, container := range written.Spec.Containers {
			if image, ok := images[container.Name]; ok && image != container.Image {
				writer = owners.Managers(w, "spec", "template", "spec", "containers", owners.ListItem(container.Name), "image")
			}
		}
		imagesBack := before != nil && maps.Equal(images, podspec.Images(before))
		if digest == r.From || imagesBack && (slices.ContainsFunc(writer, owners.IsAutomaton) || !maps.Equal(images, podspec.Images(written))) {
			return undone, writer
		}
		return movedOn, nil
	}
}
