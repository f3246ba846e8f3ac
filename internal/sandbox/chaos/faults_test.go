package chaos

import (
	"context"
	"math/rand/v2"
	"net/http"
	"regexp"
	"sync"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

var (
	objectWrite  = regexp.MustCompile(`^(PUT|PATCH) /apis/(apps|autoscaling)/`)
	journalWrite = regexp.MustCompile(`^(POST|PUT) .*/configmaps`)
	anyWrite     = regexp.MustCompile(`^(POST|PUT|PATCH|DELETE) `)
)

// disaster is a fault that takes a while. They come one at a time.
type disaster struct {
	name   string
	strike func() error
}

// disasters says which strikes at which operation.
func (r *rig) disasters(operations int) map[int]disaster {
	const restartEvery = 250
	dice := rand.New(rand.NewPCG(*seed, 1<<32))
	schedule := map[int]disaster{}
	for n, turn := 10, 0; n < operations-10; n, turn = n+10+dice.IntN(30), turn+1 {
		victim := r.replicas[dice.IntN(len(r.replicas))]
		kinds := []disaster{
			{
				"replica killed after a write, before its reply",
				func() error { return r.killAt(victim, sandbox.Fault{Match: objectWrite, HoldReply: true}) },
			},
			{"replica killed between record and write", func() error { return r.killAt(victim, sandbox.Fault{Match: objectWrite, Hold: true}) }},
			{"replica killed at any moment", func() error { r.kill(victim); return r.start(victim) }},
			{"replica stopped by SIGTERM", func() error { return r.stop(victim) }},
		}
		schedule[n] = kinds[turn%len(kinds)]
	}
	for n := min(operations*2/3, restartEvery/2); n < operations; n += restartEvery {
		schedule[n] = disaster{"API server killed and restarted", r.restartAPIServer}
	}
	return schedule
}

func (r *rig) kill(victim *replica) {
	victim.Kill()
	r.deaths[nameOf(victim.Bot)] = time.Now()
}

// killAt kills a replica once one of its writes is caught in the trap, or none has come for a while.
func (r *rig) killAt(victim *replica, fault sandbox.Fault) error {
	trap := victim.proxy.Inject(fault)
	for giveUp := time.Now().Add(5 * time.Second); trap.Hits() == 0 && time.Now().Before(giveUp); {
		time.Sleep(20 * time.Millisecond)
	}
	victim.proxy.BetweenWrites(func() { r.kill(victim) })
	trap.Lift()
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
func (r *rig) restartAPIServer() error {
	ctx, cancel := context.WithTimeout(r.t.Context(), waitTimeout)
	defer cancel()
	r.meddling.Lock()
	defer r.meddling.Unlock()
	began := time.Now()
	for _, each := range r.replicas {
		each.proxy.Clear()
		defer each.proxy.Inject(sandbox.Fault{Match: anyWrite, Refuse: http.StatusServiceUnavailable}).Lift()
		each.proxy.BetweenWrites(func() {})
	}
	err := r.open.Cluster.RestartAPIServer(ctx)
	r.outages = append(r.outages, span{began, time.Now()})
	return err
}

// mishap sets up a small fault for whatever comes next, now and then.
func (d *desk) mishap(dice *rand.Rand) {
	r := d.rig
	proxy := r.replicas[dice.IntN(len(r.replicas))].proxy
	loseReply := func(name string, match *regexp.Regexp) {
		d.lostReplies[proxy.Inject(sandbox.Fault{Match: match, Times: 1, LoseReply: true})] = name
	}
	switch roll := dice.IntN(100); {
	case roll < 4:
		r.faults.add("envelope dropped")
		r.slack.DropNext(1)
	case roll < 16:
		r.faults.add("envelope duplicated")
		r.slack.DuplicateNext(1)
	case roll < 24:
		loseReply("API reply lost after a write to an object", objectWrite)
	case roll < 32:
		loseReply("API reply lost after a write to the journal", journalWrite)
	}
}

// slackFaults fails one call in twenty, whatever its method.
func (r *rig) slackFaults(dice *rand.Rand) func(slack.Call) slack.Fault {
	var rolling sync.Mutex
	return func(call slack.Call) slack.Fault {
		rolling.Lock()
		defer rolling.Unlock()
		switch roll := dice.IntN(100); {
		case roll < 2:
			r.faults.add("Slack answered 429")
			return slack.Fault{Status: http.StatusTooManyRequests}
		case roll < 4:
			r.faults.add("Slack answered 500")
			return slack.Fault{Status: http.StatusInternalServerError}
		case roll < 5:
			r.faults.add("Slack answered 500 after taking the call")
			if call.Method == "chat.postMessage" {
				r.unansweredPosts.add(call.Channel)
			}
			return slack.Fault{Status: http.StatusInternalServerError, AfterEffect: true}
		}
		return slack.Fault{}
	}
}
