package fleet

import (
	"context"
	"time"

	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

const (
	// credentialsInterval spaces the readings of the clusters' credentials. By the first, a replica has seen the others' leases.
	credentialsInterval = 10 * time.Second
	// warningInterval spaces the warnings about one cluster.
	warningInterval = 24 * time.Hour
	warningTimeout  = 20 * time.Second
)

// RecentCredentials returns the cluster's credentials as they were last read, with no I/O.
func (c *Cluster) RecentCredentials() Credentials {
	if read := c.credentials.Load(); read != nil {
		return *read
	}
	return Credentials{}
}

// RereadCredentials returns them as they are now.
func (c *Cluster) RereadCredentials() Credentials {
	read := c.Credentials()
	c.credentials.Store(&read)
	return read
}

// watchCredentials warns each day of credentials that are about to end, until ctx ends. One replica speaks for all.
func (f *Fleet) watchCredentials(ctx context.Context, cluster *Cluster) {
	cluster.RereadCredentials()
	var warned time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-f.shared.Clock.After(credentialsInterval):
		}
		switch credentials, now := cluster.RereadCredentials(), f.shared.Clock.Now(); {
		case !credentials.Expiring(now):
			warned = time.Time{}
		case now.Sub(warned) >= warningInterval && f.Home().Peers.IsFirst():
			if err := f.warnOfEnd(ctx, cluster, credentials.Ends); err == nil {
				warned = now
			}
		}
	}
}

func (f *Fleet) warnOfEnd(ctx context.Context, cluster *Cluster, ends time.Time) error {
	f.shared.Log.Warn("the credentials for a cluster need renewing", "cluster", cluster.Name, "end", ends)
	if f.shared.AuditChannel == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, warningTimeout)
	defer cancel()
	scene := f.Scene(cluster)
	return f.shared.AuditChannel.Send(ctx, scene.Alarm(view.AccessEnding(cluster.Name, ends, scene.Now)))
}

// AccessWarning says that the bot's credentials end before the given time. It is empty if they do not.
func (c *Cluster) AccessWarning(until time.Time) string {
	if credentials := c.RereadCredentials(); credentials.EndBefore(until) {
		return view.OutlastsAccess(c.Name, credentials.Ends)
	}
	return ""
}
