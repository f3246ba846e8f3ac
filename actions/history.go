package actions

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/kinds"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

const (
	revisionAnnotation = "deployment.kubernetes.io/revision"
	// formerNumbersAnnotation lists the numbers that a restored ReplicaSet had before, oldest first.
	formerNumbersAnnotation = "deployment.kubernetes.io/revision-history"
	changeCauseAnnotation   = "kubernetes.io/change-cause"
)

// Revision is one template that a workload has had.
type Revision struct {
	Number int64
	// Created is when the template was first used. Restoring it gives it a new number, and no new date.
	Created time.Time
	// Current marks the present template, and RestartOnly one that differs from the revision before
	// it by the restart stamp alone.
	Current, RestartOnly bool
	// Restorable is set unless a rollback to it is known to be refused, as it is while the workload is paused.
	Restorable bool
	// Edits lead from the revision before it. They hold no environment value, command or argument.
	Edits []Edit
}

// History lists the revisions that Kubernetes still has of a workload, newest first.
func (c *Cluster) History(ctx context.Context, target Target) ([]Revision, error) {
	w, err := readTemplated(ctx, c, target)
	if err != nil {
		return nil, err
	}
	revisions, err := revisionsOf(ctx, c, w)
	if err != nil {
		return nil, explain(err, target)
	}
	present := podspec.Digest(w.template)
	history := make([]Revision, len(revisions))
	for i, stored := range revisions {
		history[i] = Revision{Number: stored.number, Created: stored.created, Current: stored.digest == present}
		history[i].Restorable = !history[i].Current && !w.paused && w.rollout() == nil && rollbackBar(ctx, c, w, stored) == nil
		if i+1 == len(revisions) {
			break
		}
		before := revisions[i+1].template
		history[i].RestartOnly = podspec.SameButForRestart(before, stored.template)
		if !history[i].RestartOnly {
			history[i].Edits = editsOf(podspec.Edits(before, stored.template))
		}
	}
	return history, nil
}

// storedRevision is a Deployment's ReplicaSet, or another workload's ControllerRevision.
type storedRevision struct {
	name     string
	number   int64
	created  time.Time
	template *corev1.PodTemplateSpec
	digest   string
	// firstNumber is the number that it had when it was new, where that is known.
	firstNumber int64
	changeCause string
}

func newStoredRevision(object metav1.Object, number int64, template *corev1.PodTemplateSpec) storedRevision {
	first, _, _ := strings.Cut(object.GetAnnotations()[formerNumbersAnnotation], ",")
	firstNumber, _ := strconv.ParseInt(first, 10, 64) // Most revisions were never restored.
	return storedRevision{
		name: object.GetName(), number: number, created: object.GetCreationTimestamp().Time, template: template, digest: podspec.Digest(template),
		firstNumber: cmp.Or(firstNumber, number), changeCause: object.GetAnnotations()[changeCauseAnnotation],
	}
}

// revisionsOf lists a workload's revisions, newest first.
func revisionsOf(ctx context.Context, c *Cluster, w *workload) ([]storedRevision, error) {
	list := controllerRevisionsOf
	if w.target.Kind.has(kinds.UsesReplicaSets) {
		list = deploymentRevisionsOf
	}
	revisions, err := list(ctx, c, w)
	slices.SortFunc(revisions, func(a, b storedRevision) int { return cmp.Compare(b.number, a.number) })
	return revisions, err
}

func deploymentRevisionsOf(ctx context.Context, c *Cluster, w *workload) ([]storedRevision, error) {
	sets, err := replicaSetsOf(ctx, c, w)
	if w.rollout() != nil {
		return rolloutRevisions(w, sets), err
	}
	var revisions []storedRevision
	for _, set := range sets {
		// A set that was adopted a moment ago has no number yet.
		if number, err := strconv.ParseInt(set.Annotations[revisionAnnotation], 10, 64); err == nil {
			revisions = append(revisions, newStoredRevision(set, number, podspec.OfReplicaSet(set)))
		}
	}
	return revisions, err
}

func controllerRevisionsOf(ctx context.Context, c *Cluster, w *workload) ([]storedRevision, error) {
	client := c.client.AppsV1().ControllerRevisions(w.target.Namespace)
	source := listwatch.From(c.limiter, client, metav1.ListOptions{LabelSelector: w.selector})
	items, err := listwatch.List(ctx, source, withoutManagedFields[*appsv1.ControllerRevision])
	if err != nil {
		return nil, err
	}
	var revisions []storedRevision
	for _, item := range items {
		if !metav1.IsControlledBy(item, w) {
			continue
		}
		var data struct {
			Spec struct {
				Template corev1.PodTemplateSpec `json:"template"`
			} `json:"spec"`
		}
		if err := json.Unmarshal(item.Data.Raw, &data); err != nil {
			return nil, fmt.Errorf("reading ControllerRevision %s: %w", item.Name, err)
		}
		revisions = append(revisions, newStoredRevision(item, item.Revision, &data.Spec.Template))
	}
	return revisions, nil
}
