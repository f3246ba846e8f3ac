package change

import (
	"slices"
	"time"
)

// Entry is one thing that happened to a change. Each answer, each write, and each end of a step or a timer leaves one. The moves in
// between, which a retry repeats, leave none.
type Entry struct {
	Kind EntryKind `json:"kind"`
	Step int       `json:"step,omitempty"`
	// By is empty where the bot acted by itself.
	By Person    `json:"by,omitzero"`
	At time.Time `json:"at"`
	// Until is the deadline that an extension set.
	Until time.Time `json:"until,omitzero"`
}

// EntryKind says what happened.
type EntryKind string

// What can happen to a step on its way to the cluster.
const (
	EntryConfirmed EntryKind = "confirmed"
	EntryApproved  EntryKind = "approved"
	EntryWentAlone EntryKind = "went-alone"
	EntryDenied    EntryKind = "denied"
	EntryCancelled EntryKind = "cancelled"
	EntryExpired   EntryKind = "expired"
	EntryStopped   EntryKind = "stopped"
	EntryFailed    EntryKind = "failed"
	EntryUnknown   EntryKind = "unknown"
	EntryWritten   EntryKind = "written"
	// EntryAssigned is someone taking the change over at a handover.
	EntryAssigned  EntryKind = "assigned"
	EntryScheduled EntryKind = "scheduled"
)

// What can happen to its timer. An entry for a state that the timer has reached has that state's name.
const (
	EntryExtended   EntryKind = "extended"
	EntryLifted     EntryKind = "lifted"
	EntryHurried              = EntryKind(Hurried)
	EntryOvertaken            = EntryKind(Overtaken)
	EntryFailing              = EntryKind(Failing)
	EntryReverted             = EntryKind(Reverted)
	EntryLapsed               = EntryKind(Lapsed)
	EntryKept                 = EntryKind(Kept)
	EntryLeft                 = EntryKind(Left)
	EntryMerged               = EntryKind(Merged)
	EntrySuperseded           = EntryKind(Superseded)
	EntryDeployed             = EntryKind(Deployed)
)

// audited are the kinds of which the audit channel is told.
var audited = []EntryKind{
	EntryWritten, EntryUnknown, EntryReverted, EntryDenied, EntryKept, EntryDeployed, EntryExtended, EntryLifted, EntryScheduled,
}

func (r *Record) note(entry Entry) { r.Trail = append(slices.Clip(r.Trail), entry) }

// Unposted returns the entries that the audit channel is owed.
func (r Record) Unposted() []Entry {
	var entries []Entry
	seen := map[EntryKind]bool{}
	for i, entry := range r.Trail {
		// A park gets one line for its way out, and one for its way back.
		again := r.IsPark() && seen[entry.Kind] && (entry.Kind == EntryWritten || entry.Kind == EntryReverted)
		if seen[entry.Kind] = true; i >= r.Posted && !again && slices.Contains(audited, entry.Kind) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// Post notes that the audit channel has had what it is owed of so many entries of the trail.
func (r *Record) Post(count int) error {
	r.Posted = max(r.Posted, min(count, len(r.Trail)))
	return nil
}
