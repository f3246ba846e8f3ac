package command

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/deckhand-bot/deckhand/actions"
)

// Limits on what a person may type.
const (
	MaxText     = 1000
	MaxReason   = 200
	MaxDuration = 7 * 24 * time.Hour
)

// BoundsRule is the one sentence for any fault in an autoscaler's counts.
const BoundsRule = "The maximum must be at least the minimum, and both at least one."

var (
	digits       = regexp.MustCompile(`^[0-9]{1,9}$`)
	durationPart = regexp.MustCompile(`^([0-9]{1,7}(?:\.[0-9]{1,3})?) ?([a-z]+) ?`)
)

// Whole reads a whole number: digits and nothing else.
func Whole(text string) (int32, bool) {
	text = strings.TrimSpace(clean(text))
	number, err := strconv.ParseInt(text, 10, 32)
	return int32(number), err == nil && digits.MatchString(text)
}

// Replicas reads a replica count.
func Replicas(text string) (int32, error) {
	count, ok := Whole(text)
	if !ok || count > actions.MaxReplicas {
		return 0, &Error{
			fmt.Sprintf("“%s” is not a replica count.", text),
			fmt.Sprintf("Use a whole number from 0 to %d.", actions.MaxReplicas),
		}
	}
	return count, nil
}

// Percent reads a CPU target, with or without its sign.
func Percent(text string) (int32, error) {
	percent, ok := Whole(strings.TrimSuffix(strings.TrimSpace(text), "%"))
	if !ok || percent < 1 {
		return 0, &Error{fmt.Sprintf("“%s” is not a CPU target.", text), "Use a whole number of at least one, such as 70."}
	}
	return percent, nil
}

// Reason checks the reason given for a change.
func Reason(text string) (string, error) {
	text = strings.Join(strings.Fields(text), " ")
	if utf8.RuneCountInString(text) > MaxReason {
		return "", &Error{"The reason is too long.", fmt.Sprintf("Keep it to %d characters.", MaxReason)}
	}
	return text, nil
}

// Duration reads how long a change should last: "2h", "90 min", "1h30m", "3 days".
func Duration(text string) (time.Duration, error) {
	bad := &Error{
		fmt.Sprintf("“%s” is not a duration that I can keep.", text),
		"Use 1 second to 7 days, such as 90s, 30 min, 2h or 3 days.",
	}
	var seconds float64
	rest := strings.TrimPrefix(strings.ToLower(strings.Join(strings.Fields(clean(text)), " ")), "for ")
	for rest != "" {
		part := durationPart.FindStringSubmatch(rest)
		if part == nil {
			return 0, bad
		}
		amount, err := strconv.ParseFloat(part[1], 64)
		unit, known := durationUnit(part[2])
		if err != nil || !known {
			return 0, bad
		}
		seconds += amount * unit.Seconds()
		rest = rest[len(part[0]):]
	}
	if seconds < 1 || seconds > MaxDuration.Seconds() {
		return 0, bad
	}
	return time.Duration(seconds * float64(time.Second)).Round(time.Second), nil
}

func durationUnit(name string) (time.Duration, bool) {
	switch name {
	case "s", "sec", "secs", "second", "seconds":
		return time.Second, true
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute, true
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour, true
	case "d", "day", "days":
		return 24 * time.Hour, true
	case "w", "week":
		return MaxDuration, true
	}
	return 0, false
}

// podCount reads a rolling update's surge or unavailable value.
func podCount(text string) (*intstr.IntOrString, error) {
	number, isPercent := strings.CutSuffix(text, "%")
	count, ok := Whole(number)
	switch {
	case !ok || count > actions.MaxReplicas:
		return nil, &Error{fmt.Sprintf("“%s” is not a number of pods.", text), "Use a whole number or a percentage, such as 1 or 25%."}
	case isPercent:
		return new(intstr.FromString(fmt.Sprintf("%d%%", count))), nil
	}
	return new(intstr.FromInt32(count)), nil
}
