package resize

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// resizeFollower turns what a watch sees into reports on one resize.
type resizeFollower struct {
	resize  actions.Resize
	target  actions.Target
	written time.Time
	// workload is the workload of a pod target, as it was when following began.
	workload *kube.Workload
	// unwritten has, by name, the lines of the pods that are known never to have been written.
	unwritten map[string]actions.PodProgress
	// infeasible is set while a pod's spec asks for a size that its node will never give.
	infeasible bool
}

// Follow reports for each pod whether its node has applied the size.
func (h Handler) Follow(ctx context.Context, r actions.Resize, watch actions.Watch, report func(actions.Progress)) error {
	if len(r.Each) == 0 || watch.Plan.NoOp {
		report(actions.Progress{State: actions.Done, Summary: watch.Plan.Found})
		return nil
	}
	f := &resizeFollower{resize: r, target: watch.Plan.Change.Target, written: watch.Receipt.At, unwritten: map[string]actions.PodProgress{}}
	f.lookBack(ctx, h.Client, watch.Last)

	linger := watch.Linger
	gauge := gaugeThrottling(ctx, h.Client, r, watch)
	defer gauge.stop()
	watch.Linger = gauge.extend(watch)
	scope := follow.Scope{Target: f.target, OwnPods: f.target.Kind != actions.KindPod, Lingers: true, AwaitsEndOf: actions.Failed}
	return h.Watcher.Until(ctx, watch, scope, report, func(now follow.Snapshot) (actions.Progress, bool) {
		progress := f.judge(now)
		if progress.State != actions.Done {
			// Only the node's refusal has an end to wait for: it lasts until someone puts the spec back.
			return progress, progress.State == actions.Failed && !f.infeasible
		}
		note, final := gauge.read()
		if note != "" {
			progress.Notes = append(progress.Notes, note)
		}
		return progress, final && now.Now.After(linger)
	})
}

// lookBack learns what a watch cannot tell. Apply's last report says why a pod was never written.
// If that report was lost, a dry run asks the server again.
func (f *resizeFollower) lookBack(ctx context.Context, c *kube.Client, last actions.Progress) {
	for _, line := range last.Pods {
		if line.Unwritten {
			f.unwritten[line.Name] = line
		}
	}
	if last.State == actions.Done && f.target.Kind != actions.KindPod {
		return // Every pod was written, so a takeover need not list them twice.
	}
	ctx, cancel := context.WithTimeout(ctx, kube.AdviceTimeout)
	defer cancel()
	set, err := resizablePods(ctx, c, f.target)
	if err != nil {
		return
	}
	f.workload = set.workload
	for _, part := range f.resize.Each {
		pod := set.find(part.UID)
		if f.unwritten[part.Name].Unwritten || judgeOutcome(part, pod, f.resize.Container, f.written, time.Now()).blocker != blockedUnwritten {
			continue
		}
		if err := rehearsePodResize(ctx, c, pod, f.resize.Container, part.To); err != nil {
			if refusal := refusalOf(explainResize(ctx, c, pod, err)); refusal != nil {
				f.unwritten[part.Name] = actions.UnwrittenPod(part.Name, refusal.Cause)
			}
		}
	}
}

