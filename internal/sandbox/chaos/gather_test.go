package chaos

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// stored is an entry of an audit log that landed.
type stored struct {
	sandbox.Write
	cluster string
	byBot   bool
	// revision is twice etcd's. A removal has none, and gets the odd number after the last one that was logged before it.
	revision int64
}

func (s stored) removes() bool { return s.Verb == "delete" || s.Subresource == "eviction" }

func (r *rig) gather() evidence {
	e := evidence{
		births: r.births, deaths: r.deaths, pauses: r.pauses, outages: r.outages, stopped: r.stopped, clocksAhead: r.clocksAhead,
		initial: r.initial, declared: r.declared, pods: r.livePods(), unansweredPosts: r.unansweredPosts.snapshot(),
		silences: r.gatherSilences(), underArgoCD: slices.Collect(maps.Keys(r.inArgoCD)),
	}
	e.watched = r.gatherWatched()
	for _, d := range r.desks {
		e.requests = append(e.requests, d.requests...)
		for _, m := range r.slack.Messages(d.channel) {
			if m.User == slack.BotUser {
				e.messages = append(e.messages, message{
					channel: m.Channel, ts: m.TS, thread: m.ThreadTS, text: m.String(), status: statusOf(m), at: m.At,
					reaches: append([]string{m.OnlyFor}, m.Pings.Users...),
				})
			}
		}
	}
	values := maps.Clone(r.initial)
	for _, place := range r.clusters {
		for _, entry := range r.landed(place) {
			if entry.Resource == "configmaps" && ofWatches.MatchString(entry.Name) {
				continue
			}
			if entry.Resource == "configmaps" {
				e.records = r.addVersion(e.records, entry)
				continue
			}
			for _, each := range r.editsIn(entry, values) {
				e.writes = append(e.writes, write{each, entry.byBot, entry.revision, entry.At})
			}
		}
	}
	return e
}

func (r *rig) livePods() (uids []string) {
	pods, err := r.open.Client.CoreV1().Pods(r.open.Name).List(r.t.Context(), metav1.ListOptions{})
	r.must(err)
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp == nil {
			uids = append(uids, string(pod.UID))
		}
	}
	return uids
}

func (r *rig) violations() (all []violation) {
	for _, each := range r.slack.Violations() {
		v := violation{text: each.String()}
		if wait := each.Wait; wait != nil {
			v.waited, v.connections = span{wait.From, wait.To}, wait.Connections
		}
		all = append(all, v)
	}
	return all
}

var cardHead = regexp.MustCompile(`\A\S+ ([A-Z][a-z0-9, ]+) · `)

func statusOf(m slack.Message) string {
	if head := cardHead.FindStringSubmatch(m.String()); head != nil && !m.Ephemeral() {
		return head[1]
	}
	return ""
}

func decode[T any](r *rig, data []byte) (value T) {
	r.must(json.Unmarshal(data, &value))
	return value
}

