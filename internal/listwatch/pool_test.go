package listwatch

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

type widgets = Subscription[*unstructured.Unstructured]

func subscribe(pool *Pool[*unstructured.Unstructured], s *server, changed chan struct{}) *widgets {
	whole := func(object *unstructured.Unstructured) *unstructured.Unstructured { return object }
	return pool.Subscribe("widgets", From(NewLimiter(), s, metav1.ListOptions{}), whole, changed)
}

func expectObjects(t *testing.T, subscription *widgets, want string, wantCurrent bool) {
	t.Helper()
	synctest.Wait()
	objects, current := subscription.Objects()
	var names []string
	for _, object := range objects {
		names = append(names, describe(object))
	}
	if got := strings.Join(names, " "); got != want || current != wantCurrent {
		t.Errorf("got %q, current %t; want %q, current %t", got, current, want, wantCurrent)
	}
}

func TestALateSubscriberNeverSeesWhatPredatesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pool Pool[*unstructured.Unstructured]
		s := &server{versions: map[string]string{"b": "1", "a": "1"}}
		first := subscribe(&pool, s, nil)
		expectObjects(t, first, "a1 b1", true)

		// The watch has yet to tell of this write.
		s.after(0, func() { s.versions["a"], s.latency = "2", time.Second })
		changed := make(chan struct{}, 1)
		second := subscribe(&pool, s, changed)
		expectObjects(t, second, "a1 b1", false)
		expectObjects(t, first, "a1 b1", true)
		<-changed
		expectObjects(t, second, "a2 b1", true)

		first.Close()
		s.after(0, func() { s.stream.Delete(widget("b", "3")) })
		expectObjects(t, second, "a2", true)
		second.Close()
		if !s.stream.IsStopped() || len(pool.shared) > 0 {
			t.Error("the cache outlives its last subscription")
		}
	})
}

func TestOnlyASubscriberThatWasNeverAllowedIsForbidden(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pool Pool[*unstructured.Unstructured]
		s := &server{versions: map[string]string{"a": "1"}}
		early := subscribe(&pool, s, nil)
		defer early.Close()
		synctest.Wait()

		s.after(0, func() { s.listErr = errForbidden })
		late := subscribe(&pool, s, nil)
		defer late.Close()
		expectObjects(t, early, "a1", false)
		if early.Forbidden() != nil || !errors.Is(late.Forbidden(), errForbidden) {
			t.Errorf("the early one has %v, and the late one %v", early.Forbidden(), late.Forbidden())
		}

		s.after(time.Second, func() { s.listErr = nil })
		expectObjects(t, late, "a1", true)
		if late.Forbidden() != nil {
			t.Error("a refusal outlasts the grant")
		}
	})
}
