// Package rights is the one table of what a policy can grant and an installation can switch off. It is pure.
package rights

import (
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
)

// The rights that the bot names itself. The others come from the plans of package actions.
const (
	View                    = actions.RightView
	Logs      actions.Right = "logs"
	Freeze    actions.Right = "freeze"
	Watch     actions.Right = "watch"
	Hold      actions.Right = "hold"
	Run       actions.Right = "run"
	Promote   actions.Right = "promote"
	Drain     actions.Right = "drain"
	DeleteNow actions.Right = "delete-now"
)

// traits are the ways in which a right differs from one that simply changes a workload.
type traits struct {
	// reads is set if it only shows things, so that it needs no reason and no approval.
	reads bool
	// journalOnly is set if it changes the bot's journal and nothing else.
	journalOnly bool
	// switchOn tells an administrator how to allow it, where the usual switch is not enough.
	switchOn string
}

const rewritesTemplate = "It rewrites the pod template. Whoever runs me can allow that with the chart values allowImageRollback=true " +
	"(or, for any template, allowTemplateChanges=true) and "

var table = map[actions.Right]traits{
	View:             {reads: true},
	Logs:             {reads: true},
	Watch:            {reads: true},
	Freeze:           {journalOnly: true},
	Run:              {switchOn: "Whoever runs me can allow it with the chart values runnableCronJobs and actions.run=true."},
	"stop":           {switchOn: "It cannot be undone. Whoever runs me can allow it with the chart value actions.stop=true."},
	"clear":          {switchOn: "It cannot be undone. Whoever runs me can allow it with the chart value actions.clear=true."},
	"expand":         {switchOn: "It cannot be undone. Whoever runs me can allow it with the chart value actions.expand=true."},
	"rollback":       {switchOn: rewritesTemplate + "actions.rollback=true."},
	"make-permanent": {switchOn: rewritesTemplate + "actions.make-permanent=true."},
}

// Names lists every right, in alphabetical order.
func Names() []string {
	var names []string
	for _, right := range actions.Rights() {
		names = append(names, string(right))
	}
	for right := range table {
		names = append(names, string(right))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// OnlyReads reports whether a right changes nothing at all.
func OnlyReads(right actions.Right) bool { return table[right].reads }

// Writes reports whether a right changes anything outside the bot's journal. Freezes and read-only mode stop those that do.
func Writes(right actions.Right) bool { return !table[right].reads && !table[right].journalOnly }

// RollsOut reports whether a change that takes the right gives its workload a new revision.
func RollsOut(right actions.Right) bool {
	return right == actions.RightRestart || right == actions.RightRollback || right == actions.RightMakePermanent
}

// HowToSwitchOn is the next step for someone who finds the right switched off.
func HowToSwitchOn(right actions.Right) string {
	if how := table[right].switchOn; how != "" {
		return how
	}
	return "Whoever runs me can switch it on under the chart value “actions”."
}
