package problem

import (
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"strings"
	"syscall"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestOnlyAKnownErrorGetsACause(t *testing.T) {
	t.Parallel()
	const unknown, away = "an error that I do not know", "cannot reach"
	request := func(err error) error { return &url.Error{Op: "Get", URL: "https://cluster.invalid", Err: err} }
	for _, test := range []struct {
		err              error
		cause, inJournal string
	}{
		{request(&net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}), away, away},
		{request(io.EOF), away, away},
		{request(context.DeadlineExceeded), "too slow", away},
		{apierrors.NewServiceUnavailable("starting"), away, away},
		{request(errors.New("getting credentials: the helper failed")), unknown, unknown},
		{apierrors.NewInternalError(errors.New("database space exceeded")), unknown, unknown},
		{apierrors.NewBadRequest("a webhook says no"), unknown, "It says: a webhook says no"},
		{errors.New("something new"), unknown, unknown},
	} {
		if got := From(test.err).Cause; !strings.Contains(got, test.cause) {
			t.Errorf("From(%v) = %q, want %q in it", test.err, got, test.cause)
		}
		if got := NoJournal(test.err).Cause; !strings.Contains(got, test.inJournal) {
			t.Errorf("NoJournal(%v) = %q, want %q in it", test.err, got, test.inJournal)
		}
	}
}
