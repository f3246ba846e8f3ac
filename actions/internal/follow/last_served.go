package follow

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

const (
	// provenAfter is how long a revision has to stay in place to be presumed good. It is a Deployment's default progress deadline.
	provenAfter = 10 * time.Minute
)

// LastServed picks, among a workload's revisions, newest first, the one to return to from a bad release. Why says how sure that is.
// It reports false if there is none, or if that one differs from the present template by no more than a restart.
//
// Kubernetes does not record whether a revision worked. Well pods prove it. Without any, a revision that was rolled back from, or whose
// pods are in trouble, is passed over, and one that stayed in place is preferred to one that was soon replaced.
func LastServed(s Snapshot, revisions []kube.Revision) (goal kube.Revision, why string, ok bool) {
	present := podspec.Digest(s.Workload.Template)
	var bad, proven, untried []kube.Revision
	for i, revision := range revisions {
		pods := slices.DeleteFunc(slices.Clone(s.Pods), func(pod *corev1.Pod) bool { return !revision.Made(pod) || !podhealth.Live(pod) })
		well := podhealth.Count(pods, func(pod *corev1.Pod) bool { return podhealth.Well(pod, s.Now) })
		ill := podhealth.Count(pods, func(pod *corev1.Pod) bool { return podhealth.Examine(pod, s.Now).Kind.InPod() })
		isRevision := func(other kube.Revision) bool { return podspec.SameButForRestart(other.Template, revision.Template) }
		switch {
		case revision.Digest == present:
		case well > ill:
			why = fmt.Sprintf("Revision %d is the last that served: it still has ready pods.", revision.Number)
			return revision, why, !podspec.SameButForRestart(revision.Template, s.Workload.Template)
		case podspec.SameButForRestart(revision.Template, s.Workload.Template), slices.ContainsFunc(bad, isRevision):
		case ill > 0, i > 0 && revisions[i-1].Predates(revision):
			bad = append(bad, revision)
		case i == 0 || revisions[i-1].Created.Sub(revision.Created) >= provenAfter:
			proven = append(proven, revision)
		default:
			untried = append(untried, revision)
		}
	}
	switch {
	case len(proven) > 0:
		return proven[0], fmt.Sprintf("No earlier pod is ready. Revision %d is the last that stayed in place for long.", proven[0].Number), true
	case len(untried) > 0:
		return untried[0], fmt.Sprintf("No earlier pod is ready, so it is not known whether revision %d worked.", untried[0].Number), true
	}
	return kube.Revision{}, "", false
}
