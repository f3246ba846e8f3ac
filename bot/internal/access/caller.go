package access

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

// ErrHidden is the same whether or not the thing exists.
var ErrHidden = problem.New("That is not in a namespace that you may use here.", "Ask me “whoami” to see what you may do.")

// Caller is a person at one cluster's gate. Its methods choose what to show, and authorize nothing.
type Caller struct {
	Person
	gate *Gate
	// denied is why the person was not admitted, if they were not.
	denied error
	scope  policy.Scope
	// identity is nil unless Kubernetes has the last word. Verdicts then has that word on each of the bot's namespaces.
	identity *policy.Identity
	verdicts map[string]verdict
	// nodeVerdict is its word on listing nodes.
	nodeVerdict verdict
	subjects    *subjects
}

// Sees reports whether the caller may learn what is in a namespace.
func (c Caller) Sees(namespace string) bool {
	managed := c.gate.config.Namespaces == nil || slices.Contains(c.gate.config.Namespaces, namespace)
	return managed && c.scope.Sees(namespace) && (c.identity == nil || c.verdicts[namespace] == allowed)
}

// SeesRecord reports whether a record may be listed for the caller. One that is in force is listed even if the bot has lost its
// namespace, so that somebody can end it.
func (c Caller) SeesRecord(record change.Record) bool {
	return !slices.ContainsFunc(record.Steps, func(step change.Step) bool {
		if target := step.Target(); isNode(target) {
			return !c.SeesNode(target.Name)
		}
		namespace := step.Target().Namespace
		return !c.Sees(namespace) && (!record.InForce() || !c.scope.Sees(namespace) || c.verdicts[namespace] == denied)
	})
}

// SeesKind reports whether Kubernetes, if it has the last word, lets the caller list the target's kind in its namespace.
func (c Caller) SeesKind(ctx context.Context, target actions.Target) bool {
	if c.identity == nil {
		return true
	}
	verdict, err := c.gate.reviewer.mayList(ctx, *c.identity, target.Namespace, target.Kind)
	return err == nil && verdict == allowed
}

// SeesPods reports whether the caller may list the pods of a namespace.
func (c Caller) SeesPods(ctx context.Context, namespace string) bool {
	return c.Sees(namespace) && c.SeesKind(ctx, actions.Target{Namespace: namespace, Kind: actions.KindPod})
}

// Namespaces lists those that the caller sees.
func (c Caller) Namespaces() []string {
	all := slices.Clone(c.gate.config.Namespaces)
	if all == nil {
		all = c.gate.config.AllNamespaces()
	}
	return slices.DeleteFunc(all, func(namespace string) bool { return !c.Sees(namespace) })
}

// DefaultNamespace is the channel's, if it has one and the caller's grants cover it.
func (c Caller) DefaultNamespace() string { return c.scope.DefaultNamespace() }

// Can reports whether a button that takes the right on the target is worth showing.
func (c Caller) Can(right actions.Right, target actions.Target) bool {
	offers := c.gate.config.Offers
	return c.gate.SwitchedOff(right) == nil && (offers == nil || offers(right, target)) && c.granted(right, target)
}

// NeedsReason reports whether a form for the right should ask for a reason.
func (c Caller) NeedsReason(right actions.Right, target actions.Target) bool {
	return c.scope.NeedsReason(c.guess(right, target))
}

// MaxDuration is the longest that the caller's change with the right may last, or zero if there is no limit.
func (c Caller) MaxDuration(right actions.Right, target actions.Target) time.Duration {
	return c.scope.MaxDuration(c.guess(right, target))
}

// Grants lists those that apply to the caller.
func (c Caller) Grants() []policy.Grant { return c.scope.Grants() }

// Limits says, a sentence each, what applies to the caller whatever their grants allow.
func (c Caller) Limits() []string {
	var limits []string
	config := c.gate.config
	if config.Namespaces != nil {
		limits = append(limits, "Namespaces you can see: "+strings.Join(c.Namespaces(), ", "))
	}
	if namespace := c.DefaultNamespace(); namespace != "" {
		limits = append(limits, "This channel’s namespace is "+namespace+".")
	}
	if c.identity != nil {
		limits = append(limits, "Kubernetes has the last word, and knows you as "+c.identity.Name+".")
	}
	if config.ReadOnly {
		limits = append(limits, "I am in read-only mode, so I change nothing.")
	}
	return limits
}
