package sizes

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Describe words a list, as in "CPU request 1, CPU limit 2".
func Describe(values corev1.ResourceList) string {
	return DescribeFields(values, FieldsIn(values))
}

// DescribeFields words just these fields of a list.
func DescribeFields(values corev1.ResourceList, fields []Field) string {
	var parts []string
	for _, field := range fields {
		parts = append(parts, field.Label()+" "+field.Show(values))
	}
	return strings.Join(parts, ", ")
}

// DescribeMismatch sets expected against found, for those of the fields that differ.
func DescribeMismatch(expected, found corev1.ResourceList, fields []Field) string {
	var parts []string
	for _, field := range fields {
		if !field.Matches(expected, found) {
			parts = append(parts, fmt.Sprintf("%s expected %s, found %s", field.Label(), field.Show(expected), field.Show(found)))
		}
	}
	return strings.Join(parts, "; ")
}

// DescribeGap sets desired against applied, in brackets, where they differ.
func DescribeGap(desired, applied corev1.ResourceList) string {
	var parts []string
	for _, field := range FieldsIn(desired) {
		if !field.Matches(desired, applied) {
			parts = append(parts, fmt.Sprintf("%s %s desired, %s applied", field.Label(), field.Show(desired), field.Show(applied)))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(parts, "; ") + ")"
}
