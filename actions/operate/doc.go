// Package operate changes a Kubernetes cluster with care. Every change takes three calls on a [Cluster]:
//
//   - [Cluster.Plan] reads the live object and says what would happen. It writes nothing.
//   - [Cluster.Apply] checks that what the plan saw is unchanged, and writes with a precondition.
//   - [Cluster.Follow] reports what the cluster makes of the write, until it has a verdict.
//
// If the reply to a write is lost, [Cluster.Landed] reads it back.
//
// This package does what all actions share: it checks the target, asks who else sets the fields, and words errors. The rest is up to the
// action's handler, which lives in a package with its family and is listed in handlers.go.
package operate
