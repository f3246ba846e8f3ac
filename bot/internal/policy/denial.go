package policy

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// maxHelpers keeps a refusal short.
const maxHelpers = 5

// Denial says why something is not allowed. Its texts are whole sentences with
// no markup, and name no namespace or channel that the person may not see.
type Denial struct {
	Cause string
	Next  string
	// Helpers are the ids of users and groups who could do it instead, or approve it.
	Helpers []string
	// NeedsReason means that the same request with a reason would be allowed.
	NeedsReason bool
	// MaxDuration is set if it is only the change's duration that no grant allows. It is the longest that one does.
	MaxDuration time.Duration
}

func (r *Denial) Error() string { return r.Cause + " " + r.Next }

func refuseNonMember() *Denial {
	return &Denial{
		Cause: "Only full members of this workspace can use Deckhand; guests and people from other organisations cannot.",
		Next:  "Ask a member to do it for you.",
	}
}

func (s Scope) refuseAdmission(allowedElsewhere bool) *Denial {
	r := &Denial{Helpers: s.helpersHere()}
	switch {
	case s.policy.fromSettings && allowedElsewhere:
		r.Cause = "Deckhand is not set up for this channel, and you are not one of its operators."
		r.Next = "Use one of its channels, or ask whoever runs Deckhand to add this one to DECKHAND_CHANNELS or you to DECKHAND_OPERATORS."
	case s.policy.fromSettings:
		r.Cause = "You are not one of Deckhand's operators."
		r.Next = "Ask an operator to do it, or ask whoever runs Deckhand to add you to DECKHAND_OPERATORS."
	case allowedElsewhere:
		r.Cause = "None of your grants applies in this channel."
		r.Next = "Use a channel where you have access, or ask whoever keeps the policy to add this one."
	default:
		r.Cause = "No grant in the policy names you or a group that you are in."
		r.Next = "Ask someone who has access, or ask whoever keeps the policy for a grant."
	}
	return r
}

// refuse explains a refusal by the grant that came nearest to allowing ask.
func (s Scope) refuse(ask Ask) *Denial {
	if ask.Node != "" && !s.SeesNode(ask.Node) {
		return s.RefuseNode()
	}
	if ask.Node == "" && !s.Sees(ask.Namespace) {
		// The same answer for every such namespace, so that guessing reveals nothing.
		return &Denial{
			Cause:   "None of your grants in this channel covers that namespace.",
			Next:    "Ask someone who has access, or ask whoever keeps the policy for a grant.",
			Helpers: s.helpersHere(),
		}
	}
	nearest := uncovered
	var breaches, narrowings []string
	for _, g := range s.grants {
		v := g.judge(ask, s.asker)
		nearest = max(nearest, v)
		switch v {
		case overLimit:
			breaches = appendNew(breaches, g.breach(ask))
		case otherWorkload:
			narrowings = appendNew(narrowings, g.Narrowing())
		}
	}

	what := ask.Right + " in " + ask.Namespace
	if ask.Node != "" {
		what = ask.Right + " on " + ask.Node
	}
	r := &Denial{Helpers: s.helpers(func(g *Grant) bool { return g.judge(ask, Asker{}) >= reasonMissing })}
	switch nearest {
	case reasonMissing:
		return &Denial{
			Cause:       fmt.Sprintf("The policy requires a reason for %s.", what),
			Next:        `Run the command again with reason="..." at the end.`,
			NeedsReason: true,
		}
	case nobodyToApprove:
		r.Cause = fmt.Sprintf("The policy requires approval for %s, and you are its only approver.", what)
		r.Next = "Have someone else ask for it, or ask whoever keeps the policy to name a second approver."
	case otherWorkload:
		refuseWorkload(r, what, narrowings, ask.Workload)
	case tooLong:
		s.refuseDuration(r, what, ask)
	case overLimit:
		r.Cause = fmt.Sprintf("The policy limits %s: %s.", what, strings.Join(breaches, "; under another grant, "))
		r.Next = "Choose a value within the limit, or ask someone whose grant goes further."
	default:
		r.Cause = fmt.Sprintf("None of your grants in this channel has the action %s.", what)
		r.Next = "Ask someone who has it, or ask whoever keeps the policy to add it."
		if s.allowedElsewhere(ask) {
			r.Next = "You have it in another channel, so ask there."
		}
	}
	return r
}

func (s Scope) allowedElsewhere(ask Ask) bool {
	return slices.ContainsFunc(s.policy.grants, func(g Grant) bool {
		return s.asker.among(g.People) && g.judge(ask, s.asker) >= reasonMissing
	})
}

func (s Scope) helpersHere() []string {
	return s.helpers(func(g *Grant) bool { return g.appliesIn(s.asker) })
}

// helpers lists the other people that the chosen grants name.
func (s Scope) helpers(chosen func(*Grant) bool) []string {
	if s.policy == nil {
		return nil
	}
	var ids []string
	for i := range s.policy.grants {
		g := &s.policy.grants[i]
		if !chosen(g) {
			continue
		}
		for _, id := range g.People {
			if len(ids) < maxHelpers && !s.asker.is(id) {
				ids = appendNew(ids, id)
			}
		}
	}
	return ids
}
