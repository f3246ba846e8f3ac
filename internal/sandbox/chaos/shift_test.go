package chaos

import (
	"strings"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// handOver posts a handover while a timed change is in force. Someone taps Take over, who may have no right to.
func (t *turn) handOver() {
	t.seconds = 8
	t.change(t.workload(), false, true)
	_, _ = t.seat.Command(t.ctx, "/kube handover")
	posted, ok := t.await(t.began, func(m slack.Message) bool { return strings.Contains(m.String(), "[Take over]") })
	if !ok {
		return
	}
	t.person = []string{slack.Alice, slack.Bob, slack.Carol, slack.Guest}[t.dice.IntN(4)]
	t.ask(edit{field: field{key: keyAssignee}}, false)
	t.click(t.slack.As(t.person, t.channel), posted, "Take over")
}

// writeUp asks for the timeline of the namespace that all desks change, and posts or copies it.
func (t *turn) writeUp() {
	_, _ = t.seat.Command(t.ctx, "/kube timeline "+t.open.Name+" since 10m")
	if shown, ok := t.await(t.began, func(m slack.Message) bool { return strings.Contains(m.String(), "[Post]") }); ok {
		t.click(t.seat, shown, []string{"Post", "Copy as Markdown"}[t.dice.IntN(2)])
	}
}
