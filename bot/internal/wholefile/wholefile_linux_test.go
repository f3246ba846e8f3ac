package wholefile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// begin writes the first part of a file, and leaves it open.
func begin(t *testing.T, path string) *os.File {
	t.Helper()
	writer, err := os.Create(path)
	must(t, err)
	_, err = writer.WriteString("half")
	must(t, err)
	return writer
}

// expect reads the file as if so much time had passed. An empty want means that it is unfinished.
func expect(t *testing.T, file *File, after time.Duration, want string) {
	t.Helper()
	info, err := os.Stat(file.path)
	must(t, err)
	file.now = func() time.Time { return info.ModTime().Add(after) }
	if got, err := file.Read(); string(got) != want || errors.Is(err, ErrUnfinished) != (want == "") {
		t.Errorf("after %s: got %q, %v; want %q", after, got, err, want)
	}
}

func TestAFileThatWasOpenBeforeTheWatchIsUnfinishedHoweverLongThePause(t *testing.T) {
	path := filepath.Join(t.TempDir(), "policy.yaml")
	writer := begin(t, path)
	file := Watch(path)
	defer file.Close()
	expect(t, file, 24*time.Hour, "")
	_, err := writer.WriteString(" and the rest")
	must(t, errors.Join(err, writer.Close()))
	expect(t, file, quiet, "half and the rest")
}

func TestAFileThatIsClosedBetweenItsPartsMustBeLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "policy.yaml")
	file := Watch(path)
	defer file.Close()
	must(t, os.WriteFile(path, []byte("first"), 0o600))
	must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	expect(t, file, quiet/2, "")
	expect(t, file, quiet, "first")
	expect(t, file, -time.Hour, "first")

	must(t, begin(t, path).Close())
	expect(t, file, quiet, "")
	expect(t, file, quietInPlace, "half")
}

func TestAMountedSecretIsFollowed(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "policy.yaml")
	must(t, os.Symlink("..data/policy.yaml", path))
	file := Watch(path)
	defer file.Close()
	for _, version := range []string{"..1", "..2"} {
		must(t, os.Mkdir(filepath.Join(dir, version), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, version, "policy.yaml"), []byte(version), 0o600))
		must(t, os.Symlink(version, filepath.Join(dir, "..data_tmp")))
		must(t, os.Rename(filepath.Join(dir, "..data_tmp"), filepath.Join(dir, "..data")))
		expect(t, file, quiet, version)
	}
}

// A test owns its files, so this asks directly what a bot that does not own the policy goes by.
func TestWritesAreSeenWithoutALease(t *testing.T) {
	path, link := filepath.Join(t.TempDir(), "policy.yaml"), filepath.Join(t.TempDir(), "link")
	must(t, os.WriteFile(path, nil, 0o600))
	must(t, os.Symlink(path, link))
	w := watchWriters(link)
	defer w.close()
	check := func(when string, want bool) {
		t.Helper()
		if got := w.sawUnclosedWrite(); got != want {
			t.Errorf("%s: got %t", when, got)
		}
	}
	check("untouched", false)
	writer := begin(t, path)
	check("written in place", true)
	must(t, writer.Close())
	check("closed", false)

	must(t, os.Remove(path))
	writer = begin(t, path)
	check("written anew", true)
	must(t, os.WriteFile(path+".next", nil, 0o600))
	must(t, os.Rename(path+".next", path))
	check("replaced under a writer that hangs", false)
	must(t, writer.Close())
}
