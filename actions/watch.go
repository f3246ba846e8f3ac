package actions

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
)

const (
	// rejudgeInterval lets verdicts that depend on time be reached. It costs no API call.
	rejudgeInterval = time.Second
	// firstLookTimeout is how long a follower that starts after its deadline gets for one look.
	firstLookTimeout = 10 * time.Second
)

// watched says what a follower keeps under watch.
type watched struct {
	// target is a workload, a pod or an autoscaler. With only a namespace, no one object is watched.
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
}

// snapshot is what a follower knows at one moment. Its objects are shared, and must not be changed.
type snapshot struct {
	now time.Time
	// object is the target, of whatever kind, or nil.
	object apiObject
	// One of these is the target. All are nil once it is gone, or a namesake has taken its place.
	workload   *workload
	pod        *corev1.Pod
	autoscaler *autoscalingv2.HorizontalPodAutoscaler
	// pods are sorted by name.
	pods          []*corev1.Pod
	replicaSets   []*appsv1.ReplicaSet
	failedCreates []*corev1.Event
	// last is the latest report, or [Watch.Last].
	last Progress
}

// watchUntil calls judge on every change in what is watched, and reports each result that differs from
// the last. A result with no State is not reported.
//
// Working and Stalled keep it watching until [Watch.Deadline], if there is one; Working then
// becomes Unwatched. Done keeps it watching if what is watched lingers. Any other state ends it, and so
// does a judge that returns stop, with any state but Working.
func (c *Cluster) watchUntil(ctx context.Context, watch Watch, what watched, report func(Progress), judge func(snapshot) (progress Progress, stop bool)) error {
	mirrorCtx, cancel := context.WithCancel(ctx)
	f := &follower{cluster: c, watch: watch, watched: what, report: report, last: watch.Last, changes: make(chan struct{}, 1)}
	f.group, mirrorCtx = errgroup.WithContext(mirrorCtx)
	f.loop(mirrorCtx, judge)
	interrupted := mirrorCtx.Err() != nil
	cancel()
	err := f.group.Wait()
	if !interrupted {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	var refusal *Refusal
	if errors.As(explain(err, what.target), &refusal) {
		f.giveUp(refusal.Cause)
	}
	return err
}

// follower is the state of one call to watchUntil.
type follower struct {
	cluster *Cluster
	watch   Watch
	watched watched
	report  func(Progress)
	last    Progress

	group                             *errgroup.Group
	changes                           chan struct{}
	target, pods, sets, failedCreates *mirror
	podsOnNode                        []*mirror
}

func (f *follower) loop(ctx context.Context, judge func(snapshot) (Progress, bool)) {
	f.startMirrors(ctx)
	ticker := time.NewTicker(rejudgeInterval)
	defer ticker.Stop()
	lookBy := time.Now().Add(firstLookTimeout)
	for {
		if now, current := f.look(ctx); current {
			lookBy = time.Time{}
			progress, stop := judge(now)
			f.tell(progress)
			if stop || progress.State != "" && !f.goesOn() {
				return
			}
		}
		if now, end := time.Now(), f.end(); !end.IsZero() && now.After(end) && now.After(lookBy) {
			f.giveUp("")
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-f.changes:
		case <-ticker.C:
		}
	}
}

func (f *follower) tell(progress Progress) {
	if progress.State != "" && !reflect.DeepEqual(progress, f.last) {
		f.last = progress
		f.report(progress)
	}
}

func (f *follower) goesOn() bool {
	state := f.last.State
	return state == Working || state == Stalled || state == Done && f.watched.lingers && time.Now().Before(f.watch.Linger)
}

// end is when to stop, as things stand. Zero is never.
func (f *follower) end() time.Time {
	if f.last.State == Done && !f.watch.Linger.IsZero() {
		return f.watch.Linger
	}
	return f.watch.Deadline
}

// giveUp lets a verdict stand, and otherwise says that there is none.
func (f *follower) giveUp(cause string) {
	if f.last.State != Working && f.last.State != "" {
		return
	}
	progress := f.last
	progress.State = Unwatched
	if cause != "" {
		progress.Cause = cause
	}
	f.tell(progress)
}

func (f *follower) start(ctx context.Context, m *mirror) *mirror {
	f.group.Go(func() error {
		return m.run(ctx, func() {
			select {
			case f.changes <- struct{}{}:
			default:
			}
		})
	})
	return m
}

func (f *follower) startMirrors(ctx context.Context) {
	target, client := f.watched.target, f.cluster.client
	named := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", target.Name).String()}
	switch target.Kind {
	case KindDeployment:
		f.target = f.start(ctx, newMirror(client.AppsV1().Deployments(target.Namespace), named))
	case KindStatefulSet:
		f.target = f.start(ctx, newMirror(client.AppsV1().StatefulSets(target.Namespace), named))
	case KindDaemonSet:
		f.target = f.start(ctx, newMirror(client.AppsV1().DaemonSets(target.Namespace), named))
	case KindPod:
		f.target = f.start(ctx, newMirror(client.CoreV1().Pods(target.Namespace), named))
	case KindAutoscaler:
		f.target = f.start(ctx, newMirror(client.AutoscalingV2().HorizontalPodAutoscalers(target.Namespace), named))
	case KindJob:
		f.target = f.start(ctx, newMirror(client.BatchV1().Jobs(target.Namespace), named))
	case KindCronJob:
		f.target = f.start(ctx, newMirror(client.BatchV1().CronJobs(target.Namespace), named))
	case KindNode:
		f.target = f.start(ctx, newMirror(client.CoreV1().Nodes(), named))
	}
	for _, namespace := range f.watched.podsOnNodeIn {
		f.podsOnNode = append(f.podsOnNode, f.start(ctx, newMirror(client.CoreV1().Pods(namespace), onNode(target.Name))))
	}
	if f.watched.podSelector != "" {
		f.pods = f.start(ctx, newMirror(client.CoreV1().Pods(target.Namespace), metav1.ListOptions{LabelSelector: f.watched.podSelector}))
	}
	// A Deployment says so in its status.
	if f.watched.failedCreates && target.Kind != KindDeployment {
		selector := fields.Set{"involvedObject.uid": string(target.UID), "reason": "FailedCreate"}
		events := newMirror(client.CoreV1().Events(target.Namespace), metav1.ListOptions{FieldSelector: selector.String()})
		events.optional = true
		f.failedCreates = f.start(ctx, events)
	}
}

// startPodMirrors has to wait for the workload, whose selector it takes.
func (f *follower) startPodMirrors(ctx context.Context, w *workload) {
	client, selection := f.cluster.client, metav1.ListOptions{LabelSelector: w.selector}
	f.pods = f.start(ctx, newMirror(client.CoreV1().Pods(w.target.Namespace), selection))
	if w.target.Kind == KindDeployment {
		f.sets = f.start(ctx, newMirror(client.AppsV1().ReplicaSets(w.target.Namespace), selection))
	}
}

// look returns the snapshot, and whether all of it is current.
func (f *follower) look(ctx context.Context) (snapshot, bool) {
	s := snapshot{now: time.Now(), last: f.last}
	targets, current := mirrored[apiObject](f.target)
	if uid := f.watched.target.UID; len(targets) > 0 && (uid == "" || uid == targets[0].GetUID()) {
		s.object = targets[0]
		s.workload = f.cluster.viewOf(targets[0])
		s.pod, _ = targets[0].(*corev1.Pod)
		s.autoscaler, _ = targets[0].(*autoscalingv2.HorizontalPodAutoscaler)
	}
	if f.watched.ownPods && f.pods == nil && s.workload != nil {
		f.startPodMirrors(ctx, s.workload)
	}
	var podsCurrent, setsCurrent, eventsCurrent bool
	s.pods, podsCurrent = mirrored[*corev1.Pod](f.pods)
	for _, m := range f.podsOnNode {
		pods, listed := mirrored[*corev1.Pod](m)
		s.pods, podsCurrent = append(s.pods, pods...), podsCurrent && listed
	}
	s.replicaSets, setsCurrent = mirrored[*appsv1.ReplicaSet](f.sets)
	s.failedCreates, eventsCurrent = mirrored[*corev1.Event](f.failedCreates)
	if w := s.workload; f.watched.ownPods && w != nil {
		s.replicaSets = slices.DeleteFunc(s.replicaSets, func(set *appsv1.ReplicaSet) bool { return !metav1.IsControlledBy(set, w) })
		s.pods = slices.DeleteFunc(s.pods, func(pod *corev1.Pod) bool { return !w.controls(pod, s.replicaSets) })
	}
	return s, current && podsCurrent && setsCurrent && eventsCurrent
}
