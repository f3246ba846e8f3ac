package jobs

import (
	"slices"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestFailsWithout(t *testing.T) {
	t.Parallel()
	const spared = "{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}"
	const strict = "{action: FailJob, onExitCodes: {operator: NotIn, values: [42]}}"
	for _, test := range []struct {
		job              string
		pods             int
		evicted, deleted bool
	}{
		{"spec: {}", 1, false, false},
		{"spec: {backoffLimit: 0}", 1, true, true},
		{"spec: {backoffLimit: 0}", 0, false, false},
		{"spec: {backoffLimit: 1}", 1, false, false},
		{"spec: {backoffLimit: 1}", 2, true, true},
		{"{spec: {backoffLimit: 3}, status: {failed: 3}}", 1, true, true},
		{"spec: {backoffLimit: 0, podFailurePolicy: {rules: [" + spared + "]}}", 1, false, true},
		{"spec: {podFailurePolicy: {rules: [" + spared + "," + strict + "]}}", 1, false, true},
		{"spec: {podFailurePolicy: {rules: [" + strict + "," + spared + "]}}", 1, true, true},
		{"spec: {podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [42]}}]}}", 1, false, false},
		{"spec: {backoffLimit: 0, podFailurePolicy: {rules: [{action: Ignore, onExitCodes: {operator: In, values: [143]}}]}}", 1, true, true},
		{"spec: {backoffLimit: 2147483647, backoffLimitPerIndex: 0}", 1, true, true},
		{"spec: {backoffLimit: 2147483647, backoffLimitPerIndex: 1}", 3, false, false},
	} {
		job := new(batchv1.Job)
		if err := yaml.UnmarshalStrict([]byte(test.job), job); err != nil {
			t.Fatal(err)
		}
		pods := slices.Repeat([]*corev1.Pod{{}}, test.pods)
		evicted, deleted := FailsWithout(job, pods, true), FailsWithout(job, pods, false)
		if evicted != test.evicted || deleted != test.deleted {
			t.Errorf("%s without %d pods: got %t if evicted and %t if deleted", test.job, test.pods, evicted, deleted)
		}
	}
}
