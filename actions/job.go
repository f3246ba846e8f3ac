package actions

import "time"

// Job is how a Job stands.
type Job struct {
	Target Target
	// State is Working, Paused while it is suspended, Done or Failed.
	State State
	// Summary is one line, as in "failed after 3 attempts".
	Summary string
	// Ended is zero until it has.
	Created, Ended time.Time
	// CronJob is nil for a Job that belongs to none. Manual is set if a person started it, and not the schedule.
	CronJob *Target
	Manual  bool
}

// Offers are what can be done about the Job as it stands.
func (j Job) Offers() []Offer {
	switch {
	case j.State == Working:
		return []Offer{StopJob{}.Offer(j.Target)}
	case j.State != Failed:
		return nil
	case j.CronJob == nil:
		return []Offer{ClearJob{}.Offer(j.Target)}
	}
	return []Offer{RunAgain(*j.CronJob, j.Ended), ClearJob{}.Offer(j.Target)}
}

// CronJob is how a CronJob stands.
type CronJob struct {
	Target Target
	// TimeZone is empty if the schedule is in the cluster's own, which NextRun takes to be UTC.
	Schedule, TimeZone string
	Suspended          bool
	// LastSuccess and NextRun are zero if there is none. NextRun goes by the schedule, suspended or not.
	LastSuccess, NextRun time.Time
	// Jobs are those that Kubernetes has kept, newest first.
	Jobs []Job
}

// Run starts one Job from a CronJob's template, as "kubectl create job --from" does. Planning fills in its fields.
type Run struct {
	// Job is the new Job's name. As it is fixed beforehand, a repeat of the write is refused.
	Job string `json:"job,omitempty"`
	// Template is a digest of the template that the person agreed to run.
	Template string `json:"template,omitempty"`
	// Beside is set if the person was told that another of its Jobs has not ended.
	Beside bool `json:"beside,omitempty"`
	// Failed is when the run that this one repeats ended. Only an offer sets it.
	Failed time.Time `json:"failed,omitzero"`
	// Succeeded is when a run succeeded that the person was warned of, as it may have done the work already.
	Succeeded time.Time `json:"succeeded,omitzero"`
}

// RunAgain proposes to repeat a run of the CronJob that failed at that time.
func RunAgain(cronJob Target, failed time.Time) Offer {
	return Run{Failed: failed.UTC()}.Offer("Run again", cronJob)
}

func (Run) name() string { return "run" }

func (Run) rights() []Right { return []Right{RightRun} }

// Offer proposes the run for the CronJob, under the label.
func (r Run) Offer(label string, target Target) Offer {
	return Offer{Label: label, Change: Change{Target: target, Action: r}}
}

// StopJob ends a Job that is running, as a failure. On a CronJob, it means the one Job of it that is.
type StopJob struct{}

func (StopJob) name() string { return "stop-job" }

func (StopJob) rights() []Right { return []Right{RightStop} }

// Offer proposes to stop the Job.
func (s StopJob) Offer(job Target) Offer {
	return Offer{Label: "Stop", Change: Change{Target: job, Action: s}}
}

// ClearJob deletes a Job that has failed, with its pods. On a CronJob, it means the one Job of it that has.
type ClearJob struct{}

func (ClearJob) name() string { return "clear-job" }

func (ClearJob) rights() []Right { return []Right{RightClear} }

// Offer proposes to clear the Job.
func (c ClearJob) Offer(job Target) Offer {
	return Offer{Label: "Clear", Change: Change{Target: job, Action: c}}
}

// Suspend keeps a CronJob from starting Jobs, or lets it again.
type Suspend struct {
	Suspended bool `json:"suspended"`
}

func (Suspend) name() string { return "suspend" }

func (Suspend) rights() []Right { return []Right{RightSuspend} }

// Words gives the action's verb, and the state that it leads to.
func (s Suspend) Words() (verb, state string) {
	if s.Suspended {
		return "Suspend", "suspended"
	}
	return "Resume", "resumed"
}

// Offer proposes the action for the target, under its verb.
func (s Suspend) Offer(target Target) Offer {
	verb, _ := s.Words()
	return Offer{Label: verb, Change: Change{Target: target, Action: s}}
}

func (s Suspend) fields(target Target) Fields { return switchField(target, pathSuspend, s.Suspended) }

func (Suspend) with(fields Fields) Action { return Suspend{Suspended: switchedOn(fields)} }
