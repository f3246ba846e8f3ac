// Package watch is what a channel has asked to hear of, and what it has been told. It does no I/O and reads no clock.
//
// A [Watch] says which workloads matter to a channel. The channel's [Board] has all the cards that its watches have led to, so a trouble
// gets one card however many watches cover it. [Board.Advance] has every rule for what is worth a message.
package watch

import (
	"encoding/json"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
)

// Version is that of both stored formats, within which fields are only added.
const Version = 1

// NextLife is how long a watch waits for the next deploy, unless it was given a time.
const NextLife = 24 * time.Hour

// Watch makes a channel hear of trouble. It belongs to the cluster that stores it.
type Watch struct {
	ID string `json:"id"`
	// Delivery tells a command that Slack delivered twice from one that was typed twice.
	Delivery string        `json:"delivery,omitempty"`
	Created  time.Time     `json:"created"`
	Creator  change.Person `json:"creator"`
	Channel  string        `json:"channel"`
	Scope    Scope         `json:"scope"`
	// Until is zero for good.
	Until time.Time `json:"until,omitzero"`
	// Deploys asks for a card for each deploy too. Next asks for nothing but the next deploy, and Taken is set once that has come.
	Deploys bool `json:"deploys,omitempty"`
	Next    bool `json:"next,omitempty"`
	Taken   bool `json:"taken,omitempty"`
}

// Scope is a namespace, one workload in it, or the workloads that have some labels, in one namespace or in any.
type Scope struct {
	Namespace string       `json:"namespace,omitempty"`
	Kind      actions.Kind `json:"kind,omitempty"`
	Name      string       `json:"name,omitempty"`
	Selector  string       `json:"selector,omitempty"`
}

// WithID gives a watch its ID. A channel has one watch of each scope, and each person can wait for a workload's next deploy.
func (w Watch) WithID() Watch {
	key := fmt.Sprintf("%s %s/%s/%s/%s", w.Channel, w.Scope.Namespace, w.Scope.Kind, w.Scope.Name, w.Scope.Selector)
	if w.Next {
		key += w.Creator.ID + w.Delivery
	}
	w.ID = change.ID(key)
	return w
}

// InForce reports whether the watch still takes in anything new.
func (w Watch) InForce(now time.Time) bool {
	return !w.Taken && (w.Until.IsZero() || now.Before(w.Until))
}

// Target is the scope as far as a target can say it.
func (s Scope) Target(cluster string) actions.Target {
	return actions.Target{Cluster: cluster, Namespace: s.Namespace, Kind: s.Kind, Name: s.Name}
}

// Matcher returns a test for whether the scope covers a workload with those labels. A name means whatever bears it.
func (s Scope) Matcher() func(actions.Target, labels.Labels) bool {
	selector, err := labels.Parse(s.Selector)
	return func(target actions.Target, has labels.Labels) bool {
		named := s.Name == "" || s.Name == target.Name && s.Kind == target.Kind
		placed := target.Namespace != "" && (s.Namespace == "" || s.Namespace == target.Namespace)
		return err == nil && named && placed && selector.Matches(has)
	}
}

// versioned is the stored form of a watch or a board.
type versioned[T any] struct {
	Version int `json:"version"`
	Value   T   `json:"value"`
}

// Encode returns the stored form.
func Encode[T Watch | Board](value T) ([]byte, error) {
	return json.Marshal(versioned[T]{Version, value})
}

// Decode reads the stored form. It refuses that of a later release.
func Decode[T Watch | Board](data []byte) (T, error) {
	var stored versioned[T]
	err := json.Unmarshal(data, &stored)
	if err == nil && stored.Version != Version {
		err = fmt.Errorf("it has version %d, and this release knows %d", stored.Version, Version)
	}
	return stored.Value, err
}
