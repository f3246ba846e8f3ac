package chaos

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// storedRecord is the part of the journal's format that the checks need.
type storedRecord struct {
	ID, Owner, Reason string
	Closed            bool
	Asker, Assignee   struct{ ID string }
	Card              struct{ Channel, Thread, Message, Successor string }
	Outline           *storedPlan
	Steps             []storedStep
	Park              *struct{}
	Timing            struct {
		Booking struct {
			Timetable struct{ First struct{ Start time.Time } }
		}
		Run struct {
			Schedule string
			Start    time.Time
		}
	}
}

type storedStep struct {
	State    string
	Hold     bool
	Followed bool
	Plan     storedPlan
	Progress struct{ State string }
	Timer    struct {
		State    string
		Deadline time.Time
		Absorbs  []struct{ ID string }
	}
}

type storedPlan struct {
	Change, Inverse storedChange
	Right, Settled  string
	Edits           []struct{ Field, From, To string }
}

type storedChange struct {
	Target struct{ Namespace, Name, UID string }
	Action string
	Values json.RawMessage
}

// addVersion adds what one write to the journal says of each step.
func (r *rig) addVersion(records []record, entry stored) []record {
	s := decode[storedRecord](r, []byte(decode[corev1.ConfigMap](r, entry.Reply).Data["record.json"]))
	head := max(0, slices.IndexFunc(s.Steps, func(step storedStep) bool { return !step.Hold }))
	for n, step := range s.Steps {
		plan := r.planned(entry.cluster, step.Plan)
		// A hold can be put in front of a step that was stored earlier, so a step is known by its field.
		i := slices.IndexFunc(records, func(each record) bool { return each.id == s.ID && each.plan.field == plan.field })
		if i < 0 {
			i, records = len(records), append(records, record{
				id: s.ID, asker: s.Asker.ID, channel: s.Card.Channel, thread: s.Card.Thread, reason: s.Reason, plan: plan,
				pod: r.resizedPod(step.Plan.Change), parks: s.Park != nil,
				booking: booking{s.Timing.Booking.Timetable.First.Start}, run: run{s.Timing.Run.Schedule, s.Timing.Run.Start},
			})
		}
		v := version{
			revision: entry.revision, at: entry.At, state: step.State, timer: step.Timer.State, progress: step.Progress.State,
			owner: s.Owner, closed: s.Closed, followed: step.Followed, message: s.Card.Message, successor: s.Card.Successor,
			assignee: s.Assignee.ID, deadline: step.Timer.Deadline, back: r.editOf(step.Plan.Inverse).to,
		}
		for _, absorbed := range step.Timer.Absorbs {
			v.absorbs = append(v.absorbs, absorbed.ID)
		}
		each := &records[i]
		each.step, each.heads, each.outlined, each.settled = n, n == head, s.Outline != nil, step.Plan.Settled != ""
		each.versions = append(each.versions, v)
	}
	return records
}

func (r *rig) planned(cluster string, plan storedPlan) edit {
	e, target := r.editOf(plan.Change), plan.Change.Target
	e.cluster, e.namespace, e.name = cluster, target.Namespace, target.Name
	if plan.Right == "freeze" {
		e.name, e.key = "", keyFreeze
	}
	// A rollback pins its templates by their digests, so the images are only among its edits.
	for _, shown := range plan.Edits {
		if e.key == keyImage && strings.HasPrefix(shown.From, imageName) {
			e.from, e.to = shown.From, shown.To
		}
	}
	return e
}

func (r *rig) resizedPod(change storedChange) string {
	if change.Action != "resize" {
		return ""
	}
	return decode[struct{ Each []struct{ UID string } }](r, change.Values).Each[0].UID
}

// editOf returns the key and the values of a change.
func (r *rig) editOf(change storedChange) edit {
	of := func(k key, from, to string) edit { return edit{field{key: k}, from, to} }
	turn := func(k key, on bool) edit { return of(k, strconv.FormatBool(!on), strconv.FormatBool(on)) }
	type bounds struct{ Min, Max int32 }
	switch change.Action {
	case "scale":
		v := decode[struct{ From, To int32 }](r, change.Values)
		return of(keyReplicas, text(v.From), text(v.To))
	case "restart":
		v := decode[struct{ Seen, Stamp string }](r, change.Values)
		return of(keyStamp, v.Seen, v.Stamp)
	case "bounds":
		v := decode[struct {
			bounds
			Seen bounds
		}](r, change.Values)
		// People change one bound at a time.
		if v.Min != 0 && v.Min != v.Seen.Min {
			return of(keyMin, text(v.Seen.Min), text(v.Min))
		}
		return of(keyMax, text(v.Seen.Max), text(v.Max))
	case "edit-autoscaler":
		v := decode[struct {
			YAML string
			Seen bounds
		}](r, change.Values)
		var spec struct{ MaxReplicas int32 }
		r.must(yaml.Unmarshal([]byte(v.YAML), &spec))
		return of(keyMax, text(v.Seen.Max), text(spec.MaxReplicas))
	case "resize":
		pod := decode[struct {
			Each []struct{ From, To map[string]string }
		}](r, change.Values).Each[0]
		return of(keyPodCPU, pod.From["requests.cpu"], pod.To["requests.cpu"])
	case "make-permanent":
		v := decode[struct{ Seen, Resources corev1.ResourceRequirements }](r, change.Values)
		return of(keyCPU, cpuOf(v.Seen), cpuOf(v.Resources))
	case "rollback":
		return of(keyImage, "", "")
	case "evict", "delete-pod", "delete":
		return of(keyUID, change.Target.UID, gone)
	case "run":
		return of(keyJob, "", decode[struct{ Job string }](r, change.Values).Job)
	case "pause":
		return turn(keyPaused, decode[struct{ Paused bool }](r, change.Values).Paused)
	case "suspend":
		return turn(keySuspend, decode[struct{ Suspended bool }](r, change.Values).Suspended)
	case "cordon":
		return turn(keyCordon, decode[struct{ Cordoned bool }](r, change.Values).Cordoned)
	case "silence":
		return turn(keySilence, !decode[struct{ End bool }](r, change.Values).End)
	case "hold":
		return turn(keyHold, !decode[struct{ Release bool }](r, change.Values).Release)
	}
	return edit{}
}
