package rollouts

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// stampLayout is RFC 3339 with microseconds. Whole seconds, as kubectl writes them, would make two restarts in one second look like one.
const stampLayout = "2006-01-02T15:04:05.000000Z07:00"

// RestartHandler carries out [actions.Restart].
type RestartHandler struct {
	Client  *kube.Client
	Watcher *follow.Watcher
}

// Plan chooses the stamp that makes this restart happen at most once, and previews the rollout.
func (h RestartHandler) Plan(ctx context.Context, r actions.Restart, target actions.Target) (actions.Plan, error) {
	w, err := workloadToRoll(ctx, h.Client, target)
	if err != nil {
		return actions.Plan{}, err
	}
	if w.Rollout() != nil {
		return planRolloutRestart(r, w)
	}
	if r.Stamp == "" {
		r = actions.Restart{Seen: podspec.RestartStamp(w.Template), Stamp: time.Now().UTC().Format(stampLayout), Strategy: w.Strategy().Name}
	}
	plan := actions.Plan{
		Change: actions.Change{Target: w.Target, Action: r}, Verb: "Restart", Right: actions.RightRestart, Needs: w.PatchPermission(),
	}
	if podspec.RestartStamp(w.Template) == r.Stamp {
		plan.NoOp, plan.Found = true, "already restarted"
		return plan, nil
	}
	if err := checkUnchanged(r, w); err != nil {
		return actions.Plan{}, err
	}
	previewInto(ctx, h.Client, &plan, w)
	return plan, nil
}

// workloadToRoll reads the target, or a pod's workload.
func workloadToRoll(ctx context.Context, c *kube.Client, target actions.Target) (*kube.Workload, error) {
	if target.Kind != actions.KindPod {
		return c.GetWorkload(ctx, target)
	}
	pod, err := c.API.CoreV1().Pods(target.Namespace).Get(ctx, target.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	if target.UID != "" && target.UID != pod.UID {
		return nil, kube.RefuseNamesake(target)
	}
	w, err := c.WorkloadOf(ctx, pod)
	if err == nil && w == nil {
		return nil, &actions.Refusal{
			Reason: actions.Invalid, Cause: "This pod has no workload to roll", Next: "To be rid of the pod, evict or delete it.",
		}
	}
	return w, err
}

func checkUnchanged(r actions.Restart, w *kube.Workload) error {
	var cause string
	switch strategy := w.Strategy().Name; {
	case w.Paused:
		return refusePaused(w, "restart")
	case podspec.RestartStamp(w.Template) != r.Seen:
		cause = fmt.Sprintf("Someone restarted %s, or rolled it back, in the meantime.", w.Target)
	case r.Strategy != "" && strategy != r.Strategy:
		cause = fmt.Sprintf("Someone changed the update strategy of %s in the meantime: expected %s, found %s.", w.Target, r.Strategy, strategy)
	default:
		return nil
	}
	return &actions.Refusal{Reason: actions.Conflict, Cause: cause, Next: "Nothing was written. Ask again if it still needs a restart."}
}

// Apply writes the stamp, unless it is there already.
func (h RestartHandler) Apply(
	ctx context.Context, r actions.Restart, plan actions.Plan, _ func(actions.Progress),
) (actions.Receipt, error) {
	var spec struct {
		Template struct {
			Metadata struct {
				Annotations map[string]string `json:"annotations"`
			} `json:"metadata"`
		} `json:"template"`
	}
	spec.Template.Metadata.Annotations = map[string]string{podspec.RestartAnnotation: r.Stamp}
	return h.Client.RewriteWorkload(ctx, plan.Change.Target, func(w *kube.Workload) (any, error) {
		switch {
		case hasRestart(r, w):
			return nil, nil
		case w.Rollout() != nil:
			return rolloutRestartSpec(r, w)
		}
		return spec, checkUnchanged(r, w)
	})
}

// Landed reports whether the workload has this restart's stamp.
func (h RestartHandler) Landed(ctx context.Context, r actions.Restart, plan actions.Plan) (actions.Receipt, bool, error) {
	return h.Client.ReadBack(ctx, plan.Change.Target, func(w *kube.Workload) bool { return hasRestart(r, w) })
}

func hasRestart(r actions.Restart, w *kube.Workload) bool {
	if rollout := w.Rollout(); rollout != nil {
		return rollout.RestartStamp() == r.Stamp
	}
	return podspec.RestartStamp(w.Template) == r.Stamp
}

// Follow reports until every pod has been replaced.
func (h RestartHandler) Follow(ctx context.Context, r actions.Restart, watch actions.Watch, report func(actions.Progress)) error {
	if watch.Plan.Change.Target.Kind.Can(actions.Promotable) {
		return h.followEvictions(ctx, r, watch, report)
	}
	inForce := func(w *kube.Workload) bool { return hasRestart(r, w) }
	return followRollout(ctx, h.Watcher, watch, report, restartFate(r, watch), inForce)
}
