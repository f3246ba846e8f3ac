package intake

import (
	"context"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// Hold keeps an object's owner from undoing changes, with no change to go with it.
type Hold struct{ Change actions.Change }

func (h Hold) plan(ctx context.Context, p planner) (proposal, error) {
	planned, err := One(h).plan(ctx, p)
	if err != nil {
		return planned, err
	}
	plan := planned.steps[0].Plan
	earlier, stands := change.FirstStanding(change.HoldsLike(p.owed(), plan.Change))
	if !stands || len(plan.Edits) > 0 {
		return planned, nil
	}
	plan.NoOp, plan.Found = true, "already held until someone releases it"
	news := problem.NothingToWrite(plan)
	if p.who.SeesRecord(earlier.Record) {
		news.Timers = []change.Owed{earlier}
	}
	return planned, news
}

// Release ends the holds on one object, one for each owner. Its plan says which of the bot's changes the owners may then undo.
type Release struct{ Changes []actions.Change }

func (r Release) plan(ctx context.Context, p planner) (proposal, error) {
	if !p.Journal.Ready() {
		return proposal{}, problem.NoJournal(nil)
	}
	var steps []change.Step
	for _, release := range r.Changes {
		step, err := p.step(ctx, release, 0)
		if err != nil {
			return proposal{}, err
		}
		steps = append(steps, step)
	}
	first := steps[0].Plan
	if steps = slices.DeleteFunc(steps, func(step change.Step) bool { return step.Plan.NoOp }); len(steps) == 0 {
		news := problem.NothingToWrite(first)
		news.Timers = change.Overlapping(p.owed(), first)
		return proposal{}, news
	}
	for i := range steps {
		steps[i].Plan.Warnings = append(steps[i].Plan.Warnings, p.exposedBy(steps[i].Plan)...)
	}
	if len(steps) == 1 {
		return proposal{steps: steps}, nil
	}
	return proposal{steps: steps, outline: releaseOutline(steps)}, nil
}

// releaseOutline heads the release of several holds, and says once what they have in common.
func releaseOutline(steps []change.Step) *actions.Plan {
	first := steps[0].Plan
	outline := actions.Plan{Change: first.Change, Verb: first.Verb, Right: first.Right, Confirm: true}
	for _, step := range steps {
		outline.Effects = append(outline.Effects, step.Plan.Effects...)
		outline.Warnings = slices.DeleteFunc(outline.Warnings, func(said string) bool { return slices.Contains(step.Plan.Warnings, said) })
		outline.Warnings = append(outline.Warnings, step.Plan.Warnings...)
	}
	return &outline
}

// exposedBy warns of the changes that rest on the hold that a plan releases.
func (p planner) exposedBy(release actions.Plan) []string {
	if release.Orphaned {
		return nil
	}
	since := change.HeldSince(change.HoldsLike(p.owed(), release.Change), p.Clock.Now())
	return exposedWarnings(change.CoveredBy(p.Journal.All(), release.Change, since), release.Change.Target.Namespace)
}

// exposedWarnings words the changes that a release leaves to their owner. It names only those in the release's own namespace, since the
// card is for a whole channel to read.
func exposedWarnings(covered []change.Step, namespace string) []string {
	const mostNamed = 5
	var sentences []string
	for _, step := range covered {
		if step.Target().Namespace == namespace && len(sentences) < mostNamed {
			sentences = append(sentences, "If its owner still wants the old values, that undoes: "+words.Title(step.Plan)+".")
		}
	}
	if more := len(covered) - len(sentences); more > 0 {
		sentences = append(sentences, "The hold also covers "+words.Count(more, "other change")+".")
	}
	return sentences
}

// HoldAndRepeat asks again for a change that its owner undid, with the hold first. It always confirms, since the asker has seen only the
// values of an earlier time.
type HoldAndRepeat struct{ Change actions.Change }

func (h HoldAndRepeat) plan(ctx context.Context, p planner) (proposal, error) {
	planned, err := One(h).plan(ctx, p)
	if err != nil {
		return planned, err
	}
	planned.steps[0].Plan.Confirm = true
	holds, err := p.holdsFor(ctx, planned.steps)
	if len(holds) > 0 {
		planned.steps = change.Held(holds, planned.steps)
	}
	return planned, err
}

// PlanHolds plans the holds that would make a waiting change stick.
func (in *Intake) PlanHolds(ctx context.Context, asker access.Caller, record change.Record) ([]change.Step, error) {
	return planner{Intake: in, who: asker}.holdsFor(ctx, record.Steps)
}

// offerHolds returns the holds that would make the steps stick, and the steps as they should be recorded.
//
// Under a hold that stands, nothing more is needed. Under a timed one, a timed change shares it unasked, and any other has to ask:
// to share it would keep Git out for good.
func (p planner) offerHolds(ctx context.Context, steps []change.Step) ([]change.Step, change.HoldOffer) {
	var offer change.HoldOffer
	for _, step := range steps {
		if step.Hold && len(steps) > 1 {
			offer.Plans = append(offer.Plans, step.Plan)
		}
	}
	if len(offer.Plans) > 0 {
		return steps, offer
	}
	holds, err := p.holdsFor(ctx, steps)
	if err == nil && len(holds) == 0 {
		return steps, offer
	}
	if err != nil {
		worded := problem.From(err)
		offer.Lacks = worded.Cause + " " + worded.Next
	}
	for _, hold := range holds {
		offer.Plans = append(offer.Plans, hold.Plan)
	}
	owed := p.owed()
	asks := func(step change.Step) bool {
		return needsHold(step, owed) && (step.Plan.Contested || step.Timer.For == 0)
	}
	if err == nil && !slices.ContainsFunc(steps, asks) {
		return change.Held(holds, steps), offer
	}
	for i, step := range steps {
		if restsOnTimedHold(step, owed) {
			steps[i].Plan = step.Plan.PastHold()
		}
	}
	return steps, offer
}

// needsHold reports whether an owner would undo the step, now or when the holds in force have run out.
func needsHold(step change.Step, owed []change.Owed) bool {
	return step.Plan.Hold != nil && step.Plan.Contested || restsOnTimedHold(step, owed)
}

// restsOnTimedHold reports whether one of the step's holds is in force, and only for a set time.
func restsOnTimedHold(step change.Step, owed []change.Owed) bool {
	return slices.ContainsFunc(step.Plan.Holds(), func(hold actions.Change) bool {
		holds := change.HoldsLike(owed, hold)
		_, stands := change.FirstStanding(holds)
		return len(holds) > 0 && !stands
	})
}

// holdsFor plans each hold that the steps need, once, for as long as its step lasts.
func (p planner) holdsFor(ctx context.Context, steps []change.Step) ([]change.Step, error) {
	var holds []change.Step
	owed := p.owed()
	for _, step := range steps {
		if !needsHold(step, owed) {
			continue
		}
		for _, wanted := range step.Plan.Holds() {
			if slices.ContainsFunc(holds, func(hold change.Step) bool { return change.SameHold(hold.Plan.Change, wanted) }) {
				continue
			}
			hold, err := p.step(ctx, wanted, step.Timer.For)
			if err != nil {
				return nil, err
			}
			// One with nothing to write is somebody else's, which does the job and is never released.
			if !hold.Plan.NoOp {
				holds = append(holds, hold)
			}
		}
	}
	return holds, nil
}

// holdInstead plans the hold alone, for a change that finds its value in place where an owner would not leave it so. It reports false
// if no hold is needed, or the asker cannot have one.
func (p planner) holdInstead(ctx context.Context, inPlace change.Step) (change.Step, bool) {
	if inPlace.Plan.Hold == nil {
		return change.Step{}, false
	}
	hold, err := p.step(ctx, *inPlace.Plan.Hold, inPlace.Timer.For)
	hold.Plan.Confirm = true
	hold.Plan.Effects = slices.Insert(hold.Plan.Effects, 0, "It is "+inPlace.Plan.Found+". Only a hold keeps it so.")
	return hold, err == nil && !hold.Plan.NoOp
}
