// Package inforce keeps a note in a cluster of the timed changes and holds that only a running bot can end.
//
// The note is what stops "helm uninstall". The chart names it as a pre-delete hook, which Helm begins by deleting, and an admission
// policy refuses that in the note's own words. So the guard needs no pod, and works in a joined cluster and while the bot is down.
package inforce

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// The chart's templates/uninstall-guard.yaml has these too. The note is a Lease, with an annotation for each cluster that has something
// in force.
const (
	leaseName = "deckhand-in-force"
	keyPrefix = "in-force.deckhand.dev/"
)

// Describe names what a cluster's open records have in force, on one line, or returns "".
func Describe(cluster string, open []change.Record) string {
	// An admission policy's message has at most 5 KiB.
	const mostNames = 10
	var names []string
	for _, record := range open {
		for _, step := range record.Steps {
			mayLand := step.State == change.Applying && (step.Hold || step.Timer.For > 0)
			if record.IsFreeze() || step.IsSilence() || !mayLand && !step.Timer.State.InForce() {
				continue
			}
			name := words.Title(step.Plan)
			if namespace := step.Target().Namespace; namespace != "" {
				name += " in " + namespace
			}
			if deadline := step.Timer.Deadline; !deadline.IsZero() {
				name += deadline.UTC().Format(", until 2 Jan 15:04 UTC")
			}
			names = append(names, strings.Join(strings.Fields(name), " "))
		}
	}
	if len(names) == 0 {
		return ""
	}
	slices.Sort(names) // so that every replica writes the same
	if more := len(names) - mostNames; more > 0 {
		names = append(names[:mostNames], fmt.Sprintf("and %d more", more))
	}
	return "In " + cluster + ": " + strings.Join(names, "; ") + "."
}

// Write stores the description of each of the clusters. One that has none keeps what the note says, as its records are unknown.
func Write(ctx context.Context, leases coordinationclient.LeaseInterface, clusters []string, described map[string]string) error {
	note, err := leases.Get(ctx, leaseName, metav1.GetOptions{})
	missing := apierrors.IsNotFound(err)
	if missing {
		note = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: leaseName}}
	} else if err != nil {
		return err
	}
	wanted := map[string]string{}
	maps.Copy(wanted, note.Annotations)
	maps.DeleteFunc(wanted, func(key, _ string) bool { return strings.HasPrefix(key, keyPrefix) })
	for _, cluster := range clusters {
		key := keyPrefix + change.ID(cluster) // the home cluster's name can be any text
		description, known := described[cluster]
		if !known {
			description = note.Annotations[key]
		}
		if description != "" {
			wanted[key] = description
		}
	}
	if maps.Equal(wanted, note.Annotations) {
		return nil
	}
	if note.Annotations = wanted; missing {
		_, err = leases.Create(ctx, note, metav1.CreateOptions{})
	} else {
		_, err = leases.Update(ctx, note, metav1.UpdateOptions{})
	}
	return err
}
