package operate

import (
	"context"
	"reflect"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/cronjobs"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/hold"
	"github.com/deckhand-bot/deckhand/actions/internal/removal"
	"github.com/deckhand-bot/deckhand/actions/internal/resize"
	"github.com/deckhand-bot/deckhand/actions/internal/rollouts"
	"github.com/deckhand-bot/deckhand/actions/internal/scaling"
	"github.com/deckhand-bot/deckhand/actions/internal/silencing"
	"github.com/deckhand-bot/deckhand/actions/internal/volumes"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// newHandlers returns the one table of handlers. Each is built with what it needs, and its method set says which action it takes.
func newHandlers(client *kube.Client) handlerTable {
	watcher, table := follow.NewWatcher(client), handlerTable{}

	add(table, scaling.NewScaleHandler(client, watcher))
	add(table, scaling.BoundsHandler{Client: client, Watcher: watcher})
	add(table, scaling.EditAutoscalerHandler{Client: client, Watcher: watcher})

	add(table, rollouts.RestartHandler{Client: client, Watcher: watcher})
	add(table, rollouts.PauseHandler{Client: client, Watcher: watcher})
	add(table, rollouts.RollbackHandler{Client: client, Watcher: watcher})
	add(table, rollouts.MakePermanentHandler{Client: client, Watcher: watcher})
	observe := rollouts.ObserveHandler{Client: client, Watcher: watcher}
	add(table, observe)
	add(table, rollouts.PromoteHandler{Client: client, Watcher: watcher})
	add(table, rollouts.AbortHandler{Client: client, Watcher: watcher})
	add(table, rollouts.RetryHandler{Client: client, Watcher: watcher})

	add(table, resize.Handler{Client: client, Watcher: watcher})

	add(table, removal.EvictHandler{Client: client, Watcher: watcher})
	add(table, removal.DeletePodHandler{Client: client, Watcher: watcher})
	add(table, removal.DeleteHandler{Client: client, Watcher: watcher})
	add(table, removal.CordonHandler{Client: client, Watcher: watcher})
	add(table, removal.DrainHandler{Client: client, Watcher: watcher})

	add(table, cronjobs.RunHandler{Client: client, Watcher: watcher})
	add(table, cronjobs.SuspendHandler{Client: client, Watcher: watcher})
	add(table, cronjobs.StopHandler{Client: client, Watcher: watcher})
	add(table, cronjobs.ClearHandler{Client: client, Watcher: watcher})

	add(table, hold.Handler{Client: client, Watcher: watcher, FollowRollout: observe.FollowPresent})

	add(table, volumes.ExpandHandler{Client: client, Watcher: watcher})

	add(table, silencing.Handler{Client: client})

	return table
}

// handler carries out the action A. [Cluster] makes the checks that all actions share, and words the API's errors as refusals.
type handler[A actions.Action] interface {
	// Plan reads the live target and says what would happen. In the plan's change, it pins the target's UID and the values that it saw.
	Plan(ctx context.Context, action A, target actions.Target) (actions.Plan, error)
	// Apply refuses if those values have changed, and otherwise writes once, with a precondition.
	Apply(ctx context.Context, action A, plan actions.Plan, report func(actions.Progress)) (actions.Receipt, error)
	// Landed reads back whether the plan's write, or any part of it, is in the cluster.
	Landed(ctx context.Context, action A, plan actions.Plan) (actions.Receipt, bool, error)
	// Follow reports what the cluster makes of the write, until there is a verdict.
	Follow(ctx context.Context, action A, watch actions.Watch, report func(actions.Progress)) error
}

// revertChecker is the handler of an action whose inverse can be costly or impossible.
type revertChecker[A actions.Action] interface {
	// CheckRevert refuses, or adds warnings to the plan and sets Confirm. Back is the action that will put the change back, or nil.
	CheckRevert(ctx context.Context, action A, plan *actions.Plan, back actions.Action) error
}

// handlerTable is keyed by the type of the action.
type handlerTable map[reflect.Type]anyHandler

func add[A actions.Action](table handlerTable, h handler[A]) {
	table[reflect.TypeFor[A]()] = typed[A]{h}
}

// of takes a change that has an action. A test makes sure that each of [actions.All] has a handler.
func (t handlerTable) of(change actions.Change) anyHandler { return t[reflect.TypeOf(change.Action)] }

// anyHandler is a [handler] whose type does not name its action, so that one table can have them all.
type anyHandler interface {
	plan(ctx context.Context, action actions.Action, target actions.Target) (actions.Plan, error)
	checkRevert(ctx context.Context, plan *actions.Plan, back actions.Action) error
	apply(ctx context.Context, plan actions.Plan, report func(actions.Progress)) (actions.Receipt, error)
	landed(ctx context.Context, plan actions.Plan) (actions.Receipt, bool, error)
	follow(ctx context.Context, watch actions.Watch, report func(actions.Progress)) error
}

// typed hands a handler its action as an A.
type typed[A actions.Action] struct{ handler[A] }

func (h typed[A]) plan(ctx context.Context, action actions.Action, target actions.Target) (actions.Plan, error) {
	return h.Plan(ctx, action.(A), target)
}

func (h typed[A]) checkRevert(ctx context.Context, plan *actions.Plan, back actions.Action) error {
	if checker, ok := h.handler.(revertChecker[A]); ok {
		return checker.CheckRevert(ctx, plan.Change.Action.(A), plan, back)
	}
	return nil
}

func (h typed[A]) apply(ctx context.Context, plan actions.Plan, report func(actions.Progress)) (actions.Receipt, error) {
	return h.Apply(ctx, plan.Change.Action.(A), plan, report)
}

func (h typed[A]) landed(ctx context.Context, plan actions.Plan) (actions.Receipt, bool, error) {
	return h.Landed(ctx, plan.Change.Action.(A), plan)
}

func (h typed[A]) follow(ctx context.Context, watch actions.Watch, report func(actions.Progress)) error {
	return h.Follow(ctx, watch.Plan.Change.Action.(A), watch, report)
}
