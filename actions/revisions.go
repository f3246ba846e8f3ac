package actions

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
)

const (
	// provenAfter is how long a revision has to stay in place to be presumed good. It is a Deployment's default progress deadline.
	provenAfter = 10 * time.Minute
	// RecentChange is how long before a trouble a change may lie, to be worth naming beside a [Diagnosis].
	RecentChange = time.Hour
	justBefore   = 2 * time.Minute
)

// made reports whether the pod is of this revision, whose name is, or ends in, the hash that its pods are labelled with.
func (r storedRevision) made(pod *corev1.Pod) bool {
	label := revisionLabel(pod)
	return label != "" && (r.name == label || strings.HasSuffix(r.name, "-"+label))
}

// predates reports whether r was first used before other. A revision that is restored gets a new number, so numbers do not tell.
func (r storedRevision) predates(other storedRevision) bool {
	return cmp.Or(r.created.Compare(other.created), cmp.Compare(r.firstNumber, other.firstNumber)) < 0
}

// lastServed picks, among a workload's revisions, newest first, the one to return to from a bad release. Why says how sure that is.
// It reports false if there is none, or if that one differs from the present template by no more than a restart.
//
// Kubernetes does not record whether a revision worked. Well pods prove it. Without any, a revision that was rolled back from, or whose
// pods are in trouble, is passed over, and one that stayed in place is preferred to one that was soon replaced.
func lastServed(s snapshot, revisions []storedRevision) (goal storedRevision, why string, ok bool) {
	present := podspec.Digest(s.workload.template)
	var bad, proven, untried []storedRevision
	for i, revision := range revisions {
		pods := slices.DeleteFunc(slices.Clone(s.pods), func(pod *corev1.Pod) bool { return !revision.made(pod) || !podhealth.Live(pod) })
		well := countWhere(pods, func(pod *corev1.Pod) bool { return podhealth.Well(pod, s.now) })
		ill := countWhere(pods, func(pod *corev1.Pod) bool { return podhealth.Examine(pod, s.now).Kind.InPod() })
		isRevision := func(other storedRevision) bool { return podspec.SameButForRestart(other.template, revision.template) }
		switch {
		case revision.digest == present:
		case well > ill:
			why = fmt.Sprintf("Revision %d is the last that served: it still has ready pods.", revision.number)
			return revision, why, !podspec.SameButForRestart(revision.template, s.workload.template)
		case podspec.SameButForRestart(revision.template, s.workload.template), slices.ContainsFunc(bad, isRevision):
		case ill > 0, i > 0 && revisions[i-1].predates(revision):
			bad = append(bad, revision)
		case i == 0 || revisions[i-1].created.Sub(revision.created) >= provenAfter:
			proven = append(proven, revision)
		default:
			untried = append(untried, revision)
		}
	}
	switch {
	case len(proven) > 0:
		return proven[0], fmt.Sprintf("No earlier pod is ready. Revision %d is the last that stayed in place for long.", proven[0].number), true
	case len(untried) > 0:
		return untried[0], fmt.Sprintf("No earlier pod is ready, so it is not known whether revision %d worked.", untried[0].number), true
	}
	return storedRevision{}, "", false
}

// describeLastChange says what the present revision changed, who wrote it, and how that lies to a trouble that began at since. It says
// nothing of a revision that came long before. Since is zero where it is not known.
func describeLastChange(s snapshot, revisions []storedRevision, since time.Time) string {
	w := s.workload
	if len(revisions) < 2 || revisions[0].digest != podspec.Digest(w.template) {
		return ""
	}
	present, before := revisions[0], revisions[1]
	at, by := present.created, ""
	// A manager's time is that of its latest write, so it names the author only if it has written nothing since.
	if writers := latestWriter(w, at.Add(-reactionTime)); len(writers) > 0 {
		if written := writers[0].Time.Time; present.predates(before) || !written.After(at) {
			at, by = written, ", by "+owners.DescribeManager(writers[0].Manager)
		}
	}
	var lead string
	switch gap := cmp.Or(since, s.now).Sub(at); {
	case gap > RecentChange:
		return ""
	case since.IsZero():
		lead = fmt.Sprintf("Revision %d came %s ago", present.number, duration.HumanDuration(gap))
	case gap < -reactionTime:
		lead = fmt.Sprintf("The trouble is older than revision %d, which came %s later", present.number, duration.HumanDuration(-gap))
	case gap < justBefore:
		lead = fmt.Sprintf("Just before came revision %d", present.number)
	default:
		lead = fmt.Sprintf("Revision %d came %s before", present.number, duration.HumanDuration(gap))
	}
	var edits []string
	for _, edit := range podspec.Edits(before.template, present.template) {
		edits = append(edits, edit.Field+" "+edit.From+" → "+edit.To)
	}
	if podspec.SameButForRestart(before.template, present.template) {
		edits = []string{"a restart"}
	}
	if present.changeCause != "" {
		by += " (" + phrase.Shorten(present.changeCause, phrase.MaxQuote/4) + ")"
	}
	return phrase.WithDetail(lead+by, phrase.ListSome(edits))
}
