package catalog

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Labels are an object's, for a label selector to match. They are one string, as in ",app=web,team=pay,", which takes a fraction of a map.
type Labels string

func labelsOf(object metav1.Object) Labels {
	all, size := object.GetLabels(), 1
	for key, value := range all {
		size += len(key) + len(value) + 2
	}
	var text strings.Builder
	text.Grow(size)
	text.WriteByte(',')
	for key, value := range all {
		text.WriteString(key)
		text.WriteByte('=')
		text.WriteString(value)
		text.WriteByte(',')
	}
	return Labels(text.String())
}

// Lookup returns a label's value, and whether it is there.
func (l Labels) Lookup(key string) (string, bool) {
	_, rest, found := strings.Cut(string(l), ","+key+"=")
	value, _, _ := strings.Cut(rest, ",")
	return value, found
}

// Has reports whether the label is there.
func (l Labels) Has(key string) bool {
	_, found := l.Lookup(key)
	return found
}

// Get returns a label's value, or "".
func (l Labels) Get(key string) string {
	value, _ := l.Lookup(key)
	return value
}
