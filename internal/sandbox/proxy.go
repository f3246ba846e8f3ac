package sandbox

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

// Fault is a way for requests to go wrong. Its parts happen in the order of its fields.
type Fault struct {
	// Match is tried on a request's line, such as "PUT /apis/apps/v1/…/scale?dryRun=All".
	// A watch has the method WATCH. Nil matches every request.
	Match *regexp.Regexp
	// Times is how many requests suffer. Zero means all.
	Times int

	// Delay holds a request back for this long, and Hold until the fault is lifted.
	Delay time.Duration
	Hold  bool
	// Refuse answers with this HTTP status. The API server sees nothing.
	Refuse int
	// HoldReply lets the request land, and keeps the reply until the fault is lifted.
	HoldReply bool
	// LoseReply lets the request land, and breaks the stream in place of a reply.
	LoseReply bool
}

// Injection is a fault in force.
type Injection struct {
	fault  Fault
	proxy  *Proxy
	lifted chan struct{}
	hits   int // guarded by proxy.mu
}

// Proxy stands on loopback in front of the API server. It adds no credentials.
type Proxy struct {
	// Config is the one given to [StartProxy], with the proxy's address.
	Config *rest.Config

	server  *httptest.Server
	forward *httputil.ReverseProxy
	// writing is held for reading by each write that is with the API server.
	writing sync.RWMutex

	mu         sync.Mutex
	injections []*Injection
	requests   []string
	// lists are in flight now, and mostLists were at once.
	lists, mostLists int
	watches          context.Context
	cut              context.CancelFunc

	onAnswer atomic.Pointer[func(line string, bytes int64)]
}

// StartProxy serves until [Proxy.Close], and saves [Proxy.Config] at kubeconfig.
// The config must authenticate with a token, as a certificate would stop at the proxy.
func StartProxy(config *rest.Config, kubeconfig string) (*Proxy, error) {
	upstream, err := url.Parse(config.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(config))
	if err != nil {
		return nil, err
	}
	p := &Proxy{forward: &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(upstream) },
		Transport: transport, FlushInterval: -1, ErrorLog: silence(),
	}}
	p.watches, p.cut = context.WithCancel(context.Background())
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	p.server.EnableHTTP2, p.server.Config.ErrorLog = true, silence()
	p.server.StartTLS() // client-go sends a kubeconfig's token only over TLS.

	p.Config = rest.CopyConfig(config)
	p.Config.Host = p.server.URL
	p.Config.TLSClientConfig = rest.TLSClientConfig{
		CAData: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.server.Certificate().Raw}),
	}
	if err := cluster.WriteKubeconfig(p.Config, kubeconfig); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// silence is for the errors of broken connections, which are the proxy's purpose.
func silence() *log.Logger { return slog.NewLogLogger(slog.DiscardHandler, slog.LevelError) }

// Inject puts a fault in force. A request suffers the oldest one that it matches.
func (p *Proxy) Inject(fault Fault) *Injection {
	p.mu.Lock()
	defer p.mu.Unlock()
	injection := &Injection{fault: fault, proxy: p, lifted: make(chan struct{})}
	p.injections = append(p.injections, injection)
	return injection
}

// Hits counts the requests that the fault has caught.
func (i *Injection) Hits() int {
	i.proxy.mu.Lock()
	defer i.proxy.mu.Unlock()
	return i.hits
}

// Lift ends the fault, and releases the requests that it holds. It may be called twice.
func (i *Injection) Lift() { i.proxy.lift(func(each *Injection) bool { return each == i }) }

// Clear lifts every fault.
func (p *Proxy) Clear() { p.lift(func(*Injection) bool { return true }) }

func (p *Proxy) lift(chosen func(*Injection) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.injections = slices.DeleteFunc(p.injections, func(each *Injection) bool {
		if chosen(each) {
			close(each.lifted)
		}
		return chosen(each)
	})
}

