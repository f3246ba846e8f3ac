package follow

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/podtrim"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// subscriptions are one follower's shares in the watcher's caches. The ones that it does not need are nil.
type subscriptions struct {
	watcher *Watcher
	scope   Scope
	// changed is signalled when any of them has news.
	changed chan struct{}

	target        *listwatch.Subscription[kube.Object]
	pods          []*listwatch.Subscription[*corev1.Pod]
	replicaSets   *listwatch.Subscription[*appsv1.ReplicaSet]
	failedCreates *listwatch.Subscription[*corev1.Event]
}

func (watcher *Watcher) subscribe(scope Scope) *subscriptions {
	s := &subscriptions{watcher: watcher, scope: scope, changed: make(chan struct{}, 1)}
	target := scope.Target
	if source, ok := watcher.sourceOf(target); ok {
		whole := func(object kube.Object) kube.Object { return object }
		s.target = watcher.targets.Subscribe(string(target.Kind)+"/"+target.Namespace, source, whole, s.changed)
	}
	if scope.PodSelector != "" {
		s.subscribeToPods(target.Namespace, metav1.ListOptions{LabelSelector: scope.PodSelector})
	}
	for _, namespace := range scope.PodsOnNodeIn {
		s.subscribeToPods(namespace, kube.OnNode(target.Name))
	}
	// A ReplicaSet says so in its status.
	if scope.FailedCreates && !target.Kind.Can(actions.UsesReplicaSets) {
		about := fields.OneTermEqualSelector("involvedObject.uid", string(target.UID))
		if target.UID == "" { // A Job is followed under the name that was made up for it.
			about = fields.OneTermEqualSelector("involvedObject.name", target.Name)
		}
		selector := fields.AndSelectors(about, fields.OneTermEqualSelector("reason", "FailedCreate"))
		source := listwatch.From(watcher.limiter, watcher.Client.API.CoreV1().Events(target.Namespace),
			metav1.ListOptions{FieldSelector: selector.String()})
		s.failedCreates = watcher.events.Subscribe(target.Namespace, source, kube.WithoutManagedFields, s.changed)
	}
	return s
}

// sourceOf selects the target by its name. It reports false for a kind that cannot be watched.
func (watcher *Watcher) sourceOf(target actions.Target) (listwatch.Source, bool) {
	client, limiter, namespace := watcher.Client.API, watcher.limiter, target.Namespace
	named := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", target.Name).String()}
	switch target.Kind {
	case actions.KindDeployment:
		return listwatch.From(limiter, client.AppsV1().Deployments(namespace), named), true
	case actions.KindStatefulSet:
		return listwatch.From(limiter, client.AppsV1().StatefulSets(namespace), named), true
	case actions.KindDaemonSet:
		return listwatch.From(limiter, client.AppsV1().DaemonSets(namespace), named), true
	case actions.KindPod:
		return listwatch.From(limiter, client.CoreV1().Pods(namespace), named), true
	case actions.KindAutoscaler:
		return listwatch.From(limiter, client.AutoscalingV2().HorizontalPodAutoscalers(namespace), named), true
	case actions.KindJob:
		return listwatch.From(limiter, client.BatchV1().Jobs(namespace), named), true
	case actions.KindCronJob:
		return listwatch.From(limiter, client.BatchV1().CronJobs(namespace), named), true
	case actions.KindClaim:
		return listwatch.From(limiter, client.CoreV1().PersistentVolumeClaims(namespace), named), true
	case actions.KindNode:
		return listwatch.From(limiter, client.CoreV1().Nodes(), named), true
	}
	return listwatch.From(limiter, watcher.Client.Locator(target.Kind, namespace), named), target.Kind.Can(actions.CustomResource)
}

func (s *subscriptions) subscribeToPods(namespace string, selection metav1.ListOptions) {
	watcher := s.watcher
	source := listwatch.From(watcher.limiter, watcher.Client.API.CoreV1().Pods(namespace), selection)
	s.pods = append(s.pods, watcher.pods.Subscribe(namespace, source, podtrim.New(), s.changed))
}

// subscribeToOwnPods has to wait for the workload, whose selector it takes.
func (s *subscriptions) subscribeToOwnPods(w *kube.Workload) {
	watcher, namespace, selection := s.watcher, w.Target.Namespace, metav1.ListOptions{LabelSelector: w.Selector}
	s.subscribeToPods(namespace, selection)
	if w.Target.Kind.Can(actions.UsesReplicaSets) {
		source := listwatch.From(watcher.limiter, watcher.Client.API.AppsV1().ReplicaSets(namespace), selection)
		s.replicaSets = watcher.replicaSets.Subscribe(namespace, source, kube.WithoutManagedFields, s.changed)
	}
}

// look returns the snapshot, and whether all of it is current.
func (s *subscriptions) look() (Snapshot, bool) {
	now := Snapshot{Now: time.Now()}
	targets, current := s.target.Objects()
	if uid := s.scope.Target.UID; len(targets) > 0 && (uid == "" || uid == targets[0].GetUID()) {
		now.Object = targets[0]
		now.Workload = s.watcher.Client.ViewOf(now.Object)
		now.Pod, _ = now.Object.(*corev1.Pod)
		now.Autoscaler, _ = now.Object.(*autoscalingv2.HorizontalPodAutoscaler)
		if scaled := kube.ScaledObjectIn(now.Object); scaled != nil {
			now.Autoscaler = scaled.AsAutoscaler()
		}
	}
	if now.Object == nil && len(targets) > 0 {
		now.Namesake = targets[0]
	}
	w := now.Workload
	if s.scope.OwnPods && s.pods == nil && w != nil {
		s.subscribeToOwnPods(w)
	}
	for _, subscription := range s.pods {
		pods, podsCurrent := subscription.Objects()
		now.Pods, current = append(now.Pods, pods...), current && podsCurrent
	}
	sets, setsCurrent := s.replicaSets.Objects()
	now.ReplicaSets = slices.Clone(sets)
	if s.scope.OwnPods && w != nil {
		now.ReplicaSets = slices.DeleteFunc(now.ReplicaSets, func(set *appsv1.ReplicaSet) bool { return !metav1.IsControlledBy(set, w) })
		now.Pods = slices.DeleteFunc(now.Pods, func(pod *corev1.Pod) bool { return !w.Controls(pod, now.ReplicaSets) })
	}
	// Events only explain, so their first answer is enough, even if it is a refusal.
	answered := s.failedCreates.Listed() || s.failedCreates.Forbidden() != nil
	now.FailedCreates, _ = s.failedCreates.Objects()
	return now, current && setsCurrent && answered
}

// forbidden returns the refusal of a list that the follower cannot do without.
func (s *subscriptions) forbidden() error {
	err := cmp.Or(s.target.Forbidden(), s.replicaSets.Forbidden())
	for _, subscription := range s.pods {
		err = cmp.Or(err, subscription.Forbidden())
	}
	return err
}

// keepOnlyTarget lets go of the rest.
func (s *subscriptions) keepOnlyTarget() {
	for _, subscription := range s.pods {
		subscription.Close()
	}
	s.replicaSets.Close()
	s.failedCreates.Close()
	s.pods, s.replicaSets, s.failedCreates = nil, nil, nil
	s.scope = Scope{Target: s.scope.Target}
}

func (s *subscriptions) close() {
	s.keepOnlyTarget()
	s.target.Close()
}
