package follow

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/argo"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

func TestALostUpdateStallsAndSaysWhatToDo(t *testing.T) {
	t.Parallel()
	for status, lost := range map[string]bool{
		`"observedGeneration":"1"`:                                                 true,
		`"observedGeneration":"2"`:                                                 false,
		`"observedGeneration":"2","abort":true`:                                    true,
		`"observedGeneration":"2","abort":true,"abortedAt":"2026-01-01T00:00:00Z"`: false,
		`"observedGeneration":"2","abortedAt":"2026-01-01T00:00:00Z"`:              true,
		`"observedGeneration":"2","controllerPause":true`:                          true,
		`"observedGeneration":"2","promoteFull":true,"pauseConditions":[{}]`:       true,
	} {
		object := new(unstructured.Unstructured)
		const head = `"kind":"Rollout","metadata":{"name":"api","namespace":"shop","generation":2}`
		if err := object.UnmarshalJSON([]byte(`{` + head + `,"status":{` + status + `}}`)); err != nil {
			t.Fatal(err)
		}
		rollout, err := argo.Decode(object)
		if err != nil {
			t.Fatal(err)
		}
		var watch unheededWatch
		now := Snapshot{Now: time.Now(), Workload: &kube.Workload{Object: rollout}}
		stallsAfter := func(wait time.Duration, version string) bool {
			now.Now = now.Now.Add(wait)
			rollout.SetResourceVersion(version)
			progress := watch.mark(now, actions.Progress{State: actions.Working}, nil)
			return progress.State == actions.Stalled && strings.Contains(progress.Cause, "kubectl -n shop annotate rollout api")
		}
		if stallsAfter(0, "1") || stallsAfter(patience, "2") {
			t.Errorf("%s: it stalls while the Rollout is being written", status)
		}
		if stalls := stallsAfter(patience, "2"); stalls != lost {
			t.Errorf("%s: stalls = %t, want %t", status, stalls, lost)
		}
	}
}
