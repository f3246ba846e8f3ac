package actions

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
)

// resizeFollower turns what a watch sees into reports on one resize.
type resizeFollower struct {
	resize  Resize
	target  Target
	written time.Time
	// owner is the workload of a pod target, as it was when following began.
	owner *workload
	// unwritten holds, by name, the lines of the pods that are known never to have been written.
	unwritten map[string]PodProgress
	// infeasible is set while a pod's spec asks for a size that its node will never give.
	infeasible bool
}

func (r Resize) follow(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	if len(r.Each) == 0 || watch.Plan.Settled != "" {
		report(Progress{State: Done, Summary: watch.Plan.Settled})
		return nil
	}
	f := &resizeFollower{resize: r, target: watch.Plan.Change.Target, written: watch.Receipt.At, unwritten: map[string]PodProgress{}}
	f.lookBack(ctx, c, watch.Last)

	linger := watch.Linger
	gauge := gaugeThrottling(ctx, c, r, watch)
	defer gauge.stop()
	watch.Linger = gauge.extend(watch)
	what := watched{target: f.target, ownPods: f.target.Kind != KindPod, lingers: true, awaitsEndOf: Failed}
	return watchUntil(ctx, c, watch, what, report, func(now snapshot) (Progress, bool) {
		progress := f.judge(now)
		if progress.State != Done {
			// Only the node's refusal has an end to wait for: it lasts until someone puts the spec back.
			return progress, progress.State == Failed && !f.infeasible
		}
		note, final := gauge.read()
		if note != "" {
			progress.Notes = append(progress.Notes, note)
		}
		return progress, final && now.now.After(linger)
	})
}

// lookBack learns what a watch cannot tell. Apply's last report says why a pod was never written.
// If that report was lost, a dry run asks the server again.
func (f *resizeFollower) lookBack(ctx context.Context, c *Cluster, last Progress) {
	for _, line := range last.Pods {
		if line.Unwritten {
			f.unwritten[line.Name] = line
		}
	}
	if last.State == Done && f.target.Kind != KindPod {
		return // Every pod was written, so a takeover need not list them twice.
	}
	ctx, cancel := context.WithTimeout(ctx, adviceTimeout)
	defer cancel()
	set, err := resizablePods(ctx, c, f.target)
	if err != nil {
		return
	}
	f.owner = set.owner
	for _, part := range f.resize.Each {
		pod := set.find(part.UID)
		if f.unwritten[part.Name].Unwritten || part.judge(pod, f.resize.Container, f.written, time.Now()).blocker != blockedUnwritten {
			continue
		}
		if err := rehearsePodResize(ctx, c.client, pod, f.resize.Container, part.To); err != nil {
			if refusal := refusalOf(explainResize(ctx, c.client, pod, err)); refusal != nil {
				f.unwritten[part.Name] = unwrittenPod(part.Name, refusal.Cause)
			}
		}
	}
}

func (f *resizeFollower) judge(now snapshot) Progress {
	set := podSet{target: f.target, owner: now.workload, pods: now.pods}
	switch {
	case now.pod != nil:
		set.owner, set.pods = f.owner, []*corev1.Pod{now.pod}
	case now.workload == nil && f.target.Kind != KindPod:
		return Progress{State: Deleted, Summary: f.target.String() + " was deleted", Overwritten: true}
	}
	lines := make([]PodProgress, len(f.resize.Each))
	blocked := map[resizeBlocker][]PodResize{}
	for i, part := range f.resize.Each {
		outcome := f.judgePod(part, set.find(part.UID), now)
		lines[i] = outcome.PodProgress
		blocked[outcome.blocker] = append(blocked[outcome.blocker], part)
	}
	f.infeasible = len(blocked[blockedInfeasible]) > 0
	progress := summariseResize(lines)
	if progress.State == Deleted && !f.resize.Back && f.target.Kind != KindPod && f.inTemplate(set.owner) {
		return Progress{State: Replaced, Summary: "made permanent: the template has this size now", Pods: lines, Overwritten: true}
	}
	progress.State = f.overall(progress, now.last.State)
	// A resize that stays Done without its pods goes on, for those that replace them.
	ended := progress.State == Deleted || progress.State == Replaced || progress.State == PutBack
	progress.Overwritten = ended && !f.resize.partlyInForce(set)
	if len(f.resize.Left) > 0 {
		progress.Notes = append(progress.Notes, describeLeft(f.resize.Left))
	}
	f.explainBlockers(&progress, blocked)
	f.noticeNewcomers(&progress, set)
	if i := firstIn(lines, Done); i >= 0 && progress.State == Done && !f.resize.Back {
		if change, ok := permanentChange(set.owner, f.resize.Container, sizes.Desired(set.find(f.resize.Each[i].UID), f.resize.Container)); ok {
			progress.Offers = append(progress.Offers, Offer{Label: "Make permanent", Change: change})
		}
	}
	return progress
}

// partlyInForce reports whether any pod still has any value that the resize gave it.
func (r Resize) partlyInForce(set podSet) bool {
	return slices.ContainsFunc(r.Each, func(part PodResize) bool {
		pod := set.find(part.UID)
		return pod != nil && podhealth.Live(pod) && slices.ContainsFunc(sizes.FieldsIn(part.To), func(field sizes.Field) bool {
			return field.Matches(part.To, sizes.Desired(pod, r.Container))
		})
	})
}

