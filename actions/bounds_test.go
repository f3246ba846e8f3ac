package actions

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
)

func TestBoundsInversesStackFieldByField(t *testing.T) {
	t.Parallel()
	inverse := func(from, to hpa.Values) Change {
		return Change{Target: Target{UID: "1"}, Action: BoundsBetween(from, to)}
	}
	first := inverse(hpa.Values{ptr.To[int32](4), ptr.To[int32](12)}, hpa.Values{ptr.To[int32](2), ptr.To[int32](6)})
	planOf := func(from, to hpa.Values) Plan {
		return Plan{Change: inverse(from, to), Inverse: new(inverse(to, from))}
	}
	stacked, taken := Stack(first,
		planOf(hpa.Values{nil, ptr.To[int32](12), ptr.To[int32](60)}, hpa.Values{nil, ptr.To[int32](20), ptr.To[int32](50)}))
	want := []*Change{
		ptr.To(inverse(hpa.Values{nil, ptr.To[int32](20), ptr.To[int32](50)}, hpa.Values{nil, ptr.To[int32](6), ptr.To[int32](60)})),
		ptr.To(inverse(hpa.Values{ptr.To[int32](4)}, hpa.Values{ptr.To[int32](2)})),
	}
	if diff := cmp.Diff(want, []*Change{&stacked, first.Without(taken)}); diff != "" {
		t.Error(diff)
	}
	if _, taken := Stack(first, planOf(hpa.Values{nil, ptr.To[int32](15)}, hpa.Values{nil, ptr.To[int32](20)})); len(taken) > 0 {
		t.Error("stacked across somebody's change from 12 to 15")
	}
}
