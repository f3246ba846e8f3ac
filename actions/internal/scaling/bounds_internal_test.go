package scaling

import (
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
)

// Only some servers can store a minimum of zero.
func TestStoredMinimumOfZeroBlocksNothing(t *testing.T) {
	t.Parallel()
	live := &autoscalingv2.HorizontalPodAutoscaler{
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{MinReplicas: ptr.To[int32](0), MaxReplicas: 3},
	}
	spec, err := specWithBounds(actions.Bounds{Min: ptr.To[int32](0), Max: ptr.To[int32](9)}, actions.Target{}, live)
	if err != nil || *spec.MinReplicas != 0 || spec.MaxReplicas != 9 {
		t.Errorf("got %v, %v", spec, err)
	}
}