func (f *resizeFollower) judge(now follow.Snapshot) actions.Progress {
	set := podSet{target: f.target, workload: now.Workload, pods: now.Pods}
	switch {
	case now.Pod != nil:
		set.workload, set.pods = f.workload, []*corev1.Pod{now.Pod}
	case now.Workload == nil && f.target.Kind != actions.KindPod:
		return actions.Progress{State: actions.Deleted, Summary: f.target.String() + " was deleted", Overwritten: true}
	}
	lines := make([]actions.PodProgress, len(f.resize.Each))
	blocked := map[resizeBlocker][]actions.PodResize{}
	for i, part := range f.resize.Each {
		outcome := f.judgePod(part, set.find(part.UID), now)
		lines[i] = outcome.PodProgress
		blocked[outcome.blocker] = append(blocked[outcome.blocker], part)
	}
	f.infeasible = len(blocked[blockedInfeasible]) > 0
	progress := summariseResize(lines)
	if progress.State == actions.Deleted && !f.resize.Back && f.target.Kind != actions.KindPod && f.inTemplate(set.workload) {
		return actions.Progress{
			State: actions.Replaced, Summary: "made permanent: the template has this size now", Pods: lines, Overwritten: true,
		}
	}
	progress.State = f.overall(progress, now.Last.State)
	// A resize that stays Done without its pods goes on, for those that replace them.
	ended := progress.State == actions.Deleted || progress.State == actions.Replaced || progress.State == actions.PutBack
	progress.Overwritten = ended && !partlyInForce(f.resize, set)
	if len(f.resize.Left) > 0 {
		progress.Notes = append(progress.Notes, describeLeft(f.resize.Left))
	}
	f.explainBlockers(&progress, blocked)
	f.noticeNewcomers(&progress, set)
	if i := firstIn(lines, actions.Done); i >= 0 && progress.State == actions.Done && !f.resize.Back {
		if change, ok := set.workload.PermanentChange(f.resize.Container, sizes.Desired(set.find(f.resize.Each[i].UID), f.resize.Container)); ok {
			progress.Offers = append(progress.Offers, actions.Offer{Label: "Make permanent", Change: change})
		}
	}
	return progress
}

// partlyInForce reports whether any pod still has any value that the resize gave it.
func partlyInForce(r actions.Resize, set podSet) bool {
	return slices.ContainsFunc(r.Each, func(part actions.PodResize) bool {
		pod := set.find(part.UID)
		return pod != nil && podhealth.Live(pod) && slices.ContainsFunc(sizes.FieldsIn(part.To), func(field sizes.Field) bool {
			return field.Matches(part.To, sizes.Desired(pod, r.Container))
		})
	})
}

func (f *resizeFollower) inTemplate(w *kube.Workload) bool {
	values, _ := w.TemplateSizes(f.resize.Container)
	return !slices.ContainsFunc(f.resize.Each, func(part actions.PodResize) bool { return !hasArrived(part, values) })
}

func (f *resizeFollower) judgePod(part actions.PodResize, pod *corev1.Pod, now follow.Snapshot) podOutcome {
	outcome := judgeOutcome(part, pod, f.resize.Container, f.written, now.Now)
	if line, known := f.unwritten[part.Name]; known && outcome.Unwritten {
		outcome.PodProgress = line
	}
	hasSize := outcome.State != actions.Deleted && hasArrived(part, sizes.Desired(pod, f.resize.Container))
	onProbation := !f.resize.Back && (now.Now.Sub(f.written) < follow.Probation || now.Last.State == actions.Stalled)
	if hasSize && onProbation && outcome.blocker == notBlocked && podhealth.CrashesAtNewSize(pod, f.resize.Container, now.Now) {
		return podOutcome{
			PodProgress: actions.PodProgress{Name: part.Name, State: actions.Stalled, Detail: "resized, but not well: " + now.Examine(pod).Cause},
		}
	}
	// What else happens to a pod after it had its size, such as one crash or another resize, does not undo that.
	i := slices.IndexFunc(now.Last.Pods, func(line actions.PodProgress) bool { return line.Name == part.Name && line.State == actions.Done })
	if i >= 0 && hasSize && outcome.State != actions.Done {
		return podOutcome{PodProgress: now.Last.Pods[i]}
	}
	return outcome
}

// overall decides the cases in which some pods have left the resize behind.
func (f *resizeFollower) overall(progress actions.Progress, last actions.State) actions.State {
	switch state := progress.State; {
	case state == actions.Deleted && f.resize.Back:
		return actions.Done
	case state == actions.Deleted && last == actions.Done && f.target.Kind != actions.KindPod:
		return actions.Done // The watch goes on, for the pods that replace them.
	case state != actions.PutBack && state != actions.Replaced || progress.Ready == 0:
		return state
	case last == actions.Done || f.resize.Back && state == actions.Replaced:
		return actions.Done
	}
	return actions.Failed
}

