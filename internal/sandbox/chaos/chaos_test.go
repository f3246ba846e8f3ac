package chaos

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

var (
	operations = flag.Int("operations", 60, "how many operations to run")
	seed       = flag.Uint64("seed", 1, "picks the operations and the faults")
	whole      = flag.Bool("whole", false,
		"add what is slow to set up: a second cluster, Flux, Argo CD, drains, a third replica, pauses, a wrong clock")
	without = flag.String("without", "",
		"guards to take out, with commas: precondition, approval, read-back, timer, last-word, standing-hold")
)

func TestMain(m *testing.M) { kubetest.Main(m) }

func TestChaos(t *testing.T) {
	r := newRig(t, min(max(*operations/10, 2), 12))
	began := time.Now()
	r.play(*operations)
	l := r.settle()
	l.listed, l.violations = r.listActive(), r.violations()
	t.Logf("\n%s", r.figures(l, time.Since(began)))

	for i, each := range checks() {
		if breaches := each.breaches(l); len(breaches) > 0 {
			t.Errorf("%s: broken %d times, as by\n%s", each.promise, len(breaches), strings.Join(breaches[:min(len(breaches), 10)], "\n"))
			r.must(os.WriteFile(filepath.Join(t.ArtifactDir(), fmt.Sprint("breaches-", i)), []byte(strings.Join(breaches, "\n")), 0o600))
		}
	}
	// A bot that does nothing keeps every promise.
	if least := *operations / 10; len(l.traces) < least {
		t.Errorf("only %d writes landed, want at least %d", len(l.traces), least)
	}
}

// play shares the operations among the desks, and has the disasters keep step with them.
func (r *rig) play(count int) {
	r.slack.SetHook(r.slackFaults(rand.New(rand.NewPCG(*seed, 0))))
	defer r.slack.SetHook(nil)
	defer r.resumed.Wait()
	var players sync.WaitGroup
	defer players.Wait()

	due := make(chan disaster, count)
	schedule, begun := r.disasters(count), 0
	var counting sync.Mutex
	struck := make(chan struct{})
	for i, d := range r.desks {
		players.Go(func() {
			for n := i; n < count; n += len(r.desks) {
				counting.Lock()
				if next, ok := schedule[begun]; ok {
					due <- next
					<-struck // A disaster waits for the one before, and so do the people.
				}
				begun++
				counting.Unlock()
				d.operate(rand.New(rand.NewPCG(*seed, uint64(n)+1)))
			}
		})
	}
	for range len(schedule) {
		next := <-due
		struck <- struct{}{}
		r.faults.add(next.name)
		if err := r.strike(next); err != nil {
			r.t.Errorf("%s: %v", next.name, err)
		}
	}
}

// settle returns the ledger once the bots have nothing left to do and Slack has caught up, or as it
// stands at the timeout.
func (r *rig) settle() *ledger {
	for _, each := range r.replicas {
		for _, proxy := range each.proxies {
			proxy.Clear()
		}
	}
	for _, d := range r.desks {
		for injection, name := range d.lostReplies {
			r.faults.addN(name, injection.Hits())
		}
	}
	const forRecords, forCards = 3 * time.Minute, 30 * time.Second
	for began, lastBusy := time.Now(), time.Now(); ; time.Sleep(time.Second) {
		l := newLedger(r.gather())
		if slices.ContainsFunc(l.records, l.busy) {
			lastBusy = time.Now()
		} else if len(falseCards(l))+len(unreverted(l))+len(falseWatchCards(l)) == 0 || time.Since(lastBusy) > forCards {
			return l
		}
		if time.Since(began) > forRecords {
			return l
		}
	}
}

