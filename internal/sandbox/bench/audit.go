package main

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

var armedUntil = regexp.MustCompile(`("state":"armed","deadline":)"[^"]+"`)

// audit counts the audit channel's lines for a volley of timed changes, whose reverts then all fall due at one moment.
func (l *lab) audit(ctx context.Context) ([]row, error) {
	in, err := l.prepare(ctx, setup{namespaces: []string{thousand}})
	if err != nil {
		return nil, err
	}
	in.settings["DECKHAND_AUDIT_CHANNEL"] = slack.Audit
	if err := l.start(ctx, in); err != nil {
		return nil, err
	}
	_, _, err = l.volley(ctx, func(ctx context.Context, person int, name string, replicas int32) error {
		_, err := in.seat(person).Command(ctx, fmt.Sprintf("/scale %s %d for 1h", name, replicas))
		return err
	}, people)
	if err != nil {
		return nil, err
	}
	changes := in.auditLines(ctx, " · for 1 h")
	if err := l.bringDeadlinesForward(ctx, in); err != nil {
		return nil, err
	}
	reverts := in.auditLines(ctx, "timed revert")
	result := fmt.Sprintf("%d and %d, in %d messages", changes, reverts, len(in.slack.As(personID(0), slack.Audit).Messages()))
	return []row{{
		"Lines in the audit channel for 200 changes at once, and for their reverts at once",
		result, "200 and 200", changes == people && reverts == people,
	}}, nil
}

// auditLines counts the lines that have the text, once there is one for everyone or no more can be expected.
func (in *installation) auditLines(ctx context.Context, text string) (lines int) {
	_ = until(ctx, "the audit channel", func(context.Context) (bool, error) { // too few is a result
		lines = 0
		for _, message := range in.slack.As(personID(0), slack.Audit).Messages() {
			lines += strings.Count(message.String(), text)
		}
		return lines >= people, nil
	})
	return lines
}

// bringDeadlinesForward stands in for the passing of an hour. It gives every armed record the same deadline.
func (l *lab) bringDeadlinesForward(ctx context.Context, in *installation) error {
	records := l.admin.CoreV1().ConfigMaps(in.state)
	armed, err := records.List(ctx, metav1.ListOptions{LabelSelector: "deckhand.dev/in-force"})
	if err != nil {
		return err
	}
	deadline := time.Now().Add(5 * time.Second).Format(time.RFC3339)
	return inParallel(ctx, len(armed.Items), 8, func(ctx context.Context, i int) error {
		return retry.RetryOnConflict(retry.DefaultRetry, func() error {
			record, err := records.Get(ctx, armed.Items[i].Name, metav1.GetOptions{})
			if err != nil {
				return err
			}
			record.Data[recordKey] = armedUntil.ReplaceAllString(record.Data[recordKey], `${1}"`+deadline+`"`)
			_, err = records.Update(ctx, record, metav1.UpdateOptions{})
			return err
		})
	})
}
