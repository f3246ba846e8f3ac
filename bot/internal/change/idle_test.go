package change

import (
	"slices"
	"testing"
)

func TestAStopWhoseOutcomeIsUnknownCountsAsIdleAndHidesNone(t *testing.T) {
	t.Parallel()
	stopped := after(t, New(header, NewStep(scale("web", 3, 0), 0)), "land")
	perhapsStopped := after(t, New(header, NewStep(scale("web", 3, 0), 0)), "blind")
	perhapsStarted := after(t, New(header, NewStep(scale("web", 0, 3), 0)), "blind")
	for _, newestFirst := range [][]Record{{perhapsStopped}, {perhapsStopped.Summary()}, {perhapsStarted, stopped}} {
		if idle := LeftIdle(slices.Values(newestFirst)); len(idle) != 1 {
			t.Errorf("%d are idle after a record that is %s", len(idle), newestFirst[0].State())
		}
	}
}
