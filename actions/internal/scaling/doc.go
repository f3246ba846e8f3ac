// Package scaling has the handlers of the actions that change how many pods there are: a workload's count, and the bounds or the whole
// spec of its autoscaler. Under KEDA, bounds are written to the ScaledObject.
package scaling
