package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/argo"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

const (
	revisionAnnotation = "deployment.kubernetes.io/revision"
	// formerNumbersAnnotation lists the numbers that a restored ReplicaSet had before, oldest first.
	formerNumbersAnnotation = "deployment.kubernetes.io/revision-history"
	changeCauseAnnotation   = "kubernetes.io/change-cause"
)

// Revision is a Deployment's ReplicaSet, or another workload's ControllerRevision.
type Revision struct {
	Name     string
	Number   int64
	Created  time.Time
	Template *corev1.PodTemplateSpec
	Digest   string
	// firstNumber is the number that it had when it was new, where that is known.
	firstNumber int64
	ChangeCause string
}

// NewRevision describes the ReplicaSet or the ControllerRevision that stores a template.
func NewRevision(object metav1.Object, number int64, template *corev1.PodTemplateSpec) Revision {
	annotations := object.GetAnnotations()
	first, _, _ := strings.Cut(cmp.Or(annotations[formerNumbersAnnotation], annotations[argo.FormerNumbersAnnotation]), ",")
	firstNumber, _ := strconv.ParseInt(first, 10, 64) // Most revisions were never restored.
	return Revision{
		Name: object.GetName(), Number: number, Created: object.GetCreationTimestamp().Time, Template: template, Digest: podspec.Digest(template),
		firstNumber: cmp.Or(firstNumber, number), ChangeCause: annotations[changeCauseAnnotation],
	}
}

// RevisionsOf lists a workload's revisions, newest first.
func (c *Client) RevisionsOf(ctx context.Context, w *Workload) ([]Revision, error) {
	each, err := c.RevisionsOfEach(ctx, []*Workload{w})
	if err != nil {
		return nil, err
	}
	return each[0], nil
}

// RevisionsOfEach is [Client.RevisionsOf] for workloads of one namespace, in two lists however many they are.
func (c *Client) RevisionsOfEach(ctx context.Context, workloads []*Workload) ([][]Revision, error) {
	if len(workloads) == 0 {
		return nil, nil
	}
	apps, namespace, selection := c.API.AppsV1(), workloads[0].Target.Namespace, metav1.ListOptions{}
	if len(workloads) == 1 {
		selection.LabelSelector = workloads[0].Selector
	}
	listSets := sync.OnceValues(func() (map[types.UID][]*appsv1.ReplicaSet, error) {
		source := listwatch.From(c.Options.Limiter, apps.ReplicaSets(namespace), selection)
		return byController(listwatch.List(ctx, source, WithoutManagedFields[*appsv1.ReplicaSet]))
	})
	listStored := sync.OnceValues(func() (map[types.UID][]*appsv1.ControllerRevision, error) {
		source := listwatch.From(c.Options.Limiter, apps.ControllerRevisions(namespace), selection)
		return byController(listwatch.List(ctx, source, WithoutManagedFields[*appsv1.ControllerRevision]))
	})
	each := make([][]Revision, len(workloads))
	for i, w := range workloads {
		var err error
		switch {
		case !w.Target.Kind.Can(actions.UsesReplicaSets):
			var stored map[types.UID][]*appsv1.ControllerRevision
			if stored, err = listStored(); err == nil {
				each[i], err = controllerRevisions(stored[w.GetUID()])
			}
		case w.Descendants != nil:
			each[i] = replicaSetRevisions(w, w.Descendants.ReplicaSets)
		default:
			var sets map[types.UID][]*appsv1.ReplicaSet
			sets, err = listSets()
			each[i] = replicaSetRevisions(w, sets[w.GetUID()])
		}
		if err != nil {
			return nil, err
		}
		slices.SortFunc(each[i], func(a, b Revision) int { return cmp.Compare(b.Number, a.Number) })
	}
	return each, nil
}

// byController groups the result of a list by the UID of each object's controller.
func byController[T metav1.Object](objects []T, err error) (map[types.UID][]T, error) {
	groups := map[types.UID][]T{}
	for _, object := range objects {
		if controller := metav1.GetControllerOfNoCopy(object); controller != nil {
			groups[controller.UID] = append(groups[controller.UID], object)
		}
	}
	return groups, err
}

func replicaSetRevisions(w *Workload, sets []*appsv1.ReplicaSet) []Revision {
	if w.Rollout() != nil {
		return rolloutRevisions(w, sets)
	}
	var revisions []Revision
	for _, set := range sets {
		// A set that was adopted a moment ago has no number yet.
		if number, err := strconv.ParseInt(set.Annotations[revisionAnnotation], 10, 64); err == nil {
			revisions = append(revisions, NewRevision(set, number, podspec.OfReplicaSet(set)))
		}
	}
	return revisions
}

func controllerRevisions(items []*appsv1.ControllerRevision) ([]Revision, error) {
	var revisions []Revision
	for _, item := range items {
		var data struct {
			Spec struct {
				Template corev1.PodTemplateSpec `json:"template"`
			} `json:"spec"`
		}
		if err := json.Unmarshal(item.Data.Raw, &data); err != nil {
			return nil, fmt.Errorf("reading ControllerRevision %s: %w", item.Name, err)
		}
		revisions = append(revisions, NewRevision(item, item.Revision, &data.Spec.Template))
	}
	return revisions, nil
}

// IsFirst reports whether the revision is known to be the one that its workload began with.
func (r Revision) IsFirst() bool { return r.firstNumber == 1 }

// Made reports whether the pod is of this revision, whose name is, or ends in, the hash that its pods are labelled with.
func (r Revision) Made(pod *corev1.Pod) bool {
	label := RevisionLabel(pod)
	return label != "" && (r.Name == label || strings.HasSuffix(r.Name, "-"+label))
}

// Predates reports whether r was first used before other. A revision that is restored gets a new number, so numbers do not tell.
func (r Revision) Predates(other Revision) bool {
	return cmp.Or(r.Created.Compare(other.Created), cmp.Compare(r.firstNumber, other.firstNumber)) < 0
}

// TemplateByDigest returns one of the workload's revisions, or nil if it cannot be had.
func (c *Client) TemplateByDigest(ctx context.Context, target actions.Target, digest string) *corev1.PodTemplateSpec {
	ctx, cancel := context.WithTimeout(ctx, FirstLookTimeout)
	defer cancel()
	w, err := c.GetWorkload(ctx, target)
	if err != nil {
		return nil
	}
	revisions, _ := c.RevisionsOf(ctx, w) // Without them, only an exact return is noticed.
	for _, stored := range revisions {
		if stored.Digest == digest {
			return stored.Template
		}
	}
	return nil
}

// RevisionLabel is the same for the pods that one workload made from one template.
func RevisionLabel(pod *corev1.Pod) string {
	return cmp.Or(pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey], pod.Labels[appsv1.ControllerRevisionHashLabelKey],
		pod.Labels[argo.HashLabel])
}
