package fleet

import (
	"fmt"
	"net/http"
	"net/url"
	"sync"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/deckhand-bot/deckhand/internal/tripwire"
)

// FromKubeconfig returns the way into a cluster by a kubeconfig file. It does no I/O: the file is read at the first request, and again
// after any that fails. So one that is missing or broken costs only its cluster, and a new one needs no restart.
func FromKubeconfig(cluster, path, context string) *rest.Config {
	return &rest.Config{Host: "https://" + cluster, Transport: &kubeconfig{path: path, context: context}}
}

// kubeconfig sends each request to the server that its file names, with the credentials in it.
type kubeconfig struct {
	path, context string

	mu     sync.Mutex
	server *url.URL
	next   http.RoundTripper
}

func (k *kubeconfig) RoundTrip(request *http.Request) (*http.Response, error) {
	server, next, err := k.load()
	if err != nil {
		if request.Body != nil {
			_ = request.Body.Close() // it is a buffer
		}
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	address := server.JoinPath(request.URL.EscapedPath())
	address.RawQuery = request.URL.RawQuery
	request = request.Clone(request.Context())
	request.URL, request.Host = address, ""
	response, err := next.RoundTrip(request)
	if err != nil && request.Context().Err() == nil || err == nil && response.StatusCode == http.StatusUnauthorized {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.next = nil
	}
	return response, err
}

func (k *kubeconfig) load() (*url.URL, http.RoundTripper, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.next != nil {
		return k.server, k.next, nil
	}
	config, err := k.read()
	if err != nil {
		return nil, nil, err
	}
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, nil, err
	}
	config.Wrap(tripwire.Wrap)
	next, err := rest.TransportFor(config)
	if err != nil {
		return nil, nil, err
	}
	k.server, k.next = server.JoinPath("/"), next
	return k.server, k.next, nil
}

func (k *kubeconfig) read() (*rest.Config, error) {
	// The deferred loader is avoided, because it falls back to the pod's own account without a word.
	file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: k.path}).Load()
	if err != nil {
		return nil, err
	}
	return clientcmd.NewNonInteractiveClientConfig(*file, k.context, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
}
