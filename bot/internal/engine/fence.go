package engine

import (
	"context"
	"io"
	"net/http"
	"time"
)

type permitKey struct{}

// permitFunc returns how long a write may take, or why it must not be sent.
type permitFunc func(context.Context) (time.Duration, error)

func withPermit(ctx context.Context, permit permitFunc) context.Context {
	return context.WithValue(ctx, permitKey{}, permit)
}

// Fence wraps the transport of an engine's cluster. Each request by which a job changes the cluster is sent only if the job is still
// sure to own its record and nothing has frozen its namespace, and times out before the lease could lapse.
//
// It stands in the transport because that is the last moment before each request, and so no action can forget to ask.
func Fence(next http.RoundTripper) http.RoundTripper { return fence{next} }

type fence struct{ next http.RoundTripper }

func (f fence) RoundTrip(request *http.Request) (*http.Response, error) {
	permit, _ := request.Context().Value(permitKey{}).(permitFunc)
	query := request.URL.Query()
	if permit == nil || query.Has("watch") {
		return f.next.RoundTrip(request)
	}
	timeout := requestTimeout
	if request.Method != http.MethodGet {
		var err error
		// A renewal of the lease passes through here too, and needs no permit.
		if timeout, err = permit(withPermit(request.Context(), nil)); err != nil {
			if request.Body != nil {
				_ = request.Body.Close() // it is a buffer
			}
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(request.Context(), timeout)
	request = request.Clone(ctx)
	query.Set("timeout", timeout.Round(time.Millisecond).String())
	request.URL.RawQuery = query.Encode()
	response, err := f.next.RoundTrip(request)
	if err != nil {
		cancel()
		return nil, err
	}
	response.Body = cancelOnClose{response.Body, cancel}
	return response, nil
}

// cancelOnClose keeps a request's context alive until its answer has been read.
type cancelOnClose struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (c cancelOnClose) Close() error {
	defer c.cancel()
	return c.ReadCloser.Close()
}
