package chaos

import (
	"math/rand/v2"
	"net/http"
	"regexp"
	"sync"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// mishap sets up a small fault for whatever comes next, now and then.
func (d *desk) mishap(dice *rand.Rand) {
	r := d.rig
	proxies := r.replicas[dice.IntN(len(r.replicas))].proxies
	proxy := proxies[0]
	if dice.IntN(100) < remoteShare {
		proxy = proxies[len(proxies)-1]
	}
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
