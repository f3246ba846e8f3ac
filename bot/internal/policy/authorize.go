package policy

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Ask is a change, described by the values that it results in.
type Ask struct {
	Right, Namespace string
	// Node takes the place of Namespace in a change of a node.
	Node     string
	Workload Workload
	// Replicas holds every resulting count, such as an autoscaler's minimum and maximum.
	Replicas []int32
	// CPU and Memory are the highest resulting requests or limits, if the change sets any.
	CPU, Memory *resource.Quantity
	Reason      string
	// For is how long a change that CanBeTimed lasts in all. Zero is for good.
	CanBeTimed bool
	For        time.Duration
}

// Decision gives the terms on which an Ask is allowed.
type Decision struct {
	// Approvers, if any, are the users and groups of whom one must approve first.
	Approvers []string
	// Emergency means that this asker may do without approval by giving a reason.
	Emergency bool
	// Channels are where the approvers are asked, beside the asker's own.
	Channels []string
}

// Authorize returns a *Denial unless one single grant allows all of ask. Where
// several do, the most permissive wins: one that needs no approval, or else any
// approver of any of them will do.
func (s Scope) Authorize(ask Ask) (Decision, error) {
	var decision Decision
	for _, g := range s.grants {
		if g.judge(ask, s.asker) != allowed {
			continue
		}
		if len(g.Approvers) == 0 || changesNothing(ask.Right) {
			return Decision{}, nil
		}
		decision.Approvers = appendNew(decision.Approvers, g.Approvers...)
		if g.ApprovalChannel != "" {
			decision.Channels = appendNew(decision.Channels, g.ApprovalChannel)
		}
		decision.Emergency = decision.Emergency || s.asker.among(g.Emergency)
	}
	if len(decision.Approvers) == 0 {
		return Decision{}, s.refuse(ask)
	}
	return decision, nil
}

// Covers returns a *Denial unless some grant gives the ask's right on its workload or its node, on whatever terms.
func (s Scope) Covers(ask Ask) error {
	if slices.ContainsFunc(s.grants, func(g *Grant) bool { return g.judge(ask, s.asker) > otherWorkload }) {
		return nil
	}
	return s.refuse(ask)
}

// MayApprove returns a *Denial unless approver may approve the change that the
// user asker requested. Approvers need no grant of their own.
func (d Decision) MayApprove(asker string, approver Asker) error {
	switch {
	case !approver.isMember():
		return refuseNonMember()
	case len(d.Approvers) == 0:
		return &Denial{Cause: "This change no longer needs approval.", Next: "The person who asked can run it again."}
	case approver.User == asker:
		return &Denial{
			Cause:   "You cannot approve your own request.",
			Next:    "Wait for an approver, or withdraw it.",
			Helpers: slices.DeleteFunc(slices.Clone(d.Approvers), func(id string) bool { return id == asker }),
		}
	case !approver.among(d.Approvers):
		return &Denial{
			Cause:   "The policy does not name you as an approver of this change.",
			Next:    "Ask one of its approvers.",
			Helpers: slices.Clone(d.Approvers),
		}
	}
	return nil
}

// verdict is how far one grant goes towards allowing an ask; later is nearer.
type verdict int

const (
	uncovered verdict = iota
	otherWorkload
	overLimit
	tooLong
	nobodyToApprove
	reasonMissing
	allowed
)

func (g *Grant) judge(ask Ask, asker Asker) verdict {
	switch {
	case !g.covers(ask.Right, ask.Namespace) && !g.coversNode(ask.Right, ask.Node):
		return uncovered
	case !g.reaches(ask.Right, ask.Workload):
		return otherWorkload
	case changesNothing(ask.Right):
		return allowed
	case g.breach(ask) != "":
		return overLimit
	case g.outlasts(ask):
		return tooLong
	case ask.Right != rightFreeze && slices.Equal(g.Approvers, []string{asker.User}) && !asker.among(g.Emergency):
		return nobodyToApprove
	case g.RequireReason && !IsReason(ask.Reason):
		return reasonMissing
	}
	return allowed
}

// IsReason is false for text made of spaces, punctuation or invisible characters.
func IsReason(reason string) bool {
	return strings.ContainsFunc(reason, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// appendNew appends those items that list does not hold yet.
func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
