package actions

// Concern says what a warning is about. Its sentence has figures that change from one plan to the next, and its concern does not.
// Concerns are stored, so none ever changes.
type Concern string

// The concerns of the changes that can be scheduled.
const (
	// ConcernCapacity is that most or all pods stop, and ConcernLeap that a count grows so much that it may be a slip.
	ConcernCapacity Concern = "capacity"
	ConcernLeap     Concern = "leap"
	// ConcernClaims is that volume claims are deleted.
	ConcernClaims Concern = "claims"
	ConcernQuota  Concern = "quota"
	// ConcernMemory is that a container uses too much memory for its new size.
	ConcernMemory Concern = "memory"
	// ConcernAutoscaler is that an autoscaler has a say in the outcome.
	ConcernAutoscaler Concern = "autoscaler"
	// ConcernBeside is that a Job would run beside another, and ConcernSuspended that it would run although its CronJob is suspended.
	ConcernBeside    Concern = "beside"
	ConcernSuspended Concern = "suspended"
	// ConcernAccess is that Deckhand's credentials may end before a timed change does.
	ConcernAccess Concern = "access"
)

// Warn adds warnings that have a concern.
func (p *Plan) Warn(concern Concern, warnings ...string) {
	for _, warning := range warnings {
		p.Warnings, p.Concerns = append(p.Warnings, warning), append(p.Concerns, concern)
	}
}

// Ask is [Plan.Warn] for warnings that a person has to confirm.
func (p *Plan) Ask(concern Concern, warnings ...string) {
	p.Warn(concern, warnings...)
	p.Confirm = p.Confirm || len(warnings) > 0
}
