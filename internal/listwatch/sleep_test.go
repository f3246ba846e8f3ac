package listwatch

import (
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The fake server takes no wires. The catalog's tests have caches asleep on a real one.
func TestACacheThatGetsNoWireStaysAwake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{versions: map[string]string{"a": "1"}, listErr: errAway}
		cache := New(From(NewLimiter(), s, metav1.ListOptions{}), describe, Options[string]{})
		go RunSleeping(t.Context(), []*Cache[string]{cache})
		s.after(time.Second, func() {})
		s.after(2*sleepAfter, func() { s.listErr = nil })
		s.after(0, func() { s.stream.Modify(widget("a", "2")) })
		if got, _ := cache.Get("", "a"); got != "a2" || cache.Status().State != Live {
			t.Errorf("it has %q, and is %+v", got, cache.Status())
		}
	})
}

func TestAWatchIsQuietOnlyAfterItsLastChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{}
		cache := New(From(nil, s, metav1.ListOptions{}), describe, Options[string]{})
		pace := newPace()
		listed, _ := cache.tryList(t.Context(), pace)
		go func() {
			time.Sleep(sleepAfter / 2)
			s.after(sleepAfter/2, func() { s.stream.Add(widget("a", "2")) })
			s.after(0, func() { s.stream.Action("BOOKMARK", widget("", "3")) })
		}()
		began := time.Now()
		version, isQuiet := cache.follow(t.Context(), listed, pace.retry, sleepAfter)
		if took := time.Since(began); !isQuiet || version != "3" || took != sleepAfter*3/2 {
			t.Errorf("after %s: quiet %v, at version %q", took, isQuiet, version)
		}
	})
}
