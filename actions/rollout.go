package actions

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
)

// Observe follows a workload's present rollout, whoever began it. It writes nothing.
type Observe struct{}

func (Observe) name() string { return "observe" }

func (Observe) rights() []Right { return []Right{RightView} }

// Pause pauses the updates of a Deployment or a Rollout, or resumes them.
type Pause struct {
	Paused bool `json:"paused"`
}

func (Pause) name() string { return "pause" }

func (Pause) rights() []Right { return []Right{RightPause} }

// Words gives the action's verb, and the state that it leads to.
func (p Pause) Words() (verb, state string) {
	if p.Paused {
		return "Pause", "paused"
	}
	return "Resume", "resumed"
}

// Offer proposes the action for the target, under its verb.
func (p Pause) Offer(target Target) Offer {
	verb, _ := p.Words()
	return Offer{Label: verb, Change: Change{Target: target, Action: p}}
}

func (p Pause) fields(target Target) Fields { return switchField(target, pathPaused, p.Paused) }

func (Pause) with(fields Fields) Action { return Pause{Paused: switchedOn(fields)} }

// MakePermanent writes a container's CPU and memory to a workload's template, which rolls its pods.
// The target may also be a pod, whose workload is meant.
type MakePermanent struct {
	Container string `json:"container"`
	// Resources has the values to set. Those that it lacks stay as they are.
	Resources corev1.ResourceRequirements `json:"resources"`
	// Seen is what the template had.
	Seen *corev1.ResourceRequirements `json:"seen,omitempty"`
}

func (MakePermanent) name() string { return "make-permanent" }

func (MakePermanent) rights() []Right { return []Right{RightMakePermanent} }

func (m MakePermanent) fields(target Target) Fields {
	return sizeFields(target, m.Container, nil, sizes.Flatten(m.Resources))
}

// Restart replaces a workload's pods by its update strategy. The target may also be a pod, whose
// workload is meant. Planning fills the fields; once it has, the restart happens at most once.
type Restart struct {
	// Seen is the template's restart stamp as it was, and Stamp the one to write.
	Seen  string `json:"seen,omitempty"`
	Stamp string `json:"stamp,omitempty"`
	// Strategy is the type of the update strategy that the plan described.
	Strategy string `json:"strategy,omitempty"`
}

func (Restart) name() string { return "restart" }

func (Restart) rights() []Right { return []Right{RightRestart} }

// Rollback returns a workload's template to an earlier revision, which rolls its pods.
type Rollback struct {
	// Revision is the one to return to. Zero means the latest that differs from the present
	// template by more than a restart.
	Revision int64 `json:"revision,omitempty"`
	// From and To are filled by planning, with digests of the two templates. A revision's number
	// changes whenever it is restored, so it alone pins nothing.
	//
	// From without To makes it the remedy for that template. It is then refused once the template or its trouble is gone, and
	// Revision zero means the one that last served.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// ImageOnly restores only the tag or digest of each image, within its repository. Planning sets it for a Rollout, and where
	// no more is allowed: see [kube.Options].
	ImageOnly bool `json:"imageOnly,omitempty"`
}

func (Rollback) name() string { return "rollback" }

func (Rollback) rights() []Right { return []Right{RightRollback} }

// Offer proposes the rollback for the target.
func (r Rollback) Offer(target Target) Offer {
	return Offer{Label: "Roll back", Change: Change{Target: target, Action: r}}
}
