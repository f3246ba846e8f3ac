package tripwire

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
)

// These tests go against net/http's server. The catalog's run wires on a real API server.

const streamsPerConn = 50

// rig is a server whose watches stay open until they are told what to do.
type rig struct {
	*httptest.Server
	t      *testing.T
	client *http.Client
	// next has one of the open watches do something, and end. Closed gets each watch that its client has ended.
	next   chan func(http.ResponseWriter, *http.Request)
	closed chan struct{}
	conns  atomic.Int32
}

func newRig(t *testing.T, http2 bool) *rig {
	r := &rig{t: t, next: make(chan func(http.ResponseWriter, *http.Request)), closed: make(chan struct{}, 1000)}
	r.Server = httptest.NewUnstartedServer(http.HandlerFunc(r.serve))
	r.EnableHTTP2, r.Config.HTTP2 = http2, &http.HTTP2Config{MaxConcurrentStreams: streamsPerConn}
	r.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	r.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			r.conns.Add(1)
		}
	}
	r.StartTLS()
	t.Cleanup(r.Close)
	r.client = &http.Client{Transport: Wrap(r.Client().Transport)}
	return r
}

func (r *rig) serve(w http.ResponseWriter, request *http.Request) {
	if request.Header.Get("Authorization") != "Bearer good" || request.URL.RequestURI() != "/pods?watch=true" {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	w.(http.Flusher).Flush()
	select {
	case do := <-r.next:
		do(w, request)
	case <-request.Context().Done():
		r.closed <- struct{}{}
	}
}

// set returns whether the wire was set, and the status that its sender saw.
func (r *rig) set(ctx context.Context, token string, tripped chan<- Cause) (isSet bool, status int) {
	isSet = Set(ctx, func(ctx context.Context) {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, r.URL+"/pods?watch=true", http.NoBody)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := r.client.Do(request)
		if err != nil {
			r.t.Fatal(err)
		}
		status = response.StatusCode
		_ = response.Body.Close()
	}, func(cause Cause) { tripped <- cause })
	return isSet, status
}

func (r *rig) mustSet(ctx context.Context, wires int) <-chan Cause {
	r.t.Helper()
	tripped := make(chan Cause, 2*wires)
	for i := range wires {
		if isSet, status := r.set(ctx, "good", tripped); !isSet {
			r.t.Fatalf("wire %d was not set: status %d", i, status)
		}
	}
	return tripped
}

func (r *rig) expect(tripped <-chan Cause, want Cause, times int) {
	r.t.Helper()
	for range times {
		if got := <-tripped; got != want {
			r.t.Fatalf("a wire tripped with cause %d, and not %d", got, want)
		}
	}
}

func sendEvent(w http.ResponseWriter, request *http.Request) {
	_, _ = io.WriteString(w, strings.Repeat("x", 20_000))
	w.(http.Flusher).Flush()
	<-request.Context().Done() // The client has to end it.
}

func TestEachWireTripsOnceAndSaysWhy(t *testing.T) {
	const wires = 3 * streamsPerConn
	r := newRig(t, true)
	tripped := r.mustSet(t.Context(), wires)
	stacks := make([]byte, 4<<20)
	if readers := strings.Count(string(stacks[:runtime.Stack(stacks, true)]), "tripwire.(*conn).run("); readers != 3 || r.conns.Load() != 3 {
		t.Errorf("%d wires took %d connections and %d goroutines, and not three of each", wires, r.conns.Load(), readers)
	}
	// These are far more bytes than the connections' windows hold.
	for range 60 {
		r.next <- sendEvent
		r.expect(tripped, Event, 1)
	}
	r.next <- func(http.ResponseWriter, *http.Request) {}
	r.next <- func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	r.expect(tripped, Ended, 2)
	if len(tripped) > 0 {
		t.Error("a wire tripped for another's news")
	}
	r.CloseClientConnections()
	r.expect(tripped, Ended, wires-62)

	for range wires - 62 {
		<-r.closed
	}
	again := r.mustSet(t.Context(), 1)
	r.next <- sendEvent
	if r.expect(again, Event, 1); len(tripped) > 0 {
		t.Error("a wire tripped twice")
	}
}

func TestWiresEndWithTheirOwnContext(t *testing.T) {
	r := newRig(t, true)
	ctx, cancel := context.WithCancel(t.Context())
	ending, lasting := r.mustSet(ctx, 2), r.mustSet(t.Context(), 1)
	cancel()
	r.expect(ending, Ended, 2)
	<-r.closed
	<-r.closed
	r.next <- sendEvent
	r.expect(lasting, Event, 1)
}

func TestWhatCannotBeAWireIsAnOrdinaryRequest(t *testing.T) {
	for _, tt := range []struct {
		name, token string
		http2       bool
		status      int
	}{
		{"refused", "bad", true, http.StatusForbidden},
		{"too large for a frame", strings.Repeat("~", frameSize), true, http.StatusForbidden},
		{"no HTTP/2", "good", false, http.StatusOK},
	} {
		tripped := make(chan Cause, 1)
		if isSet, status := newRig(t, tt.http2).set(t.Context(), tt.token, tripped); isSet || status != tt.status || len(tripped) > 0 {
			t.Errorf("%s: set %v, status %d, tripped %d times", tt.name, isSet, status, len(tripped))
		}
	}
}

func TestWiresTakeTheOrdinaryProxyAndRoots(t *testing.T) {
	r := newRig(t, true)
	var tunnels atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		tunnels.Add(1)
		server, err := new(net.Dialer).DialContext(t.Context(), "tcp", r.Listener.Addr().String())
		if err != nil {
			t.Error(err)
			return
		}
		client, _, _ := w.(http.Hijacker).Hijack()
		_, _ = fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, server); _ = client.Close() }()
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}))
	defer proxy.Close()
	ordinary := r.Client().Transport.(*http.Transport)
	ordinary.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: proxy.Listener.Addr().String()})
	tripped := r.mustSet(t.Context(), 1)
	r.next <- sendEvent
	if r.expect(tripped, Event, 1); tunnels.Load() != 1 {
		t.Errorf("the proxy carried %d connections", tunnels.Load())
	}

	distrustful := ordinary.Clone()
	distrustful.TLSClientConfig.RootCAs = nil
	server, _ := url.Parse(r.URL)
	if _, err := (&transport{next: distrustful}).dial(t.Context(), server); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("with other roots, the dial ends in: %v", err)
	}
}
