package bot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// mentionLife is how late Slack may deliver a mention that still changes something.
const mentionLife = 2 * time.Minute

var errNoJournal = &view.Problem{
	Cause: "I cannot reach my journal in the cluster, and I change nothing without a record.",
	Next:  "Try again in a moment. If it lasts, “deckhand doctor” says why.",
}

// change takes a request from plan to record, and waits for the first attempt at the write. It
// returns the record as it then stands.
func (c *call) change(ctx context.Context) (journal.Record, error) {
	record, err := c.prepare(ctx)
	if err != nil {
		// A repeat of something that worked finds nothing left to do, and is no refusal.
		if _, deliberate := view.Refusal(err); deliberate {
			if earlier, missing := c.journal.Get(ctx, c.recordID(0)); missing == nil && c.repeats(earlier) {
				return journal.Record{}, c.repeated(earlier)
			}
		}
		return journal.Record{}, err
	}
	return c.start(ctx, record)
}

// prepare plans and authorizes, and writes nothing.
func (c *call) prepare(ctx context.Context) (journal.Record, error) {
	change := c.request.Change
	if err := c.permit(c.who, change.Right(), change.Target.Namespace); err != nil {
		return journal.Record{}, err
	}
	if err := c.checkFresh(); err != nil {
		return journal.Record{}, err
	}
	plan, timed, err := c.plan(ctx, change)
	if err != nil {
		return journal.Record{}, err
	}
	if plan.Settled != "" {
		return journal.Record{}, view.Settled(plan)
	}
	decision, err := c.authorize(ctx, c.who, plan, c.request.Reason)
	if err != nil {
		return journal.Record{}, err
	}
	record := c.newRecord(plan)
	switch {
	case plan.Confirm || plan.Contested:
		record.State, record.Expires = journal.Confirming, record.Created.Add(c.config.ConfirmTimeout)
	case len(decision.Approvers) > 0:
		c.askApproval(&record, decision)
	default:
		c.continueSteps(&record)
	}
	absorbTimers(&record, timed)
	return record, nil
}

// plan also returns, for a timed change, the others that it may take over from.
func (c *call) plan(ctx context.Context, change actions.Change) (actions.Plan, []journal.Record, error) {
	if c.request.For == 0 {
		plan, err := c.cluster.Plan(ctx, change)
		return plan, nil, err
	}
	var timed []journal.Record
	var owed []actions.Change
	for _, earlier := range c.jobs.open() {
		if earlier.InForce() && earlier.Plan.Inverse != nil && earlier.Target().Namespace == change.Target.Namespace {
			timed, owed = append(timed, earlier), append(owed, *earlier.Plan.Inverse)
		}
	}
	plan, err := c.cluster.PlanTemporary(ctx, change, owed...)
	return plan, timed, err
}

func (c *call) newRecord(plan actions.Plan) journal.Record {
	now := time.Now()
	return journal.Record{
		Delivery: c.event.Delivery, Created: now, Asker: c.who.person(), Reason: c.request.Reason,
		Card: journal.Card{Channel: c.place.Channel, Thread: c.place.Thread},
		Plan: plan, State: journal.Applying, Receipt: actions.Receipt{At: now},
		Timer: journal.Timer{For: c.request.For}, Owner: c.replica,
	}
}

func (b *bot) askApproval(record *journal.Record, decision policy.Decision) {
	record.State, record.Expires = journal.Approving, time.Now().Add(b.config.ApprovalTimeout)
	record.Approval = journal.Approval{Approvers: decision.Approvers, MayGoAlone: decision.Emergency}
}

func (c *call) checkFresh() error {
	age := time.Since(c.issued())
	switch {
	case c.issued().IsZero():
	case c.event.Kind == chat.Mention && age > mentionLife:
		return &view.Problem{Cause: "Slack delivered this message late, so I did not act on it.", Next: "Send it again if it is still needed."}
	case age > journal.ButtonLife:
		return &view.Problem{Cause: "This button has expired, so nothing was changed.", Next: "Start from how things are now.", Changed: c.request.Change.Target}
	}
	return nil
}

// start creates the record, under a name that a repeat would share, and hands it to a job.
func (c *call) start(ctx context.Context, record journal.Record) (journal.Record, error) {
	for attempt := 0; ; attempt++ {
		record.ID = c.recordID(attempt)
		job, err := c.jobs.create(ctx, record, c.tell)
		if errors.Is(err, journal.ErrExists) {
			var earlier journal.Record
			if earlier, err = c.journal.Get(ctx, record.ID); err == nil && c.repeats(earlier) {
				return journal.Record{}, c.repeated(earlier)
			} else if err == nil {
				continue
			}
		}
		if err != nil {
			c.log.Error("cannot record a change", "user", c.who.User, "forbidden", apierrors.IsForbidden(err), "error", err)
			return journal.Record{}, errNoJournal
		}
		c.trail.Log(ctx, audit.About(audit.Request, string(record.State), record))
		record = job.awaitAttempt(ctx)
		if c.modal != "" && !record.State.Abandoned() {
			c.reply(ctx, c.scene().Say("The card in the channel takes it from here."))
		}
		return record, nil
	}
}

// recordID is the same for every repeat of a request. A button whose change came to nothing may be
// tapped again, as the next attempt.
func (c *call) recordID(attempt int) string {
	key := c.event.Delivery
	if c.ticket.Nonce != "" {
		change, _ := json.Marshal(c.request.Change) // it was decoded from JSON
		key = c.ticket.Nonce + " " + string(change)
	}
	return journal.ID(fmt.Sprint(key, " ", attempt))
}

func (c *call) repeats(earlier journal.Record) bool {
	return earlier.Delivery == c.event.Delivery || !earlier.State.Abandoned()
}

// repeated answers a second tap, and says nothing to a second delivery of the same one.
func (c *call) repeated(earlier journal.Record) error {
	if earlier.Delivery == c.event.Delivery {
		return nil
	}
	return &view.Problem{Cause: "That was already asked for, and I do it only once.", Next: "Its card says how it went.", Changed: c.request.Change.Target, Harmless: true}
}
