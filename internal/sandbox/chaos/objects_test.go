package chaos

import (
	"fmt"
	"strings"

	"github.com/deckhand-bot/deckhand/internal/sandbox/node"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

const (
	imageName = "shop/app:"
	firstCPU  = "20m"
	// runnable is one of the CronJobs that the chart's admission policy lets the sandbox's bot run.
	runnable = "nightly"
)

// workload takes a kind, a name, a count, and further fields of the pod.
const workload = `
apiVersion: apps/v1
kind: %[1]s
metadata: {name: %[2]s}
spec:
  replicas: %[3]d
  selector: {matchLabels: {app: %[2]s}}
  template:
    metadata: {labels: {app: %[2]s}}
    spec: {containers: [{name: app, image: "` + imageName + `1", resources: {requests: {cpu: ` + firstCPU + `}}}], %[4]s}
`

const autoscaler = `
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: %[1]s}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}
  maxReplicas: %[2]d
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}]
`

// cronJob is due only on the 29th of February.
const cronJob = `
apiVersion: batch/v1
kind: CronJob
metadata: {name: %s}
spec:
  schedule: 0 0 29 2 *
  jobTemplate:
    spec:
      template:
        metadata: {annotations: {` + node.ExitCode + `: "0"}}
        spec: {restartPolicy: Never, containers: [{name: app, image: "` + imageName + `1"}]}
`

// objects are one desk's. Actions that would refuse each other, as a pause does a restart, have one each.
type objects struct {
	// web and api are scaled and restarted, and so is pay, with approval.
	web, api, pay                  field
	bounds, paused, image, suspend field
	// resized and permanent are resized, and the second has that made permanent.
	resized, permanent field
	// pool loses pods, and scratch is deleted.
	pool, scratch field
	// No colleague touches these, and every change to them is timed. Lent are scaled, and lentBounds is an autoscaler's maximum.
	lent       [2]field
	lentBounds field
	// git is put back by Flux or, at every other desk, by Argo CD, and node is drained. A run that is not whole has neither.
	git, node field
	// parked are only ever parked. Their label "lot" has the name of the first.
	parked [2]field
}

func (r *rig) createObjects(suffix string) objects {
	open := func(name string, k key) field { return field{home, r.open.Name, name + suffix, k} }
	o := objects{
		web: open("web", keyReplicas), api: open("api", keyReplicas), pay: field{home, r.guarded.Name, "pay" + suffix, keyReplicas},
		bounds: open("cart", keyMax), paused: open("docs", keyPaused), image: open("feed", keyImage), suspend: open("mail", keySuspend),
		resized: open("calc", keyPodCPU), permanent: open("jvm", keyPodCPU), pool: open("pool", keyUID), scratch: open("temp", keyUID),
		lent: [2]field{open("blog", keyReplicas), open("wiki", keyReplicas)}, lentBounds: open("chat", keyMax),
		parked: [2]field{open("demo", keyReplicas), open("beta", keyReplicas)},
	}
	for _, f := range o.parked {
		labelled := fmt.Sprintf("{name: %s, labels: {lot: %s}}", f.name, o.parked[0].name)
		r.open.Apply(strings.Replace(r.deployment(f, 1, ""), "{name: "+f.name+"}", labelled, 1))
	}
	r.open.Apply(strings.Join([]string{
		r.deployment(o.web, 2, ""), r.deployment(o.api, 2, ""), r.deployment(o.bounds, 1, ""), r.deployment(o.paused, 1, ""),
		r.deployment(o.image, 1, ""), r.deployment(o.pool, 2, ""), r.deployment(o.scratch, 0, ""),
		fmt.Sprintf(workload, "StatefulSet", o.resized.name, 1, ""), fmt.Sprintf(workload, "StatefulSet", o.permanent.name, 1, ""),
		fmt.Sprintf(autoscaler, o.bounds.name, 10), fmt.Sprintf(cronJob, o.suspend.name), fmt.Sprintf(cronJob, runnable),
		r.deployment(o.lent[0], 1, ""), r.deployment(o.lent[1], 2, ""),
		r.deployment(o.lentBounds, 1, ""), fmt.Sprintf(autoscaler, o.lentBounds.name, 2),
	}, "---"))
	r.guarded.Apply(r.deployment(o.pay, 2, ""))
	for f, most := range map[field]string{o.bounds: "10", o.lentBounds: "2"} {
		r.initial[f.with(keyMin)], r.initial[f], r.initial[f.with(keyTarget)] = "1", most, "70"
	}
	r.initial[o.suspend] = "false"
	r.initial[o.resized.with(keyCPU)], r.initial[o.permanent.with(keyCPU)] = firstCPU, firstCPU
	if !*whole {
		return o
	}

	// The same names in both clusters let a write that goes to the wrong one land, and be found.
	for _, f := range []field{o.web, o.api, o.pay} {
		r.twins[f.namespace].Apply(r.deployment(f.in(remote), 2, ""))
	}
	o.git, o.node = open("git", keyReplicas), field{home, "", r.open.AddNode("4", "4Gi"), keyCordon}
	if len(r.desks)%2 == 0 {
		r.inFlux = append(r.inFlux, r.deployment(o.git, 2, ""))
	} else {
		r.inArgoCD[o.git] = r.deployment(o.git, 2, "")
	}
	r.declared[o.git] = "2"
	r.open.Apply(r.deployment(open("edge", keyUID), 2,
		fmt.Sprintf("nodeSelector: {kubernetes.io/hostname: %s}, tolerations: [{key: %s, operator: Exists}]", o.node.name, node.Taint)))
	r.initial[o.node] = "false"
	return o
}

// deployment notes the values that an object starts with, and returns its manifest.
func (r *rig) deployment(object field, replicas int, pod string) string {
	for k, value := range map[key]string{keyReplicas: fmt.Sprint(replicas), keyImage: imageName + "1", keyPaused: "false", keyHold: "false"} {
		r.initial[object.with(k)] = value
	}
	return fmt.Sprintf(workload, "Deployment", object.name, replicas, pod)
}

// in returns the field of the same name in a cluster.
func (f field) in(cluster string) field { return field{cluster, f.namespace, f.name, f.key} }

// where is what a person types to name the field's cluster. Home is every desk's default.
func (f field) where() string {
	if f.cluster == home {
		return ""
	}
	return " in " + f.cluster
}

// isClusterOf reports whether a card or a view speaks of the field's cluster.
func (f field) isClusterOf(m slack.Message) bool {
	return strings.Contains(m.String(), remote) == (f.cluster == remote)
}
