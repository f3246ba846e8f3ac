// Package wholefile reads a file only once its writer has finished. Half of a YAML file is often valid, so no parser can tell.
//
// On Linux, a file is unfinished for as long as a process is known to have it open for writing. Nothing tells of a writer that closes
// the file between two parts, or of one on another system, so a file must also have been left alone for a while.
package wholefile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"time"
)

// How long a file must have been left alone.
const (
	quiet = 2 * time.Second
	// quietInPlace is for the very file that was read before, which has therefore not been replaced in one step.
	quietInPlace = 5 * time.Second
)

// ErrUnfinished means that the file is still being written.
var ErrUnfinished = errors.New("the file is still being written")

// File is a path under watch. It is not safe for concurrent use.
type File struct {
	path    string
	writers *writers
	now     func() time.Time
	// last is the file as it was last read whole.
	last fs.FileInfo
}

// Watch begins to note who writes to the path, which need not exist.
func Watch(path string) *File { return &File{path: path, writers: watchWriters(path), now: time.Now} }

// Close ends the watch.
func (f *File) Close() { f.writers.close() }

// Read returns what the file holds, or [ErrUnfinished].
func (f *File) Read() ([]byte, error) {
	file, err := os.Open(f.path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if f.writers.have(file) {
		return nil, ErrUnfinished
	}
	data, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	// After the read, so that a write during it counts.
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	wait := quiet
	if os.SameFile(info, f.last) && !info.ModTime().Equal(f.last.ModTime()) {
		wait = quietInPlace
	}
	// A time far in the future is another machine's clock.
	if f.now().Sub(info.ModTime()).Abs() < wait {
		return nil, ErrUnfinished
	}
	f.last = info
	return data, nil
}
