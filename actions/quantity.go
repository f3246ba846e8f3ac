package actions

import (
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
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

// ParseQuantity reads an amount of CPU or memory as a person typed it. Its error is a [*Refusal]
// that suggests what was probably meant.
func ParseQuantity(name corev1.ResourceName, text string) (resource.Quantity, error) {
	parse, meant, forms := parseCPU, meantCPU, "Give cores, as in 2 or 0.5, or thousandths of a core, as in 500m."
	if name == corev1.ResourceMemory {
		parse, meant, forms = parseMemory, meantMemory, "Give memory with a unit, as in 512Mi or 2Gi."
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
	cause := fmt.Sprintf("%s is not a resource that can be resized in place.", quoteTyped(string(name)))
	switch lower := strings.ToLower(string(name)); {
	case strings.Contains(lower, "gpu"):
		cause = "GPUs cannot be resized in place: a container gets its devices when it starts."
	case strings.Contains(lower, "storage"), lower == "disk":
		cause = "Ephemeral storage cannot be resized in place."
	}
	return &Refusal{Reason: Invalid, Cause: cause, Next: "Only cpu and memory can. For anything else, change the workload’s template, which replaces its pods."}
}

// parseCPU and parseMemory return a fault, in a sentence, for text that they do not accept.
func parseCPU(text string) (amount resource.Quantity, fault string) {
	if !cpuPattern.MatchString(text) {
		return resource.Quantity{}, quoteTyped(text) + " is not an amount of CPU."
	}
	amount, err := resource.ParseQuantity(text)
	if err != nil || amount.IsZero() {
		return resource.Quantity{}, "CPU must be above zero."
	}
	return *resource.NewMilliQuantity(amount.MilliValue(), resource.DecimalSI), ""
}

func parseMemory(text string) (amount resource.Quantity, fault string) {
	if !memoryPattern.MatchString(text) {
		switch number, unit, ok := splitAmount(text); {
		case ok && unit == "":
			return resource.Quantity{}, fmt.Sprintf("Memory needs a unit: Kubernetes would read %s as %s bytes.", quoteTyped(text), number)
		case ok && unit == "m":
			return resource.Quantity{}, fmt.Sprintf("Kubernetes would read %s as thousandths of a byte.", quoteTyped(text))
		}
		return resource.Quantity{}, quoteTyped(text) + " is not an amount of memory."
	}
	amount, err := resource.ParseQuantity(text)
	switch {
	case err != nil || amount.CmpInt64(mostMemory) > 0:
		return resource.Quantity{}, quoteTyped(text) + " is more memory than any node has."
	case amount.CmpInt64(mebibyte) < 0:
		return resource.Quantity{}, quoteTyped(text) + " is too little memory for any container."
	case amount.Format == resource.BinarySI && amount.Value()%1024 != 0:
		// 1.1Gi is no whole number of bytes, and would be shown as 1181116006400m.
		return wholeMebibytes(amount.Value()), ""
	}
	return *resource.NewQuantity(amount.Value(), amount.Format), ""
}

// wholeMebibytes rounds up.
func wholeMebibytes(bytes int64) resource.Quantity {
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

func meantCPU(text string) string {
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

func meantMemory(text string) string {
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

// quoteTyped quotes the start of what a person typed.
func quoteTyped(text string) string {
	quoted := fmt.Sprintf("%.40q", text)
	return "“" + quoted[1:len(quoted)-1] + "”"
}
