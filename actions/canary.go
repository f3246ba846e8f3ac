package actions

// Abort stops a Rollout's update, and returns all traffic to its stable revision. The target is as for [Promote].
type Abort struct {
	// At is what the person saw. Planning fills it in.
	At *Stage `json:"at,omitempty"`
}

func (Abort) name() string { return "abort" }

func (Abort) rights() []Right { return []Right{RightAbort} }

// Retry starts an aborted update again, from its first step. The target is as for [Promote].
type Retry struct {
	// At is what the person saw. Planning fills it in.
	At *Stage `json:"at,omitempty"`
}

func (Retry) name() string { return "retry" }

func (Retry) rights() []Right { return []Right{RightPromote} }

// Stage is the point of a Rollout's update that a person saw. [Promote], [Abort] and [Retry] act there or not at all, since the
// controller would take a repeat for an order about the next step.
type Stage struct {
	// Hash is that of the revision's template.
	Hash string `json:"hash"`
	// Step counts from zero.
	Step int32 `json:"step,omitempty"`
	// Wait is the reason for which a blue-green Rollout, which has no steps, is paused.
	Wait string `json:"wait,omitempty"`
}

// Promote ends the step that a Rollout's update is at, or the wait before a blue-green Rollout's switch-over. The target is the
// Rollout, or the Deployment from which it takes its template.
type Promote struct {
	// Full skips every step, pause and analysis that is left.
	Full bool `json:"full,omitempty"`
	// At is what the person saw. Planning fills it in.
	At *Stage `json:"at,omitempty"`
}

func (Promote) name() string { return "promote" }

func (Promote) rights() []Right { return []Right{RightPromote} }
