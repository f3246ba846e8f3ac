package removal

import (
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/jobs"
	"github.com/deckhand-bot/deckhand/actions/internal/nodes"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
)

func drainEffects(drain actions.Drain, cordon actions.Plan, departures []departure) []string {
	effects := []string{"The node is cordoned first, and stays so until someone uncordons it."}
	if cordon.NoOp {
		effects[0] = "The node is cordoned already."
	}
	switch {
	case drain.Now && len(departures) == 0:
		return append(effects, "No pod is deleted.")
	case drain.Now:
		return append(effects, "Deletes "+countPods(len(departures))+" without waiting for the node to confirm that they stopped.")
	case len(departures) == 0:
		return append(effects, "No pod is evicted.")
	}
	return append(effects, "Evicts "+countPods(len(departures))+", one at a time and within their disruption budgets.")
}

// warning is a sentence about some pods, workloads or budgets. It is left out if there are none.
type warning struct {
	sentence string
	about    []string
}

// drainWarnings puts what cannot be undone first.
func drainWarnings(drain actions.Drain, node *corev1.Node, departures []departure) []string {
	pods := func(chosen func(departure) bool) (names []string) {
		for _, each := range departures {
			if chosen(each) {
				names = append(names, qualifiedName(each.pod))
			}
		}
		return names
	}
	if drain.Now {
		stateful := pods(func(d departure) bool { return d.plan.Subject().Kind.Can(actions.StableIdentity) })
		return append([]string{"If the machine is only cut off, its pods keep running. Make sure that it is off."},
			sentencesOf(warning{"Each of these could then run twice, and write to the same data", stateful})...)
	}
	var budgets []string
	for _, each := range departures {
		if each.blocked() {
			budgets = append(budgets, "“"+each.budgets[0].Name+"”")
		}
	}
	warnings := sentencesOf(
		warning{"These Jobs have no retry left for an eviction, so they fail for good", doomedJobs(departures)},
		warning{"These pods are marked do-not-disrupt, and go all the same", pods(func(d departure) bool {
			return podspec.AsksToStay(d.pod, time.Now())
		})},
		warning{"The data in the emptyDir volumes of these pods is lost", pods(func(d departure) bool { return nodes.HasLocalData(d.pod) })},
		warning{"These have no ready pod elsewhere, so they serve nothing until one is", outages(departures)},
		warning{"It will wait for a PodDisruptionBudget that has no room now", budgets},
		warning{"Not checked: whether the Jobs of these pods have a retry left", pods(func(d departure) bool { return d.kin.jobUnread })},
	)
	if !nodes.Ready(node) {
		warnings = append(warnings, "The node is not ready. Until it is, its pods may stay terminating, and a StatefulSet replaces none.")
	}
	return warnings
}

func sentencesOf(warnings ...warning) (sentences []string) {
	for _, each := range warnings {
		if about := slices.Compact(slices.Sorted(slices.Values(each.about))); len(about) > 0 {
			sentences = append(sentences, phrase.WithDetail(each.sentence, phrase.ListSome(about)))
		}
	}
	return sentences
}

// doomedJobs names the Jobs that fail once all their pods on the node are evicted.
func doomedJobs(departures []departure) (names []string) {
	losses := map[*batchv1.Job][]*corev1.Pod{}
	for _, each := range departures {
		if job := each.kin.job; job != nil {
			losses[job] = append(losses[job], each.pod)
		}
	}
	for job, pods := range losses {
		if jobs.FailsWithout(job, pods, true) {
			names = append(names, job.Namespace+"/"+job.Name)
		}
	}
	return names
}

// outages names the workloads whose ready pods all go, with no budget to keep one.
func outages(departures []departure) (names []string) {
	readyHere := map[actions.Target]int32{}
	for _, each := range departures {
		if each.kin.workload != nil && podhealth.Serving(each.pod) {
			readyHere[each.kin.workload.Target]++
		}
	}
	for _, each := range departures {
		if w := each.kin.workload; w != nil && podhealth.Serving(each.pod) {
			if count := readyHere[w.Target]; count >= w.Ready && (count == 1 || len(each.budgets) == 0) {
				names = append(names, w.Target.Namespace+"/"+w.Target.Name)
			}
		}
	}
	return names
}
