package shelf

import (
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

func TestMain(m *testing.M) { kubetest.Main(m) }

type tally struct {
	ID    string
	Count int
}

var tallies = Format[tally]{
	Name: "tally", Version: 1, ID: func(t tally) string { return t.ID },
	Encode: func(t tally) ([]byte, error) { return json.Marshal(t) },
	Decode: func(data []byte) (t tally, err error) {
		err = json.Unmarshal(data, &t)
		return t, err
	},
}

func TestTwoReplicasShareAShelf(t *testing.T) {
	t.Parallel()
	ns, ctx := kubetest.New(t), t.Context()
	configMaps := ns.Client.CoreV1().ConfigMaps(ns.Name)
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	open := func() *Shelf[tally] {
		s := New(configMaps, tallies, slog.New(slog.DiscardHandler))
		running.Go(func() { s.Run(ctx, nil) })
		kubetest.Eventually(t, "the listing", s.Ready)
		return s
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Error(err)
		}
	}
	_, err := configMaps.Create(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: "deckhand-tally-damaged", Labels: map[string]string{"deckhand.dev/tally": "v1"}},
	}, metav1.CreateOptions{})
	must(err)
	a, b := open(), open()

	must(a.Create(ctx, tally{ID: "x"}))
	if err := b.Create(ctx, tally{ID: "x", Count: 99}); !errors.Is(err, ErrExists) {
		t.Errorf("a second creation gives %v", err)
	}
	var updates sync.WaitGroup
	for _, s := range []*Shelf[tally]{a, b, a, b} {
		updates.Go(func() {
			_, err := s.Update(ctx, "x", func(t *tally) error { t.Count++; return nil })
			must(err)
		})
	}
	updates.Wait()
	must(a.DeleteIf(ctx, "x", func(t tally) bool { return t.Count != 4 }))
	kubetest.Eventually(t, "both to list every update, and nothing damaged", func() bool {
		return slices.Equal(a.All(), []tally{{"x", 4}}) && slices.Equal(b.All(), a.All())
	})

	must(a.DeleteIf(ctx, "x", func(tally) bool { return true }))
	kubetest.Eventually(t, "the other to see the deletion", func() bool { return len(b.All()) == 0 })
	for _, id := range []string{"x", "damaged"} {
		if _, err := b.Update(ctx, id, func(*tally) error { return nil }); !errors.Is(err, ErrNotFound) {
			t.Errorf("an update of %s gives %v", id, err)
		}
	}
}
