package actions

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/deckhand-bot/deckhand/actions/internal/kinds"
	"github.com/deckhand-bot/deckhand/actions/internal/podtrim"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// watched says what a follower keeps under watch.
type watched struct {
	// target is the one object that is watched, if it has a kind.
	target Target
	// ownPods adds the pods of a workload target, and a Deployment's ReplicaSets.
	ownPods bool
	// podSelector adds, instead, the pods with these labels.
	podSelector string
	// podsOnNodeIn adds, instead, the pods of these namespaces that are on a node target and have not ended.
	podsOnNodeIn []string
	// failedCreates adds the events by which the target's controller says that it cannot create pods.
	failedCreates bool
	// lingers keeps a change that is Done under watch until [Watch.Linger].
	lingers bool
	// targetOnlyOnceDone lets go of all but the target once the change is Done, unless it loses a ready pod while on probation.
	// A timer may keep it under watch for days.
	targetOnlyOnceDone bool
	// awaitsEndOf is a verdict that a person is likely to end. A watch that lingers at all goes on through it.
	awaitsEndOf State
}

// snapshot is what a follower knows at one moment. Its objects are shared, and must not be changed.
type snapshot struct {
	now time.Time
	// object is the target, whole. It is nil once the target is gone, or a namesake has taken its place.
	object apiObject
	// namesake is the object that has taken the target's name, if one has.
	namesake apiObject
	// One of these is the same object, if it is of that kind.
	workload   *workload
	pod        *corev1.Pod
	autoscaler *autoscalingv2.HorizontalPodAutoscaler
	// pods are trimmed by package podtrim, and sorted by name.
	pods          []*corev1.Pod
	replicaSets   []*appsv1.ReplicaSet
	failedCreates []*corev1.Event
	// last is the latest report, or [Watch.Last].
	last Progress
	// explainer is nil outside a follower.
	explainer *explainer
}

// watchPools are the caches that a cluster's followers share: however many follow a workload, its pods are watched once.
type watchPools struct {
	// limiter leaves a slot for the lists of commands.
	limiter     *listwatch.Limiter
	targets     listwatch.Pool[apiObject]
	pods        listwatch.Pool[*corev1.Pod]
	replicaSets listwatch.Pool[*appsv1.ReplicaSet]
	events      listwatch.Pool[*corev1.Event]
}

// subscriptions are one follower's holds on those caches. The ones that it does not need are nil.
type subscriptions struct {
	cluster *Cluster
	watched watched
	// changed is signalled when any of them has news.
	changed chan struct{}

	target        *listwatch.Subscription[apiObject]
	pods          []*listwatch.Subscription[*corev1.Pod]
	replicaSets   *listwatch.Subscription[*appsv1.ReplicaSet]
	failedCreates *listwatch.Subscription[*corev1.Event]
}

func (c *Cluster) subscribe(what watched) *subscriptions {
	s := &subscriptions{cluster: c, watched: what, changed: make(chan struct{}, 1)}
	target, pools := what.target, c.watches
	if source, ok := c.sourceOf(target); ok {
		whole := func(object apiObject) apiObject { return object }
		s.target = pools.targets.Subscribe(string(target.Kind)+"/"+target.Namespace, source, whole, s.changed)
	}
	if what.podSelector != "" {
		s.subscribeToPods(target.Namespace, metav1.ListOptions{LabelSelector: what.podSelector})
	}
	for _, namespace := range what.podsOnNodeIn {
		s.subscribeToPods(namespace, onNode(target.Name))
	}
	// A ReplicaSet says so in its status.
	if what.failedCreates && !target.Kind.has(kinds.UsesReplicaSets) {
		selector := fields.AndSelectors(
			fields.OneTermEqualSelector("involvedObject.uid", string(target.UID)), fields.OneTermEqualSelector("reason", "FailedCreate"))
		source := listwatch.From(pools.limiter, c.client.CoreV1().Events(target.Namespace), metav1.ListOptions{FieldSelector: selector.String()})
		s.failedCreates = pools.events.Subscribe(target.Namespace, source, withoutManagedFields, s.changed)
	}
	return s
}

