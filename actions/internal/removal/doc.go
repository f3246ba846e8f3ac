// Package removal has the handlers of the actions that take something away: evict or delete a pod, delete a workload or an autoscaler,
// and cordon or drain a node. Each deletion names a UID, so it never reaches a namesake.
package removal
