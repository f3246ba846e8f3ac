package actions

import (
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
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
		s := snapshot{now: now}
		var revisions []storedRevision
		for _, each := range test.history {
			template := &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Image: each.image[:1]}}}}
			template.Annotations = map[string]string{podspec.RestartAnnotation: each.image[1:]}
			object := metav1.ObjectMeta{Name: "web-" + each.image, CreationTimestamp: metav1.NewTime(now.Add(-each.age))}
			revisions = append(revisions, newStoredRevision(&object, int64(len(test.history)-len(revisions)), template))
			labels := map[string]string{appsv1.DefaultDeploymentUniqueLabelKey: each.image}
			s.pods = append(s.pods, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Status: each.pod})
		}
		s.workload = &workload{template: revisions[0].template}
		goal, _, ok := lastServed(s, revisions)
		if ok != (test.want != "") || ok && goal.name != "web-"+test.want {
			t.Errorf("%s: got %q, %t; want %q", name, goal.name, ok, test.want)
		}
	}
}

func TestTheLastChangeIsPlacedBesideTheTrouble(t *testing.T) {
	t.Parallel()
	now := time.Now()
	came := now.Add(-30 * time.Minute)
	revision := func(number int64, image string, created time.Time) storedRevision {
		template := &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: image}}}}
		return newStoredRevision(&metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(created)}, number, template)
	}
	revisions := []storedRevision{revision(2, "app:2", came), revision(1, "app:1", came.Add(-time.Hour))}
	s := snapshot{now: now, workload: &workload{apiObject: &appsv1.Deployment{}, template: revisions[0].template}}
	for since, want := range map[time.Time]string{
		came.Add(time.Second):       "Just before came revision 2: ",
		came.Add(20 * time.Minute):  "Revision 2 came 20m before: ",
		came.Add(-10 * time.Minute): "The trouble is older than revision 2, which came 10m later: ",
		{}:                          "Revision 2 came 30m ago: ",
	} {
		if got := describeLastChange(s, revisions, since); !strings.HasPrefix(got, want) || !strings.Contains(got, "app:1 → app:2") {
			t.Errorf("got %q, want %q and the images", got, want)
		}
	}
	if got := describeLastChange(s, revisions, came.Add(2*time.Hour)); got != "" {
		t.Errorf("a revision that served for two hours is named: %q", got)
	}
}