// CutWatches breaks every open watch. New ones get through.
func (p *Proxy) CutWatches() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut()
	p.watches, p.cut = context.WithCancel(context.Background())
}

// Requests returns the line of every request so far, in the form of [Fault.Match].
func (p *Proxy) Requests() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// ListRequest matches the line of a request for a collection.
var ListRequest = regexp.MustCompile(`^GET /(api|apis/[^/]+)/[^/]+(/namespaces/[^/]+)?/[^/?]+(\?|$)`)

// MostLists returns the highest number of lists that have been in flight at once.
func (p *Proxy) MostLists() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.mostLists
}

func (p *Proxy) countLists(change int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lists += change
	p.mostLists = max(p.mostLists, p.lists)
}

// Close breaks every connection and stops serving.
func (p *Proxy) Close() {
	_ = p.server.Config.Close()
	p.server.Close()
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	method := r.Method
	if r.URL.Query().Get("watch") == "true" {
		method = "WATCH"
	}
	line := method + " " + r.URL.RequestURI()
	injection, watches := p.admit(line)
	if ListRequest.MatchString(line) {
		p.countLists(1)
		defer p.countLists(-1)
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	if method == "WATCH" {
		defer context.AfterFunc(watches, cancel)()
	}
	r = r.WithContext(ctx)
	if tell := p.onAnswer.Load(); tell != nil {
		counted := &countingWriter{ResponseWriter: w}
		defer func() { (*tell)(line, counted.bytes) }()
		w = counted
	}

	fault := injection.fault
	if fault.Delay > 0 {
		injection.wait(ctx, time.After(fault.Delay))
	}
	if fault.Hold {
		injection.wait(ctx, nil)
	}
	switch {
	case fault.Refuse != 0:
		refuse(w, fault.Refuse)
	case fault.HoldReply || fault.LoseReply:
		reply := httptest.NewRecorder()
		p.pass(reply, r)
		if fault.HoldReply {
			injection.wait(ctx, nil)
		}
		if fault.LoseReply {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	default:
		p.pass(w, r)
	}
}

// OnAnswer has tell called at the end of each request, with its line and the size of the answer's body.
func (p *Proxy) OnAnswer(tell func(line string, bytes int64)) { p.onAnswer.Store(&tell) }

type countingWriter struct {
	http.ResponseWriter
	bytes int64
}

func (w *countingWriter) Write(data []byte) (int, error) {
	w.bytes += int64(len(data))
	return w.ResponseWriter.Write(data)
}

// Unwrap lets a watch be flushed.
func (w *countingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// pass forwards a request. A write runs to its end even if its sender dies, since the audit log
// cannot say whether an abandoned one landed.
func (p *Proxy) pass(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet {
		p.writing.RLock()
		defer p.writing.RUnlock()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), time.Minute)
		defer cancel()
		r = r.WithContext(ctx)
	}
	p.forward.ServeHTTP(w, r)
}

// BetweenWrites runs f at a moment when no write is with the API server.
func (p *Proxy) BetweenWrites(f func()) {
	p.writing.Lock()
	defer p.writing.Unlock()
	f()
}

// admit records a request. It returns its fate, and the context that ends it if it is a watch.
func (p *Proxy) admit(line string) (*Injection, context.Context) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = append(p.requests, line)
	for _, each := range p.injections {
		fault := each.fault
		if (fault.Times == 0 || each.hits < fault.Times) && (fault.Match == nil || fault.Match.MatchString(line)) {
			each.hits++
			return each, p.watches
		}
	}
	return &Injection{}, p.watches
}

func (i *Injection) wait(ctx context.Context, timeout <-chan time.Time) {
	select {
	case <-timeout:
	case <-i.lifted:
	case <-ctx.Done():
		panic(http.ErrAbortHandler)
	}
}

func refuse(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Code: int32(status), Message: http.StatusText(status),
	})
}
