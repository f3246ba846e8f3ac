package actions

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
)

// This file says which fields each action sets, and how an inverse is made again from them.

// The paths that stand for a key of the object's spec. Those of bounds are an autoscaler's, whatever the object's kind.
const (
	pathReplicas      Path = "replicas"
	pathPaused        Path = "paused"
	pathSuspend       Path = "suspend"
	pathUnschedulable Path = "unschedulable"
	pathMin           Path = "minReplicas"
	pathMax           Path = "maxReplicas"
	pathCPUTarget     Path = "metrics"
)

// pathOtherRules is all of an autoscaler's spec but its bounds and its CPU target.
const pathOtherRules Path = "other rules"

var boundPaths = [...]Path{hpa.Min: pathMin, hpa.Max: pathMax, hpa.CPU: pathCPUTarget}

func (s Scale) fields(target Target) Fields {
	return Fields{{Object: target, Path: pathReplicas, From: numberValue(s.From), To: numberValue(&s.To)}}
}

func (Scale) with(fields Fields) Action {
	return Scale{From: fields[0].From.number(), To: *fields[0].To.number()}
}

// switchField is a boolean, which a change can only have found the other way.
func switchField(target Target, path Path, on bool) Fields {
	return Fields{{Object: target, Path: path, From: Values{"": strconv.FormatBool(!on)}, To: Values{"": strconv.FormatBool(on)}}}
}

func switchedOn(fields Fields) bool { return fields[0].To[""] == strconv.FormatBool(true) }

func (p Pause) fields(target Target) Fields   { return switchField(target, pathPaused, p.Paused) }
func (s Suspend) fields(target Target) Fields { return switchField(target, pathSuspend, s.Suspended) }
func (o Cordon) fields(target Target) Fields {
	return switchField(target, pathUnschedulable, o.Cordoned)
}

func (Pause) with(fields Fields) Action   { return Pause{Paused: switchedOn(fields)} }
func (Suspend) with(fields Fields) Action { return Suspend{Suspended: switchedOn(fields)} }
func (Cordon) with(fields Fields) Action  { return Cordon{Cordoned: switchedOn(fields)} }

func (b Bounds) fields(target Target) Fields {
	from, to := b.expected(), b.wanted()
	if b.Seen != nil && b.written() != (hpa.Values{}) {
		from, to = b.differences(b.Seen.summary())
	}
	return boundFields(target, from, to)
}

func boundFields(target Target, from, to hpa.Values) (fields Fields) {
	for bound, path := range boundPaths {
		if to[bound] != nil {
			fields = append(fields, Field{Object: target, Path: path, From: numberValue(from[bound]), To: numberValue(to[bound])})
		}
	}
	return fields
}

func (Bounds) with(fields Fields) Action { return boundsFrom(fields) }

func boundsFrom(fields Fields) Bounds {
	var from, to hpa.Values
	for _, field := range fields {
		if bound := slices.Index(boundPaths[:], field.Path); bound >= 0 {
			from[bound], to[bound] = field.From.number(), field.To.number()
		}
	}
	return boundsBetween(from, to)
}

func (e EditAutoscaler) fields(target Target) Fields {
	rules := Field{Object: target, Path: pathOtherRules, To: Values{"": e.YAML}}
	if e.Seen != nil {
		rules.From = Values{"metrics": e.Seen.Metrics, "behavior": e.Seen.Behavior}
	}
	if e.Back != nil {
		return append(e.Back.Bounds.fields(target), rules)
	}
	spec, err := hpa.ParseSpec(e.YAML)
	if err != nil || e.Seen == nil {
		return Fields{rules}
	}
	next := hpa.Summarize(spec)
	from, to := boundsOf(next).differences(e.Seen.summary())
	fields := boundFields(target, from, to)
	if len(fields) == 0 || next.Metrics != e.Seen.Metrics || next.Behavior != e.Seen.Behavior {
		fields = append(fields, rules)
	}
	return fields
}

func (e EditAutoscaler) with(fields Fields) Action {
	rules := slices.IndexFunc(fields, func(field Field) bool { return field.Path == pathOtherRules })
	switch {
	case rules < 0:
		return boundsFrom(fields)
	case e.Back == nil:
		return nil // It goes back whole or not at all.
	}
	return EditAutoscaler{YAML: fields[rules].To[""], Seen: e.Seen, Back: &ManifestBack{Rules: e.Back.Rules, Bounds: boundsFrom(fields)}}
}

// fields gives the hold's switch, which two workloads of one Application share. A pause of KEDA at another count is another hold.
func (h Hold) fields(target Target) Fields {
	_, bearer := h.bearer(target)
	path := Path("hold/" + h.Owner.Kind)
	if h.pausesKEDA() {
		bearer = h.Owner
		if h.Replicas != nil {
			path += Path("/" + strconv.Itoa(int(*h.Replicas)))
		}
	}
	bearer.Cluster = ""
	return Fields{{Object: bearer, Path: path, To: Values{"": strconv.FormatBool(!h.Release)}}}
}

// sizeFields has a field for each resource. Its request and its limit move together, since one that went back alone could cross the other.
func sizeFields(object Target, container string, from, to corev1.ResourceList) (fields Fields) {
	values := func(list corev1.ResourceList, name corev1.ResourceName) Values {
		values := Values{}
		for _, size := range []sizes.Field{sizes.Request(name), sizes.Limit(name)} {
			if amount := size.In(list); amount != nil {
				values[string(size.Key())] = amount.String()
			}
		}
		return values
	}
	for _, name := range sizes.Resources() {
		if set := values(to, name); len(set) > 0 {
			fields = append(fields, Field{Object: object, Path: Path("size/" + container + "/" + string(name)), From: values(from, name), To: set})
		}
	}
	return fields
}

func (m MakePermanent) fields(target Target) Fields {
	return sizeFields(target, m.Container, nil, sizes.Flatten(m.Resources))
}

// fields names each pod, so it does not matter whether a change named the pod or its workload.
func (r Resize) fields(target Target) (fields Fields) {
	if len(r.Each) == 0 {
		return sizeFields(target, r.Container, nil, r.wanted())
	}
	workload := r.Owner
	if target.Kind != KindPod {
		workload = target.UID
	}
	for _, part := range r.Each {
		for _, field := range sizeFields(part.target(target.Namespace), r.Container, part.From, part.To) {
			field.Workload = workload
			fields = append(fields, field)
		}
	}
	return fields
}

func (r Resize) with(fields Fields) Action {
	add := func(list corev1.ResourceList, values Values) {
		for name, amount := range values {
			list[corev1.ResourceName(name)] = resource.MustParse(amount) // sizeFields printed it
		}
	}
	var parts []PodResize
	for _, part := range r.Each {
		part.From, part.To = corev1.ResourceList{}, corev1.ResourceList{}
		for _, field := range fields {
			if field.Object.UID == part.UID {
				add(part.From, field.From)
				add(part.To, field.To)
			}
		}
		if len(part.To) > 0 {
			parts = append(parts, part)
		}
	}
	return r.only(parts)
}
