package resize

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// restartTimeout is how long a pod that restarts gets to be ready, before the rest are given up.
// It outlasts the longest pause in a crash loop, which is often what a resize is to cure.
const restartTimeout = 6 * time.Minute

// reportInterval spaces the reports of a resize that writes to many pods. To a caller, silence looks like a write that hangs.
const reportInterval = time.Second

// refusalOf returns the refusal that err amounts to, or nil for an error that leaves open whether a write happened.
func refusalOf(err error) *actions.Refusal {
	var refusal *actions.Refusal
	errors.As(kube.Explain(err, actions.Target{}), &refusal)
	return refusal
}

// patchResize sets the container's sizes. With a version, that must still be the pod's.
func patchResize(
	ctx context.Context, c *kube.Client, pod *corev1.Pod, container string, values corev1.ResourceList, version string, dryRun ...string,
) error {
	type precondition struct {
		ResourceVersion string `json:"resourceVersion,omitempty"`
	}
	patch, err := json.Marshal(struct {
		Metadata precondition `json:"metadata"`
		Spec     sizes.Patch  `json:"spec"`
	}{precondition{version}, sizes.NewPatch(&pod.Spec, container, values)})
	if err != nil {
		return err
	}
	return kube.SendOnce(c.API.CoreV1().RESTClient().Patch(types.StrategicMergePatchType)).
		Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("resize").
		VersionedParams(&metav1.PatchOptions{FieldManager: kube.FieldManager, DryRun: dryRun}, scheme.ParameterCodec).
		Body(patch).Do(ctx).Error()
}

func rehearsePodResize(ctx context.Context, c *kube.Client, pod *corev1.Pod, container string, values corev1.ResourceList) error {
	return patchResize(ctx, c, pod, container, values, "", metav1.DryRunAll)
}

// writePodResize writes one pod's part, if the pod still has the values that the plan saw.
func writePodResize(ctx context.Context, c *kube.Client, namespace, container string, part actions.PodResize) error {
	target := part.Target(namespace)
	var pod *corev1.Pod
	err := kube.RetryOnConflict(ctx, func() (err error) {
		if pod, err = c.GetPod(ctx, target); err != nil {
			return err
		}
		switch now := sizes.Desired(pod, container); {
		case hasArrived(part, now):
			return nil
		case !isUntouched(part, now):
			return refuseChanged(part, now)
		}
		return patchResize(ctx, c, pod, container, part.To, pod.ResourceVersion)
	})
	if err == nil || pod == nil {
		return kube.Explain(err, target)
	}
	return explainResize(ctx, c, pod, err)
}

// resizeRun is one pass over the pods of a resize.
type resizeRun struct {
	handler   Handler
	namespace string
	resize    actions.Resize
	report    func(actions.Progress)
	// lines has an entry for each of resize.Each.
	lines   []actions.PodProgress
	written bool
	// told is when the run began, or last reported.
	told time.Time
	// refusal is the first that a pod met.
	refusal *actions.Refusal
}

// Apply writes the pods in turn. Where a container restarts, it waits for that pod to be ready before it writes the next.
func (h Handler) Apply(ctx context.Context, r actions.Resize, plan actions.Plan, report func(actions.Progress)) (actions.Receipt, error) {
	// All pods are checked before any is written, so that a stale plan changes nothing.
	set, err := resizablePods(ctx, h.Client, plan.Change.Target)
	if r.Back && plan.Change.Target.Kind == actions.KindPod && kube.IsGone(err, plan.Change.Target) {
		return actions.Receipt{}, nil
	}
	if err != nil {
		return actions.Receipt{}, err
	}
	todo, err := repin(r, set)
	if err != nil {
		return actions.Receipt{}, err
	}
	run := &resizeRun{handler: h, namespace: set.target.Namespace, resize: todo, report: report, told: time.Now()}
	for _, part := range todo.Each {
		run.lines = append(run.lines, actions.PodProgress{Name: part.Name, State: actions.Working, Detail: "waiting its turn"})
	}
	err = run.writeAll(ctx)
	var receipt actions.Receipt
	for i, line := range run.lines {
		if line.Unwritten {
			receipt.Missed = append(receipt.Missed, todo.Each[i].UID)
		}
	}
	return receipt, err
}

