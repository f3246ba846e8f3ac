package fleet

import (
	"context"
	"maps"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/deckhand-bot/deckhand/bot/internal/inforce"
)

const (
	// noteInterval is how far the note of what is in force may trail the journal.
	noteInterval = 500 * time.Millisecond
	noteTimeout  = 10 * time.Second
)

// noteInForce keeps a cluster's note of what is in force true, until ctx ends. The home cluster's covers them all, since the bot is
// installed there. Each replica writes what it sees change, so one that trails the others ends by correcting itself.
func (f *Fleet) noteInForce(ctx context.Context, cluster *Cluster) {
	covered, names := []*Cluster{cluster}, []string{cluster.Name}
	if cluster == f.Home() {
		covered, names = f.clusters, f.names
	}
	leases := cluster.client.CoordinationV1().Leases(cluster.StateNamespace)
	warn := rate.Sometimes{Interval: time.Minute}
	var written map[string]string
	for peers := 0; ; {
		select {
		case <-ctx.Done():
			return
		case <-f.shared.Clock.After(noteInterval):
		}
		described := map[string]string{}
		for _, each := range covered {
			if each.Journal.Ready() {
				described[each.Name] = inforce.Describe(each.Name, each.Journal.Open())
			}
		}
		// A replica that has gone may not have corrected itself.
		present := cluster.Peers.Count()
		if !cluster.Reachable() || maps.Equal(described, written) && present == peers {
			continue
		}
		writing, cancel := context.WithTimeout(ctx, noteTimeout)
		err := inforce.Write(writing, leases, names, described)
		cancel()
		written, peers = described, present
		if err != nil {
			written, peers = nil, 0
			if !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) && ctx.Err() == nil {
				warn.Do(func() { f.shared.Log.Warn("cannot note what is in force", "cluster", cluster.Name, "error", err) })
			}
		}
	}
}
