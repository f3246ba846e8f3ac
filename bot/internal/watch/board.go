package watch

import (
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
)

// Board is the cards of one channel in one cluster: those that are live, and those that could still come back to life. It is stored whole,
// by compare-and-swap, so two replicas cannot both open a card for one trouble.
type Board struct {
	Channel string `json:"channel"`
	Cards   []Card `json:"cards,omitempty"`
}

// BoardID is the ID of a channel's board.
func BoardID(channel string) string { return change.ID(channel) }

// Card is one message: of a workload's trouble, of its deploy or of both, or of many troubles that came together.
type Card struct {
	ID     string    `json:"id"`
	Opened time.Time `json:"opened"`
	// Edition counts the changes to what it says.
	Edition int `json:"edition"`
	// Message is empty until it is posted. Claim says which replica is about to do that.
	Message string `json:"message,omitempty"`
	Claim   Claim  `json:"claim,omitzero"`
	// Silent marks a card that will have no message: a change's own card has told of the trouble, or Slack has refused the post.
	Silent bool `json:"silent,omitempty"`

	// Many marks a card that takes in further troubles. Any other has at most one.
	Many     bool      `json:"many,omitempty"`
	Troubles []Trouble `json:"troubles,omitempty"`
	Deploy   *Deploy   `json:"deploy,omitempty"`
	Finding  *Finding  `json:"finding,omitempty"`

	MutedUntil time.Time     `json:"mutedUntil,omitzero"`
	MutedBy    change.Person `json:"mutedBy,omitzero"`
	// Owed are the notices that its thread has yet to get.
	Owed []Notice `json:"owed,omitempty"`
}

// Claim is a replica's word that it is posting a card.
type Claim struct {
	Replica string    `json:"replica"`
	At      time.Time `json:"at"`
}

// Trouble is one workload's part in a card.
type Trouble struct {
	Target actions.Target `json:"target"`
	Code   health.Code    `json:"code"`
	Node   string         `json:"node,omitempty"`
	// Mending is set while no pod is at fault any more, and the workload has yet to be whole.
	Mending bool `json:"mending,omitempty"`
	// BrokeAt is the workload's revision when the trouble began, and Revision the latest that it has had.
	BrokeAt  string    `json:"brokeAt,omitempty"`
	Revision string    `json:"revision,omitempty"`
	Began    time.Time `json:"began"`
	Joined   time.Time `json:"joined"`
	Relapses int       `json:"relapses,omitempty"`
	Ended    time.Time `json:"ended,omitzero"`
	Ending   Ending    `json:"ending,omitempty"`
}

// Ending is how a trouble or a deploy has ended. It is empty while that lasts.
type Ending string

// The endings. A deploy that lands counts as Recovered.
const (
	Recovered Ending = "recovered"
	Deleted   Ending = "deleted"
	Replaced  Ending = "replaced"
	Unwatched Ending = "unwatched"
)

// Deploy is one revision on its way in.
type Deploy struct {
	Target   actions.Target `json:"target"`
	Revision string         `json:"revision"`
	At       time.Time      `json:"at"`
	// Ready of Wanted pods were ready when it ended.
	Ready  int32     `json:"ready,omitempty"`
	Wanted int32     `json:"wanted,omitempty"`
	Waits  bool      `json:"waits,omitempty"`
	Ended  time.Time `json:"ended,omitzero"`
	Ending Ending    `json:"ending,omitempty"`
	// Awaited lists the watches for which this is the next deploy.
	Awaited []Awaiter `json:"awaited,omitempty"`
	// What is nil until it has been read.
	What *Release `json:"what,omitempty"`
}

// Awaiters lists the people who wait for the deploy.
func (d Deploy) Awaiters() (users []string) {
	for _, awaiter := range d.Awaited {
		users = append(users, awaiter.User)
	}
	return users
}

// Awaiter is someone who waits for a deploy, by their watch.
type Awaiter struct {
	Watch string `json:"watch"`
	User  string `json:"user"`
}

