package sizes

import (
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

// Kubernetes' own parser is too forgiving for typed text: it reads "Mi" as zero and "512m" of memory
// as half a byte, and a large exponent stalls it. Nothing reaches it that these patterns do not allow.
var (
	cpuPattern    = regexp.MustCompile(`^(\d{1,4}(\.\d{1,3})?|\.\d{1,3}|\d{1,7}m)$`)
	memoryPattern = regexp.MustCompile(`^(\d{1,9}(\.\d{1,3})?|\.\d{1,3})(Ki|Mi|Gi|Ti|k|M|G|T)$`)
	// nearMiss splits text that was probably meant as a quantity into its number and its unit.
	nearMiss = regexp.MustCompile(`^(\d{1,12}(?:[.,]\d{1,3})?) ?([A-Za-z]{0,10})$`)
)

const (
	mebibyte = 1 << 20
	// mostMemory is far beyond any node, and keeps arithmetic on bytes clear of overflow.
	mostMemory = 1 << 50
)

// ParseCPU reads typed text. Fault says, in a sentence, why it is not accepted.
func ParseCPU(text string) (amount resource.Quantity, fault string) {
	if !cpuPattern.MatchString(text) {
		return resource.Quantity{}, phrase.Quote(text) + " is not an amount of CPU."
	}
	amount, err := resource.ParseQuantity(text)
	if err != nil || amount.IsZero() {
		return resource.Quantity{}, "CPU must be above zero."
	}
	return *resource.NewMilliQuantity(amount.MilliValue(), resource.DecimalSI), ""
}

// ParseMemory is ParseCPU for memory.
func ParseMemory(text string) (amount resource.Quantity, fault string) {
	if !memoryPattern.MatchString(text) {
		switch number, unit, ok := splitAmount(text); {
		case ok && unit == "":
			return resource.Quantity{}, fmt.Sprintf("Memory needs a unit: Kubernetes would read %s as %s bytes.", phrase.Quote(text), number)
		case ok && unit == "m":
			return resource.Quantity{}, fmt.Sprintf("Kubernetes would read %s as thousandths of a byte.", phrase.Quote(text))
		}
		return resource.Quantity{}, phrase.Quote(text) + " is not an amount of memory."
	}
	amount, err := resource.ParseQuantity(text)
	switch {
	case err != nil || amount.CmpInt64(mostMemory) > 0:
		return resource.Quantity{}, phrase.Quote(text) + " is more memory than any node has."
	case amount.CmpInt64(mebibyte) < 0:
		return resource.Quantity{}, phrase.Quote(text) + " is too little memory for any container."
	case amount.Format == resource.BinarySI && amount.Value()%1024 != 0:
		// 1.1Gi is no whole number of bytes, and would be shown as 1181116006400m.
		return WholeMebibytes(amount.Value()), ""
	}
	return *resource.NewQuantity(amount.Value(), amount.Format), ""
}

// WholeMebibytes rounds a number of bytes up.
func WholeMebibytes(bytes int64) resource.Quantity {
	return *resource.NewQuantity((bytes+mebibyte-1)/mebibyte*mebibyte, resource.BinarySI)
}

func splitAmount(text string) (number, unit string, ok bool) {
	parts := nearMiss.FindStringSubmatch(text)
	if parts == nil {
		return "", "", false
	}
	// In 1,024 the comma may as well group thousands, so there is no safe guess.
	if _, fraction, _ := strings.Cut(parts[1], ","); len(fraction) == 3 {
		return "", "", false
	}
	return strings.Replace(parts[1], ",", ".", 1), parts[2], true
}

// MeantCPU guesses what was meant by text that ParseCPU refused. It may return nothing, or text that is refused too.
func MeantCPU(text string) string {
	number, unit, _ := splitAmount(text)
	switch strings.ToLower(unit) {
	case "", "c", "core", "cores", "cpu", "cpus", "vcpu", "vcpus":
	case "m", "mi", "mc", "milli", "millicores":
		number += "m"
	default:
		return ""
	}
	return number
}

// MeantMemory is MeantCPU for memory.
func MeantMemory(text string) string {
	number, unit, _ := splitAmount(text)
	switch strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(unit), "b"), "i") {
	case "":
		// Nobody means 2Mi by a bare 2, nor 512Gi by a bare 512, and a long number may be bytes.
		switch whole, _, _ := strings.Cut(number, "."); {
		case unit != "" || len(whole) > 5:
			return ""
		case len(whole) == 1 || len(whole) == 2 && whole < "32":
			number += "Gi"
		default:
			number += "Mi"
		}
	case "k":
		number += "Ki"
	case "m":
		number += "Mi"
	case "g":
		number += "Gi"
	case "t":
		number += "Ti"
	default:
		return ""
	}
	return number
}
