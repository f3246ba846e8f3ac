package change

import (
	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
)

// Kind says what a record is for. It follows from the steps, and never changes.
type Kind string

// The kinds of record.
const (
	// KindChange is one action on one target, after the holds that it needs. KindGroup is one on each of several.
	KindChange Kind = "change"
	KindGroup  Kind = "group"
	// KindDrain has the steps of [NewDrain].
	KindDrain Kind = "drain"
	// KindPark takes a namespace to zero for a time.
	KindPark Kind = "park"
	// KindHold is a hold that was asked for by itself.
	KindHold Kind = "hold"
	// KindFollow follows a rollout that somebody else began, and writes nothing.
	KindFollow Kind = "follow"
	// KindFreeze has no action, and stops other changes for as long as its timer runs.
	KindFreeze Kind = "freeze"
)

// Kind returns what the record is for.
func (r Record) Kind() Kind {
	switch right := r.Steps[0].Plan.Right; {
	case right == rights.Freeze:
		return KindFreeze
	case r.IsPark():
		return KindPark
	case r.Outline != nil && r.Outline.Right == rights.Drain && len(r.Steps) > 1:
		return KindDrain
	case r.Main().Hold:
		return KindHold
	case right == actions.RightView && len(r.Steps) == 1:
		return KindFollow
	case r.Outline != nil:
		return KindGroup
	}
	return KindChange
}

// IsFreeze reports whether the record is of [KindFreeze].
func (r Record) IsFreeze() bool { return r.Kind() == KindFreeze }

// IsDrain reports whether the record is of [KindDrain].
func (r Record) IsDrain() bool { return r.Kind() == KindDrain }

// IsHold reports whether the record is of [KindHold].
func (r Record) IsHold() bool { return r.Kind() == KindHold }

// OnlyWatches reports whether the record is of [KindFollow].
func (r Record) OnlyWatches() bool { return r.Kind() == KindFollow }
