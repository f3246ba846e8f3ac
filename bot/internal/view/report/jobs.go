package report

import (
	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/card"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// Job draws one Job.
func Job(s view.Scene, job actions.Job, standing health.Diagnosis) view.Message {
	sheet, target := s.NewSheet(), job.Target
	if verdict := standing.Verdict; job.State == actions.Working && verdict.Level >= health.Unknown {
		sheet.Line(view.LevelMark(verdict.Level) + " " + view.Code(target.Name) + view.Escape(" has not ended: "+verdict.Code.Phrase()))
		drawTrouble(sheet, standing)
	} else {
		sheet.Line(jobLine(job))
	}
	sheet.Note(jobTimes(job)...)
	why, schedule := view.Button{}, view.Button{}
	if job.State != actions.Done {
		why = view.ReadButton("Why?", command.Why, target)
	}
	if job.CronJob != nil {
		schedule = view.ReadButton("Show CronJob", command.Show, *job.CronJob)
	}
	sheet.Buttons(why, s.LogsButton(target, false), view.ReadButton("Pods", command.Pods, target), schedule)
	sheet.Buttons(view.OfferButtons(job.Offers())...)
	view.DrawLinks(sheet, target)
	sheet.Footer(target)
	return sheet.Finish(target.Name + " " + job.Summary)
}

func jobLine(job actions.Job) view.Markup {
	return view.Markup(card.ProgressStatus(job.State).Mark) + " " + view.Code(job.Target.Name) + " " + view.Escape(job.Summary)
}

func jobTimes(job actions.Job) []view.Markup {
	times := []view.Markup{"started " + view.When(job.Created)}
	if job.Manual {
		times[0] += " by hand"
	}
	if !job.Ended.IsZero() {
		times = append(times, view.Escape("took "+view.Span(job.Ended.Sub(job.Created))))
	}
	return times
}

// CronJob draws one CronJob, its latest Jobs, and the timed changes in force on it.
func CronJob(s view.Scene, cronJob actions.CronJob, standing health.Diagnosis, timers []change.Owed) view.Message {
	const mostJobs = 3
	sheet, target := s.NewSheet(), cronJob.Target
	verdict := standing.Verdict
	mark, state := view.LevelMark(verdict.Level), cronJobState(verdict, cronJob.Suspended)
	if cronJob.Suspended && verdict.Level == health.OK {
		mark = view.MarkPaused
	}
	success, next := view.Markup("No success is on record."), view.Markup("")
	if !cronJob.LastSuccess.IsZero() {
		success = "Last success: " + view.When(cronJob.LastSuccess)
	}
	if !cronJob.Suspended && !cronJob.NextRun.IsZero() {
		next = "Next run: " + view.When(cronJob.NextRun)
	}
	sheet.Line(words.Join("\n", mark+" "+view.Code(target.Name)+" "+view.Escape(state), success, next))
	sheet.Aside("Schedule: " + words.Join(", ", cronJob.Schedule, cronJob.TimeZone))
	view.DrawTimers(sheet, timers)
	for _, job := range cronJob.Jobs[:min(len(cronJob.Jobs), mostJobs)] {
		sheet.Line(jobLine(job), view.ShowRowButton(job.Target))
		sheet.Note(jobTimes(job)...)
	}
	why, logs, suspend := view.Button{}, view.Button{}, view.WriteButton("Suspend", target, actions.Suspend{Suspended: true})
	if verdict.Level != health.OK {
		why = view.ReadButton("Why?", command.Why, target)
	}
	if len(cronJob.Jobs) > 0 {
		logs = s.LogsButton(target, false)
	}
	if cronJob.Suspended {
		suspend = view.WriteButton("Resume", target, actions.Suspend{})
	}
	sheet.Buttons(why, logs, view.WriteButton("Run now", target, actions.Run{}), suspend)
	view.DrawLinks(sheet, target)
	sheet.Footer(target)
	return sheet.Finish(target.Name + " " + state)
}

func cronJobState(verdict health.Verdict, suspended bool) string {
	state := verdict.Code.Phrase()
	if verdict.Pod != "" || verdict.Code == health.PodsRefused {
		state = "has a run under way: " + state
	}
	switch {
	case state != "" && suspended:
		return state + ", and is suspended"
	case state != "":
		return state
	case suspended:
		return "is suspended"
	}
	return "is scheduled"
}
