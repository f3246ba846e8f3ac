package chaos

import (
	"fmt"
	"slices"
	"time"
)

// evidence is all that is known of a run.
type evidence struct {
	requests []request
	// writes and records come from the audit logs, each cluster's in the order in which etcd stored them.
	writes  []write
	records []record
	// messages are the bot's, as they stand at the end, and listed is what /kube active then showed.
	messages []message
	listed   string
	silences []silence
	watched  []watched
	// births says when each replica was started.
	births map[string]time.Time
	// deaths says when each replica was ended, pauses when it was stopped for a while, and outages when an API server was away.
	deaths  map[string]time.Time
	pauses  map[string][]span
	outages []span
	// stopped has the time for which each connection to Slack belonged to a paused replica, and violations are what Slack objected to.
	stopped    map[int][]span
	violations []violation
	// initial is what each field began as, declared what Git says of it, and pods has the UIDs of those that exist at the end.
	initial, declared map[field]string
	// underArgoCD has the declared fields that Argo CD puts back.
	underArgoCD []field
	pods        []string
	// clocksAhead says by how much, for the replicas whose clock was wrong.
	clocksAhead map[string]time.Duration
	// unansweredPosts counts, by channel, the posts that Slack took and then answered with an error.
	unansweredPosts map[string]int
}

// violation is a breach of one of Slack's rules. One that is a late answer says for how long Slack waited, and on which connections.
type violation struct {
	text        string
	waited      span
	connections []int
}

type span struct{ from, to time.Time }

// overlaps reports whether any of the spans has a moment in common with s.
func (s span) overlaps(spans []span) bool {
	return slices.ContainsFunc(spans, func(other span) bool { return other.from.Before(s.to) && other.to.After(s.from) })
}

// field is one value of one object.
type field struct {
	cluster, namespace, name string
	key                      key
}

// with returns another field of the same object.
func (f field) with(k key) field { return field{f.cluster, f.namespace, f.name, k} }

// key says which value of an object a field is.
type key string

// The keys of the fields that a run changes.
const (
	keyReplicas key = "replicas"
	keyStamp    key = "restartedAt"
	keyPaused   key = "paused"
	keyImage    key = "image"
	keyMin      key = "minReplicas"
	keyMax      key = "maxReplicas"
	keyTarget   key = "averageUtilization"
	keySuspend  key = "suspend"
	keyCordon   key = "unschedulable"
	// keyPodCPU is the request of a StatefulSet's one pod, and keyCPU that of its template.
	keyPodCPU key = "CPU request of the pod"
	keyCPU    key = "CPU request"
	// keyHold is "true" while an object has the label that holds Flux off, or its Application has a deny window.
	keyHold key = "hold"
	// keyUID goes from an object's UID to gone.
	keyUID key = "UID"
	// keyJob goes from nothing to the name of a CronJob's new Job.
	keyJob key = "Job"
	// keySilence is kept in Alertmanager, so the audit log has no write of it.
	keySilence key = "silence"
	// keyAssignee is what a tap on Take over asks for. It is kept in records alone.
	keyAssignee key = "assignee"
	// keyFreeze belongs to a namespace, and keyNone to a step that only watches. Neither has a write.
	keyFreeze key = "freeze"
	keyNone   key = ""
)

const gone = "gone"

// edit takes a field from one value to another.
type edit struct {
	field
	from, to string
}

func (e edit) String() string {
	return fmt.Sprintf("%s of %s/%s in %s from %q to %q", e.key, e.namespace, e.name, e.cluster, e.from, e.to)
}

// request is what a person asked for. Its from is empty unless they were shown one, and its to is
// empty where the bot picks it, as for a restart.
type request struct {
	edit
	person, channel string
	// reason is unique, for a request that was typed whole. Other requests have none.
	reason string
	at     time.Time
	timed  bool
	// brings is the key of the further steps that it takes: a hold, or the evictions of a drain.
	brings key
	// cleared is when the last yes that it needed was sent. It is zero if it must never be applied.
	cleared time.Time
	// start is the time that it was scheduled for, if any.
	start time.Time
}

// write is an edit that the API server stored.
type write struct {
	edit
	byBot    bool
	revision int64
	at       time.Time
}

// record is one step of a journal record, with every version that was stored. The steps of a record share its id.
type record struct {
	id, asker, channel, thread, reason string
	step                               int
	// heads marks the step that the card speaks of, and outlined a record whose card speaks of all its steps.
	heads, outlined bool
	// settled marks a step that found nothing to write.
	settled bool
	// parks marks the steps of a park. Booking and run are set where a schedule is asked for, or made the record.
	parks   bool
	booking booking
	run     run
	plan    edit
	// pod is the UID of the one that a resize is of.
	pod      string
	versions []version
}

func (r *record) last() version { return r.versions[len(r.versions)-1] }

// firstThat returns the first version that passes, or the last if none does.
func (r *record) firstThat(passes func(version) bool) version {
	if i := slices.IndexFunc(r.versions, passes); i >= 0 {
		return r.versions[i]
	}
	return r.last()
}

// landing returns the version that first counted the step as made.
func (r *record) landing() version {
	return r.firstThat(func(v version) bool { return v.state == "applied" })
}

// turnBefore returns the version with which the step took the turn that it had at a revision.
func (r *record) turnBefore(revision int64) (turn version) {
	for i, v := range r.versions {
		if v.revision < revision && v.state == "applying" && (i == 0 || r.versions[i-1].state != "applying") {
			turn = v
		}
	}
	return turn
}

// asOf returns the version that was stored at a revision, or the zero one before the first.
func (r *record) asOf(revision int64) version {
	for _, v := range slices.Backward(r.versions) {
		if v.revision < revision {
			return v
		}
	}
	return version{}
}

type version struct {
	revision               int64
	at                     time.Time
	state, timer, progress string
	owner, assignee        string
	closed                 bool
	// followed is set once the step is no longer under watch.
	followed bool
	// deadline is the timer's, by the clock of the replica that set it.
	deadline time.Time
	// back is the value that a revert would restore, and absorbs the timers that it takes over.
	back    string
	absorbs []string
	// message is the card's ts, unless the record has handed it on to a successor.
	message, successor string
}

// isRunning reports whether the timer has yet to end.
func (v version) isRunning() bool {
	return slices.Contains([]string{"armed", "standing", "hurried", "due", "overtaken", "reverting", "failing"}, v.timer)
}

// message is a card, a notice in a thread, or a private reply.
type message struct {
	channel, ts, thread, text string
	// status is the word that heads a card. Other messages have none.
	status string
	// reaches lists who was pinged by it, or saw it in private.
	reaches []string
	at      time.Time
}
