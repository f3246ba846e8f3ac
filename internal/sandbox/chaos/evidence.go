package chaos

import (
	"fmt"
	"slices"
	"time"
)

// evidence is all that is known of a run.
type evidence struct {
	requests []request
	// writes and records come from the audit log, in the order in which etcd stored them.
	writes  []write
	records []record
	// messages are the bot's, as they stand at the end.
	messages []message
	// deaths says when each replica was ended, and outages when the API server was away.
	deaths  map[string]time.Time
	outages []span
	// unansweredPosts counts, by channel, the posts that Slack took and then answered with an error.
	unansweredPosts map[string]int
}

type span struct{ from, to time.Time }

// field is one value of one object.
type field struct{ namespace, name, key string }

// The keys of the fields that a run changes.
const (
	keyReplicas = "replicas"
	keyStamp    = "restartedAt"
	keyMax      = "maxReplicas"
	keyCPU      = "averageUtilization"
)

// edit takes a field from one value to another.
type edit struct {
	field
	from, to string
}

func (e edit) String() string {
	return fmt.Sprintf("%s of %s/%s from %q to %q", e.key, e.namespace, e.name, e.from, e.to)
}

// request is what a person asked for. Its from is empty unless they were shown one, and its to is
// empty for a restart.
type request struct {
	edit
	person string
	at     time.Time
	timed  bool
	// cleared is when the last yes that it needed was sent. It is zero if it must never be applied.
	cleared time.Time
}

// write is an edit that the API server stored.
type write struct {
	edit
	byBot    bool
	revision int64
	at       time.Time
}

// record is a journal record, with every version that was stored.
type record struct {
	id, asker, channel, thread string
	plan                       edit
	versions                   []version
}

func (r *record) last() version { return r.versions[len(r.versions)-1] }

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
	owner                  string
	closed                 bool
	// back is the value that a revert would restore, and absorbs the timers that it takes over.
	back    string
	absorbs []string
	// message is the card's ts, unless the record has handed it on to a successor.
	message, successor string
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
