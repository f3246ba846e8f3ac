// Package registry is an image registry in memory. Anyone may pull from it, and only [User] may push.
package registry

import (
	"io"
	"log"
	"net/http"

	"github.com/google/go-containerregistry/pkg/registry"
)

// The one login.
const (
	User     = "pusher"
	Password = "correct-horse"
)

// New returns an empty registry.
func New() http.Handler {
	store := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A client learns from /v2/ how to log in.
		pulls := (r.Method == http.MethodGet || r.Method == http.MethodHead) && r.URL.Path != "/v2/"
		if user, password, _ := r.BasicAuth(); !pulls && (user != User || password != Password) {
			w.Header().Set("WWW-Authenticate", `Basic realm="sandbox"`)
			http.Error(w, "log in first", http.StatusUnauthorized)
			return
		}
		store.ServeHTTP(w, r)
	})
}