// Release is what a deploy changed, and by which tool.
type Release struct {
	Edits   []actions.Edit `json:"edits,omitempty"`
	Restart bool           `json:"restart,omitempty"`
	Tool    string         `json:"tool,omitempty"`
}

// Finding is the diagnosis of a card's one trouble. It holds no line of a log.
type Finding struct {
	// Of is the trouble as it was when it was diagnosed.
	Of       Phase           `json:"of"`
	Cause    string          `json:"cause,omitempty"`
	Evidence []string        `json:"evidence,omitempty"`
	Offers   []actions.Offer `json:"offers,omitempty"`
	// Fix is the deploy with which it recovered, if there was one.
	Fix *Release `json:"fix,omitempty"`
}

// Phase is as much of a trouble as its finding depends on.
type Phase struct {
	Code     health.Code `json:"code"`
	Revision string      `json:"revision,omitempty"`
	Relapses int         `json:"relapses,omitempty"`
	Mending  bool        `json:"mending,omitempty"`
	Ending   Ending      `json:"ending,omitempty"`
}

// Phase tells whether a finding is still that of the trouble.
func (t Trouble) Phase() Phase {
	return Phase{Code: t.Code, Revision: t.Revision, Relapses: t.Relapses, Mending: t.Mending, Ending: t.Ending}
}

// Notice is news that an edit would not bring to anyone.
type Notice string

// The notices.
const (
	BrokenAgain  Notice = "broken-again"
	StillBroken  Notice = "still-broken"
	DeployFailed Notice = "deploy-failed"
	DeployEnded  Notice = "deploy-ended"
)

// Subject returns the card's workload, unless it has many.
func (c Card) Subject() (actions.Target, bool) {
	switch {
	case c.Deploy != nil:
		return c.Deploy.Target, true
	case c.Many || len(c.Troubles) == 0:
		return actions.Target{}, false
	}
	return c.Troubles[0].Target, true
}

// Lasting returns the troubles that have not ended.
func (c Card) Lasting() []Trouble {
	return slices.DeleteFunc(slices.Clone(c.Troubles), func(t Trouble) bool { return t.Ending != "" })
}

// Live reports whether the card has a trouble or a deploy that has not ended.
func (c Card) Live() bool {
	return c.Deploy != nil && c.Deploy.Ending == "" || slices.ContainsFunc(c.Troubles, func(t Trouble) bool { return t.Ending == "" })
}

// Ended returns when the last of its troubles, or its deploy, did.
func (c Card) Ended() (last time.Time) {
	if c.Deploy != nil {
		last = c.Deploy.Ended
	}
	for _, t := range c.Troubles {
		if t.Ended.After(last) {
			last = t.Ended
		}
	}
	return last
}

// Muted reports whether someone has asked not to hear of the card's workloads.
func (c Card) Muted(now time.Time) bool { return now.Before(c.MutedUntil) }

// Mute keeps the card's workloads from making any message for [MuteFor]. The card itself stays true.
func (c *Card) Mute(now time.Time, by change.Person) {
	c.MutedUntil, c.MutedBy, c.Owed = now.Add(MuteFor), by, nil
	c.Edition++
}

// TakeTurn claims the posting of the card for a replica, and reports whether it may go ahead.
func (c *Card) TakeTurn(now time.Time, replica string) bool {
	if c.Message != "" || c.Silent || c.Claim.Replica != "" && c.Claim.Replica != replica && now.Sub(c.Claim.At) < claimLife {
		return false
	}
	c.Claim = Claim{replica, now}
	return true
}

// Card returns the card with that ID, or nil.
func (b *Board) Card(id string) *Card {
	if i := slices.IndexFunc(b.Cards, func(c Card) bool { return c.ID == id }); i >= 0 {
		return &b.Cards[i]
	}
	return nil
}

// Clone returns a copy that [Board.Advance] can change.
func (b Board) Clone() Board {
	b.Cards = slices.Clone(b.Cards)
	for i := range b.Cards {
		c := &b.Cards[i]
		if c.Troubles, c.Owed = slices.Clone(c.Troubles), slices.Clone(c.Owed); c.Deploy != nil {
			c.Deploy = new(*c.Deploy)
		}
	}
	return b
}
