package logs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/logtail"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// The bounds on one request for logs. The logs share the bytes equally, and are read at the same time.
const (
	maxLogBytes = 64 << 20
	logTimeout  = 10 * time.Second
)

// logSource is one run of one container.
type logSource struct {
	pod       *corev1.Pod
	container string
	previous  bool
}

// logScan is what came of reading one source.
type logScan struct {
	logSource
	logtail.Tail
	// tooLarge is set if older lines were passed over to stay within the bytes, and late if time ran out before the newest.
	tooLarge, late bool
	err            error
}

// scanLogs reads at most so many of the last lines of each source.
func scanLogs(ctx context.Context, c *kube.Client, sources []logSource, filter logtail.Filter, lines int) []logScan {
	limited, cancel := context.WithTimeout(ctx, logTimeout)
	defer cancel()
	scans := make([]logScan, len(sources))
	var reads sync.WaitGroup
	for i, source := range sources {
		reads.Go(func() {
			scan := scanLog(limited, c, source, filter, lines, maxLogBytes/int64(len(sources)))
			switch {
			case scan.err == nil || ctx.Err() != nil:
			case limited.Err() != nil && scan.Scanned > 0:
				scan.late, scan.err = true, nil
			case limited.Err() != nil:
				scan.err = source.unanswered(scan.err)
			default:
				scan.err = explainLog(c, source, scan.err)
			}
			scans[i] = scan
		})
	}
	reads.Wait()
	return scans
}

// scanLog never sets the server's own limitBytes, which cuts off the newest lines. A log that is too large is asked for again, with
// half as many lines as fitted.
func scanLog(ctx context.Context, c *kube.Client, source logSource, filter logtail.Filter, lines int, bytes int64) logScan {
	scan := logScan{logSource: source}
	options := &corev1.PodLogOptions{Container: source.container, Previous: source.previous, Timestamps: true}
	if !filter.From.IsZero() {
		options.SinceTime = &metav1.Time{Time: filter.From}
	}
	for {
		options.TailLines = new(int64(lines))
		stream, err := c.API.CoreV1().Pods(source.pod.Namespace).GetLogs(source.pod.Name, options).Stream(ctx)
		if err != nil {
			return logScan{logSource: source, err: err}
		}
		limited := &io.LimitedReader{R: stream, N: bytes}
		scan.Tail, scan.err = logtail.Read(limited, filter)
		_ = stream.Close() // Nothing was written to it.
		if limited.N > 0 || lines == 1 {
			return scan
		}
		scan.tooLarge, lines = true, max(1, min(lines, scan.Scanned)/2)
	}
}

func (s logSource) unanswered(err error) *actions.Refusal {
	return &actions.Refusal{
		Reason: actions.Busy,
		Cause:  fmt.Sprintf("No log came from node “%s” within %s.", s.pod.Spec.NodeName, logTimeout),
		Next:   "Try again, or ask for the log of a pod on another node.",
		Err:    err,
	}
}

// explainLog tells the node's failures from the API server's. The server passes the node's status code on as its own, so that a 401
// or a 403 need not be about Deckhand at all; it marks those with the resource "pods/log".
func explainLog(c *kube.Client, source logSource, err error) error {
	node := source.pod.Spec.NodeName
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return &actions.Refusal{Reason: actions.Busy, Cause: fmt.Sprintf("The log from node “%s” broke off.", node), Next: "Try again.", Err: err}
	}
	var answer apierrors.APIStatus
	if !errors.As(err, &answer) {
		return err
	}
	status := answer.Status()
	relayed := status.Details != nil && status.Details.Kind == "pods/log"
	switch {
	case relayed && (status.Code == http.StatusUnauthorized || status.Code == http.StatusForbidden):
		return &actions.Refusal{
			Reason: actions.Denied,
			Cause:  phrase.WithDetail(fmt.Sprintf("Node “%s” refused the API server’s request for the log", node), status.Message),
			Next:   "Ask whoever runs the cluster to check the API server’s access to that node’s kubelet.",
			Err:    err,
		}
	case relayed, status.Code == http.StatusBadRequest, status.Code >= http.StatusInternalServerError:
		return &actions.Refusal{
			Reason: actions.Busy,
			Cause:  phrase.WithDetail(fmt.Sprintf("Kubernetes could not get the log from node “%s”", node), status.Message),
			Next:   "Try again, or ask for the log of a pod on another node.",
			Err:    err,
		}
	}
	return kube.Explain(err, c.TargetOf(actions.KindPod, source.pod))
}

// boundsMet says which bounds on bytes and time kept lines from being read.
func boundsMet(scans []logScan) []string {
	var notes []string
	if pods := podsScanned(scans, func(scan logScan) bool { return scan.tooLarge }); len(pods) > 0 {
		notes = append(notes, fmt.Sprintf("Older lines of %s were not read, to stay within %d MiB.", phrase.ListSome(pods), maxLogBytes>>20))
	}
	if pods := podsScanned(scans, func(scan logScan) bool { return scan.late }); len(pods) > 0 {
		notes = append(notes, fmt.Sprintf("The newest lines of %s were not read: time ran out after %s.", phrase.ListSome(pods), logTimeout))
	}
	return notes
}

// podsScanned names the pods of the chosen scans, each once.
func podsScanned(scans []logScan, chosen func(logScan) bool) []string {
	var names []string
	for _, scan := range scans {
		if chosen(scan) {
			names = append(names, scan.pod.Name)
		}
	}
	return slices.Compact(names)
}

func noteShortened(lines []logtail.Line) []string {
	if !slices.ContainsFunc(lines, func(line logtail.Line) bool { return line.Shortened }) {
		return nil
	}
	return []string{fmt.Sprintf("Long lines are cut to %d characters, at the mark “…”.", logtail.MaxLineLength)}
}
