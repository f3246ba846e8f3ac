package sizes

import (
	"fmt"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

const gibibyte = 1 << 30

// ParseStorage is ParseCPU for the size of a volume.
func ParseStorage(text string) (amount resource.Quantity, fault string) {
	amount, fault = ParseMemory(text)
	if fault != "" {
		return resource.Quantity{}, phrase.Quote(text) + " is not the size of a volume."
	}
	return amount, ""
}

// MeantStorage guesses what was meant by text that ParseStorage refused, or returns nothing. Volumes are sized in gibibytes.
func MeantStorage(text string) string {
	meant := MeantMemory(text)
	if number, unit, ok := splitAmount(text); ok && unit == "" && meant != "" {
		meant = number + "Gi"
	}
	if _, fault := ParseStorage(meant); fault != "" {
		return ""
	}
	return meant
}

// HalfAgain returns a volume's size and half of it, rounded up to whole gibibytes.
func HalfAgain(size resource.Quantity) resource.Quantity {
	bytes := size.Value() + size.Value()/2
	return *resource.NewQuantity((bytes+gibibyte-1)/gibibyte*gibibyte, resource.BinarySI)
}

// Bytes rounds a measured amount for people: "717Mi", "9.8Gi", "120Gi".
func Bytes(bytes int64) string {
	amount, unit := float64(bytes)/mebibyte, "Mi"
	for _, larger := range []string{"Gi", "Ti"} {
		if amount >= 1024 {
			amount, unit = amount/1024, larger
		}
	}
	if amount < 10 && unit != "Mi" {
		return strconv.FormatFloat(amount, 'g', 2, 64) + unit
	}
	return fmt.Sprintf("%.0f%s", amount, unit)
}
