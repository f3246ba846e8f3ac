package argo

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// Step is one step of a canary. At most one field is set, and none for a kind of step that Deckhand does not know.
type Step struct {
	SetWeight *int32 `json:"setWeight"`
	Pause     *struct {
		// Duration is in seconds, or has a unit. Without one, the pause lasts until someone promotes.
		Duration *intstr.IntOrString `json:"duration"`
	} `json:"pause"`
	Analysis       *struct{} `json:"analysis"`
	Experiment     *struct{} `json:"experiment"`
	SetCanaryScale *struct{} `json:"setCanaryScale"`
}

// String says what the step does, as in "weight 20%".
func (s Step) String() string {
	switch {
	case s.SetWeight != nil:
		return fmt.Sprintf("weight %d%%", *s.SetWeight)
	case s.Pause != nil && s.Pause.Duration == nil:
		return "pause until promoted"
	case s.Pause != nil && s.Pause.Duration.Type == intstr.Int:
		return fmt.Sprintf("pause for %ds", s.Pause.Duration.IntVal)
	case s.Pause != nil:
		return fmt.Sprintf("pause for %.20s", s.Pause.Duration.StrVal)
	case s.Analysis != nil:
		return "analysis"
	case s.Experiment != nil:
		return "experiment"
	case s.SetCanaryScale != nil:
		return "scale the canary"
	}
	return "routing or plugin step"
}

// Steps are the canary's steps. A blue-green Rollout has none.
func (r *Rollout) Steps() []Step {
	if r.Spec.Strategy.Canary == nil {
		return nil
	}
	return r.Spec.Strategy.Canary.Steps
}

// Step returns the step with that index, and whether there is one.
func (r *Rollout) Step(index int32) (Step, bool) {
	if steps := r.Steps(); index >= 0 && int(index) < len(steps) {
		return steps[index], true
	}
	return Step{}, false
}

// DescribeStep names the step with that index, counting from one as people do: "step 2/4 (pause until promoted)".
func (r *Rollout) DescribeStep(index int32) string {
	step, ok := r.Step(index)
	if !ok {
		return "the full rollout"
	}
	return fmt.Sprintf("step %d/%d (%s)", index+1, len(r.Steps()), step)
}

// Position says where an update stands, to follow "at".
func (r *Rollout) Position() string {
	if r.Spec.Strategy.Canary == nil && r.Waiting() {
		return "the switch-over"
	}
	return r.DescribeStep(r.Status.StepIndex)
}

// NeedsPromotion reports whether the update waits for a person, and not just for time to pass. For a blue-green Rollout it cannot tell.
func (r *Rollout) NeedsPromotion() bool {
	step, _ := r.Step(r.Status.StepIndex)
	timed := step.Pause != nil && step.Pause.Duration != nil
	for _, condition := range r.Status.PauseConditions {
		if condition.Reason != "CanaryPauseStep" || !timed {
			return true
		}
	}
	return false
}

// NextStop returns the index of the first step after the present one that waits for a person, or the number of steps.
func (r *Rollout) NextStop() int32 {
	for index := r.Status.StepIndex + 1; ; index++ {
		if step, ok := r.Step(index); !ok || step.Pause != nil && step.Pause.Duration == nil {
			return index
		}
	}
}
