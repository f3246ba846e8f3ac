package actions

// Reason sorts refusals for programs. People read the refusal's sentences.
type Reason string

// The reasons for a refusal.
const (
	// Conflict means that what the person saw no longer holds.
	Conflict Reason = "conflict"
	// Gone means that the target does not exist, or that a namesake has taken its place.
	Gone Reason = "gone"
	// Invalid means that the change makes no sense for this target.
	Invalid Reason = "invalid"
	// Forbidden means that RBAC lacks a rule.
	Forbidden Reason = "forbidden"
	// Denied means that admission, a quota or a budget said no.
	Denied Reason = "denied"
	// Busy means that the server turned the request away for now.
	Busy Reason = "busy"
)

// Refusal is an error after which it is certain that nothing was written. After any other error
// from [Cluster.Apply] the outcome is unknown, and [Cluster.Landed] can tell.
type Refusal struct {
	Reason Reason
	// Cause says what stands in the way, and Next what to do about it.
	Cause, Next string
	// Offers are the nearest changes that would work.
	Offers []Offer
	// Err is the API's own error, if there was one.
	Err error
}

func (r *Refusal) Error() string { return r.Cause }

// Unwrap returns the API's own error.
func (r *Refusal) Unwrap() error { return r.Err }
