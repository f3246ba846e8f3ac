package addons

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi" //nolint:gosec // Only Argo CD, inside its own network, can reach it.
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

// gitAddress is where each Argo CD finds its own repository, which is named apps.
const gitAddress = "127.0.0.1:3000"

// repository is a real Git repository, served over HTTP until it is closed.
type repository struct {
	io.Closer
	dir string
}

func serveRepository(ctx context.Context, network *cluster.Network, home string) (*repository, error) {
	git, err := exec.LookPath("git")
	if err != nil {
		return nil, err
	}
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + home, "GIT_HTTP_EXPORT_ALL=1"},
	}}
	r := &repository{Closer: server, dir: filepath.Join(home, "apps")}
	if err := os.Mkdir(r.dir, 0o700); err != nil {
		return nil, err
	}
	if _, err := r.git(ctx, "init", "--initial-branch=main"); err != nil {
		return nil, err
	}
	listener, err := network.Listen(gitAddress)
	if err != nil {
		return nil, err
	}
	go func() { _ = server.Serve(listener) }()
	return r, nil
}

// commit makes the manifests all that the folder holds, and returns the revision.
func (r *repository) commit(ctx context.Context, folder string, manifests []byte) (string, error) {
	if err := os.MkdirAll(filepath.Join(r.dir, folder), 0o700); err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(r.dir, folder, "manifests.yaml"), manifests, 0o600); err != nil {
		return "", err
	}
	for _, args := range [][]string{{"add", "."}, {"commit", "--allow-empty", "--message", "Change " + folder}} {
		if _, err := r.git(ctx, args...); err != nil {
			return "", err
		}
	}
	return r.git(ctx, "rev-parse", "HEAD")
}

// git runs without the user's own settings, which may sign commits or run hooks.
func (r *repository) git(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "user.name=sandbox", "-c", "user.email=sandbox@example.com"}, args...)...)
	cmd.Dir, cmd.Env = r.dir, []string{"GIT_CONFIG_NOSYSTEM=1"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, output)
	}
	return strings.TrimSpace(string(output)), nil
}
