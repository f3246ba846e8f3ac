package actions

import "strconv"

// boundField is one of the three values that Bounds sets.
type boundField int

const (
	boundMin boundField = iota
	boundMax
	boundCPU
)

var boundFields = [...]boundField{boundMin, boundMax, boundCPU}

// boundSet holds a value or nil for each boundField.
type boundSet [len(boundFields)]*int32

func (f boundField) of(seen *SeenAutoscaler) int32 {
	return [...]int32{seen.Min, seen.Max, seen.CPU}[f]
}

// key is the field of the spec that holds the value.
func (f boundField) key() string {
	return [...]string{"minReplicas", "maxReplicas", "metrics"}[f]
}

func (f boundField) label() string {
	return [...]string{"Minimum replicas", "Maximum replicas", "Target CPU %"}[f]
}

func (f boundField) format(value int32) string {
	if f == boundCPU && value == 0 {
		return "none"
	}
	return strconv.Itoa(int(value))
}

func (f boundField) edit(from, to int32) Edit {
	return Edit{Field: f.label(), From: f.format(from), To: f.format(to)}
}