func (f *resizeFollower) explainBlockers(progress *actions.Progress, blocked map[resizeBlocker][]actions.PodResize) {
	var causes []string
	offer := func(label string, r actions.Resize) {
		if len(r.Each) > 0 {
			progress.Offers = append(progress.Offers, actions.Offer{Label: label, Change: actions.Change{Target: f.target, Action: r}})
		}
	}
	takeBack := func(label string, parts []actions.PodResize) {
		if r := f.resize.Only(parts); len(addedFields(r)) == 0 {
			offer(label, reversed(r))
		}
	}
	if len(blocked[blockedInfeasible]) > 0 {
		causes = append(causes,
			"Infeasible: that size will never be applied on this node, and the spec keeps asking for it until it is put back.")
	}
	if len(blocked[blockedDeferred]) > 0 {
		causes = append(causes, "Deferred: the node is too full. It may still happen later, when there is room. "+
			"The pod will not move, and cluster autoscalers do not see it.")
	}
	if len(blocked[blockedByNode]) > 0 {
		causes = append(causes, "The node is holding the resize back, and keeps trying.")
	}
	if len(causes) == 0 && (progress.State == actions.Stalled || progress.State == actions.Failed) {
		i := firstIn(progress.Pods, progress.State)
		if i < 0 {
			i = firstIn(progress.Pods, actions.PutBack, actions.Replaced)
		}
		causes = append(causes, fmt.Sprintf("Pod “%s”: %s", progress.Pods[i].Name, progress.Pods[i].Detail))
	}
	if progress.State == actions.PutBack || progress.State == actions.Replaced {
		progress.Summary = progress.Pods[firstIn(progress.Pods, progress.State)].Detail
	}
	progress.Cause = strings.Join(causes, " ")
	takeBack("Put the spec back", blocked[blockedInfeasible])
	takeBack("Withdraw", slices.Concat(blocked[blockedDeferred], blocked[blockedByNode]))
	offer("Try the rest again", f.resize.Only(blocked[blockedUnwritten]))
}

// noticeNewcomers finds the pods that came from the template since, and so lack the size.
func (f *resizeFollower) noticeNewcomers(progress *actions.Progress, set podSet) {
	r := f.resize
	if f.target.Kind == actions.KindPod {
		if progress.State == actions.Deleted && f.workload != nil {
			progress.Notes = append(progress.Notes, "Its replacement gets the size in the template.")
		}
		return
	}
	var newcomers []*corev1.Pod
	for _, pod := range set.pods {
		known := slices.ContainsFunc(r.Each, func(part actions.PodResize) bool { return part.UID == pod.UID })
		// Of a resize of some pods, the others are meant to lack it.
		bystander := r.Pods > 0 && pod.CreationTimestamp.Time.Before(f.written.Truncate(time.Second))
		resized := slices.ContainsFunc(pod.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource == "resize" })
		running := podhealth.Live(pod) && podhealth.Status(pod, r.Container).State.Running != nil
		if !known && !bystander && !resized && running && len(changesTo(r, pod)) > 0 {
			newcomers = append(newcomers, pod)
		}
	}
	if r.Pods > 0 {
		// One newcomer can stand in for a pod that is gone.
		gone := slices.ContainsFunc(progress.Pods, func(line actions.PodProgress) bool { return line.State == actions.Deleted })
		if !gone || len(newcomers) == 0 {
			return
		}
		newcomers = newcomers[:1]
	}
	if len(newcomers) == 0 {
		return
	}
	var names []string
	for _, pod := range newcomers {
		names = append(names, pod.Name)
	}
	progress.Notes = append(progress.Notes, "New since the resize, and at the template’s size: "+phrase.Pods(names)+".")
	again := r.Asking(r.Wanted())
	again.Pods = 0
	offer := actions.Offer{Label: "Resize them too", Change: actions.Change{Target: f.target, Action: again}, Widens: true}
	if pod := newcomers[0]; len(newcomers) == 1 {
		offer.Label = "Resize it too"
		offer.Change.Target = actions.Target{
			Cluster: f.target.Cluster, Namespace: pod.Namespace, Kind: actions.KindPod, Name: pod.Name, UID: pod.UID,
		}
	}
	progress.Offers = append(progress.Offers, offer)
}
