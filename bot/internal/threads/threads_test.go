package threads

import (
	"context"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
)

// stored is a fixture of the format. Add keys; never change one.
const stored = `[{"channel":"C1","thread":"1.1","subject":{"namespace":"shop","kind":"Deployment","name":"web"},` +
	`"at":"2026-03-01T12:00:00Z","under":"alert"}]`

// oneConfigMap stands in for the API server. The scripts in e2e's folder alerts use a real one.
type oneConfigMap struct {
	coreclient.ConfigMapInterface
	text string
}

func (o *oneConfigMap) Get(context.Context, string, metav1.GetOptions) (*corev1.ConfigMap, error) {
	return &corev1.ConfigMap{Data: map[string]string{dataKey: o.text}}, nil
}

func (o *oneConfigMap) Update(_ context.Context, next *corev1.ConfigMap, _ metav1.UpdateOptions) (*corev1.ConfigMap, error) {
	o.text = next.Data[dataKey]
	return next, nil
}

func TestNotesAreReadWholeAndMendDamage(t *testing.T) {
	t.Parallel()
	notes, err := Store{&oneConfigMap{text: stored}}.Find(t.Context(), "C1", "1.1")
	if err != nil || len(notes) != 1 {
		t.Fatalf("found %v, %v", notes, err)
	}
	damaged := &oneConfigMap{text: "{"}
	if err := (Store{damaged}).Put(t.Context(), notes[0]); err != nil || damaged.text != stored {
		t.Errorf("stored %s, %v", damaged.text, err)
	}
}

func TestTheOldestNoteGivesWay(t *testing.T) {
	t.Parallel()
	store := Store{&oneConfigMap{text: stored}}
	for i := range mostNotes {
		if first, _ := store.Find(t.Context(), "C1", "1.1"); len(first) != 1 {
			t.Fatalf("it was forgotten after %d others", i)
		}
		if err := store.Put(t.Context(), Note{Channel: "C1", Thread: fmt.Sprint(i)}); err != nil {
			t.Fatal(err)
		}
	}
	if first, _ := store.Find(t.Context(), "C1", "1.1"); len(first) != 0 {
		t.Errorf("it is still there: %v", first)
	}
}
