// Package lookout carries out the watches of one cluster: it turns what the catalog knows into cards, and keeps those true.
//
// Every replica has a lookout, and the first by name does the work. That only saves effort. What keeps a card from being posted twice is
// that it is claimed on its channel's board, by compare-and-swap. While all is well a lookout reads memory alone.
package lookout

import (
	"context"
	"errors"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/actions/why"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/cards"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/shelf"
	"github.com/deckhand-bot/deckhand/bot/internal/threads"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/watch"
)

const (
	tick = 500 * time.Millisecond
	// roundTimeout bounds what one channel can cost the others.
	roundTimeout = 10 * time.Second
)

// The shelves of watches and of boards.
var (
	WatchFormat = shelf.Format[watch.Watch]{
		Name: "watch", Version: watch.Version, Encode: watch.Encode[watch.Watch], Decode: watch.Decode[watch.Watch],
		ID: func(w watch.Watch) string { return w.ID },
	}
	BoardFormat = shelf.Format[watch.Board]{
		Name: "board", Version: watch.Version, Encode: watch.Encode[watch.Board], Decode: watch.Decode[watch.Board],
		ID: func(b watch.Board) string { return watch.BoardID(b.Channel) },
	}
)

// Lookout is that of one cluster in one replica. Its exported fields are set once, before [Lookout.Run].
type Lookout struct {
	Replica string
	// Namespaces are the bot's own. Nil means all.
	Namespaces []string
	Watches    *shelf.Shelf[watch.Watch]
	Boards     *shelf.Shelf[watch.Board]

	Kube    *kube.Client
	Catalog *catalog.Catalog
	Why     *why.Diagnoser
	Journal *journal.Journal
	Threads threads.Store
	People  access.People
	Gate    *access.Gate
	// Ready reports whether the cluster answers and its caches are filled, Outage why it does not answer, and IsFirst whether this replica
	// is the one to work.
	Ready, IsFirst func() bool
	Outage         func() error

	Slack cards.Slack
	// Scene draws for everyone.
	Scene   func() view.Scene
	Clock   clock.PassiveClock
	Log     *slog.Logger
	OnPanic func(cause any, attributes ...any)

	// These belong to the goroutine of Run.
	standing  map[types.UID]standing
	strangers map[string]time.Time
	couriers  map[string]*courier
	outage    outage
	working   sync.WaitGroup
}

// standing is since when a workload has had its present code.
type standing struct {
	code  health.Code
	since time.Time
}

// Run works until ctx ends, and returns once what it was sending has been sent.
func (l *Lookout) Run(ctx context.Context) {
	l.strangers, l.couriers = map[string]time.Time{}, map[string]*courier{}
	defer l.working.Wait()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			l.round(ctx)
		}
	}
}

func (l *Lookout) round(ctx context.Context) {
	defer l.contain()
	watches, boards := l.Watches.All(), l.Boards.All()
	l.noteOutage(ctx, watches)
	if len(watches)+len(boards) == 0 || !l.Ready() || !l.Watches.Ready() || !l.Boards.Ready() {
		return
	}
	// Every replica keeps the time, so that the next to work does not begin to wait afresh.
	alarms := l.ripen()
	if !l.IsFirst() {
		l.dismissCouriers(nil)
		return
	}
	for _, w := range watches {
		if !slices.ContainsFunc(boards, func(b watch.Board) bool { return b.Channel == w.Channel }) {
			boards = append(boards, watch.Board{Channel: w.Channel})
		}
	}
	deploys := l.Catalog.Deploys()
	for i, board := range boards {
		own := slices.DeleteFunc(slices.Clone(watches), func(w watch.Watch) bool { return w.Channel != board.Channel })
		var err error
		if boards[i], err = l.serve(ctx, board, own, alarms, deploys); err != nil && ctx.Err() == nil {
			l.Log.Warn("cannot bring a channel's watches up to date; trying again", "channel", board.Channel, "error", err)
		}
		l.sendCouriers(ctx, boards[i])
	}
	l.dismissCouriers(boards)
}

// serve advances one channel's board, and returns it as it is stored.
func (l *Lookout) serve(
	ctx context.Context, board watch.Board, watches []watch.Watch, alarms []watch.Alarm, deploys []catalog.Deploy,
) (watch.Board, error) {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	news := l.gather(ctx, board, watches, alarms, deploys)
	next := board.Clone()
	if next.Advance(news); !reflect.DeepEqual(next, board) {
		stored, err := l.Boards.Update(ctx, watch.BoardID(board.Channel), func(b *watch.Board) error {
			b.Advance(news)
			return nil
		})
		if errors.Is(err, shelf.ErrNotFound) {
			stored, err = next, l.Boards.Create(ctx, next)
		}
		if err != nil {
			return board, err
		}
		board = stored
	}
	return board, l.tidy(ctx, board, watches)
}

// tidy marks the watches whose deploy has come, and deletes those that are over and a board that nothing needs.
func (l *Lookout) tidy(ctx context.Context, board watch.Board, watches []watch.Watch) error {
	over := func(w watch.Watch) bool { return !w.InForce(l.Clock.Now()) && !board.Serves(w.ID) }
	var faults []error
	for _, w := range watches {
		switch {
		case w.Next && !w.Taken && board.Serves(w.ID):
			_, err := l.Watches.Update(ctx, w.ID, func(w *watch.Watch) error {
				w.Taken = true
				return nil
			})
			faults = append(faults, err)
		case over(w):
			faults = append(faults, l.Watches.DeleteIf(ctx, w.ID, over))
		}
	}
	if empty := func(b watch.Board) bool { return len(b.Cards) == 0 }; len(watches) == 0 && empty(board) {
		faults = append(faults, l.Boards.DeleteIf(ctx, watch.BoardID(board.Channel), empty))
	}
	return errors.Join(faults...)
}

// ripen returns the troubles that have lasted long enough for a message, whoever watches them.
func (l *Lookout) ripen() (alarms []watch.Alarm) {
	now, next := l.Clock.Now(), map[types.UID]standing{}
	for _, episode := range l.Catalog.Troubles() {
		entry, known := l.Catalog.Entry(episode.Target)
		wait, serious := watch.Patience(entry.Verdict)
		if !known || !serious {
			continue
		}
		stands := l.standing[episode.Target.UID]
		if stands.code != entry.Verdict.Code {
			stands = standing{entry.Verdict.Code, now}
		}
		if next[episode.Target.UID] = stands; now.Sub(stands.since) >= wait {
			alarms = append(alarms, watch.Alarm{Sighting: sightingOf(entry), Began: episode.Began, Ripe: stands.since.Add(wait)})
		}
	}
	l.standing = next
	return alarms
}

func sightingOf(entry catalog.Entry) watch.Sighting {
	return watch.Sighting{
		Target: entry.Target, Verdict: entry.Verdict, Revision: entry.Revision,
		Settled: entry.Settled, Ready: entry.Ready, Wanted: entry.Replicas,
	}
}

func (l *Lookout) contain() {
	if cause := recover(); cause != nil {
		l.OnPanic(cause, "in", "lookout")
	}
}
