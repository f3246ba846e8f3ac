package cluster

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const workspacePattern = "deckhand-cluster-*"

// workspace is the temporary folder of one control plane. Its owner holds a
// lock, by which a later run tells it from the folder of a killed process.
type workspace struct {
	dir  string
	lock *os.File
}

func newWorkspace(parent string) (*workspace, error) {
	removeAbandonedWorkspaces(parent)
	dir, err := os.MkdirTemp(parent, workspacePattern)
	if err != nil {
		return nil, err
	}
	w := &workspace{dir: dir}
	// The file gets its name only once it is locked, or it would look abandoned.
	w.lock, err = tryLock(w.path("lock.new"), os.O_CREATE)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	if err := os.Rename(w.path("lock.new"), w.path("lock")); err != nil {
		w.remove()
		return nil, err
	}
	return w, nil
}

func (w *workspace) path(name string) string { return filepath.Join(w.dir, name) }

func (w *workspace) remove() {
	_ = os.RemoveAll(w.dir)
	_ = w.lock.Close()
}

func removeAbandonedWorkspaces(parent string) {
	dirs, _ := filepath.Glob(filepath.Join(parent, workspacePattern))
	for _, dir := range dirs {
		if lock, err := tryLock(filepath.Join(dir, "lock"), 0); err == nil {
			(&workspace{dir: dir, lock: lock}).remove()
		}
	}
}

// tryLock locks a file until it is closed or this process ends.
func tryLock(path string, flag int) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|flag, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func awaitLock(ctx context.Context, path string, progress io.Writer) (*os.File, error) {
	for first := true; ; first = false {
		lock, err := tryLock(path, os.O_CREATE)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return lock, err
		}
		if first {
			report(progress, "Waiting for another process that is fetching Kubernetes")
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}
