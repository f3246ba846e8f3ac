package chaos

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// stored is an entry of the audit log that landed, with etcd's revision of it.
type stored struct {
	sandbox.Write
	byBot    bool
	revision int64
}

func (r *rig) gather() evidence {
	e := evidence{deaths: r.deaths, outages: r.outages, unansweredPosts: r.unansweredPosts.snapshot()}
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
	log := slices.Concat(r.landed(r.botLog), r.landed(r.colleagueLog))
	slices.SortStableFunc(log, func(a, b stored) int { return cmp.Compare(a.revision, b.revision) })
	values := maps.Clone(r.initial)
	for _, entry := range log {
		if entry.Resource == "configmaps" {
			e.records = r.addVersion(e.records, entry)
			continue
		}
		main, now := r.valuesIn(entry)
		for key, value := range now {
			// A write counts even if it changed nothing, and so does whatever else it changed.
			if f := (field{entry.Namespace, entry.Name, key}); value != values[f] || key == main && entry.byBot {
				e.writes = append(e.writes, write{edit{f, values[f], value}, entry.byBot, entry.revision, entry.At})
				values[f] = value
			}
		}
	}
	return e
}

var cardHead = regexp.MustCompile(`\A\S+ ([A-Z][a-z ]+) · `)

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

func (r *rig) landed(log *sandbox.AuditReader) (all []stored) {
	writes, err := log.Writes()
	r.must(err)
	for _, w := range writes {
		if w.Landed() && w.Resource != "leases" && w.Resource != "events" {
			revision, err := strconv.ParseInt(decode[metav1.PartialObjectMetadata](r, w.Reply).ResourceVersion, 10, 64)
			r.must(err)
			all = append(all, stored{w, log == r.botLog, revision})
		}
	}
	return all
}

// valuesIn returns an object's fields after a write, and the one that such a write is for.
func (r *rig) valuesIn(entry stored) (main string, values map[string]string) {
	switch {
	case entry.Subresource == "scale":
		return keyReplicas, map[string]string{keyReplicas: text(decode[autoscalingv1.Scale](r, entry.Reply).Spec.Replicas)}
	case entry.Resource == "deployments":
		spec := decode[appsv1.Deployment](r, entry.Reply).Spec
		stamp := spec.Template.Annotations["kubectl.kubernetes.io/restartedAt"]
		return keyStamp, map[string]string{keyReplicas: text(*spec.Replicas), keyStamp: stamp}
	case entry.Resource == "horizontalpodautoscalers":
		spec := decode[autoscalingv2.HorizontalPodAutoscaler](r, entry.Reply).Spec
		return keyMax, map[string]string{keyMax: text(spec.MaxReplicas), keyCPU: text(*spec.Metrics[0].Resource.Target.AverageUtilization)}
	}
	r.t.Fatalf("nobody asked for %s", entry.Write)
	return "", nil
}

func text(n int32) string { return strconv.Itoa(int(n)) }

// storedRecord is the part of the journal's format that the checks need.
type storedRecord struct {
	ID, State, Owner string
	Closed           bool
	Asker            struct{ ID string }
	Card             struct{ Channel, Thread, Message, Successor string }
	Plan             struct{ Change, Inverse storedChange }
	Progress         struct{ State string }
	Timer            struct {
		State   string
		Absorbs []struct{ ID string }
	}
}

type storedChange struct {
	Target struct{ Namespace, Name string }
	Action string
	Values json.RawMessage
}

func (r *rig) addVersion(records []record, entry stored) []record {
	s := decode[storedRecord](r, []byte(decode[corev1.ConfigMap](r, entry.Reply).Data["record.json"]))
	i := slices.IndexFunc(records, func(each record) bool { return each.id == s.ID })
	if i < 0 {
		first := record{id: s.ID, asker: s.Asker.ID, channel: s.Card.Channel, thread: s.Card.Thread, plan: r.editOf(s.Plan.Change)}
		i, records = len(records), append(records, first)
	}
	v := version{
		revision: entry.revision, at: entry.At, state: s.State, timer: s.Timer.State, progress: s.Progress.State, owner: s.Owner,
		closed: s.Closed, back: r.editOf(s.Plan.Inverse).to, message: s.Card.Message, successor: s.Card.Successor,
	}
	for _, absorbed := range s.Timer.Absorbs {
		v.absorbs = append(v.absorbs, absorbed.ID)
	}
	records[i].versions = append(records[i].versions, v)
	return records
}

func (r *rig) editOf(change storedChange) edit {
	on := func(key string) field { return field{change.Target.Namespace, change.Target.Name, key} }
	switch change.Action {
	case "scale":
		v := decode[struct{ From, To int32 }](r, change.Values)
		return edit{on(keyReplicas), text(v.From), text(v.To)}
	case "restart":
		v := decode[struct{ Seen, Stamp string }](r, change.Values)
		return edit{on(keyStamp), v.Seen, v.Stamp}
	case "bounds":
		v := decode[struct {
			Max  int32
			Seen struct{ Max int32 }
		}](r, change.Values)
		return edit{on(keyMax), text(v.Seen.Max), text(v.Max)}
	}
	return edit{}
}
