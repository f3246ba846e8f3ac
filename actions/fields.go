package actions

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// Field is a part of an object that a change sets. It is the one definition of "the same field": which timer a change ends or merges
// with, and which write it waits for, all follow from it.
type Field struct {
	// Object has no cluster, since a cluster's name is a setting and can change.
	Object Target
	// Workload is set where the object is one of a workload's pods. The same path of that workload then stands for it too.
	Workload types.UID
	Path     Path
	// From is what the change expects to find, as far as it knows, and To is what it sets.
	From, To Values
}

// Path names values that move together, such as a request and its limit. It covers the paths that go on from it after a slash.
type Path string

func (p Path) covers(other Path) bool { return strings.HasPrefix(string(other)+"/", string(p)+"/") }

// Values are a field's values by name. Most fields have one, whose name is empty.
type Values map[string]string

// agree reports whether every value that both have is equal.
func (v Values) agree(other Values) bool {
	for name, value := range v {
		if theirs, has := other[name]; has && theirs != value {
			return false
		}
	}
	return true
}

// over returns the values, and those of base that they lack.
func (v Values) over(base Values) Values {
	merged := Values{}
	maps.Copy(merged, base)
	maps.Copy(merged, v)
	return merged
}

func numberValue(number *int32) Values {
	if number == nil {
		return nil
	}
	return Values{"": strconv.Itoa(int(*number))}
}

func (v Values) number() *int32 {
	number, err := strconv.ParseInt(v[""], 10, 32)
	if err != nil {
		return nil
	}
	return new(int32(number))
}

// Overlaps reports whether a write of one field touches the other.
func (f Field) Overlaps(other Field) bool {
	isPodOf := func(pod, workload Field) bool { return pod.Workload != "" && pod.Workload == workload.Object.UID }
	return (f.Path.covers(other.Path) || other.Path.covers(f.Path)) && (f.Object == other.Object || isPodOf(f, other) || isPodOf(other, f))
}

func (f Field) is(other Field) bool { return f.Path == other.Path && f.Object == other.Object }

// Fields is a set of fields.
type Fields []Field

// Overlap reports whether any field of one set touches any of the other.
func (fields Fields) Overlap(others Fields) bool {
	return slices.ContainsFunc(fields, func(field Field) bool { return slices.ContainsFunc(others, field.Overlaps) })
}

// Interfere reports whether a write of one set has to wait for a write of the other: they overlap, or they constrain each other, as
// the parts of one autoscaler do.
func (fields Fields) Interfere(others Fields) bool {
	ofAutoscaler := func(field Field) bool {
		return field.Path == pathOtherRules || slices.Contains(boundPaths[:], field.Path)
	}
	return slices.ContainsFunc(fields, func(field Field) bool {
		return slices.ContainsFunc(others, func(other Field) bool {
			return field.Overlaps(other) || field.Object == other.Object && ofAutoscaler(field) && ofAutoscaler(other)
		})
	})
}

// Without returns the fields that none of the others touches.
func (fields Fields) Without(others Fields) Fields {
	return slices.DeleteFunc(slices.Clone(fields), func(field Field) bool { return slices.ContainsFunc(others, field.Overlaps) })
}

// Equal reports whether both set the same fields from and to the same values.
func (fields Fields) Equal(others Fields) bool {
	return slices.EqualFunc(fields, others, func(a, b Field) bool { return a.is(b) && maps.Equal(a.From, b.From) && maps.Equal(a.To, b.To) })
}

// fieldSetter is an action that sets values which can be borrowed for a time.
type fieldSetter interface {
	fields(target Target) Fields
}

// rebuilder is an inverse that can be made again from some of its fields, or from other values of them.
type rebuilder interface {
	with(fields Fields) Action
}

// Fields returns what the change sets, or would if it were not so already. It is empty for one that no timer cares about, such as a
// restart.
func (c Change) Fields() Fields {
	setter, sets := c.Action.(fieldSetter)
	if !sets {
		return nil
	}
	c.Target.Cluster = ""
	return setter.fields(c.Target)
}

// with returns the inverse that sets just these fields, or nil if there is none.
func (c Change) with(fields Fields) *Change {
	if len(fields) == 0 {
		return nil
	}
	if inverse, ok := c.Action.(rebuilder); ok {
		if c.Action = inverse.with(fields); c.Action == nil {
			return nil
		}
	}
	return &c
}

// Without returns what an inverse is left to put back once somebody else has had the last word on the given fields. That is nil if
// nothing is left.
func (c Change) Without(taken Fields) *Change {
	if own := c.Fields(); own.Overlap(taken) {
		return c.with(own.Without(taken))
	}
	return &c
}

// Stack joins the inverse of a later plan to an earlier inverse. Where the plan starts from a value that the earlier change left,
// stacked returns that field to what it was before both, and taken has the field. If taken is empty, stacked is the plan's own inverse.
func Stack(earlier Change, later Plan) (stacked Change, taken Fields) {
	found, back := later.Change.Fields(), later.Inverse.Fields()
	for _, borrowed := range earlier.Fields() {
		i, j := slices.IndexFunc(found, borrowed.is), slices.IndexFunc(back, borrowed.is)
		if i < 0 || j < 0 || !found[i].From.agree(borrowed.From) {
			continue
		}
		back[j].From, back[j].To = back[j].From.over(borrowed.From), borrowed.To.over(back[j].To)
		taken = append(taken, borrowed)
	}
	if len(taken) == 0 {
		return *later.Inverse, nil
	}
	return *later.Inverse.with(back), taken
}

// Reached returns the fields of the plan that its write did set.
func (p Plan) Reached(receipt Receipt) Fields {
	return slices.DeleteFunc(p.Change.Fields(), func(field Field) bool { return slices.Contains(receipt.Missed, field.Object.UID) })
}

// InverseAfter returns the plan's inverse, made to expect the old values of the objects that its write missed. It still puts those back,
// since it may have taken them over from an earlier timer.
func (p Plan) InverseAfter(receipt Receipt) *Change {
	if p.Inverse == nil || len(receipt.Missed) == 0 {
		return p.Inverse
	}
	back := p.Inverse.Fields()
	for _, field := range p.Change.Fields() {
		if i := slices.IndexFunc(back, field.is); i >= 0 && slices.Contains(receipt.Missed, field.Object.UID) {
			back[i].From = field.From.over(back[i].From)
		}
	}
	return p.Inverse.with(back)
}

// WaitsFor reports whether an inverse cannot be applied before the other one is: a maximum cannot go back below a minimum that is still
// borrowed, nor a minimum above such a maximum. Two inverses never wait for each other.
func (c Change) WaitsFor(other Change) bool {
	crosses := func(least, most Values) bool {
		return least.number() != nil && most.number() != nil && *least.number() > *most.number()
	}
	for _, own := range c.Fields() {
		for _, theirs := range other.Fields() {
			switch {
			case own.Object != theirs.Object:
			case own.Path == pathMax && theirs.Path == pathMin && crosses(theirs.From, own.To) && !crosses(theirs.To, own.To),
				own.Path == pathMin && theirs.Path == pathMax && crosses(own.To, theirs.From) && !crosses(own.To, theirs.To):
				return true
			}
		}
	}
	return false
}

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

// switchField is a boolean, which a change can only have found the other way.
func switchField(target Target, path Path, on bool) Fields {
	return Fields{{Object: target, Path: path, From: Values{"": strconv.FormatBool(!on)}, To: Values{"": strconv.FormatBool(on)}}}
}

func switchedOn(fields Fields) bool { return fields[0].To[""] == strconv.FormatBool(true) }
