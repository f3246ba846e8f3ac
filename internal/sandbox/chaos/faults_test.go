package chaos

import (
	"context"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"syscall"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
)

var (
	objectWrite = regexp.MustCompile(
		`^(POST|PUT|PATCH|DELETE) (/apis/(apps|autoscaling|batch)|[^?]*/(pods|nodes|appprojects))/[^?]*(\?[^d]|$)`)
	journalWrite = regexp.MustCompile(`^(POST|PUT) .*/configmaps`)
	anyWrite     = regexp.MustCompile(`^(POST|PUT|PATCH|DELETE) `)

	// These are the moments at which a replica can be caught.
	afterRecord = sandbox.Fault{Match: regexp.MustCompile(`^POST .*/configmaps`), HoldReply: true}
	beforeWrite = sandbox.Fault{Match: objectWrite, Hold: true}
	afterWrite  = sandbox.Fault{Match: objectWrite, HoldReply: true}
)

// pauseLength is longer than a lease.
const pauseLength = 21 * time.Second

// disaster is a fault that takes a while. They strike one at a time, though a pause outlasts its strike.
type disaster struct {
	name   string
	strike func(victim *replica) error
	// victim is an index among the replicas that are not paused.
	victim int
}

// disasters says which strikes at which operation.
func (r *rig) disasters(operations int) map[int]disaster {
	const restartEvery, pauseEvery = 250, 200
	dice, schedule := rand.New(rand.NewPCG(*seed, 1<<32)), map[int]disaster{}
	add := func(n int, name string, strike func(*replica) error) {
		schedule[n] = disaster{name, strike, dice.IntN(6)}
	}
	for n, turn := 10, 0; n < operations-10; n, turn = n+10+dice.IntN(30), turn+1 {
		switch turn % 4 {
		case 0:
			add(n, "replica killed after a write, before its reply", func(v *replica) error { return r.killAt(v, afterWrite) })
		case 1:
			add(n, "replica killed between record and write", func(v *replica) error { return r.killAt(v, beforeWrite) })
		case 2:
			add(n, "replica killed at any moment", func(v *replica) error { r.kill(v); return r.start(v) })
		case 3:
			add(n, "replica stopped by SIGTERM", r.stop)
		}
	}
	for n, turn := min(operations*2/3, restartEvery/2), 0; n < operations; n, turn = n+restartEvery, turn+1 {
		add(n, "API server killed and restarted", func(*replica) error { return r.restartAPIServer(turn % len(r.clusters)) })
	}
	if !*whole {
		return schedule
	}
	for n, turn := 41, 0; n < operations; n, turn = n+pauseEvery, turn+1 {
		// Each replica comes to be paused at each moment.
		victim := r.replicas[(turn+turn/3)%len(r.replicas)]
		switch turn % 3 {
		case 0:
			add(n, "replica paused between record and write", func(*replica) error { return r.pauseAt(victim, afterRecord) })
		case 1:
			add(n, "replica paused with its write on the way", func(*replica) error { return r.pauseAt(victim, beforeWrite) })
		case 2:
			add(n, "replica paused after a write, before its reply", func(*replica) error { return r.pauseAt(victim, afterWrite) })
		}
	}
	return schedule
}

func (r *rig) strike(d disaster) error {
	awake := slices.DeleteFunc(slices.Clone(r.replicas), func(each *replica) bool { return each.paused.Load() })
	return d.strike(awake[d.victim%len(awake)])
}

// trap returns once one of a replica's requests is caught, or none has come for a while.
func trap(victim *replica, fault sandbox.Fault) injections {
	caught := victim.inject(fault)
	for giveUp := time.Now().Add(5 * time.Second); !caught.hit() && time.Now().Before(giveUp); {
		time.Sleep(20 * time.Millisecond)
	}
	return caught
}

// pauseAt stops a replica's process, as a starved or migrated machine would, and lets it go on later.
func (r *rig) pauseAt(victim *replica, fault sandbox.Fault) error {
	if !victim.paused.CompareAndSwap(false, true) {
		return nil
	}
	caught := trap(victim, fault)
	if err := syscall.Kill(victim.PID(), syscall.SIGSTOP); err != nil {
		return err
	}
	name, pause := nameOf(victim.Bot), span{time.Now(), time.Now().Add(pauseLength)}
	r.pauses[name] = append(r.pauses[name], pause)
	r.resumed.Go(func() {
		r.noteStoppedConnections(pause)
		time.Sleep(time.Until(pause.to))
		caught.lift()
		victim.betweenWrites(func() {})
		if err := syscall.Kill(victim.PID(), syscall.SIGCONT); err != nil {
			r.t.Error(err)
		}
		victim.paused.Store(false)
	})
	return nil
}

// noteStoppedConnections finds the paused replica's connections to Slack: those that leave a ping unanswered until the pause ends.
func (r *rig) noteStoppedConnections(pause span) {
	ctx, cancel := context.WithDeadline(r.t.Context(), pause.to)
	defer cancel()
	time.Sleep(pauseLength / 4) // A process can still answer for a moment after the signal was sent.
	absent, _ := r.slack.Absent(ctx)
	r.stopping.Lock()
	defer r.stopping.Unlock()
	for _, id := range absent {
		r.stopped[id] = append(r.stopped[id], pause)
	}
}

func (r *rig) kill(victim *replica) {
	victim.Kill()
	r.deaths[nameOf(victim.Bot)] = time.Now()
}

func (r *rig) killAt(victim *replica, fault sandbox.Fault) error {
	caught := trap(victim, fault)
	victim.betweenWrites(func() { r.kill(victim) })
	caught.lift()
	return r.start(victim)
}

func (r *rig) stop(victim *replica) error {
	ctx, cancel := context.WithTimeout(r.t.Context(), waitTimeout)
	defer cancel()
	r.deaths[nameOf(victim.Bot)] = time.Now()
	if err := victim.Stop(ctx); err != nil {
		return err
	}
	return r.start(victim)
}

// restartAPIServer lets writes that have reached the server finish first. Killed between storing
// one and logging it, the server would leave a gap in the evidence.
func (r *rig) restartAPIServer(cluster int) error {
	ctx, cancel := context.WithTimeout(r.t.Context(), waitTimeout)
	defer cancel()
	r.meddling.Lock()
	defer r.meddling.Unlock()
	began := time.Now()
	for _, each := range r.replicas {
		proxy := each.proxies[cluster]
		proxy.Clear()
		defer proxy.Inject(sandbox.Fault{Match: anyWrite, Refuse: http.StatusServiceUnavailable}).Lift()
		proxy.BetweenWrites(func() {})
	}
	err := r.clusters[cluster].RestartAPIServer(ctx)
	r.outages = append(r.outages, span{began, time.Now()})
	return err
}
