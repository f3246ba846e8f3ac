package kube

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
)

// DeclaredSince returns those of the fields whose timed value a deploy has declared since it was written, and the tool that did.
func DeclaredSince(
	object metav1.Object, kind actions.Kind, fields actions.Fields, timed func(actions.Field) actions.Values, written time.Time,
) (declared actions.Fields, tool string) {
	if kind.Custom() {
		return nil, "" // It may keep its count in any field.
	}
	for _, field := range fields {
		if by := owners.DeployedBy(object, SpecKey(kind, string(field.Path)), timed(field)[""], written); by != "" {
			declared, tool = append(declared, field), by
		}
	}
	return declared, tool
}
