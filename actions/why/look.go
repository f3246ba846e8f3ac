package why

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// Memory keeps what a diagnosis found, so that listings agree with it. The catalog is one.
type Memory interface {
	// Store takes the verdict of a look that began at that time.
	Store(target actions.Target, verdict health.Verdict, began time.Time)
	StoreSync(owners.Syncer, owners.Sync)
}

type noMemory struct{}

func (noMemory) Store(actions.Target, health.Verdict, time.Time) {}

func (noMemory) StoreSync(owners.Syncer, owners.Sync) {}

// Look judges a workload or a Job by its pods and its status, in the fewest reads. Last is its verdict so far: a trouble that only a whole
// diagnosis finds takes one to be found again, or found cured.
func (dr *Diagnoser) Look(ctx context.Context, target actions.Target, last health.Verdict) (health.Verdict, error) {
	c := dr.client
	if last.Level.Unhealthy() && !last.Code.FoundByLook() {
		diagnosis, err := dr.diagnose(ctx, target)
		return diagnosis.Verdict, err
	}
	if target.Kind.Can(actions.RunsToEnd) {
		job, err := c.GetJob(ctx, target)
		if err != nil {
			return health.Verdict{}, err
		}
		found, err := judgeJob(ctx, c, job)
		return found.verdict, err
	}
	var verdict health.Verdict
	err := dr.withSnapshot(ctx, target, func(s follow.Snapshot) {
		look := newPodLook(ctx, c, target.Namespace, metav1.ListOptions{LabelSelector: s.Workload.Selector})
		verdict, _ = judgeWorkload(ctx, c, s, look)
	})
	return verdict, err
}

// sweepPage is how many pods a sweep reads at once.
const sweepPage = 250

// Sweep returns the metadata of those pods of a namespace that are not OK. It holds one page of pods at a time. With withUse it asks the
// metrics API too.
func (dr *Diagnoser) Sweep(ctx context.Context, namespace string, withUse bool) ([]metav1.ObjectMeta, error) {
	c, pods := dr.client, health.Pods{}
	if withUse {
		pods.Use = newPodLook(ctx, c, namespace, metav1.ListOptions{}).useOf
	}
	selection := metav1.ListOptions{FieldSelector: kube.NotEnded().String(), Limit: sweepPage}
	source := listwatch.From(c.Options.Limiter, c.API.CoreV1().Pods(namespace), selection)
	suspects, err := listwatch.List(ctx, source, func(pod *corev1.Pod) *metav1.ObjectMeta {
		pods.Now, pods.All = time.Now(), []*corev1.Pod{pod}
		if health.OfPods(pods).Level == health.OK {
			return nil
		}
		return &metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, Labels: pod.Labels, OwnerReferences: pod.OwnerReferences}
	})
	var found []metav1.ObjectMeta
	for _, suspect := range slices.DeleteFunc(suspects, func(each *metav1.ObjectMeta) bool { return each == nil }) {
		found = append(found, *suspect)
	}
	return found, err
}

// podLook reads what the status of some pods does not tell, when it is first asked for and only once. So a diagnosis quotes what its
// verdict went by.
type podLook struct {
	events func(*corev1.Pod) []podhealth.Event
	use    func() map[kube.ContainerKey]corev1.ResourceList
	// askedUse is set once a container with a CPU limit has come up.
	askedUse bool
}

// newPodLook is for the pods that the selection matches.
func newPodLook(ctx context.Context, c *kube.Client, namespace string, selection metav1.ListOptions) *podLook {
	read := map[types.UID][]podhealth.Event{}
	return &podLook{
		use: sync.OnceValue(func() map[kube.ContainerKey]corev1.ResourceList { return c.UseOf(ctx, namespace, selection) }),
		events: func(pod *corev1.Pod) []podhealth.Event {
			if _, known := read[pod.UID]; !known {
				read[pod.UID] = c.PodEvents(ctx, pod)
			}
			return read[pod.UID]
		},
	}
}

func (l *podLook) useOf(pod *corev1.Pod, container string) corev1.ResourceList {
	l.askedUse = true
	return l.use()[kube.ContainerKey{Pod: pod.Name, Container: container}]
}

func (l *podLook) at(pods []*corev1.Pod, now time.Time) health.Pods {
	return health.Pods{Now: now, All: pods, Events: l.events, Use: l.useOf}
}
