package view_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/view/card"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

const (
	argoUndoes  = "Argo CD sets this from Git, through Application “shop”. It will put the change back within moments."
	argoHoldsUp = "Nothing in Application “shop” is synced, unless someone syncs it by hand."
)

// underArgoCD makes each of a question's steps one that Argo CD would undo, and offers a hold for it.
func underArgoCD(record change.Record) change.Record {
	for i := range record.Steps {
		plan := &record.Steps[i].Plan
		plan.Contested, plan.Owners = true, []actions.Owner{{Name: "Argo CD", Undoes: true, Note: argoUndoes}}
		record.HoldOffer.Plans = append(record.HoldOffer.Plans, actions.Plan{
			Change: actions.Change{Target: plan.Change.Target}, Owners: []actions.Owner{{Name: "Argo CD"}}, Effects: []string{argoHoldsUp},
		})
	}
	return record
}

func TestARollbackUnderArgoCDLeadsWithThatOnOneScreen(t *testing.T) {
	t.Parallel()
	record := scaled(change.Confirming)
	record.Steps[0].Plan = actions.Plan{
		Verb: "Roll back", Change: actions.Change{Target: web, Action: actions.Rollback{}},
		Edits: []actions.Edit{
			{Field: "Revision", From: "2", To: "1"},
			{Field: "web image", From: "registry.example.com/shop/web:1.9.0", To: "registry.example.com/shop/web:1.8.0"},
		},
		Warnings: []string{"Container “web” has no readiness probe, so a broken version could replace every healthy pod."},
		Rollout:  &actions.RolloutPreview{MostPods: 3, LeastAvailable: 2},
	}
	text, _ := seen(t, card.Draw(scene, underArgoCD(record)))
	lines := strings.Split(text, "\n")
	if !strings.Contains(lines[1], argoUndoes) || !strings.Contains(lines[2], "“Hold and apply” holds Argo CD off") ||
		!strings.Contains(text, "web image: 1.9.0 → 1.8.0") {
		t.Errorf("it reads:\n%s", text)
	}
	const columns, mostRows = 40, 24
	rows := 0
	for _, line := range lines {
		rows += words.Length(line)/columns + 1
	}
	if rows > mostRows {
		t.Errorf("it takes %d lines of a phone:\n%s", rows, text)
	}
}

func TestAGroupSaysEachThingOnce(t *testing.T) {
	t.Parallel()
	const stops, loses = "Every pod stops.", "Its claims are deleted."
	record := scaled(change.Confirming)
	record.Outline = &actions.Plan{Verb: "Scale", Change: actions.Change{Target: actions.Target{Namespace: "shop", Name: "6 workloads"}}}
	step := record.Steps[0]
	record.Steps = nil
	for i := range 6 {
		step.Plan.Change.Target.Name, step.Plan.Warnings = fmt.Sprint("web-", i), []string{stops}
		if i >= 4 {
			step.Plan.Warnings = []string{stops, loses}
		}
		record.Steps = append(record.Steps, step)
	}
	text, _ := seen(t, card.Draw(scene, underArgoCD(record)))
	for _, once := range []string{stops, loses, "web-4, web-5: " + loses, argoUndoes, argoHoldsUp, "holds Argo CD off",
		"6 workloads in shop"} {
		if count := strings.Count(text, once); count != 1 {
			t.Errorf("%q stands %d times in:\n%s", once, count, text)
		}
	}
}
