package chaos

import (
	"cmp"
	"slices"
	"time"
)

// notifiedAround lists those to whom a notice that was posted at that time may go: whoever had the record then, or so shortly before that
// the notice may have been on its way.
func (r *record) notifiedAround(at time.Time) (people []string) {
	for i, v := range r.versions {
		replacedLongAgo := i+1 < len(r.versions) && r.versions[i+1].at.Before(at.Add(-takeoverLimit))
		if !v.at.After(at) && !replacedLongAgo {
			people = append(people, cmp.Or(v.assignee, r.asker))
		}
	}
	return people
}

// wrongAssignees finds the records that went to someone who had not tapped Take over since they began, or who had no right to.
func wrongAssignees(l *ledger) (breaches []string) {
	for i := range l.records {
		r := &l.records[i]
		if slices.ContainsFunc(r.versions, func(v version) bool {
			return v.assignee != "" && !slices.ContainsFunc(l.requests, func(q request) bool {
				return q.key == keyAssignee && q.person == v.assignee && !q.cleared.IsZero() && q.at.After(r.versions[0].at) && q.at.Before(v.at)
			})
		}) {
			breaches = append(breaches, "it was taken over unasked, or with no right\n"+l.story(r))
		}
	}
	return breaches
}
