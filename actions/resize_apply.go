package actions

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
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
)

// restartTimeout is how long a pod that restarts gets to be ready, before the rest are given up.
// It outlasts the longest pause in a crash loop, which is often what a resize is to cure.
const restartTimeout = 6 * time.Minute

// reportInterval spaces the reports of a resize that writes to many pods. To a caller, silence looks like a write that hangs.
const reportInterval = time.Second

func (p PodResize) target(namespace string) Target {
	return Target{Namespace: namespace, Kind: KindPod, Name: p.Name, UID: p.UID}
}

// refusalOf returns nil for an error that leaves open whether a write happened.
func refusalOf(err error) *Refusal {
	var refusal *Refusal
	errors.As(explain(err, Target{}), &refusal)
	return refusal
}

// patchResize sets the container's sizes. With a version, that must still be the pod's.
func patchResize(
	ctx context.Context, client kubernetes.Interface, pod *corev1.Pod, container string,
	values corev1.ResourceList, version string, dryRun ...string,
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
	return sendOnce(client.CoreV1().RESTClient().Patch(types.StrategicMergePatchType)).
		Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("resize").
		VersionedParams(&metav1.PatchOptions{FieldManager: fieldManager, DryRun: dryRun}, scheme.ParameterCodec).
		Body(patch).Do(ctx).Error()
}

func rehearsePodResize(
	ctx context.Context, client kubernetes.Interface, pod *corev1.Pod, container string, values corev1.ResourceList,
) error {
	return patchResize(ctx, client, pod, container, values, "", metav1.DryRunAll)
}

// writePodResize writes one pod's part, if the pod still has the values that the plan saw.
func writePodResize(ctx context.Context, client kubernetes.Interface, namespace, container string, part PodResize) error {
	target := part.target(namespace)
	var pod *corev1.Pod
	err := retryOnConflict(ctx, func() (err error) {
		if pod, err = livePod(ctx, client, target); err != nil {
			return err
		}
		switch now := sizes.Desired(pod, container); {
		case part.arrived(now):
			return nil
		case !part.untouched(now):
			return part.conflict(now)
		}
		return patchResize(ctx, client, pod, container, part.To, pod.ResourceVersion)
	})
	if err == nil || pod == nil {
		return explain(err, target)
	}
	return explainResize(ctx, client, pod, err)
}

// resizeRun is one pass over the pods of a resize.
type resizeRun struct {
	cluster   *Cluster
	namespace string
	resize    Resize
	report    func(Progress)
	// lines has an entry for each of resize.Each.
	lines   []PodProgress
	written bool
	// told is when the run began, or last reported.
	told time.Time
	// refusal is the first that a pod met.
	refusal *Refusal
}

func (r Resize) apply(ctx context.Context, c *Cluster, plan Plan, report func(Progress)) (Receipt, error) {
	// All pods are checked before any is written, so that a stale plan changes nothing.
	set, err := resizablePods(ctx, c, plan.Change.Target)
	if r.Back && plan.Change.Target.Kind == KindPod && isGone(err, plan.Change.Target) {
		return Receipt{}, nil
	}
	if err != nil {
		return Receipt{}, err
	}
	todo, err := r.repin(set)
	if err != nil {
		return Receipt{}, err
	}
	run := &resizeRun{cluster: c, namespace: set.target.Namespace, resize: todo, report: report, told: time.Now()}
	for _, part := range todo.Each {
		run.lines = append(run.lines, PodProgress{Name: part.Name, State: Working, Detail: "waiting its turn"})
	}
	return Receipt{}, run.writeAll(ctx)
}

// writeAll returns a refusal only if no pod was written. Otherwise the refusal is that pod's
// outcome, which Follow reports.
func (run *resizeRun) writeAll(ctx context.Context) error {
	parts := run.resize.Each
	for i, part := range parts {
		err := writePodResize(ctx, run.cluster.client, run.namespace, run.resize.Container, part)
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
		case refusedByTransport(err):
			for j := i; j < len(parts); j++ {
				run.refuse(j, refusal)
			}
			return run.finish()
		default:
			run.refuse(i, refusal)
		}
		// A pod that is gone, or that someone else has taken in hand, says nothing of this size.
		if !part.Restarts || i == len(parts)-1 || refusal != nil && (refusal.Reason == Gone || run.resize.Back && refusal.Reason == Conflict) {
			continue
		}
		if err == nil {
			if err := run.awaitRestart(ctx, i); err != nil {
				return err
			}
		}
		if run.lines[i].State != Done {
			for j := i + 1; j < len(parts); j++ {
				run.lines[j] = unwrittenPod(parts[j].Name, fmt.Sprintf("stopped at pod “%s”", part.Name))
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
	if slices.ContainsFunc(run.lines, func(line PodProgress) bool { return line.State == Failed }) {
		run.tell()
	}
	return nil
}

func (run *resizeRun) refuse(i int, refusal *Refusal) {
	if run.refusal == nil {
		run.refusal = refusal
	}
	run.lines[i] = unwrittenPod(run.lines[i].Name, refusal.Cause)
}

func (run *resizeRun) tell() {
	progress := summariseResize(slices.Clone(run.lines))
	progress.State = Working
	run.report(progress)
	run.told = time.Now()
}

// awaitRestart keeps the pod's line current until it is ready at its new size, or will not be.
// Its only error is that of ctx.
func (run *resizeRun) awaitRestart(ctx context.Context, i int) error {
	part, began := run.resize.Each[i], time.Now()
	watch, what := Watch{Deadline: began.Add(restartTimeout)}, watched{target: part.target(run.namespace)}
	// If the pod cannot be watched, its line stays short of Done, and that stops the run.
	_ = watchUntil(ctx, run.cluster, watch, what, func(Progress) {}, func(now snapshot) (Progress, bool) {
		line := part.judge(now.pod, run.resize.Container, began, now.now).PodProgress
		if line != run.lines[i] {
			run.lines[i] = line
			run.tell()
		}
		return Progress{State: line.State}, line.State != Working
	})
	return ctx.Err()
}

func (r Resize) landed(ctx context.Context, c *Cluster, plan Plan) (Receipt, bool, error) {
	set, err := resizablePods(ctx, c, plan.Change.Target)
	if err != nil {
		return Receipt{}, false, err
	}
	return Receipt{}, slices.ContainsFunc(r.Each, func(part PodResize) bool {
		pod := set.find(part.UID)
		return pod != nil && part.arrived(sizes.Desired(pod, r.Container))
	}), nil
}
