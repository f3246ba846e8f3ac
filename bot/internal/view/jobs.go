package view

import (
	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// Job draws one Job.
func (s Scene) Job(job actions.Job) Message {
	sheet, target := s.sheet(), job.Target
	sheet.line(jobLine(job))
	sheet.note(jobTimes(job)...)
	why, schedule := button{}, button{}
	if job.State != actions.Done {
		why = reads("Why?", command.Why, target)
	}
	if job.CronJob != nil {
		schedule = reads("Show CronJob", command.Show, *job.CronJob)
	}
	sheet.buttons(why, s.logsButton(target, false), reads("Pods", command.Pods, target), schedule)
	drawLinks(sheet, target)
	sheet.footer(target)
	return sheet.message(target.Name + " " + job.Summary)
}

func jobLine(job actions.Job) markup {
	return markup(progressStatus(job.State).mark) + " " + code(job.Target.Name) + " " + escape(job.Summary)
}

func jobTimes(job actions.Job) []markup {
	times := []markup{"started " + when(job.Created)}
	if job.Manual {
		times[0] += " by hand"
	}
	if !job.Ended.IsZero() {
		times = append(times, escape("took "+span(job.Ended.Sub(job.Created))))
	}
	return times
}

// CronJob draws one CronJob, its latest Jobs, and the timed changes in force on it.
func (s Scene) CronJob(cronJob actions.CronJob, timers []change.Owed) Message {
	const mostJobs = 3
	sheet, target := s.sheet(), cronJob.Target
	failed := len(cronJob.Jobs) > 0 && cronJob.Jobs[0].State == actions.Failed
	mark, state := health(!failed), cronJobState(failed, cronJob.Suspended)
	if cronJob.Suspended && !failed {
		mark = markPaused
	}
	success, next := markup("No success is on record."), markup("")
	if !cronJob.LastSuccess.IsZero() {
		success = "Last success: " + when(cronJob.LastSuccess)
	}
	if !cronJob.Suspended && !cronJob.NextRun.IsZero() {
		next = "Next run: " + when(cronJob.NextRun)
	}
	sheet.line(words.Join("\n", mark+" "+code(target.Name)+" "+escape(state), success, next))
	sheet.aside("Schedule: " + words.Join(", ", cronJob.Schedule, cronJob.TimeZone))
	drawTimers(sheet, timers)
	for _, job := range cronJob.Jobs[:min(len(cronJob.Jobs), mostJobs)] {
		sheet.line(jobLine(job), showing(job.Target))
		sheet.note(jobTimes(job)...)
	}
	why, logs, suspend := button{}, button{}, does("Suspend", target, actions.Suspend{Suspended: true})
	if failed {
		why = reads("Why?", command.Why, target)
	}
	if len(cronJob.Jobs) > 0 {
		logs = s.logsButton(target, false)
	}
	if cronJob.Suspended {
		suspend = does("Resume", target, actions.Suspend{})
	}
	sheet.buttons(why, logs, does("Run now", target, actions.Run{}), suspend)
	drawLinks(sheet, target)
	sheet.footer(target)
	return sheet.message(target.Name + " " + state)
}

func cronJobState(failed, suspended bool) string {
	switch {
	case failed && suspended:
		return "failed its last run, and is suspended"
	case failed:
		return "failed its last run"
	case suspended:
		return "is suspended"
	}
	return "is scheduled"
}

// showing is the button beside a row, which leads to its card.
func showing(target actions.Target) button {
	show := button{label: "Show", request: command.About(command.Show, target).At(target)}
	show.spoken = words.Shorten("Show "+target.Name, maxLabel)
	return show
}

// jobButtons lead from the card of a run to its Job.
func jobButtons(s *sheet, step change.Step) []button {
	name := presentationOf(step.Plan.Change.Action).job
	if name == "" || step.Progress.State == actions.Deleted {
		return nil
	}
	job := actions.Target{Cluster: step.Target().Cluster, Namespace: step.Target().Namespace, Kind: actions.KindJob, Name: name}
	why := button{}
	if step.Progress.State == actions.Failed {
		why = reads("Why?", command.Why, job)
	}
	return []button{why, s.logsButton(job, false)}
}
