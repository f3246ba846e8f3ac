package follow

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

func TestLastServed(t *testing.T) {
	t.Parallel()
	type release struct {
		// image is also its name and its pods' hash. A trailing ' marks a restart of it.
		image string
		age   time.Duration
		pod   corev1.PodStatus
	}
	const day, minute = 24 * time.Hour, time.Minute
	var (
		now  = time.Now()
		none = corev1.PodStatus{Phase: corev1.PodSucceeded}
		well = corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
		ill  = corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{
			{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}},
		}}
	)
	for name, test := range map[string]struct {
		// history is newest first, by number.
		history []release
		want    string
	}{
		"two bad deploys, and the old pods serve": {[]release{{"c", minute, ill}, {"b", day, ill}, {"a", 2 * day, well}}, "a"},
		"two bad deploys, and no old pod is left": {[]release{{"c", minute, ill}, {"b", 3 * minute, none}, {"a", day, none}}, "a"},
		"one bad deploy": {[]release{{"c", minute, ill}, {"b", day, none}, {"a", 2 * day, none}}, "b"},
		"never back to what was rolled back from": {[]release{{"b", 3 * minute, ill}, {"c", minute, none}, {"a", 5 * minute, none}}, "a"},
		"nothing else to try":                     {[]release{{"b", 3 * minute, ill}, {"c", minute, none}}, ""},
		"Git put the bad release back":            {[]release{{"b", minute, ill}, {"a", day, none}}, "a"},
		"a restart is no release":                 {[]release{{"b'", minute, ill}, {"b", day, well}, {"a", 2 * day, none}}, ""},
		"a restart did not cure it":               {[]release{{"b'", minute, ill}, {"b", time.Hour, none}, {"a", day, none}}, "a"},
	} {
		s := Snapshot{Now: now}
		var revisions []kube.Revision
		for _, each := range test.history {
			template := &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Image: each.image[:1]}}}}
			template.Annotations = map[string]string{podspec.RestartAnnotation: each.image[1:]}
			object := metav1.ObjectMeta{Name: "web-" + each.image, CreationTimestamp: metav1.NewTime(now.Add(-each.age))}
			revisions = append(revisions, kube.NewRevision(&object, int64(len(test.history)-len(revisions)), template))
			labels := map[string]string{appsv1.DefaultDeploymentUniqueLabelKey: each.image}
			s.Pods = append(s.Pods, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Status: each.pod})
		}
		s.Workload = &kube.Workload{Template: revisions[0].Template}
		goal, _, ok := LastServed(s, revisions)
		if ok != (test.want != "") || ok && goal.Name != "web-"+test.want {
			t.Errorf("%s: got %q, %t; want %q", name, goal.Name, ok, test.want)
		}
	}
}
