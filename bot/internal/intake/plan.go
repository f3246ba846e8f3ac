package intake

import (
	"cmp"
	"context"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
)

// proposal is a change that has been planned, and neither authorized nor recorded. All but its steps go into the [change.Header].
type proposal struct {
	steps   []change.Step
	outline *actions.Plan
	isUndo  bool
	left    []change.LeftAsFound
	park    *change.Park
}

// planner plans for one asker. It writes nothing.
type planner struct {
	*Intake
	who   access.Caller
	terms command.Terms
	// later is set if it plans for a schedule.
	later bool
}

func (p planner) authorize(ctx context.Context, ask access.Ask) (access.Decision, error) {
	return p.Gate.Authorize(ctx, p.who, ask)
}

// owed lists what the cluster's records have yet to put back.
func (p planner) owed() []change.Owed { return change.OwedIn(p.Journal.Open(), "") }

// step plans one action, if the asker may ask for it at all, and works out which earlier timers it merges with or ends.
func (p planner) step(ctx context.Context, wanted actions.Change, duration time.Duration) (change.Step, error) {
	if _, err := p.authorize(ctx, access.Intend{Change: wanted}); err != nil {
		return change.Step{}, err
	}
	if silence, ok := wanted.Action.(actions.Silence); ok {
		if silence.End {
			return change.Step{}, problem.New("A silence is ended on its card.", "Tap End now there. “active” leads to it.")
		}
		// It is never for good, and Alertmanager has to be told for how long.
		duration = cmp.Or(duration, actions.UsualSilence)
		wanted.Action = actions.Silence{For: duration}
	}
	owed := p.owed()
	var plan actions.Plan
	var err error
	if duration == 0 {
		plan, err = p.Cluster.Plan(ctx, wanted)
	} else {
		var inverses []actions.Change
		for _, each := range owed {
			inverses = append(inverses, each.Inverse())
		}
		plan, err = p.Cluster.PlanTemporary(ctx, wanted, inverses...)
	}
	if err != nil {
		return change.Step{}, err
	}
	step := change.NewStep(plan, duration)
	if p.later {
		return forLater(step), nil
	}
	step.Overlay(owed)
	return step, nil
}

// One asks for one action on one target.
type One struct{ Change actions.Change }

func (o One) plan(ctx context.Context, p planner) (proposal, error) {
	if o.Change.Right() == rights.Drain {
		return planDrain(ctx, p, o.Change)
	}
	step, err := p.step(ctx, o.Change, p.terms.For)
	if err != nil || !step.Plan.NoOp {
		return proposal{steps: []change.Step{step}}, err
	}
	if hold, needed := p.holdInstead(ctx, step); needed {
		return proposal{steps: []change.Step{hold}}, nil
	}
	news := problem.NothingToWrite(step.Plan)
	news.Timers, news.Lasts = change.Overlapping(p.owed(), step.Plan), p.terms.For
	return proposal{}, news
}

// Stepper is a tap on − or +. It may take over the card of an earlier tap, or the Message that it was made on.
type Stepper struct {
	Change  actions.Change
	Message string
}

// plan asks before it ends a timer, since a quick tap beside a number says nothing of that.
func (s Stepper) plan(ctx context.Context, p planner) (proposal, error) {
	planned, err := One{s.Change}.plan(ctx, p)
	if err == nil && len(planned.steps[0].Supersedes) > 0 {
		planned.steps[0].Plan.Confirm = true
	}
	return planned, err
}

// Freeze stops changes in a namespace. It needs no approval: stopping is the safe side.
type Freeze struct{ Cluster, Namespace string }

// Plan returns what the gate is asked about, to freeze or to lift a freeze.
func (f Freeze) Plan() actions.Plan {
	target := actions.Target{Cluster: f.Cluster, Kind: "Namespace", Namespace: f.Namespace}
	return actions.Plan{Verb: "Freeze", Right: rights.Freeze, Change: actions.Change{Target: target}}
}

func (f Freeze) plan(ctx context.Context, p planner) (proposal, error) {
	_, err := p.authorize(ctx, access.Write{Plans: []actions.Plan{f.Plan()}, Reason: p.terms.Reason, For: p.terms.For})
	return proposal{steps: []change.Step{change.NewStep(f.Plan(), p.terms.For)}}, err
}
