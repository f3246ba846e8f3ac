// Package access is the one gate of a cluster. It knows the policy, the installation's switches, the freezes, and what Kubernetes lets
// a person do.
//
// [Gate.Admit] decides what someone may see, before any name is looked up. [Gate.Authorize] then checks each [Ask], however it came in.
package access

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/clock"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
)

// Config is what a gate decides by.
type Config struct {
	Cluster string
	IsHome  bool
	// Several is set if the bot has other clusters, so that a command has to name this one.
	Several bool
	// Namespaces are the bot's own. Nil means all, which AllNamespaces then lists.
	Namespaces    []string
	AllNamespaces func() []string
	ReadOnly      bool
	Disabled      []string
	// Offers reports whether anybody could use the right on the target. It only chooses what to show, and may be nil.
	Offers func(actions.Right, actions.Target) bool
	// ToView returns what else it takes in Kubernetes to be shown the conditions of a kind. It may be nil.
	ToView func(context.Context, actions.Kind) ([]actions.Permission, error)
	// SubjectOf reads the workload that a target belongs to. It is called only where a grant is narrowed to some.
	SubjectOf func(context.Context, actions.Target) (actions.Subject, error)
	// CachedLabels returns a workload's, or nil if no cache has them. They only choose what to show.
	CachedLabels func(actions.Target) labels.Labels

	People  People
	Client  kubernetes.Interface
	Journal Journal
	Audit   func(context.Context, audit.Line)
	Clock   clock.PassiveClock
	// ClientOf returns the client of another cluster, or nil. It is for a hold that is set where Argo CD runs, and may itself be nil.
	ClientOf func(cluster string) kubernetes.Interface
}

// Journal is where freezes and holds are found.
type Journal interface {
	Ready() bool
	Open() []change.Record
	All() iter.Seq[change.Record]
}

// Gate is safe for concurrent use.
type Gate struct {
	config   Config
	reviewer *reviewer
}

// New returns a gate. It does no I/O.
func New(config Config) *Gate {
	return &Gate{config: config, reviewer: newReviewer(config.Client, config.ClientOf)}
}

// Ask is something that a person wants to do.
type Ask interface {
	authorize(ctx context.Context, gate *Gate, who Caller) (Decision, error)
}

// Authorize returns the terms on which the caller may do what they ask, or an error that says why not.
func (g *Gate) Authorize(ctx context.Context, who Caller, ask Ask) (Decision, error) {
	return ask.authorize(ctx, g, who)
}

// Knows returns nil if some grant applies to the person in this cluster. It does no I/O.
func (g *Gate) Knows(person Person) error {
	_, err := g.scope(person)
	return err
}

func (g *Gate) scope(person Person) (policy.Scope, error) {
	return person.policy.In(g.config.Cluster, g.config.IsHome).Admit(person.Asker)
}

// Admit decides what someone may see. With an error it still returns a caller, who sees nothing and may only answer others' requests.
func (g *Gate) Admit(ctx context.Context, person Person) (Caller, error) {
	who, err := g.admit(ctx, person)
	if err != nil {
		return Caller{Person: person, gate: g, denied: err}, err
	}
	return who, nil
}

func (g *Gate) admit(ctx context.Context, person Person) (Caller, error) {
	scope, err := g.scope(person)
	if err != nil {
		return Caller{}, err
	}
	who := Caller{Person: person, gate: g, scope: scope, subjects: new(subjects)}
	identity, checked, err := person.policy.KubernetesIdentity(person.User, person.email)
	if err != nil || !checked {
		return who, err
	}
	verdicts, err := g.reviewer.visibleNamespaces(ctx, identity, who.Namespaces())
	who.identity, who.verdicts = &identity, verdicts
	if err == nil {
		who.nodeVerdict, err = mayListNodes(ctx, who)
	}
	return who, err
}

// MayBegin is [Proceed] for the engine.
func (g *Gate) MayBegin(ctx context.Context, record change.Record) error {
	_, err := g.Authorize(ctx, Caller{}, Proceed{record})
	return err
}

// MayWrite says whether one more request of a write may be sent. A promised revert goes through a freeze.
func (g *Gate) MayWrite(record change.Record, plan actions.Plan, isRevert bool) error {
	switch {
	case !isRevert:
		return g.checkOnlyPassed(record, plan)
	case g.config.ReadOnly:
		return g.SwitchedOff(plan.Right)
	}
	return nil
}

// SwitchedOff says why this installation lets nobody use a right, if that is so.
func (g *Gate) SwitchedOff(right actions.Right) error {
	switch {
	case g.config.ReadOnly && rights.Writes(right) && g.config.IsHome:
		return problem.New("I am in read-only mode, so I change nothing.", "Whoever runs me can unset DECKHAND_READ_ONLY.")
	case g.config.ReadOnly && rights.Writes(right):
		return problem.New("I am in read-only mode in "+g.config.Cluster+", so I change nothing there.",
			"Whoever runs me can unset its readOnly.")
	case slices.Contains(g.config.Disabled, string(right)):
		return problem.New(fmt.Sprintf("“%s” is switched off in this installation.", right), rights.HowToSwitchOn(right))
	case right == actions.RightAbort:
		return g.SwitchedOff(rights.Promote) // Whoever switched that off before abort had a name meant both.
	}
	return nil
}

// Freezes lists the freezes in force in a namespace, newest first.
func (g *Gate) Freezes(namespace string) []change.Record {
	return change.FreezesIn(g.config.Journal.Open(), namespace, g.config.Clock.Now())
}

// checkNotFrozen refuses a write to a frozen namespace, or to one that may be frozen for all the bot knows.
func (g *Gate) checkNotFrozen(right actions.Right, namespace string) error {
	if !rights.Writes(right) {
		return nil
	}
	if !g.config.Journal.Ready() {
		return problem.NoJournal(nil)
	}
	freezes := g.Freezes(namespace)
	if len(freezes) == 0 {
		return nil
	}
	return g.refuseFrozen(freezes[0])
}

func (g *Gate) refuseFrozen(freeze change.Record) error {
	namespace := freeze.Target().Namespace
	cause := namespace + " is frozen, so nothing was changed."
	if reason := freeze.Reason; reason != "" {
		cause += " Reason: " + reason
	}
	place := namespace
	if g.config.Several {
		place += " " + command.InClusterText(g.config.Cluster)
	}
	return &problem.Problem{Cause: cause, Next: fmt.Sprintf("“unfreeze %s” lifts it.", place), Helpers: []string{freeze.Asker.ID}}
}
