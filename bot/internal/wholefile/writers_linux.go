package wholefile

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// writers finds out whether a file is open for writing. The kernel tells the file's owner outright. Anyone else has to go by inotify,
// which tells of the writes since the watch began. Package fsnotify does not report that a file was closed.
type writers struct {
	path string
	// inotify is negative if the user's share of instances is used up.
	inotify int
	// open has the files that were written to, and not closed since.
	open map[entry]bool
}

// entry is a name in a watched folder or, with no name, a watched file.
type entry struct {
	watch int
	name  string
}

func watchWriters(path string) *writers {
	inotify, _ := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	w := &writers{path: path, inotify: inotify, open: map[entry]bool{}}
	w.sawUnclosedWrite()
	return w
}

func (w *writers) close() { _ = unix.Close(w.inotify) }

// have reports whether some process has the file open for writing.
func (w *writers) have(file *os.File) bool {
	seen := w.sawUnclosedWrite()
	// A read lease is refused while there is a writer. It ends when the file is closed.
	_, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		return false
	}
	return seen || errors.Is(err, unix.EAGAIN) && isLocal(file)
}

// isLocal rules out the file systems that refuse a lease whenever their server has granted none, writer or not.
func isLocal(file *os.File) bool {
	var about unix.Statfs_t
	if err := unix.Fstatfs(int(file.Fd()), &about); err != nil {
		return false
	}
	kind := uint32(about.Type) //nolint:gosec // its type differs between platforms, and every magic number has 32 bits
	return kind != unix.NFS_SUPER_MAGIC && kind != unix.CIFS_SUPER_MAGIC && kind != unix.SMB2_SUPER_MAGIC
}

// sawUnclosedWrite also moves the watches to wherever the path now leads. The folder's sees a new file from its first byte, and the
// file's own sees writes by another path, as to a file that is mounted alone.
func (w *writers) sawUnclosedWrite() bool {
	const events = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_MOVED_TO | unix.IN_DELETE
	path, err := filepath.EvalSymlinks(w.path)
	if err != nil {
		path = w.path
	}
	// A watch that fails has the number -1, which no event has.
	folder, _ := unix.InotifyAddWatch(w.inotify, filepath.Dir(path), events)
	file, _ := unix.InotifyAddWatch(w.inotify, path, events)
	w.readEvents()
	return w.open[entry{folder, filepath.Base(path)}] || w.open[entry{watch: file}]
}

func (w *writers) readEvents() {
	var buffer [4096]byte
	for {
		size, err := unix.Read(w.inotify, buffer[:])
		if err != nil {
			return
		}
		for rest := buffer[:size]; len(rest) > 0; {
			var event unix.InotifyEvent
			head, _ := binary.Decode(rest, binary.NativeEndian, &event) // the kernel hands over whole events
			end := head + int(event.Len)
			about := entry{int(event.Wd), unix.ByteSliceToString(rest[head:end])}
			switch rest = rest[end:]; {
			case event.Mask&unix.IN_Q_OVERFLOW != 0:
				clear(w.open) // the close may be among the events that were lost
			case event.Mask&unix.IN_MODIFY != 0:
				w.open[about] = true
			default:
				delete(w.open, about)
			}
		}
	}
}
