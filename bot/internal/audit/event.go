package audit

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// The API server refuses a longer note; it does not cut it.
const maxNote = 1024

// createEvent puts step i's latest write on its object, under the name of the person. A repeat changes nothing.
func (w *Writer) createEvent(ctx context.Context, record change.Record, i int) error {
	step := record.Steps[i]
	target, reason := step.Target(), "Changed"
	if _, isRevert := step.Latest(); isRevert {
		reason = "Reverted"
	} else if step.State == change.Unknown {
		reason = "PerhapsChanged"
	}
	name, note := "deckhand."+record.ID+"."+strings.ToLower(reason), eventNote(record, step)
	if i > 0 {
		name += fmt.Sprint(".", i)
	}
	kind, _, _ := strings.Cut(string(target.Kind), ".") // A custom kind ends in its group.
	// Kubernetes keeps the Events of a node in "default", where the bot may have no Role.
	_, err := w.Client.EventsV1().Events(cmp.Or(target.Namespace, metav1.NamespaceDefault)).Create(ctx, &eventsv1.Event{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		EventTime:  metav1.NowMicro(), Type: corev1.EventTypeNormal, Reason: reason, Action: string(step.Plan.Right),
		ReportingController: "deckhand.dev/bot", ReportingInstance: w.Replica,
		Regarding: corev1.ObjectReference{
			APIVersion: target.Kind.Resource().GroupVersion().String(), Kind: kind,
			Namespace: target.Namespace, Name: target.Name, UID: target.UID,
		},
		Note: strings.ToValidUTF8(note[:min(len(note), maxNote)], ""),
	}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) || target.Namespace == "" && apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

func eventNote(record change.Record, step change.Step) string {
	plan, isRevert := step.Latest()
	who := "Asked by " + describe(record.Asker)
	if isRevert {
		who = "Timed revert for " + describe(record.Asker)
		if by := step.Timer.By; by.ID != "" {
			who += ", brought forward by " + describe(by)
		}
	}
	if by := record.Approval.By; by.ID != "" {
		who += ", approved by " + describe(by)
	} else if record.Approval.WentAlone {
		who += ", without approval in an emergency,"
	}
	note := who + " in Slack: " + words.Title(plan)
	if record.Reason != "" {
		note += ". Reason: " + record.Reason
	}
	return note
}

func describe(person change.Person) string { return person.Name + " (" + person.ID + ")" }
