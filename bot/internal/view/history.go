package view

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
)

// Linker returns the address of a record's card, or "".
type Linker func(journal.Record) string

// History draws who changed what, newest first.
func (s Scene) History(request command.Stored, records []journal.Record, linker Linker) chat.Message {
	if len(records) == 0 {
		return s.Say("I have no change on record for that. Changes made without me are not listed.")
	}
	return s.records(count(len(records), "change")+" on record", request, records, linker)
}

// Active draws the temporary changes, the freezes and what waits for approval.
func (s Scene) Active(request command.Stored, records []journal.Record, linker Linker) chat.Message {
	if len(records) == 0 {
		return s.Say("No temporary change or freeze is in force, and nothing waits for approval.")
	}
	return s.records(fmt.Sprintf("%d in force or waiting", len(records)), request, records, linker)
}

func (s Scene) records(summary string, request command.Stored, records []journal.Record, linker Linker) chat.Message {
	sheet := s.sheet()
	sheet.line(bold(summary))
	shown, pager, position := page(records, 8, request)
	for _, record := range shown {
		state, until := recordStatus(record), markup("")
		if record.Timer.State.Pending() && !record.Timer.Deadline.IsZero() {
			until = "until " + when(record.Timer.Deadline)
		}
		sheet.say(state.mark + " " + state.word + " · " + Title(record.Plan))
		sheet.note(escape(record.Target().Namespace), mention(record.Asker.ID), approvalNote(record.Approval), when(record.Created), until, link(linker(record), "card"))
	}
	sheet.buttons(pager...)
	sheet.note(position, "cluster "+escape(s.Cluster))
	return sheet.message(summary)
}

// Whoami draws what a person may do in this channel. Limits are the bot's own, which no grant lifts.
func (s Scene) Whoami(user string, grants []policy.Grant, limits []string) chat.Message {
	sheet := s.sheet()
	sheet.line(mention(user) + ", in this channel you may:")
	every := func(values []string, all string) string {
		if len(values) == 1 && values[0] == policy.All {
			return all
		}
		return strings.Join(values, ", ")
	}
	for _, grant := range grants {
		sheet.say("• " + every(grant.Actions, "do everything") + " in " + every(grant.Namespaces, "every namespace that I manage"))
		terms := []markup{bound("at least", grant.MinReplicas), bound("at most", grant.MaxReplicas), ceiling("CPU", grant.MaxCPU), ceiling("memory", grant.MaxMemory)}
		if grant.RequireReason {
			terms = append(terms, "with a reason")
		}
		if len(grant.Approvers) > 0 {
			terms = append(terms, "with the approval of "+mentions(grant.Approvers))
		}
		sheet.note(terms...)
	}
	sheet.aside(limits...)
	sheet.note("cluster " + escape(s.Cluster))
	return sheet.message("What you may do here")
}

func bound(side string, replicas *int32) markup {
	if replicas == nil {
		return ""
	}
	return escape(side + " " + count(*replicas, "replica"))
}

func ceiling(name string, amount *resource.Quantity) markup {
	if amount == nil {
		return ""
	}
	return escape(name + " up to " + amount.String())
}
