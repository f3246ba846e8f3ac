package router

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/intake"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/schedule"
	"github.com/deckhand-bot/deckhand/bot/internal/shelf"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/card"
	"github.com/deckhand-bot/deckhand/bot/internal/view/report"
	"github.com/deckhand-bot/deckhand/bot/internal/wallclock"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

var errNoSchedule = problem.New("I have no such schedule, so nothing was changed.", "“schedules” lists those that have a run to come.")

// schedulesIn lists the schedules that the caller may see and that have a run to come, the soonest first. A target with a kind keeps
// those that reach that object, and any other those of its namespace or its name. Unavailable are the clusters that may have more.
func schedulesIn(s sites, about actions.Target) (found []schedule.Schedule, unavailable []string) {
	unavailable = slices.Clone(s.silent)
	for _, at := range s.admitted {
		if !at.Schedules.Ready() {
			unavailable = append(unavailable, at.Name)
		}
		objects := append(autoscalersOf(at, about), about)
		for _, each := range at.Schedules.All() {
			record := each.AsRecord()
			isAbout := func(object actions.Target) bool { return concerns(record, object) || each.Reaches(object) }
			if !each.Over() && at.who.SeesRecord(record) && slices.ContainsFunc(objects, isAbout) {
				found = append(found, each)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b schedule.Schedule) int {
		first, _ := a.Next()
		second, _ := b.Next()
		return first.Start.Compare(second.Start)
	})
	return found, unavailable
}

func listSchedules(_ context.Context, c *call, r reading) (view.Message, error) {
	found, unavailable := schedulesIn(c.sites, r.Target)
	if about := r.Target; len(found) == 0 && about.Namespace == "" && about.Kind == "" && about.Name != "" {
		found, _ = schedulesIn(c.sites, actions.Target{Namespace: about.Name}) // It may be a namespace's name.
	}
	var rows []report.ScheduleRow
	for _, each := range found {
		at := c.sites.named(each.Target().Cluster)
		mayChange := !slices.ContainsFunc(each.Plans, func(plan actions.Plan) bool { return !at.who.Can(plan.Right, plan.Change.Target) })
		rows = append(rows, report.ScheduleRow{
			Schedule: each, Link: c.router.Slack.Permalink(each.Card.Channel, each.Card.Message, each.Card.Thread),
			MayStop:  mayChange || each.Creator.ID == c.person.User,
			MayRenew: mayChange && each.Card.Channel == c.out.place.Channel && each.EndsSoon(c.router.Clock.Now()),
		})
	}
	return report.Schedules(c.scene(), r.Read, rows, unavailable), nil
}

// withSchedules adds to an answer the schedules that reach its target.
func withSchedules(c *call, message view.Message, about actions.Target) view.Message {
	found, _ := schedulesIn(c.sites, about)
	return report.WithSchedules(c.scene(), message, found, about)
}

// serveScheduleClick finds the schedule of a button. Outside its channel, that takes someone who may see it.
func serveScheduleClick(ctx context.Context, c *call, click command.Click, handle scheduleClicker) error {
	found, err := c.site.Schedules.Get(ctx, click.Record)
	switch {
	case errors.Is(err, shelf.ErrNotFound):
		return errNoSchedule
	case err != nil:
		return err
	case found.Card.Channel != c.out.place.Channel && !c.site.who.SeesRecord(found.AsRecord()):
		return errNoSchedule
	}
	return handle(ctx, c, click, found)
}

type scheduleClicker func(context.Context, *call, command.Click, schedule.Schedule) error

func skipNext(ctx context.Context, c *call, click command.Click, s schedule.Schedule) error {
	news := "the run of " + wallclock.Format(click.Deadline, s.Timetable.Zone) + " is skipped."
	return amendSchedule(ctx, c, s, "skipped", news, func(s *schedule.Schedule) error {
		return s.Skip(c.router.Clock.Now(), click.Deadline, c.person.Signature())
	})
}

func unschedule(ctx context.Context, c *call, _ command.Click, s schedule.Schedule) error {
	news := "its schedule is cancelled. A run that has begun goes on."
	return amendSchedule(ctx, c, s, "unscheduled", news, func(s *schedule.Schedule) error { return s.Cancel(c.person.Signature()) })
}

// checkMayEnd lets the creator end a schedule, even with no grant left, and whoever could stop the change itself.
func checkMayEnd(ctx context.Context, c *call, s schedule.Schedule) error {
	if s.Creator.ID == c.person.User {
		return nil
	}
	_, err := c.authorize(ctx, access.Halt{Record: s.AsRecord()})
	return err
}

// amendSchedule calls runs off.
func amendSchedule(ctx context.Context, c *call, s schedule.Schedule, outcome, news string, move func(*schedule.Schedule) error) error {
	if err := checkMayEnd(ctx, c, s); err != nil {
		return err
	}
	switch _, err := c.site.Schedules.Update(ctx, s.ID, move); {
	case errors.Is(err, schedule.ErrOver), errors.Is(err, shelf.ErrNotFound):
		return problem.News("This schedule has no run left.", "“schedules” lists those that have.")
	case errors.Is(err, schedule.ErrDue):
		return problem.News("That run was skipped already, or its time has come.", "“schedules” shows the next one.")
	case err != nil:
		return errUnrecorded(err, "“schedules” says how it stands.")
	}
	line := audit.About(audit.Approval, outcome, s.AsRecord())
	line.By, line.Channel, line.Detail = c.person.Signature(), c.out.place.Channel, news
	c.site.Audit.Write(ctx, line)
	// The card may be far from the view that had the button.
	if c.out.canRedraw() {
		c.out.redraw(ctx, c.scene().ShortMessage(words.Title(s.Head)+": "+news))
	}
	return nil
}

// renew asks for the schedule again, as the caller's own request. Its runs are authorized in its channel, so the request is too.
func renew(ctx context.Context, c *call, click command.Click, s schedule.Schedule) error {
	switch {
	case !c.site.who.SeesRecord(s.AsRecord()):
		return access.ErrHidden
	case s.Card.Channel != c.out.place.Channel:
		return problem.New("A schedule is renewed in its own channel.", "“schedules” leads to its card.")
	case !s.Renewable():
		return problem.News("This schedule was cancelled, or runs only once.", "Type its command again for a new one.")
	}
	// A park leaves out what its creator may not change, so a new creator could end it for those.
	if err := checkMayEnd(ctx, c, s); err != nil {
		return err
	}
	// The button lives as long as its schedule, and each tap only asks a question.
	c.ticket = nil
	_, err := submit(ctx, c, intake.Renew{Schedule: s}, command.Terms{Reason: cmp.Or(click.Reason, s.Reason)})
	return err
}

// revealSchedule shows a withheld card to someone who may see its schedule.
func revealSchedule(ctx context.Context, c *call, _ command.Click, s schedule.Schedule) error {
	if !c.site.who.SeesRecord(s.AsRecord()) {
		return access.ErrHidden
	}
	c.out.reply(ctx, card.Schedule(c.router.Fleet.Scene(c.site.Cluster), s))
	return nil
}
