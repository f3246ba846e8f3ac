package listwatch

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
)

// These tests inject faults, on a fake clock. The tests of the catalog and of the followers run the loop on a real API server.

var (
	errAway      = errors.New("connection refused")
	errForbidden = apierrors.NewForbidden(schema.GroupResource{Resource: "widgets"}, "", errors.New("no role"))
)

// server serves unstructured objects in pages. A page shows the moment at which it was asked for.
type server struct {
	mu                sync.Mutex
	versions          map[string]string
	listErr, watchErr error
	latency           time.Duration
	stream            *watch.RaceFreeFakeWatcher
	resumedFrom       string

	pages, inFlight, mostInFlight int
}

func widget(name, version string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetName(name)
	object.SetResourceVersion(version)
	return object
}

func describe(object *unstructured.Unstructured) string {
	return object.GetName() + object.GetResourceVersion()
}

func (s *server) List(_ context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	list, names := &unstructured.UnstructuredList{}, slices.Sorted(maps.Keys(s.versions))
	first, _ := strconv.Atoi(options.Continue)
	if end := first + int(options.Limit); end < len(names) {
		names = names[:end]
		list.SetContinue(strconv.Itoa(end))
	}
	for _, name := range names[first:] {
		list.Items = append(list.Items, *widget(name, s.versions[name]))
	}
	s.pages++
	s.inFlight++
	s.mostInFlight = max(s.mostInFlight, s.inFlight)
	latency := s.latency
	s.mu.Unlock()
	time.Sleep(latency)
	s.mu.Lock()
	s.inFlight--
	return list, s.listErr
}

func (s *server) Watch(_ context.Context, options metav1.ListOptions) (watch.Interface, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stream, s.resumedFrom = watch.NewRaceFreeFake(), options.ResourceVersion
	return s.stream, s.watchErr
}

// after makes an edit, and lets so much time pass.
func (s *server) after(passed time.Duration, edit func()) {
	s.mu.Lock()
	edit()
	s.mu.Unlock()
	time.Sleep(passed)
	synctest.Wait()
}

// reader runs a cache, and notes what it is told.
type reader struct {
	*Cache[string]
	t    *testing.T
	told chan string
}

func startReader(t *testing.T, s *server, forget bool) reader {
	r := reader{t: t, told: make(chan string, 100)}
	r.Cache = New(From(NewLimiter(), s, metav1.ListOptions{Limit: 2}), describe, Options[string]{
		OnPut:               func(value string) { r.told <- "+" + value },
		OnDelete:            func(value string) { r.told <- "-" + value },
		ForgetWhenForbidden: forget,
	})
	go r.Run(t.Context())
	synctest.Wait()
	return r
}

func (r reader) expect(state State, content, news string) {
	r.t.Helper()
	var told []string
	for len(r.told) > 0 {
		told = append(told, <-r.told)
	}
	held := strings.Join(slices.Sorted(r.All()), " ")
	if got := r.Status().State; got != state || held != content || strings.Join(told, " ") != news {
		r.t.Errorf("state %d, holding %q, told %q; want %d, %q, %q", got, held, told, state, content, news)
	}
}

func TestCacheThroughAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{versions: map[string]string{"a": "1", "b": "2", "c": "3"}}
		r := startReader(t, s, false)
		r.expect(Live, "a1 b2 c3", "+a1 +b2 +c3")

		s.after(time.Minute, func() { s.stream.Modify(widget("a", "4")); s.stream.Delete(widget("b", "5")) })
		r.expect(Live, "a4 c3", "+a4 -b2")
		s.after(time.Minute, func() { s.stream.Stop() })
		if s.pages != 2 || s.resumedFrom != "5" {
			t.Errorf("after a watch timed out: %d pages, resumed from %q", s.pages, s.resumedFrom)
		}

		s.after(time.Hour, func() { s.listErr, s.watchErr = errAway, errAway; s.stream.Stop() })
		r.expect(Stale, "a4 c3", "")
		s.after(longestRetry, func() { s.listErr = errForbidden })
		r.expect(Stale, "a4 c3", "")
		for began := time.Now(); r.Status().State == Stale && time.Since(began) < RefusalGrace+longestRetry; {
			s.after(firstRetry, func() {})
		}
		r.expect(Forbidden, "a4 c3", "")
		s.after(2*longestRetry, func() { s.listErr, s.watchErr, s.versions = nil, nil, map[string]string{"a": "4", "d": "6"} })
		r.expect(Live, "a4 d6", "-c3 +d6")
	})
}

func TestCacheMakesDoWithListsUntilTheyAreForbidden(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{versions: map[string]string{"a": "1"}, watchErr: errForbidden}
		r := startReader(t, s, true)
		s.after(time.Minute, func() {})
		s.after(longestRetry, func() { s.versions["a"] = "2" })
		r.expect(Live, "a2", "+a1 +a2")
		s.after(longestRetry, func() { s.listErr = errForbidden })
		r.expect(Forbidden, "", "-a2")
	})
}

func TestCacheForgetsNothingWhileARestartedServerForbidsEverything(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{versions: map[string]string{"a": "1"}}
		r := startReader(t, s, true)
		r.expect(Live, "a1", "+a1")
		s.after(time.Minute, func() { s.listErr, s.watchErr = errAway, errAway; s.stream.Stop() })
		s.after(longestRetry, func() { s.listErr = errForbidden })
		s.after(longestRetry, func() { s.listErr, s.watchErr = nil, nil })
		r.expect(Live, "a1", "")
	})
}

func TestResyncIgnoresAListThatBeganBeforeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{versions: map[string]string{"a": "1"}, latency: time.Second}
		r := startReader(t, s, false)
		r.Resync()                                   // shares its list with the next
		for _, version := range []string{"2", "3"} { // first during a list, then during a watch
			s.after(0, func() { s.versions["a"] = version })
			<-r.Resync()
			if got, _ := r.Get("", "a"); got != "a"+version {
				t.Errorf("got %q after the write of version %s", got, version)
			}
		}
		s.after(time.Minute, func() {})
		if s.pages != 3 {
			t.Errorf("listed %d times, want 3", s.pages)
		}
	})
}

func TestListsInFlightAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		whole := NewLimiter()
		share := whole.Share(2)
		for want, limiter := range map[int]func() *Limiter{
			2:        func() *Limiter { return share },
			MaxLists: func() *Limiter { return whole.Share(1) },
		} {
			s := &server{versions: map[string]string{"a": "1", "b": "2"}, latency: time.Second}
			var lists sync.WaitGroup
			for range 20 {
				lists.Go(func() {
					if got, err := List(t.Context(), From(limiter(), s, metav1.ListOptions{Limit: 1}), describe); len(got) != 2 {
						t.Errorf("listed %q, %v", got, err)
					}
				})
			}
			lists.Wait()
			if s.mostInFlight != want {
				t.Errorf("%d lists in flight, want %d", s.mostInFlight, want)
			}
		}
	})
}
