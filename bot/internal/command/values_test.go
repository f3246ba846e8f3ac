package command

import (
	"testing"
	"time"
)

// durations maps text to what it means, or to zero if it must be refused.
func durations() map[string]time.Duration {
	return map[string]time.Duration{
		"1s": time.Second, "2h": 2 * time.Hour, "for 2h": 2 * time.Hour, " 2\u00a0Hours ": 2 * time.Hour,
		"90 min": 90 * time.Minute, "1h30m": 90 * time.Minute, "1 hour 30 minutes": 90 * time.Minute, "1.5h": 90 * time.Minute,
		"3 days": 72 * time.Hour, "7d": MaxDuration, "1 week": MaxDuration, "168h": MaxDuration,

		"": 0, "2": 0, "h": 0, "0s": 0, "0.5s": 0, "500ms": 0, "-2h": 0, "1h30": 0, "1,5h": 0, "2 months": 0, "two hours": 0,
		"7d1s": 0, "8 days": 0, "9999999d": 0, "99999999999999999999h": 0, "1e3s": 0, "for for 2h": 0,
	}
}

func TestDuration(t *testing.T) {
	t.Parallel()
	for text, want := range durations() {
		if got, err := Duration(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("Duration(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
}

func FuzzDuration(f *testing.F) {
	for text := range durations() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := Duration(text)
		if err != nil {
			explanation(t, err)
			return
		}
		if got < time.Second || got > MaxDuration || got%time.Second != 0 {
			t.Errorf("Duration(%q) = %v, want whole seconds in range", text, got)
		}
		if again, err := Duration(got.String()); again != got {
			t.Errorf("Duration(%q) = %v, %v", got, again, err)
		}
		if standard, err := time.ParseDuration(text); err == nil && (standard-got).Abs() > time.Second {
			t.Errorf("Duration(%q) = %v, but Go reads %v", text, got, standard)
		}
	})
}

// Form fields reach these parsers untrimmed.
func TestFormFields(t *testing.T) {
	t.Parallel()
	if got, err := Replicas(" 5\u00a0"); got != 5 || err != nil {
		t.Errorf("Replicas = %v, %v; want 5", got, err)
	}
	if got, err := Percent(" 70 % "); got != 70 || err != nil {
		t.Errorf("Percent = %v, %v; want 70", got, err)
	}
	if got, err := Reason(" disk\nis  full "); got != "disk is full" || err != nil {
		t.Errorf("Reason = %q, %v; want one line", got, err)
	}
	for _, text := range []string{"", " ", "1 000", "1_000", "5\n6"} {
		if got, err := Replicas(text); err == nil {
			t.Errorf("Replicas(%q) = %v, want an error", text, got)
		}
	}
}
