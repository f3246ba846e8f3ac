package actions

import "time"

// Authorship is what an object tells of who set the values that an action writes. Values that equal a change's own may be someone
// else's, and must then be neither put back nor taken for a write whose reply was lost. It is empty where the object cannot tell.
type Authorship struct {
	// ByHand is set if a person's tool, such as kubectl, set them all.
	ByHand bool
	// DeployedBy names the tool whose deploy has declared them all. Only [operate.Cluster.PlanRevert] looks for that.
	DeployedBy string
	// Unknown is set if the object names nobody for one of them, as for a count that has been at 0.
	Unknown bool
	// Generation counts the writes to the object's spec. It is 0 for a kind that keeps no count.
	Generation int64
}

// Owner is a tool or an operator that sets what a plan changes. The plan's warnings or effects say what it will do.
type Owner struct {
	// Name is as people know it: "Flux", or "Cache “main”".
	Name string `json:"name"`
	// Undoes is set if it should be expected to put the change back, and Held if it would but for a hold of Deckhand's.
	Undoes bool `json:"undoes,omitempty"`
	Held   bool `json:"held,omitempty"`
	// Interval is the longest that it takes to notice a change.
	Interval time.Duration `json:"interval,omitempty"`
	// Conflicts is set if its next deploy would fail on fields that Deckhand manages. After the write, Deckhand then removes itself from their
	// managers.
	Conflicts bool `json:"conflicts,omitempty"`
	// Note says what it will do. It is a warning if it undoes the change.
	Note string `json:"note,omitempty"`
	// HoldTakes is the integration that is off, and with which it could be held off.
	HoldTakes Integration `json:"holdTakes,omitempty"`
	// Unstopped is set if the plan has holds, and none of them stops this owner.
	Unstopped bool `json:"unstopped,omitempty"`
}
