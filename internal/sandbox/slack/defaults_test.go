package slack

import (
	"slices"
	"testing"
	"time"
)

// The other tests set their own deadlines, so as not to depend on the machine's speed.
func TestDeadlinesAreSlacksByDefault(t *testing.T) {
	t.Parallel()
	o := Options{}.withDefaults()
	if o.AckTimeout != 3*time.Second || o.RateMultiplier != 1 ||
		!slices.Equal(o.EventRetries, []time.Duration{0, time.Minute, 5 * time.Minute}) {
		t.Errorf("the defaults are %+v", o)
	}
}