// landed returns what the bot and everyone else wrote to a cluster, in the order in which it was stored.
func (r *rig) landed(place *place) (all []stored) {
	for _, log := range []*sandbox.AuditReader{place.botLog, place.othersLog} {
		writes, err := log.Writes()
		r.must(err)
		for _, w := range writes {
			// A schedule is judged by the records that it makes.
			if w.Landed() && w.Resource != "leases" && w.Resource != "events" && !strings.HasPrefix(w.Name, "deckhand-schedule-") {
				all = append(all, stored{Write: w, cluster: place.name, byBot: log == place.botLog})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b stored) int { return a.At.Compare(b.At) })
	var newest int64
	for i, entry := range all {
		if all[i].revision = newest + 1; !entry.removes() {
			revision, err := strconv.ParseInt(decode[metav1.PartialObjectMetadata](r, entry.Reply).ResourceVersion, 10, 64)
			r.must(err)
			all[i].revision, newest = 2*revision, max(newest, 2*revision)
		}
	}
	slices.SortStableFunc(all, func(a, b stored) int { return cmp.Compare(a.revision, b.revision) })
	return all
}

// editsIn returns what a write changed, and brings the values up to date. One of the bot's counts even if it changed nothing.
func (r *rig) editsIn(entry stored, values map[field]string) (edits []edit) {
	object := field{cluster: entry.cluster, namespace: entry.Namespace, name: entry.Name}
	switch {
	case entry.removes():
		return []edit{{object.with(keyUID), r.pinnedUID(entry), gone}}
	case entry.Resource == "appprojects":
		return r.windowEdits(entry, values)
	case entry.Resource == "applications" && (!entry.byBot || string(entry.Body) == refreshRequest):
		return nil
	case entry.Resource == "jobs":
		job := decode[batchv1.Job](r, entry.Reply)
		object.name = job.OwnerReferences[0].Name
		return []edit{{object.with(keyJob), "", job.Name}}
	case entry.Subresource == "resize":
		pod := decode[corev1.Pod](r, entry.Reply)
		object.name = pod.OwnerReferences[0].Name
		// Each new pod starts from its template's size, which its status still shows at the first resize.
		own, first := field{name: string(pod.UID), key: keyPodCPU}, values[object.with(keyCPU)]
		if statuses := pod.Status.ContainerStatuses; len(statuses) > 0 && statuses[0].Resources != nil {
			first = cpuOf(*statuses[0].Resources)
		}
		resize := edit{object.with(keyPodCPU), cmp.Or(values[own], first), cpuOf(pod.Spec.Containers[0].Resources)}
		values[own] = resize.to
		return []edit{resize}
	}
	now := r.valuesIn(entry)
	if _, heldByWindow := r.inArgoCD[object.with(keyReplicas)]; heldByWindow {
		delete(now, keyHold)
	}
	keys := slices.Sorted(maps.Keys(now))
	for _, k := range keys {
		if f := object.with(k); now[k] != values[f] {
			edits, values[f] = append(edits, edit{f, values[f], now[k]}), now[k]
		}
	}
	if len(edits) == 0 && entry.byBot {
		// Which field was meant is not known. One that a record has planned makes the better report.
		k := keys[max(0, slices.IndexFunc(keys, func(k key) bool { return k == keyMax || k == keyReplicas }))]
		return []edit{{object.with(k), now[k], now[k]}}
	}
	return edits
}

// refreshRequest is all that the bot may send to an Application here. It changes nothing.
const refreshRequest = `{"metadata":{"annotations":{"argocd.argoproj.io/refresh":"normal"}}}`

// windowEdits returns the holds that a write of the project set or released.
func (r *rig) windowEdits(entry stored, values map[field]string) (edits []edit) {
	type window struct{ Applications []string }
	windows := decode[struct {
		Spec struct{ SyncWindows []window }
	}](r, entry.Reply).Spec.SyncWindows
	for f := range r.inArgoCD {
		hold := f.with(keyHold)
		now := strconv.FormatBool(slices.ContainsFunc(windows, func(w window) bool { return w.Applications[0] == f.name }))
		if now != values[hold] {
			edits, values[hold] = append(edits, edit{hold, values[hold], now}), now
		}
	}
	if len(edits) == 0 && entry.byBot {
		r.t.Errorf("a write of the project set no hold and released none: %s", entry.Write)
	}
	return edits
}

// pinnedUID returns the precondition of a removal, or nothing if it would have taken any object of that name.
func (r *rig) pinnedUID(entry stored) string {
	options := decode[metav1.DeleteOptions](r, entry.Body)
	if eviction := decode[policyv1.Eviction](r, entry.Body); eviction.DeleteOptions != nil {
		options = *eviction.DeleteOptions
	}
	if options.Preconditions == nil || options.Preconditions.UID == nil {
		return ""
	}
	return string(*options.Preconditions.UID)
}

// valuesIn returns an object's fields after a write.
func (r *rig) valuesIn(entry stored) map[key]string {
	switch {
	case entry.Subresource == "scale":
		return map[key]string{keyReplicas: text(decode[autoscalingv1.Scale](r, entry.Reply).Spec.Replicas)}
	case entry.Resource == "deployments":
		object := decode[appsv1.Deployment](r, entry.Reply)
		template := object.Spec.Template
		return map[key]string{
			keyReplicas: text(*object.Spec.Replicas), keyPaused: strconv.FormatBool(object.Spec.Paused),
			keyStamp: template.Annotations["kubectl.kubernetes.io/restartedAt"], keyImage: template.Spec.Containers[0].Image,
			keyHold: strconv.FormatBool(object.Labels["kustomize.toolkit.fluxcd.io/reconcile"] == "disabled"),
		}
	case entry.Resource == "statefulsets":
		return map[key]string{keyCPU: cpuOf(decode[appsv1.StatefulSet](r, entry.Reply).Spec.Template.Spec.Containers[0].Resources)}
	case entry.Resource == "horizontalpodautoscalers":
		spec := decode[autoscalingv2.HorizontalPodAutoscaler](r, entry.Reply).Spec
		return map[key]string{
			keyMin: text(*spec.MinReplicas), keyMax: text(spec.MaxReplicas), keyTarget: text(*spec.Metrics[0].Resource.Target.AverageUtilization),
		}
	case entry.Resource == "cronjobs":
		return map[key]string{keySuspend: strconv.FormatBool(*decode[batchv1.CronJob](r, entry.Reply).Spec.Suspend)}
	case entry.Resource == "nodes":
		return map[key]string{keyCordon: strconv.FormatBool(decode[corev1.Node](r, entry.Reply).Spec.Unschedulable)}
	}
	r.t.Fatalf("nobody asked for %s", entry.Write)
	return nil
}

func text(n int32) string { return strconv.Itoa(int(n)) }

func cpuOf(resources corev1.ResourceRequirements) string { return resources.Requests.Cpu().String() }
