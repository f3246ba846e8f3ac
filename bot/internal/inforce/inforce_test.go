package inforce

import (
	"maps"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

func TestMain(m *testing.M) { kubetest.Main(m) }

func TestTheNoteKeepsWhatItSaidOfAClusterThatIsAway(t *testing.T) {
	ns := kubetest.New(t)
	leases := ns.Client.CoordinationV1().Leases(ns.Name)
	both := []string{"home", "eu"}
	for _, step := range []struct {
		what      string
		clusters  []string
		described map[string]string
		want      []string
	}{
		{"both have timers", both, map[string]string{"home": "web", "eu": "cart"}, []string{"cart", "web"}},
		{"eu is away", both, map[string]string{"home": ""}, []string{"cart"}},
		{"eu is removed", both[:1], map[string]string{"home": ""}, nil},
	} {
		if err := Write(t.Context(), leases, step.clusters, step.described); err != nil {
			t.Fatal(err)
		}
		note, err := leases.Get(t.Context(), leaseName, metav1.GetOptions{})
		if got := slices.Sorted(maps.Values(note.Annotations)); err != nil || !slices.Equal(got, step.want) {
			t.Errorf("%s: got %q, %v; want %q", step.what, got, err, step.want)
		}
	}
}
