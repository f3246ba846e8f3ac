package intake

import (
	"context"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/schedule"
	"github.com/deckhand-bot/deckhand/bot/internal/wallclock"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// run is one window of a schedule.
type run struct {
	schedule.Schedule
	window wallclock.Window
}

func (r run) timing() change.Timing {
	return change.Timing{
		Zone: r.Timetable.Zone, Until: r.window.End, Run: &change.Run{Schedule: r.ID, Start: r.window.Start, Repeats: r.Timetable.Repeats()},
	}
}

// RunOf returns the request for one run of a schedule. Creator has been admitted by this cluster's gate, under the policy as it is now.
// Every repeat of the request gets [ErrRedelivered], whatever became of the first.
func RunOf(s schedule.Schedule, window wallclock.Window, creator access.Caller) Request {
	return Request{
		Asker: creator, Origin: Origin{Channel: s.Card.Channel, Delivery: s.Key(window)}, Key: s.Key(window),
		Change: changeOf(s.Wish), Terms: command.Terms{Reason: s.Reason}, run: &run{s, window},
	}
}

// Decline puts on record that a run is not made, and why. That takes the run's one place in the journal, so no other replica can then
// make it, and its card tells the creator.
func (in *Intake) Decline(ctx context.Context, s schedule.Schedule, window wallclock.Window, cause error) error {
	request, record, worded := RunOf(s, window, access.Caller{}), s.AsRecord(), problem.From(cause)
	record.Delivery, record.Created, record.Timing = request.Origin.Delivery, in.Clock.Now(), request.run.timing()
	if s.Wish.Park != nil {
		record.Steps = record.Steps[:1] // They are all in one namespace.
	}
	if err := record.Fail(0, record.Created, change.Failure{Cause: worded.Cause, Next: worded.Next}); err != nil {
		return err
	}
	record, err := in.start(ctx, request, record)
	if err == nil {
		line := audit.About(audit.Refusal, "refused", record)
		line.Detail = worded.Cause
		in.Audit.WriteEnding(ctx, line)
	}
	return err
}

func changeOf(wish change.Wish) Change {
	switch scale, scales := wish.Change.Action.(actions.Scale); {
	case wish.Park != nil:
		return Park{Namespace: wish.Change.Target, Selector: wish.Park.Selector}
	case len(wish.Members) == 0:
		return One{wish.Change}
	case scales:
		return Group{Verb: command.Scale, Group: command.Group{Count: scale.To, Percent: wish.Percent}, Targets: wish.Members}
	}
	return Group{Verb: command.Restart, Targets: wish.Members}
}

// wish fixes who the members are: those that were agreed to, even if others have come to use the same Secret.
func (g Group) wish() (change.Wish, bool) {
	wish := change.Wish{Change: actions.Change{Action: actions.Restart{}}, Percent: g.Group.Percent}
	if g.Verb == command.Scale {
		wish.Change.Action = actions.Scale{To: g.Group.Count}
	}
	for _, target := range g.Targets {
		wish.Members = append(wish.Members, schedule.Named(target))
	}
	return wish, true
}

func (r Renew) plan(ctx context.Context, p planner) (proposal, error) {
	return changeOf(r.Schedule.Wish).plan(ctx, p)
}

// prepareRun is the rest of [Intake.prepare] for a run, which nobody is there to confirm. The engine checks its approver, as it does
// before any write.
func (p planner) prepareRun(ctx context.Context, r run, header change.Header, planned proposal) (change.Record, error) {
	if r.Holds() && planned.park == nil {
		holds, err := p.holdsFor(ctx, planned.steps)
		if err != nil {
			return change.Record{}, err
		}
		if len(holds) > 0 {
			planned.steps = change.Held(holds, planned.steps)
		}
	}
	p.warnIfAccessEnds(planned)
	header.Approval.By = r.Approver
	record := change.NewCleared(header, schedule.Closes(r.window), planned.steps...)
	if _, err := p.authorize(ctx, access.Proceed{Record: record}); err != nil {
		return change.Record{}, err
	}
	if plan, asks := record.Beyond(r.Agreed); asks {
		return change.Record{}, notAgreed(plan, r.Renewable())
	}
	return record, nil
}

func notAgreed(plan actions.Plan, renewable bool) error {
	news := strings.Join(plan.AllWarnings(), " ")
	if len(plan.Owners) > 0 && news == "" {
		news = plan.Owners[0].Name + " now manages it."
	}
	next := "Type the command with no start to see the plan, and make the change now."
	if renewable {
		next += " To agree for later runs, tap Renew on the schedule."
	}
	subject := "The plan"
	if name := plan.Change.Target.Name; name != "" {
		subject += " for “" + name + "”"
	}
	return problem.New(words.Join(" ", subject+" now asks something that nobody agreed to, so nothing was changed.", news), next)
}