// sourceOf selects the target by its name. It reports false for a kind that cannot be watched.
func (c *Cluster) sourceOf(target Target) (listwatch.Source, bool) {
	client, limiter, namespace := c.client, c.watches.limiter, target.Namespace
	named := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", target.Name).String()}
	switch target.Kind {
	case KindDeployment:
		return listwatch.From(limiter, client.AppsV1().Deployments(namespace), named), true
	case KindStatefulSet:
		return listwatch.From(limiter, client.AppsV1().StatefulSets(namespace), named), true
	case KindDaemonSet:
		return listwatch.From(limiter, client.AppsV1().DaemonSets(namespace), named), true
	case KindPod:
		return listwatch.From(limiter, client.CoreV1().Pods(namespace), named), true
	case KindAutoscaler:
		return listwatch.From(limiter, client.AutoscalingV2().HorizontalPodAutoscalers(namespace), named), true
	case KindJob:
		return listwatch.From(limiter, client.BatchV1().Jobs(namespace), named), true
	case KindCronJob:
		return listwatch.From(limiter, client.BatchV1().CronJobs(namespace), named), true
	case KindNode:
		return listwatch.From(limiter, client.CoreV1().Nodes(), named), true
	}
	return listwatch.From(limiter, locator(c, target.Kind, namespace), named), target.Kind.has(kinds.CustomResource)
}

func (s *subscriptions) subscribeToPods(namespace string, selection metav1.ListOptions) {
	pools := s.cluster.watches
	source := listwatch.From(pools.limiter, s.cluster.client.CoreV1().Pods(namespace), selection)
	s.pods = append(s.pods, pools.pods.Subscribe(namespace, source, podtrim.New(), s.changed))
}

// subscribeToOwnPods has to wait for the workload, whose selector it takes.
func (s *subscriptions) subscribeToOwnPods(w *workload) {
	pools, namespace, selection := s.cluster.watches, w.target.Namespace, metav1.ListOptions{LabelSelector: w.selector}
	s.subscribeToPods(namespace, selection)
	if w.target.Kind.has(kinds.UsesReplicaSets) {
		source := listwatch.From(pools.limiter, s.cluster.client.AppsV1().ReplicaSets(namespace), selection)
		s.replicaSets = pools.replicaSets.Subscribe(namespace, source, withoutManagedFields, s.changed)
	}
}

func withoutManagedFields[T metav1.Object](object T) T {
	object.SetManagedFields(nil)
	return object
}

// look returns the snapshot, and whether all of it is current.
func (s *subscriptions) look() (snapshot, bool) {
	now := snapshot{now: time.Now()}
	targets, current := s.target.Objects()
	if uid := s.watched.target.UID; len(targets) > 0 && (uid == "" || uid == targets[0].GetUID()) {
		now.object = targets[0]
		now.workload = viewOf(s.cluster, now.object)
		now.pod, _ = now.object.(*corev1.Pod)
		now.autoscaler, _ = now.object.(*autoscalingv2.HorizontalPodAutoscaler)
		if scaled := scaledObjectIn(now.object); scaled != nil {
			now.autoscaler = scaled.AsAutoscaler()
		}
	}
	if now.object == nil && len(targets) > 0 {
		now.namesake = targets[0]
	}
	w := now.workload
	if s.watched.ownPods && s.pods == nil && w != nil {
		s.subscribeToOwnPods(w)
	}
	for _, subscription := range s.pods {
		pods, podsCurrent := subscription.Objects()
		now.pods, current = append(now.pods, pods...), current && podsCurrent
	}
	sets, setsCurrent := s.replicaSets.Objects()
	now.replicaSets = slices.Clone(sets)
	if s.watched.ownPods && w != nil {
		now.replicaSets = slices.DeleteFunc(now.replicaSets, func(set *appsv1.ReplicaSet) bool { return !metav1.IsControlledBy(set, w) })
		now.pods = slices.DeleteFunc(now.pods, func(pod *corev1.Pod) bool { return !w.controls(pod, now.replicaSets) })
	}
	// Events only explain, so their first answer is enough, even if it is a refusal.
	answered := s.failedCreates.Listed() || s.failedCreates.Forbidden() != nil
	now.failedCreates, _ = s.failedCreates.Objects()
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
	s.watched = watched{target: s.watched.target}
}

func (s *subscriptions) close() {
	s.keepOnlyTarget()
	s.target.Close()
}
