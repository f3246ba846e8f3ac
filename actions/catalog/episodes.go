package catalog

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/health"
)

const (
	// keptEpisodes bounds the log of troubles that have ended.
	keptEpisodes = 500
	// briefLimit is how long something must be Limited for the log to keep that. An autoscaler has no metric for a moment after a deploy.
	briefLimit = time.Minute
)

// Episodes returns the troubles that last and the latest that have ended, in the order of their beginning, whoever may see them. The log is
// in memory: it has every trouble that has been seen since the time that it returns.
func (c *Catalog) Episodes() (episodes []health.Episode, since time.Time) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	episodes = slices.Concat(c.ended, c.lasting())
	slices.SortFunc(episodes, compareEpisodes)
	return episodes, c.loggedSince
}

// Troubles returns the episodes that last.
func (c *Catalog) Troubles() []health.Episode {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return slices.SortedFunc(slices.Values(c.lasting()), compareEpisodes)
}

func (c *Catalog) lasting() (episodes []health.Episode) {
	for _, episode := range c.troubles {
		episodes = append(episodes, *episode)
	}
	return episodes
}

func compareEpisodes(a, b health.Episode) int {
	return cmp.Or(a.Began.Compare(b.Began), cmp.Compare(a.Target.Name, b.Target.Name), cmp.Compare(a.Target.UID, b.Target.UID))
}

// beginEpisodes starts the log of a namespace. Until all its kinds are listed, a CronJob may be judged by an old Job.
func (c *Catalog) beginEpisodes(namespace string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.logged[namespace] = true
	c.settleAll(func(r *record) bool { return namespace == metav1.NamespaceAll || r.namespace == namespace })
}

// The rest of this file needs the catalog's lock.

func (c *Catalog) settleAll(matches func(*record) bool) {
	for _, namesakes := range c.byName {
		for _, r := range namesakes {
			if matches(r) {
				c.settle(c.current(r))
			}
		}
	}
}

// settle brings the log in line with the verdict of a completed record, which may be nil, and of what it bears on.
func (c *Catalog) settle(r *record) {
	if r == nil {
		return
	}
	if r.autoscaler != nil {
		if workload := c.lookUp(r.autoscaler.Workload); workload != nil && workload.autoscaler == nil {
			c.logVerdict(workload)
		}
		return
	}
	if parent := c.controllerRecord(r); parent != nil && parent.autoscaler == nil {
		c.logVerdict(parent)
	}
	if !r.isPart() {
		c.logVerdict(r)
	}
}

func (c *Catalog) logVerdict(r *record) {
	if r.unlisted || r.isScheduledRun() || r.namespace != metav1.NamespaceNone && !c.logged[r.namespace] && !c.logged[metav1.NamespaceAll] {
		return
	}
	verdict, episode, now := c.judge(r), c.troubles[r.uid], time.Now()
	switch {
	case episode == nil && verdict.Level.Unhealthy():
		episode = &health.Episode{Target: c.targetOf(r), Verdict: verdict, Latest: verdict, Began: now, Noticed: now}
		if !verdict.Since.IsZero() && verdict.Since.Before(now) {
			episode.Began = verdict.Since
		}
		c.troubles[r.uid] = episode
	case episode == nil:
	case verdict.Level == health.OK:
		c.endEpisode(r, false)
	default:
		episode.Latest = verdict
		episode.Verdict = health.Worst(verdict, episode.Verdict)
	}
}

func (c *Catalog) endEpisode(r *record, deleted bool) {
	episode := c.troubles[r.uid]
	if episode == nil {
		return
	}
	delete(c.troubles, r.uid)
	episode.Ended, episode.Deleted = time.Now(), deleted
	if episode.Verdict.Level == health.Limited && episode.Ended.Sub(episode.Began) < briefLimit {
		return
	}
	if c.ended = append(c.ended, *episode); len(c.ended) > keptEpisodes {
		c.loggedSince, c.ended = c.ended[0].Ended, c.ended[1:]
	}
}
