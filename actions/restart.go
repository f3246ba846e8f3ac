package actions

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
)

// stampLayout is RFC 3339 with microseconds. Whole seconds, as kubectl writes them, would make two restarts in one second look like one.
const stampLayout = "2006-01-02T15:04:05.000000Z07:00"

func init() { register[Restart]() }

// Restart replaces a workload's pods by its update strategy. The target may also be a pod, whose
// workload is meant. Planning fills the fields; once it has, the restart happens at most once.
type Restart struct {
	// Seen is the template's restart stamp as it was, and Stamp the one to write.
	Seen  string `json:"seen,omitempty"`
	Stamp string `json:"stamp,omitempty"`
	// Strategy is the type of the update strategy that the plan described.
	Strategy string `json:"strategy,omitempty"`
}

func (Restart) name() string    { return "restart" }
func (Restart) rights() []Right { return []Right{rightRestart} }

func (r Restart) plan(ctx context.Context, c *Cluster, target Target) (Plan, error) {
	w, err := workloadToRoll(ctx, c, target)
	if err != nil {
		return Plan{}, err
	}
	if w.rollout() != nil {
		return r.planRollout(w)
	}
	if r.Stamp == "" {
		r = Restart{Seen: podspec.RestartStamp(w.template), Stamp: time.Now().UTC().Format(stampLayout), Strategy: w.strategy().name}
	}
	plan := Plan{Change: Change{Target: w.target, Action: r}, Verb: "Restart", Right: rightRestart, Needs: w.patchPermission()}
	if podspec.RestartStamp(w.template) == r.Stamp {
		plan.Settled = "already restarted"
		return plan, nil
	}
	if err := r.holds(w); err != nil {
		return Plan{}, err
	}
	c.previewInto(&plan, w)
	return plan, nil
}

// workloadToRoll reads the target, or a pod's workload.
func workloadToRoll(ctx context.Context, c *Cluster, target Target) (*workload, error) {
	if target.Kind != KindPod {
		return getWorkload(ctx, c, target)
	}
	pod, err := c.client.CoreV1().Pods(target.Namespace).Get(ctx, target.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	if target.UID != "" && target.UID != pod.UID {
		return nil, namesake(target)
	}
	w, err := ownerOf(ctx, c, pod)
	if err == nil && w == nil {
		return nil, &Refusal{Reason: Invalid, Cause: "This pod has no workload to roll", Next: "To be rid of the pod, evict or delete it."}
	}
	return w, err
}

func (r Restart) holds(w *workload) error {
	var cause string
	switch strategy := w.strategy().name; {
	case w.paused:
		return refusePaused(w, "restart")
	case podspec.RestartStamp(w.template) != r.Seen:
		cause = fmt.Sprintf("Someone restarted %s, or rolled it back, in the meantime.", w.target)
	case r.Strategy != "" && strategy != r.Strategy:
		cause = fmt.Sprintf("Someone changed the update strategy of %s in the meantime: expected %s, found %s.", w.target, r.Strategy, strategy)
	default:
		return nil
	}
	return &Refusal{Reason: Conflict, Cause: cause, Next: "Nothing was written. Ask again if it still needs a restart."}
}

func (r Restart) apply(ctx context.Context, c *Cluster, plan Plan, _ func(Progress)) (Receipt, error) {
	var spec struct {
		Template struct {
			Metadata struct {
				Annotations map[string]string `json:"annotations"`
			} `json:"metadata"`
		} `json:"template"`
	}
	spec.Template.Metadata.Annotations = map[string]string{podspec.RestartAnnotation: r.Stamp}
	return rewriteWorkload(ctx, c, plan.Change.Target, func(w *workload) (any, error) {
		switch {
		case r.heldBy(w):
			return nil, nil
		case w.rollout() != nil:
			return r.rolloutSpec(w)
		}
		return spec, r.holds(w)
	})
}

func (r Restart) landed(ctx context.Context, c *Cluster, plan Plan) (Receipt, bool, error) {
	return readBack(ctx, c, plan.Change.Target, r.heldBy)
}

func (r Restart) heldBy(w *workload) bool {
	if rollout := w.rollout(); rollout != nil {
		return rollout.RestartStamp() == r.Stamp
	}
	return podspec.RestartStamp(w.template) == r.Stamp
}

func (r Restart) follow(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	if watch.Plan.Change.Target.Kind.Can(Promotable) {
		return r.followEvictions(ctx, c, watch, report)
	}
	return followRollout(ctx, c, watch, report, r.heldBy)
}
