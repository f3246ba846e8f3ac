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
//	liveness-fails: "true"   is killed by its liveness probe, with exit-code or else 137
//	run-for: 30s             runs, and is ready, for this long before each of those
//	                         ends; alone, it exits with 0, as the pod of a Job does
//	exits: "3"               only so many runs end, and the next one lasts
//	command-missing: "true"  ends as StartError, with the runtime's message and no log
//	image-missing: "true"    stays in ImagePullBackOff
//	never-ready: "true"      runs, but fails its readiness probe
//	ready-after: 5s          overrides Options.ReadyDelay
//	stop-after: 30s          overrides Options.StopDelay, up to the grace period
//	stop-after: never        stays Terminating until it is deleted without grace
//	memory-in-use: 300Mi     holds back a resize to a limit at or below this, and is
//	                         killed for memory while the limit in force is below it
//	cpu-demand: 1500m        the CPU it would use; a lower limit throttles it
//	log: "text"              the end of its log, and of its previous log
//	log-repeat: "500"        so many times over
//	timed-log: "-10m text"   further lines, each written so long before or after its start
//	log-refusal: forbidden   its node refuses log requests; also unauthorized or hang-up
//	stray-warnings: "true"   gets warning events that have nothing to do with any fault
//	gate-lag: 5s             Ready trails the opening of its readiness gates; also never
//	container: sidecar       whom the above are about; by default the first container
//
// The last word of an image tag does the same for its own container: crash (exit
// code 1), oom, missing or unready, as in shop/payments:2.4.0-crash.
//
// A pod that mounts a Secret or a ConfigMap that does not exist stays in
// ContainerCreating, with FailedMount events, until someone creates it.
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