func (f *resizeFollower) inTemplate(w *workload) bool {
	values, _ := templateSizes(w, f.resize.Container)
	return !slices.ContainsFunc(f.resize.Each, func(part PodResize) bool { return !part.arrived(values) })
}

func (f *resizeFollower) judgePod(part PodResize, pod *corev1.Pod, now snapshot) podOutcome {
	outcome := part.judge(pod, f.resize.Container, f.written, now.now)
	if line, known := f.unwritten[part.Name]; known && outcome.Unwritten {
		outcome.PodProgress = line
	}
	hasSize := outcome.State != Deleted && part.arrived(sizes.Desired(pod, f.resize.Container))
	onProbation := !f.resize.Back && (now.now.Sub(f.written) < probation || now.last.State == Stalled)
	if hasSize && onProbation && outcome.blocker == notBlocked && podhealth.CrashesAtNewSize(pod, f.resize.Container, now.now) {
		return podOutcome{PodProgress: PodProgress{Name: part.Name, State: Stalled, Detail: "resized, but not well: " + now.examine(pod).Cause}}
	}
	// What else happens to a pod after it had its size, such as one crash or another resize, does not undo that.
	i := slices.IndexFunc(now.last.Pods, func(line PodProgress) bool { return line.Name == part.Name && line.State == Done })
	if i >= 0 && hasSize && outcome.State != Done {
		return podOutcome{PodProgress: now.last.Pods[i]}
	}
	return outcome
}

// overall decides the cases in which some pods have left the resize behind.
func (f *resizeFollower) overall(progress Progress, last State) State {
	switch state := progress.State; {
	case state == Deleted && f.resize.Back:
		return Done
	case state == Deleted && last == Done && f.target.Kind != KindPod:
		return Done // The watch goes on, for the pods that replace them.
	case state != PutBack && state != Replaced || progress.Ready == 0:
		return state
	case last == Done || f.resize.Back && state == Replaced:
		return Done
	}
	return Failed
}

func (f *resizeFollower) explainBlockers(progress *Progress, blocked map[resizeBlocker][]PodResize) {
	var causes []string
	offer := func(label string, r Resize) {
		if len(r.Each) > 0 {
			progress.Offers = append(progress.Offers, Offer{Label: label, Change: Change{Target: f.target, Action: r}})
		}
	}
	takeBack := func(label string, parts []PodResize) {
		if r := f.resize.only(parts); len(r.added()) == 0 {
			offer(label, r.reversed())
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
	if len(causes) == 0 && (progress.State == Stalled || progress.State == Failed) {
		i := firstIn(progress.Pods, progress.State)
		if i < 0 {
			i = firstIn(progress.Pods, PutBack, Replaced)
		}
		causes = append(causes, fmt.Sprintf("Pod “%s”: %s", progress.Pods[i].Name, progress.Pods[i].Detail))
	}
	if progress.State == PutBack || progress.State == Replaced {
		progress.Summary = progress.Pods[firstIn(progress.Pods, progress.State)].Detail
	}
	progress.Cause = strings.Join(causes, " ")
	takeBack("Put the spec back", blocked[blockedInfeasible])
	takeBack("Withdraw", slices.Concat(blocked[blockedDeferred], blocked[blockedByNode]))
	offer("Try the rest again", f.resize.only(blocked[blockedUnwritten]))
}

// noticeNewcomers finds the pods that came from the template since, and so lack the size.
func (f *resizeFollower) noticeNewcomers(progress *Progress, set podSet) {
	r := f.resize
	if f.target.Kind == KindPod {
		if progress.State == Deleted && f.owner != nil {
			progress.Notes = append(progress.Notes, "Its replacement gets the size in the template.")
		}
		return
	}
	var newcomers []*corev1.Pod
	for _, pod := range set.pods {
		known := slices.ContainsFunc(r.Each, func(part PodResize) bool { return part.UID == pod.UID })
		// Of a resize of some pods, the others are meant to lack it.
		bystander := r.Pods > 0 && pod.CreationTimestamp.Time.Before(f.written.Truncate(time.Second))
		resized := slices.ContainsFunc(pod.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource == "resize" })
		running := podhealth.Live(pod) && podhealth.Status(pod, r.Container).State.Running != nil
		if !known && !bystander && !resized && running && len(r.changesTo(pod)) > 0 {
			newcomers = append(newcomers, pod)
		}
	}
	if r.Pods > 0 {
		// One newcomer can stand in for a pod that is gone.
		gone := slices.ContainsFunc(progress.Pods, func(line PodProgress) bool { return line.State == Deleted })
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
	again := r.asking(r.wanted())
	again.Pods = 0
	offer := Offer{Label: "Resize them too", Change: Change{Target: f.target, Action: again}, Widens: true}
	if pod := newcomers[0]; len(newcomers) == 1 {
		offer.Label = "Resize it too"
		offer.Change.Target = Target{Cluster: f.target.Cluster, Namespace: pod.Namespace, Kind: KindPod, Name: pod.Name, UID: pod.UID}
	}
	progress.Offers = append(progress.Offers, offer)
}
