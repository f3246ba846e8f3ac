package sandbox

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

// Write is a request to change something, as the API server recorded it.
type Write struct {
	Verb                                   string
	Resource, Subresource, Namespace, Name string
	// Status is the HTTP status of the reply.
	Status int
	// Body is what was sent, and Reply the object as it then stood.
	Body, Reply json.RawMessage
	At          time.Time
}

// Landed reports whether the API server accepted the write.
func (w Write) Landed() bool { return w.Status < http.StatusMultipleChoices }

// String has the form "update deployments/scale shop/web 200".
func (w Write) String() string {
	return fmt.Sprintf("%s %s %s %d", w.Verb, path.Join(w.Resource, w.Subresource), path.Join(w.Namespace, w.Name), w.Status)
}

// AuditReader follows one user's writes in an API server's audit log. It is not
// safe for concurrent use.
type AuditReader struct {
	path, user string
	offset     int64
	writes     []Write
}

// NewAuditReader starts at the present end of the log.
func NewAuditReader(logPath, user string) (*AuditReader, error) {
	info, err := os.Stat(logPath)
	if err != nil {
		return nil, fmt.Errorf("open the audit log: %w", err)
	}
	return &AuditReader{path: logPath, user: user, offset: info.Size()}, nil
}

// Writes returns all so far, refused ones included, without dry runs and access reviews.
func (a *AuditReader) Writes() ([]Write, error) {
	file, err := os.Open(a.path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if _, err := file.Seek(a.offset, io.SeekStart); err != nil {
		return nil, err
	}
	lines, author := bufio.NewReader(file), fmt.Appendf(nil, `"user":{"username":%q`, a.user)
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) { // Half a line is read again next time.
			return slices.Clone(a.writes), nil
		}
		if err == nil && bytes.Contains(line, author) {
			err = a.add(line)
		}
		if err != nil {
			return nil, fmt.Errorf("read the audit log: %w", err)
		}
		a.offset += int64(len(line))
	}
}

func (a *AuditReader) add(line []byte) error {
	var event struct {
		Verb, RequestURI              string
		ObjectRef                     struct{ Resource, Subresource, Namespace, Name string }
		ResponseStatus                struct{ Code int }
		RequestObject, ResponseObject json.RawMessage
		StageTimestamp                time.Time
	}
	if err := json.Unmarshal(line, &event); err != nil {
		return err
	}
	ref := event.ObjectRef
	// Deletions and evictions carry the dry run in their bodies.
	dryRun := strings.Contains(event.RequestURI, "dryRun=") || bytes.Contains(event.RequestObject, []byte(`"dryRun":["All"]`))
	if !dryRun && !strings.HasSuffix(ref.Resource, "reviews") {
		a.writes = append(a.writes, Write{
			Verb: event.Verb, Resource: ref.Resource, Subresource: ref.Subresource, Namespace: ref.Namespace, Name: ref.Name,
			Status: event.ResponseStatus.Code, Body: event.RequestObject, Reply: event.ResponseObject, At: event.StageTimestamp,
		})
	}
	return nil
}
