package actions

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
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
type fateJudge func(*workload) (fate, []metav1.ManagedFieldsEntry)

// undoable is an action that can tell its undoing from a newer rollout.
type undoable interface {
	fateJudge(ctx context.Context, c *Cluster, watch Watch) fateJudge
}

// judge returns the report on a write that someone else has undone, or on one that is done already. For any other it has no State.
func (j fateJudge) judge(now snapshot, watch Watch) (progress Progress, stop bool) {
	verdict, by := movedOn, []metav1.ManagedFieldsEntry(nil)
	switch w := now.workload; {
	case j == nil:
		return Progress{}, false
	case w != nil && w.GetGeneration() < watch.Receipt.Generation:
		verdict = stands
	case w != nil:
		verdict, by = j(w)
	}
	switch {
	case verdict == undone && len(by) > 0 && !byDeckhand(by, watch.Plan):
		return Progress{State: PutBack, Summary: "put back by " + owners.DescribeManager(by[0].Manager), Overwritten: true}, true
	case verdict == undone && !byDeckhand(by, watch.Plan):
		return Progress{State: PutBack, Summary: "put back as it was", Overwritten: true}, true
	case now.last.State == Done:
		return now.last, verdict != stands
	}
	return Progress{}, false
}

// byDeckhand reports whether a later write of Deckhand's own set the fields that have these holders. Where it gives fields up, it is
// the one writer that leaves none.
func byDeckhand(holders []metav1.ManagedFieldsEntry, plan Plan) bool {
	return len(holders) == 0 && plan.givesUpFields() ||
		slices.ContainsFunc(holders, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == fieldManager })
}

func (r Restart) fateJudge(_ context.Context, _ *Cluster, watch Watch) fateJudge {
	return func(w *workload) (fate, []metav1.ManagedFieldsEntry) {
		stamped := w.template.DeepCopy()
		metav1.SetMetaDataAnnotation(&stamped.ObjectMeta, podspec.RestartAnnotation, r.Stamp)
		switch {
		case podspec.Digest(stamped) != watch.Receipt.Template:
			return movedOn, nil
		case podspec.RestartStamp(w.template) == r.Seen:
			return undone, owners.Holders(w, "spec", "template", "metadata", "annotations", podspec.RestartAnnotation)
		case podspec.RestartStamp(w.template) != r.Stamp:
			return movedOn, nil
		}
		return stands, nil
	}
}

// fateJudge counts only a controller as undoing a pause: a person who resumes has had the next word.
func (p Pause) fateJudge(context.Context, *Cluster, Watch) fateJudge {
	return func(w *workload) (fate, []metav1.ManagedFieldsEntry) {
		switch holders := owners.Holders(w, "spec", "paused"); {
		case w.paused == p.Paused:
			return stands, nil
		case slices.ContainsFunc(holders, owners.IsAutomaton):
			return undone, holders
		}
		return movedOn, nil
	}
}

func (m MakePermanent) fateJudge(_ context.Context, _ *Cluster, watch Watch) fateJudge {
	return func(w *workload) (fate, []metav1.ManagedFieldsEntry) {
		switch {
		case m.heldBy(w):
			return stands, nil
		case m.Seen != nil && (MakePermanent{Container: m.Container, Resources: *m.Seen}).heldBy(w):
			return undone, m.undoneBy(w, watch.Receipt.At)
		}
		return movedOn, nil
	}
}

// undoneBy returns who now holds a size that the write changed. A size that was removed has no holder, so that goes by the time.
func (m MakePermanent) undoneBy(w *workload, written time.Time) []metav1.ManagedFieldsEntry {
	wanted, seen := sizes.Flatten(m.Resources), sizes.Flatten(*m.Seen)
	for _, field := range sizes.FieldsIn(wanted) {
		list := "requests"
		if field.IsLimit {
			list = "limits"
		}
		holders := owners.Holders(w, "spec", "template", "spec", "containers", owners.ListItem(m.Container),
			"resources", list, string(field.Resource))
		if len(holders) > 0 && !field.Matches(wanted, seen) {
			return holders
		}
	}
	return latestWriter(w, written)
}

// fateJudge goes by the images as well as by the whole template. A tool that applies on the server restores what it declares, and leaves
// whatever else the rollback brought.
func (r Rollback) fateJudge(ctx context.Context, c *Cluster, watch Watch) fateJudge {
	before, written := templateByDigest(ctx, c, watch.Plan.Change.Target, r.From), new(corev1.PodTemplateSpec)
	return func(w *workload) (fate, []metav1.ManagedFieldsEntry) {
		digest, images := podspec.Digest(w.template), podspec.Images(w.template)
		if digest == watch.Receipt.Template {
			written = w.template
		}
		if podspec.SameButForRestart(w.template, written) {
			return stands, nil
		}
		writer := latestWriter(w, watch.Receipt.At)
		for _, container := range written.Spec.Containers {
			if image, ok := images[container.Name]; ok && image != container.Image {
				writer = owners.Holders(w, "spec", "template", "spec", "containers", owners.ListItem(container.Name), "image")
			}
		}
		imagesBack := before != nil && maps.Equal(images, podspec.Images(before))
		if digest == r.From || imagesBack && (slices.ContainsFunc(writer, owners.IsAutomaton) || !maps.Equal(images, podspec.Images(written))) {
			return undone, writer
		}
		return movedOn, nil
	}
}

// templateByDigest returns one of the workload's revisions, or nil if it cannot be had.
func templateByDigest(ctx context.Context, c *Cluster, target Target, digest string) *corev1.PodTemplateSpec {
	ctx, cancel := context.WithTimeout(ctx, firstLookTimeout)
	defer cancel()
	w, err := getWorkload(ctx, c, target)
	if err != nil {
		return nil
	}
	revisions, _ := revisionsOf(ctx, c, w) // Without them, only an exact return is noticed.
	for _, stored := range revisions {
		if stored.digest == digest {
			return stored.template
		}
	}
	return nil
}

// latestWriter returns the manager that last wrote to the template, if any has since that time. Their times are in whole seconds, so
// among equals it prefers one that is not Deckhand.
func latestWriter(w *workload, since time.Time) []metav1.ManagedFieldsEntry {
	var latest []metav1.ManagedFieldsEntry
	since = since.Truncate(time.Second)
	for _, entry := range owners.Holders(w, "spec", "template") {
		if entry.Time != nil && (entry.Time.After(since) || entry.Time.Time.Equal(since) && (latest == nil || entry.Manager != fieldManager)) {
			latest, since = []metav1.ManagedFieldsEntry{entry}, entry.Time.Time
		}
	}
	return latest
}
