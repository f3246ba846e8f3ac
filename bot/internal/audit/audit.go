// Package audit leaves the trail of a change outside the journal: a log line for each step, and a
// Kubernetes Event for each write.
package audit

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
)

// Step is what a line is about.
type Step string

// The steps that give a line.
const (
	Request  Step = "request"
	Refusal  Step = "refusal"
	Approval Step = "approval"
	Result   Step = "result"
	Revert   Step = "revert"
)

// Line is one entry in the trail. Its shape is documented in docs/security.md.
type Line struct {
	Step    Step
	Outcome string
	// By is who took this step.
	By      journal.Person
	Channel string
	Record  string
	Action  string
	Target  actions.Target
	Edits   []actions.Edit
	Reason  string
	Detail  string
}

// About starts a line about a record, by its asker.
func About(step Step, outcome string, record journal.Record) Line {
	return Line{
		Step: step, Outcome: outcome, By: record.Asker, Channel: record.Card.Channel, Record: record.ID,
		Action: string(record.Plan.Right), Target: record.Target(), Edits: record.Plan.Edits, Reason: record.Reason,
	}
}

// Trail writes the audit trail of one replica.
type Trail struct {
	log     slog.Handler
	client  kubernetes.Interface
	replica string
}

// New returns a trail. It does no I/O.
func New(log *slog.Logger, client kubernetes.Interface, replica string) *Trail {
	return &Trail{log: log.Handler(), client: client, replica: replica}
}

// Log writes a line, whatever the log level: an audit trail is not chatter to be turned down.
func (t *Trail) Log(ctx context.Context, line Line) {
	entry := slog.NewRecord(metav1.Now().Time, slog.LevelInfo, "audit", 0)
	entry.AddAttrs(
		slog.Int("version", 1), slog.String("step", string(line.Step)), slog.String("outcome", line.Outcome),
		slog.String("user", line.By.ID), slog.String("userName", line.By.Name), slog.String("channel", line.Channel),
		slog.String("record", line.Record), slog.String("action", line.Action), slog.Any("target", line.Target),
		slog.Any("edits", append([]actions.Edit{}, line.Edits...)), slog.String("reason", line.Reason), slog.String("detail", line.Detail),
	)
	_ = t.log.Handle(ctx, entry) // a log that cannot be written has nowhere to say so
}

var apiVersions = map[actions.Kind]string{
	actions.KindDeployment: "apps/v1", actions.KindStatefulSet: "apps/v1", actions.KindDaemonSet: "apps/v1",
	actions.KindPod: "v1", actions.KindAutoscaler: "autoscaling/v2",
}

// Event puts a write on its object, under the name of the person. A repeat changes nothing.
func (t *Trail) Event(ctx context.Context, record journal.Record, what string, isRevert bool) error {
	// The API server refuses a longer note; it does not cut it.
	const maxNote = 1024
	target, reason := record.Target(), "Changed"
	who := "Asked by " + describe(record.Asker)
	if isRevert {
		reason, who = "Reverted", "Timed revert for "+describe(record.Asker)
		if by := record.Timer.By; by.ID != "" {
			who += ", brought forward by " + describe(by)
		}
	}
	if by := record.Approval.By; by.ID != "" {
		who += ", approved by " + describe(by)
	} else if record.Approval.WentAlone {
		who += ", without approval in an emergency,"
	}
	note := who + " in Slack: " + what
	if record.Reason != "" {
		note += ". Reason: " + record.Reason
	}
	_, err := t.client.EventsV1().Events(target.Namespace).Create(ctx, &eventsv1.Event{
		ObjectMeta: metav1.ObjectMeta{Name: "deckhand." + record.ID + "." + strings.ToLower(reason)},
		EventTime:  metav1.NowMicro(), Type: corev1.EventTypeNormal, Reason: reason, Action: string(record.Plan.Right),
		ReportingController: "deckhand.dev/bot", ReportingInstance: t.replica,
		Regarding: corev1.ObjectReference{APIVersion: apiVersions[target.Kind], Kind: string(target.Kind), Namespace: target.Namespace, Name: target.Name, UID: target.UID},
		Note:      strings.ToValidUTF8(note[:min(len(note), maxNote)], ""),
	}, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("create the event of record %s: %w", record.ID, err)
	}
	return nil
}

func describe(person journal.Person) string { return person.Name + " (" + person.ID + ")" }
