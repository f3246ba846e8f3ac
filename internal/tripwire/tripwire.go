// Package tripwire keeps thousands of quiet watches open for a few hundred bytes each.
//
// A watch through net/http and client-go holds two goroutines and their buffers for as long as it lasts, and whoever reads it a third.
// A wire is the same request on a connection that one goroutine reads for all of them. It delivers no events: it trips at the first,
// and its owner lists again.
//
// A wire needs HTTP/2. Where one cannot be set, for whatever reason, the request is sent in the ordinary way and reports its own errors.
package tripwire

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"golang.org/x/net/http2"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// answerTimeout bounds the wait for a connection, and for the server to accept a wire.
const answerTimeout = 30 * time.Second

// Cause is why a wire has tripped.
type Cause int

const (
	// Event means that the server has begun to send something.
	Event Cause = iota
	// Ended means that the request is over with nothing sent: it timed out or was reset, its connection was lost, or its context ended.
	Ended
)

type wireKey struct{}

type wire struct {
	life    context.Context //nolint:containedctx // a wire outlives the request that sets it
	tripped func(Cause)
	// answer gets whether the server has accepted the wire. It is nil from then on, and guarded by its connection.
	answer chan bool
	isSet  bool
}

// Set makes a wire of the one GET request that send makes with the context that it is given, through a transport that has [Wrap]. That
// request then gets an empty answer. If Set reports true, tripped is called exactly once, possibly before Set returns, and must not block.
//
// Wires that are set with the same ctx share connections, which close when it ends.
func Set(ctx context.Context, send func(context.Context), tripped func(Cause)) bool {
	w := &wire{life: ctx, tripped: tripped}
	send(context.WithValue(ctx, wireKey{}, w))
	return w.isSet
}

// Wrap is for [k8s.io/client-go/rest.Config.Wrap]. It must come first, so that the other wrappers have added the credentials.
func Wrap(next http.RoundTripper) http.RoundTripper { return &transport{next: next} }

type transport struct {
	next http.RoundTripper

	mu    sync.Mutex
	conns []*conn
	// lacksHTTP2 is set once the server has been found to.
	lacksHTTP2 bool
}

func (t *transport) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	w, _ := request.Context().Value(wireKey{}).(*wire)
	if w == nil || !t.set(w, request) {
		return t.next.RoundTrip(request)
	}
	w.isSet = true
	header := http.Header{"Content-Type": {"application/json"}}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: http.NoBody, Request: request}, nil
}

// set reports whether the server has accepted the request as a wire.
func (t *transport) set(w *wire, request *http.Request) bool {
	answer := make(chan bool, 1)
	w.answer = answer
	on, stream := t.send(w, request)
	if on == nil {
		return false
	}
	defer time.AfterFunc(answerTimeout, func() { on.cancel(stream, Ended) }).Stop()
	return <-answer
}

// send finds the request a connection with room, or dials one. It returns nil if it cannot.
func (t *transport) send(w *wire, request *http.Request) (on *conn, stream uint32) {
	headers, fits := encodeHeaders(request)
	t.mu.Lock()
	defer t.mu.Unlock()
	if !fits || t.lacksHTTP2 {
		return nil, 0
	}
	t.conns = slices.DeleteFunc(t.conns, (*conn).isSpent)
	for _, open := range t.conns {
		if stream, ok := open.add(w, headers); ok {
			return open, stream
		}
	}
	socket, err := t.dial(w.life, request.URL)
	if t.lacksHTTP2 = errors.Is(err, errNoHTTP2); err != nil {
		return nil, 0
	}
	if on, err = startConn(w.life, socket); err != nil {
		return nil, 0
	}
	t.conns = append(t.conns, on)
	if stream, ok := on.add(w, headers); ok {
		return on, stream
	}
	return nil, 0
}

var errNoHTTP2 = errors.New("the server is not reached by HTTP/2")

// dial has a copy of the ordinary transport connect, so that its proxy, its roots and its client certificate apply, and takes the
// connection at the point where net/http would begin to speak HTTP/2.
func (t *transport) dial(ctx context.Context, server *url.URL) (*tls.Conn, error) {
	ordinary := innermost(t.next)
	if ordinary == nil {
		return nil, errNoHTTP2
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	dialer := ordinary.Clone()
	defer dialer.CloseIdleConnections()
	dialer.TLSNextProto = map[string]func(string, *tls.Conn) http.RoundTripper{
		http2.NextProtoTLS: func(_ string, socket *tls.Conn) http.RoundTripper {
			// A dial can outlast its caller.
			return &handover{socket: socket, keep: context.AfterFunc(ctx, func() { _ = socket.NetConn().Close() })}
		},
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, server.Scheme+"://"+server.Host+"/version", http.NoBody)
	if err != nil {
		return nil, err
	}
	response, err := dialer.RoundTrip(request)
	if taken, ok := errors.AsType[*handover](err); ok && taken.keep() {
		return taken.socket, nil
	}
	if err == nil {
		_ = response.Body.Close() // It is empty.
		err = errNoHTTP2
	}
	return nil, err
}

// handover stands in for net/http's own HTTP/2, and answers a request with itself.
type handover struct {
	socket *tls.Conn
	// keep stops the socket from being closed, unless it is too late.
	keep func() bool
}

func (h *handover) RoundTrip(*http.Request) (*http.Response, error) { return nil, h }

func (h *handover) Error() string { return "the connection has been handed over" }

func innermost(next http.RoundTripper) *http.Transport {
	if wrapper, ok := next.(utilnet.RoundTripperWrapper); ok {
		return innermost(wrapper.WrappedRoundTripper())
	}
	ordinary, _ := next.(*http.Transport)
	return ordinary
}
