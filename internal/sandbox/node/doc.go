// Package node simulates the nodes of a real control plane. It writes the pod
// status that a kubelet would, and serves logs, metrics and volumes, but runs no
// container. It shows that Deckhand agrees with this reading of the kubelet.
//
// # Making pods misbehave
//
// A pod is healthy unless its annotations or image tag say otherwise. Put them
// in the pod template, and a rollback cures the pods; or annotate one running
// pod, and its replacement is healthy. Changes take effect at once. Every name
// starts with sandbox.deckhand.dev/:
//
//	exit-code: "1"           exits with this code; a crash loop, if restartPolicy allows
//	oom-kill: "true"         is killed for memory, again and again
//	image-missing: "true"    stays in ImagePullBackOff
//	never-ready: "true"      runs, but fails its readiness probe
//	ready-after: 5s          overrides Options.ReadyDelay
//	stop-after: 30s          overrides Options.StopDelay, up to the grace period
//	stop-after: never        stays Terminating until it is deleted without grace
//	memory-in-use: 300Mi     holds back a resize to a limit at or below this, and is
//	                         killed for memory while the limit in force is below it
//	cpu-demand: 1500m        the CPU it would use; a lower limit throttles it
//	log: "text"              the end of its log, and of its previous log
//	container: sidecar       whom the above are about; by default the first container
//
// The last word of an image tag does the same for its own container: crash (exit
// code 1), oom, missing or unready, as in shop/payments:2.4.0-crash.
//
// One annotation goes on a Deployment, StatefulSet or DaemonSet itself, where
// changing it replaces no pod. See [SetCPUDemand].
//
//	total-cpu-demand: "3"    shared equally among the workload's ready pods
//
// A value that cannot be read is ignored, with a warning event on its object.
//
// # Resizing
//
// A resize passes through the kubelet's states: Infeasible if the pod exceeds
// the node, Deferred until it fits beside the other pods, in progress for
// Options.ResizeDelay, and then applied, with a restart where resizePolicy asks
// for one. Pod-level resources are not simulated.
package node
