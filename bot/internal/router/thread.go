package router

import (
	"context"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/threads"
)

// whyInThread serves a "why" that was said in a thread. With no name, it means what the thread is about.
func whyInThread(ctx context.Context, c *call, read command.Read) error {
	subjects, under := threadSubjects(ctx, c)
	read.Under = under
	c.line.Request = read
	if read.Target != (actions.Target{}) || len(subjects) == 0 {
		return dispatch(ctx, c)
	}
	if len(subjects) > 1 {
		return resolver{sites: c.sites, request: read}.choose(ctx, "This thread is about several things.", "Which one do you mean?", subjects)
	}
	read.Target = subjects[0]
	c.site, c.line.Request = c.sites.named(read.Target.Cluster), read
	return serveRead(ctx, c, read)
}

// threadSubjects returns what the thread's latest diagnosis or card is about, of what the caller may see, and what the thread is under.
func threadSubjects(ctx context.Context, c *call) (subjects []actions.Target, under command.Under) {
	channel, thread := c.out.place.Channel, c.out.place.Thread
	// Without the notes the caller picks from a menu, and the answer errs on the side of caution.
	notes, _, _ := span(ctx, c.sites, func(ctx context.Context, at *site) ([]threads.Note, error) {
		notes, err := at.Threads.Find(ctx, channel, thread)
		for i := range notes {
			notes[i].Subject.Cluster = at.Name
		}
		return notes, err
	})
	var latest threads.Note
	under = command.UnderThread
	for _, note := range notes {
		if note.At.After(latest.At) {
			latest, subjects, under = note, []actions.Target{note.Subject}, command.Under(note.Under)
		}
	}
	for _, at := range c.sites.admitted {
		for _, record := range at.Journal.Matching(func(record change.Record) bool {
			return record.Card.Channel == channel && (record.Card.Message == thread || record.Card.Thread == thread)
		}) {
			if record.Card.Message == thread {
				under = ""
			}
			if !record.Created.After(latest.At) {
				continue
			}
			if about := subjectsOfCard(ctx, at, record); len(about) > 0 {
				latest.At, subjects = record.Created, about
			}
		}
	}
	return visible(ctx, c.sites, slices.DeleteFunc(subjects, func(target actions.Target) bool {
		who := c.sites.named(target.Cluster).who
		if target.Kind.Can(actions.HostsPods) {
			return !who.SeesNode(target.Name)
		}
		return !who.Sees(target.Namespace)
	}), itself), under
}

// subjectsOfCard returns what can be diagnosed of a change. A drain is about its node, and not about each pod.
func subjectsOfCard(ctx context.Context, at *site, record change.Record) (subjects []actions.Target) {
	targets := []actions.Target{record.Target()}
	if !record.Target().Kind.Can(actions.HostsPods) {
		targets = nil
		for _, step := range record.Steps {
			if !step.Hold || len(record.Steps) == 1 {
				targets = append(targets, step.Target())
			}
		}
	}
	spec, _ := command.Lookup(command.Why)
	for _, target := range targets {
		target.Cluster, target.UID = at.Name, ""
		diagnosable := slices.Contains(spec.Kinds, target.Kind) || target.Kind.Can(actions.HasBounds) || target.Kind.Custom()
		if target = orItsWorkload(ctx, at, target); diagnosable && !slices.Contains(subjects, target) {
			subjects = append(subjects, target)
		}
	}
	return subjects
}

// noteThread remembers what a diagnosis in a thread was about.
func noteThread(ctx context.Context, c *call, thread string, read command.Read) {
	note := threads.Note{
		Channel: c.out.place.Channel, Thread: thread, Subject: read.Target, At: c.router.Clock.Now(), Under: string(read.Under),
	}
	if err := c.site.Threads.Put(ctx, note); err != nil {
		c.router.Log.Warn("cannot remember what a thread is about", "channel", note.Channel, "error", err)
	}
}
