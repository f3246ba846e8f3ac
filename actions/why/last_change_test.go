package why

import (
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

func TestTheLastChangeIsPlacedBesideTheTrouble(t *testing.T) {
	t.Parallel()
	now := time.Now()
	came := now.Add(-30 * time.Minute)
	revision := func(number int64, image string, created time.Time) kube.Revision {
		template := &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: image}}}}
		return kube.NewRevision(&metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(created)}, number, template)
	}
	revisions := []kube.Revision{revision(2, "app:2", came), revision(1, "app:1", came.Add(-time.Hour))}
	s := follow.Snapshot{Now: now, Workload: &kube.Workload{Object: &appsv1.Deployment{}, Template: revisions[0].Template}}
	for since, want := range map[time.Time]string{
		came.Add(time.Second):       "This began right after revision 2: ",
		came.Add(20 * time.Minute):  "This began 20m after revision 2: ",
		came.Add(-10 * time.Minute): "The trouble is older than revision 2, which came 10m later: ",
		{}:                          "Revision 2 was deployed 30m ago: ",
	} {
		if got := describeLastChange(s, revisions, since); !strings.HasPrefix(got, want) || !strings.Contains(got, "app image 1 → 2") {
			t.Errorf("got %q, want %q and the images", got, want)
		}
	}
	if got := describeLastChange(s, revisions, came.Add(2*time.Hour)); got != "" {
		t.Errorf("a revision that served for two hours is named: %q", got)
	}
}
