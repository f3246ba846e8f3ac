package change

import (
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
)

// Clusters lists the names of the clusters that the record's targets bear.
func (r Record) Clusters() []string {
	var names []string
	r = r.Clone()
	r.eachTarget(func(target *actions.Target) { names = append(names, target.Cluster) })
	slices.Sort(names)
	return slices.Compact(names)
}

// In returns the record with every target in the named cluster. A record belongs to the journal that holds it, whatever that cluster
// was called when it was written; the UIDs pin its targets.
func (r Record) In(cluster string) Record {
	r = r.Clone()
	r.eachTarget(func(target *actions.Target) { target.Cluster = cluster })
	return r
}

// eachTarget visits copies of every change in a cloned record, so that visit may write.
func (r *Record) eachTarget(visit func(*actions.Target)) {
	optional := func(change **actions.Change) {
		if *change != nil {
			*change = new(**change)
			visit(&(*change).Target)
		}
	}
	offers := func(list *[]actions.Offer) {
		*list = slices.Clone(*list)
		for i := range *list {
			visit(&(*list)[i].Change.Target)
		}
	}
	plan := func(plan *actions.Plan) {
		visit(&plan.Change.Target)
		optional(&plan.Inverse)
		optional(&plan.Hold)
		plan.MoreHolds = slices.Clone(plan.MoreHolds)
		for i := range plan.MoreHolds {
			visit(&plan.MoreHolds[i].Target)
		}
		offers(&plan.Alternatives)
	}
	if r.Outline != nil {
		r.Outline = new(*r.Outline)
		plan(r.Outline)
	}
	r.HoldOffer.Plans = slices.Clone(r.HoldOffer.Plans)
	for i := range r.HoldOffer.Plans {
		plan(&r.HoldOffer.Plans[i])
	}
	for i := range r.Steps {
		step := &r.Steps[i]
		plan(&step.Plan)
		offers(&step.Progress.Offers)
		if step.Timer.Revert != nil {
			step.Timer.Revert = new(*step.Timer.Revert)
			plan(step.Timer.Revert)
		}
	}
}
