// Package rollouts has the handlers of the actions that replace a workload's pods or steer their replacement: restart, pause, roll back,
// make a size permanent and observe, and Argo Rollouts' promote, abort and retry. It also previews a rollout.
package rollouts
