package chaos

import (
	"math/rand/v2"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

type operation struct {
	name string
	// weight sets its share of a run.
	weight int
	people []string
	run    func(*turn)
}

func allOperations() []operation {
	operators, others := []string{slack.Alice, slack.Bob}, []string{slack.Carol, slack.Guest}
	all := []operation{
		{"scale by command", 8, operators, func(t *turn) { t.change(t.workload(), false, false) }},
		{"scale by mention", 5, operators, func(t *turn) { t.change(t.workload(), true, false) }},
		{"scale by stepper", 8, operators, (*turn).step},
		{"scale by form", 5, operators, (*turn).scaleByForm},
		{"scale to zero, confirmed or not", 3, operators, (*turn).scaleToZero},
		{"scale with approval, given or not", 7, operators, func(t *turn) { t.change(t.somewhere(t.pay), false, t.chance(25)) }},
		{"timed scale", 7, operators, func(t *turn) { t.change(t.workload(), t.chance(30), true) }},
		{"timed scale, then away and back", 3, operators, (*turn).awayAndBack},
		{"scale a group", 4, operators, func(t *turn) { t.scaleGroup([2]field{t.web, t.api}, t.chance(60)) }},
		{"overlapping timed scales", 5, operators, (*turn).borrowCounts},
		{"overlapping timed bounds", 4, operators, (*turn).borrowBounds},
		{"scheduled scale", 4, operators, (*turn).scheduleScale},
		{"park, now or scheduled", 4, operators, (*turn).park},
		{"restart", 3, operators, (*turn).restart},
		{"autoscaler bounds", 7, operators, func(t *turn) { t.change(t.bounds, false, t.chance(50)) }},
		{"autoscaler manifest", 2, operators, (*turn).editManifest},
		{"pause or resume", 3, operators, func(t *turn) { t.toggle(t.paused, "rollout pause", "rollout resume") }},
		{"deploy by a colleague, and rollback", 3, operators, (*turn).rollBack},
		{"resize", 4, operators, func(t *turn) { t.change(t.resized, false, t.chance(50)) }},
		{"resize, made permanent", 2, operators, (*turn).makePermanent},
		{"evict a pod", 2, operators, func(t *turn) { t.removePod("/evict ", "[Evict]") }},
		{"delete a pod", 2, operators, func(t *turn) { t.removePod("/kube delete pod/", "[Delete]") }},
		{"delete a workload", 1, operators, (*turn).deleteWorkload},
		{"suspend or resume a CronJob", 2, operators, func(t *turn) { t.toggle(t.suspend, "suspend", "resume") }},
		{"run a CronJob", 2, operators, (*turn).runJob},
		{"silence, extended or ended early", 5, operators, (*turn).silence},
		{"handover, taken over or not", 3, operators, (*turn).handOver},
		{"timeline, posted or copied", 2, append(others, operators...), (*turn).writeUp},
		{"watch, and a bad release by a colleague", 4, operators, (*turn).watchAndBreak},
		{"freeze and unfreeze", 1, operators, (*turn).freeze},
		{"command by someone with no right", 3, others, func(t *turn) { t.change(t.workload(), t.chance(50), false) }},
		{"tap by someone with no right", 2, others, (*turn).step},
		{"direct change by a colleague", 5, others, func(t *turn) { t.meddle([]field{t.web, t.api, t.pay, t.bounds}[t.dice.IntN(4)]) }},
	}
	if !*whole {
		return all
	}
	return append(all,
		operation{"scale in both clusters", 4, operators, (*turn).scaleInBoth},
		operation{"scale under Flux or Argo CD, held or not", 5, operators, (*turn).scaleUnderGitOps},
		operation{"hold or release", 4, operators, func(t *turn) { t.toggle(t.git.with(keyHold), "hold", "release") }},
		operation{"cordon or uncordon", 2, operators, func(t *turn) { t.toggle(t.node, "cordon", "uncordon") }},
		operation{"drain, and uncordon", 2, operators, (*turn).drain},
	)
}

func drawOperation(dice *rand.Rand) operation {
	var lots []operation
	for _, op := range allOperations() {
		for range op.weight {
			lots = append(lots, op)
		}
	}
	return lots[dice.IntN(len(lots))]
}
