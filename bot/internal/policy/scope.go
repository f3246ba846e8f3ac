package policy

import "slices"

// Scope is what one person may do in one channel. The zero Scope allows nothing.
type Scope struct {
	policy *Policy
	asker  Asker
	grants []*Grant
}

// Admit returns the asker's scope, or a *Denial if no grant applies to them in
// their channel. Whoever is not a full member is refused, even if a grant names them.
func (p *Policy) Admit(asker Asker) (Scope, error) {
	if !asker.isMember() {
		return Scope{}, refuseNonMember()
	}
	s := Scope{policy: p, asker: asker}
	elsewhere := false
	for i := range p.grants {
		switch g := &p.grants[i]; {
		case !asker.among(g.People):
		case g.appliesIn(asker):
			s.grants = append(s.grants, g)
		default:
			elsewhere = true
		}
	}
	if len(s.grants) == 0 {
		return Scope{}, s.refuseAdmission(elsewhere)
	}
	return s, nil
}

// Sees reports whether the person may learn what is in a namespace.
func (s Scope) Sees(namespace string) bool { return s.May(rightView, namespace) }

// May reports whether some grant gives the right in the namespace. It decides
// which buttons to offer; a change must still pass Authorize.
func (s Scope) May(right, namespace string) bool {
	return s.MayOn(right, namespace, Workload{Any: true})
}

// MayOn is [Scope.May] for one workload.
func (s Scope) MayOn(right, namespace string, workload Workload) bool {
	return slices.ContainsFunc(s.grants, func(g *Grant) bool { return g.covers(right, namespace) && g.reaches(right, workload) })
}

// InEmergency reports whether a grant that gives the ask's right on its workload names the person for emergencies.
func (s Scope) InEmergency(ask Ask) bool {
	return slices.ContainsFunc(s.grants, func(g *Grant) bool { return g.judge(ask, s.asker) > otherWorkload && s.asker.among(g.Emergency) })
}

// NeedsReason reports whether every grant that gives the ask's right on its workload
// requires a reason, so that a form should ask for one.
func (s Scope) NeedsReason(ask Ask) bool {
	given := slices.DeleteFunc(slices.Clone(s.grants), func(g *Grant) bool { return g.judge(ask, s.asker) <= otherWorkload })
	return len(given) > 0 && !changesNothing(ask.Right) && !slices.ContainsFunc(given, func(g *Grant) bool { return !g.RequireReason })
}

// DefaultNamespace is the channel's, if it has one and the person may see it.
func (s Scope) DefaultNamespace() string {
	if s.policy == nil {
		return ""
	}
	if namespace := s.policy.defaultNamespaces[s.asker.Channel]; s.Sees(namespace) {
		return namespace
	}
	return ""
}

// Grants returns copies of the grants that apply, in the file's order. They are
// fit to show the person: Channels holds only what stands for this channel, and Emergency for this person.
func (s Scope) Grants() []Grant {
	grants := make([]Grant, len(s.grants))
	for i, g := range s.grants {
		grants[i] = g.clone()
		grants[i].Channels = slices.DeleteFunc(grants[i].Channels, func(id string) bool { return !s.asker.isIn(id) })
		grants[i].Emergency = slices.DeleteFunc(grants[i].Emergency, func(id string) bool { return !s.asker.is(id) })
	}
	return grants
}
