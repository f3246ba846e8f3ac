package fleet

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
)

func TestAKubeconfigIsReadAgainAfterARefusal(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer fresh" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, r.URL.RequestURI())
	}))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "kubeconfig")
	write := func(token string) {
		text := fmt.Sprintf(`{current-context: other, contexts: [{name: eu, context: {cluster: c, user: u}}],
  clusters: [{name: c, cluster: {server: "%s/prefix", insecure-skip-tls-verify: true}}], users: [{name: u, user: {token: %s}}]}`,
			server.URL, token)
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	config := FromKubeconfig("eu", file, "eu")
	expect := func(want string) {
		t.Helper()
		if got := get(t, config, "/api?limit=1"); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	expect("read the kubeconfig")
	write("stale")
	expect("401")
	write("fresh")
	expect("200 /prefix/api?limit=1")
	write("stale") // What works is kept.
	expect("200")
}

// get returns the status and the body of the answer, or else the error.
func get(t *testing.T, config *rest.Config, path string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, config.Host+path, nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := config.Transport.RoundTrip(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}
