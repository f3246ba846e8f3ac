package actions

import (
	"fmt"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
)

// SeenAutoscaler is what a person saw of an autoscaler's spec. It has a bounded size: the digest
// tells that the spec has changed, and the other fields how.
type SeenAutoscaler struct {
	Min int32 `json:"min"`
	Max int32 `json:"max"`
	// CPU is the target utilisation in percent, or zero if there is none.
	CPU int32 `json:"cpu,omitempty"`
	// Scales, Metrics and Behavior sum up the rest of the spec.
	Scales   string `json:"ref,omitempty"`
	Metrics  string `json:"met,omitempty"`
	Behavior string `json:"beh,omitempty"`
	Digest   string `json:"sum"`
}

// holds refuses if the autoscaler's spec is no longer the one seen, and shows the difference.
func (s *SeenAutoscaler) holds(target Target, live *autoscalingv2.HorizontalPodAutoscaler) error {
	now := hpa.Summarize(live.Spec)
	if s == nil || s.Digest == now.Digest {
		return nil
	}
	var changes []string
	for _, edit := range s.summary().EditsTo(now) {
		changes = append(changes, edit.Field+" "+edit.From+" → "+edit.To)
	}
	if len(changes) == 0 {
		changes = []string{"a detail of its metrics or behavior"}
	}
	return &Refusal{
		Reason: Conflict,
		Cause:  fmt.Sprintf("Autoscaler “%s” was changed in the meantime: %s.", live.Name, strings.Join(changes, "; ")),
		Next:   "Nothing was written. Look at the present values and choose again.",
		Offers: []Offer{editBoundsOffer(target)},
	}
}

func editBoundsOffer(autoscaler Target) Offer {
	return Offer{Label: "Edit bounds", Change: Change{Target: autoscaler, Action: Bounds{}}}
}

func (s *SeenAutoscaler) summary() hpa.Summary { return hpa.Summary(*s) }
