package alertmanager

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestWhatIsNotAlertmanagersAnswerIsAnError(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch prefix, _, _ := strings.Cut(r.URL.Path, "/api/v2/"); prefix {
		case "/grafana":
			_, _ = io.WriteString(w, `{"silenceID": "1"}`)
		case "/sign-in":
			http.Redirect(w, r, "/grafana/api/v2/silences", http.StatusFound)
		case "/page":
			_, _ = io.WriteString(w, "<html>")
		default:
			panic(http.ErrAbortHandler)
		}
	}))
	defer server.Close()
	for path, want := range map[string]string{"/grafana/": "", "/sign-in": "302", "/page": "not that of an Alertmanager", "/cut": "EOF"} {
		_, err := (&Client{URL: strings.Replace(server.URL, "//", "//user:hunter2@", 1) + path}).Put(t.Context(), Silence{})
		if (err == nil) != (want == "") || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "user")) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}
