package watch

import (
	"time"

	"github.com/deckhand-bot/deckhand/actions/health"
)

// patience is how long a trouble must last to be worth a message. A sound deploy passes through each of those that have to wait: a
// registry that fails once, a quota that holds a surge back, a pod that waits for its predecessor to leave a node, a slow start, and an
// autoscaler that has no reading of new pods.
var patience = map[health.Code]time.Duration{
	health.CrashLoop: 0, health.OutOfMemory: 0, health.ContainerFailed: 0, health.NodeLost: 0, health.CannotMount: 0, health.NotCreated: 0,
	health.RunFailed: 0, health.RunMissed: 0, health.RolloutAborted: 0, health.RolloutStalled: 0,

	health.ImagePull: 15 * time.Second, health.CannotStart: 15 * time.Second, health.SyncFailed: 30 * time.Second,
	health.PodFailed: time.Minute, health.PodsRefused: time.Minute, health.StuckTerminating: time.Minute,
	health.Unschedulable: 90 * time.Second, health.NotReady: 2 * time.Minute,
	health.AtMaximum: 5 * time.Minute, health.AutoscalerFailing: 5 * time.Minute,
}

// Patience returns how long a verdict must stand before a channel hears of it. It reports false for one that is never worth a message, such
// as a single crash, and for one that is found only when somebody asks.
func Patience(verdict health.Verdict) (time.Duration, bool) {
	wait, known := patience[verdict.Code]
	serious := verdict.Level == health.Broken || verdict.Code.OfNeighbor() || verdict.Code == health.RolloutAborted
	return wait, known && serious
}
