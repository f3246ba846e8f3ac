package actions

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
)

// ParseQuantity reads an amount of CPU or memory as a person typed it. Its error is a [*Refusal]
// that suggests what was probably meant.
func ParseQuantity(name corev1.ResourceName, text string) (resource.Quantity, error) {
	parse, meant, forms := sizes.ParseCPU, sizes.MeantCPU, "Give cores, as in 2 or 0.5, or thousandths of a core, as in 500m."
	if name == corev1.ResourceMemory {
		parse, meant, forms = sizes.ParseMemory, sizes.MeantMemory, "Give memory with a unit, as in 512Mi or 2Gi."
	} else if name != corev1.ResourceCPU {
		return resource.Quantity{}, refuseResource(name)
	}
	amount, fault := parse(text)
	if fault == "" {
		return amount, nil
	}
	if _, fault := parse(meant(text)); fault == "" {
		forms = "Did you mean " + meant(text) + "? " + forms
	}
	return resource.Quantity{}, &Refusal{Reason: Invalid, Cause: fault, Next: forms}
}

func refuseResource(name corev1.ResourceName) *Refusal {
	cause := fmt.Sprintf("%s is not a resource that can be resized in place.", phrase.Quote(string(name)))
	switch lower := strings.ToLower(string(name)); {
	case strings.Contains(lower, "gpu"):
		cause = "GPUs cannot be resized in place: a container gets its devices when it starts."
	case strings.Contains(lower, "storage"), lower == "disk":
		cause = "Ephemeral storage cannot be resized in place."
	}
	return &Refusal{
		Reason: Invalid,
		Cause:  cause,
		Next:   "Only cpu and memory can. For anything else, change the workload’s template, which replaces its pods.",
	}
}
