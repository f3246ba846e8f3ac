package throttling_test

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/bot/internal/throttling"
	"github.com/deckhand-bot/deckhand/internal/credentials"
)

func answer(w http.ResponseWriter, value string) {
	fmt.Fprintf(w, `{"status":"success","data":{"resultType":"vector","result":[{"metric":{},"value":[1,%q]}]}}`, value)
}

func TestTokenAndTenant(t *testing.T) {
	t.Parallel()
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer secret-2" || r.Header.Get("X-Scope-OrgID") != "shop" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		answer(w, "0.25")
	}))
	defer gateway.Close()
	var log strings.Builder
	config := throttling.Config{URL: gateway.URL, TokenFile: filepath.Join(t.TempDir(), "token"), Tenant: "shop"}
	share := throttling.New(config, slog.New(slog.NewTextHandler(&log, nil)))

	// One Func sees each content in turn, as it would a rotation.
	for _, c := range []struct{ content, failure string }{
		{"secret-1\n", "401"},
		{"secret-2\n", ""},
		{"\ufeffsecret-2\r\n", ""},
		{"Bearer secret-2", ""},
		{"", "one token"},
		{"secret-2\nsecret-1\n", "one token"},
		{strings.Repeat("secret", 10_000), "one token"},
	} {
		log.Reset()
		if err := os.WriteFile(config.TokenFile, []byte(c.content), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := share(t.Context(), "shop", []string{"web"}, "app", time.Now(), time.Minute)
		if works := c.failure == ""; works != (err == nil && got == 0.25) || works != (log.Len() == 0) {
			t.Errorf("%.20q: got %v, %v, and the log %q", c.content, got, err, log.String())
		}
		if !strings.Contains(log.String(), c.failure) || strings.Contains(log.String(), "secret") {
			t.Errorf("%.20q: the log is %q, want %q and no token", c.content, log.String(), c.failure)
		}
	}

	config.TokenFile = "secret-2"
	if _, err := config.Containers(t.Context()); !errors.Is(err, credentials.ErrTokenFile) || strings.Contains(err.Error(), "secret") {
		t.Errorf("a token in the place of its path: %v", err)
	}
}

func TestARedirectGetsNoCredentials(t *testing.T) {
	t.Parallel()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Authorization") + r.Header.Get("X-Scope-OrgID"); got != "" {
			t.Errorf("the other server got %q", got)
		}
		answer(w, "7")
	}))
	defer elsewhere.Close()
	gateway := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusFound))
	defer gateway.Close()
	config := throttling.Config{URL: gateway.URL, TokenFile: filepath.Join(t.TempDir(), "token"), Tenant: "shop"}
	if err := os.WriteFile(config.TokenFile, []byte("secret"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := config.Containers(t.Context()); got != 7 || err != nil {
		t.Errorf("got %d, %v", got, err)
	}
}