// listActive returns every page of what a person is told is in force.
func (r *rig) listActive() (pages string) {
	t := &turn{desk: r.desks[0], ctx: r.t.Context(), seat: r.slack.As(slack.Alice, slack.Ops)}
	turnPage := func() { _, _ = t.seat.Command(t.ctx, "/kube active") }
	// An earlier fault may still be waiting for an envelope.
	for unanswered := 0; unanswered < 20; {
		asked := time.Now()
		turnPage()
		page, ok := t.await(asked, slack.Message.Ephemeral)
		if !ok {
			unanswered++
			continue
		}
		if pages += page.String() + "\n"; !strings.Contains(page.String(), "[Next]") {
			return pages
		}
		turnPage = func() { _, _ = t.seat.Click(t.ctx, page, "Next") }
	}
	r.t.Fatal("/kube active has no answer")
	return ""
}

// busy is false for a record that only lingers over a change that is done, or keeps a hold.
func (l *ledger) busy(r record) bool {
	now := r.last()
	_, orphaned := l.deaths[now.owner]
	working := slices.Contains([]string{"confirming", "approving", "cleared", "applying"}, now.state) || now.progress == "working"
	ticking := now.isRunning() && now.timer != "standing"
	toRun := now.state == "scheduled" && !r.isForAnotherDay() && len(l.runsOf(r.id)) == 0
	return toRun || !now.closed && (orphaned || working || ticking)
}

func (r *rig) figures(l *ledger, took time.Duration) string {
	var out strings.Builder
	var writes, places, outcomes, strays, breaches tally
	for _, t := range l.traces {
		places.add(t.cluster)
		if t.revert {
			writes.add("reverts")
		} else {
			writes.add("changes of " + string(t.key))
		}
	}
	for _, w := range l.writes {
		if !w.byBot {
			writes.add("by a colleague, Flux or Argo CD")
		}
	}
	for i := range l.records {
		switch card := l.cardOf(&l.records[i]); {
		case !l.records[i].heads:
		case l.records[i].last().successor != "":
			outcomes.add("continued by the next step")
		case card == nil:
			outcomes.add("failed before it had a card")
		default:
			outcomes.add(card.status)
		}
	}
	for _, m := range l.strays() {
		strays.add(cmp.Or(m.status, "only what was asked"))
	}
	for _, each := range checks() {
		breaches.addN(each.promise, len(each.breaches(l)))
	}
	slowest := map[bool]time.Duration{}
	for _, t := range l.takeovers() {
		slowest[t.inOutage] = max(slowest[t.inOutage], t.took.Round(100*time.Millisecond))
	}
	fmt.Fprintf(&out, "seed %d, %s\n", *seed, took.Round(time.Second))
	fmt.Fprintf(&out, "operations: %sfaults: %swrites: %soutcomes: %s", &r.operations, &r.faults, &writes, &outcomes)
	fmt.Fprintf(&out, "the bot's writes by cluster: %scards left behind: %s", &places, &strays)
	fmt.Fprintf(&out, "takeovers: %d, the slowest %s, or %s across a restart of the API server\n",
		len(l.takeovers()), slowest[false], slowest[true])
	borrowed := l.borrowed()
	fmt.Fprintf(&out, "only borrowed: %d fields, with %d writes\n", len(borrowed),
		len(slices.DeleteFunc(slices.Clone(l.traces), func(t trace) bool { return !slices.Contains(borrowed, t.field) })))
	fmt.Fprintf(&out, "silences in Alertmanager: %d\n", len(l.silences))
	fmt.Fprintf(&out, "answers that Slack did not get in time, or refused: %d\n", len(l.violations))
	fmt.Fprintf(&out, "breaches: %s", &breaches)
	return out.String()
}

// tally counts by name. It is safe for concurrent use.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(name string) { t.addN(name, 1) }

func (t *tally) addN(name string, n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[name] += n
}

func (t *tally) snapshot() map[string]int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.counts)
}

// String gives the total, and then a line for each name.
func (t *tally) String() string {
	var lines strings.Builder
	counts, total := t.snapshot(), 0
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		total += counts[name]
		fmt.Fprintf(&lines, "%7d  %s\n", counts[name], name)
	}
	return fmt.Sprintf("%d\n%s", total, &lines)
}