// writeAll returns a refusal only if no pod was written. Otherwise the refusal is that pod's
// outcome, which Follow reports.
func (run *resizeRun) writeAll(ctx context.Context) error {
	parts := run.resize.Each
	for i, part := range parts {
		err := writePodResize(ctx, run.handler.Client, run.namespace, run.resize.Container, part)
		refusal := refusalOf(err)
		switch {
		case err == nil:
			run.written = true
			run.lines[i].Detail = "requested"
			if time.Since(run.told) >= reportInterval {
				run.tell()
			}
		case refusal == nil:
			return err
		case kube.RefusedByTransport(err):
			for j := i; j < len(parts); j++ {
				run.refuse(j, refusal)
			}
			return run.finish()
		default:
			run.refuse(i, refusal)
		}
		// A pod that is gone, or that someone else has taken in hand, says nothing of this size.
		if !part.Restarts || i == len(parts)-1 ||
			refusal != nil && (refusal.Reason == actions.Gone || run.resize.Back && refusal.Reason == actions.Conflict) {
			continue
		}
		if err == nil {
			if err := run.awaitRestart(ctx, i); err != nil {
				return err
			}
		}
		if run.lines[i].State != actions.Done {
			for j := i + 1; j < len(parts); j++ {
				run.lines[j] = actions.UnwrittenPod(parts[j].Name, fmt.Sprintf("stopped at pod “%s”", part.Name))
			}
			break
		}
	}
	return run.finish()
}

func (run *resizeRun) finish() error {
	if !run.written && run.refusal != nil {
		return run.refusal
	}
	if slices.ContainsFunc(run.lines, func(line actions.PodProgress) bool { return line.State == actions.Failed }) {
		run.tell()
	}
	return nil
}

func (run *resizeRun) refuse(i int, refusal *actions.Refusal) {
	if run.refusal == nil {
		run.refusal = refusal
	}
	run.lines[i] = actions.UnwrittenPod(run.lines[i].Name, refusal.Cause)
}

func (run *resizeRun) tell() {
	progress := summariseResize(slices.Clone(run.lines))
	progress.State = actions.Working
	run.report(progress)
	run.told = time.Now()
}

// awaitRestart keeps the pod's line current until it is ready at its new size, or will not be.
// Its only error is that of ctx.
func (run *resizeRun) awaitRestart(ctx context.Context, i int) error {
	part, began := run.resize.Each[i], time.Now()
	watch, scope := actions.Watch{Deadline: began.Add(restartTimeout)}, follow.Scope{Target: part.Target(run.namespace)}
	// If the pod cannot be watched, its line stays short of Done, and that stops the run.
	_ = run.handler.Watcher.Until(ctx, watch, scope, func(actions.Progress) {}, func(now follow.Snapshot) (actions.Progress, bool) {
		line := judgeOutcome(part, now.Pod, run.resize.Container, began, now.Now).PodProgress
		if line != run.lines[i] {
			run.lines[i] = line
			run.tell()
		}
		return actions.Progress{State: line.State}, line.State != actions.Working
	})
	return ctx.Err()
}

// Landed reports whether the spec of any of the pods has its new size.
func (h Handler) Landed(ctx context.Context, r actions.Resize, plan actions.Plan) (actions.Receipt, bool, error) {
	set, err := resizablePods(ctx, h.Client, plan.Change.Target)
	if err != nil {
		return actions.Receipt{}, false, err
	}
	var receipt actions.Receipt
	for _, part := range r.Each {
		if pod := set.find(part.UID); pod == nil || !hasArrived(part, sizes.Desired(pod, r.Container)) {
			receipt.Missed = append(receipt.Missed, part.UID)
		}
	}
	return receipt, len(receipt.Missed) < len(r.Each), nil
}
