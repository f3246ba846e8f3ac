// Package follow watches what a cluster makes of a write. A handler gives [Watcher.Until] a judge: a function that turns a [Snapshot] of
// the target and its pods into a progress report.
//
// It also has what judges and diagnoses share: why pods are stalled, which of them are new, and which revision last served.
package follow
