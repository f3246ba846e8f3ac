package actions_test

import (
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/deckhand-bot/deckhand/actions"
)

func TestParseQuantity(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name       corev1.ResourceName
		text, want string
	}{
		{"cpu", "2", "2"},
		{"cpu", "0.5", "500m"},
		{"cpu", ".25", "250m"},
		{"cpu", "2000m", "2"},
		{"memory", "512Mi", "512Mi"},
		{"memory", "1.5Gi", "1536Mi"},
		{"memory", "1.1Gi", "1127Mi"},
		{"memory", "1G", "1G"},
		{"memory", "2048Ki", "2Mi"},
	} {
		if got, err := actions.ParseQuantity(test.name, test.text); err != nil || got.String() != test.want {
			t.Errorf("%s=%s: got %s, %v; want %s", test.name, test.text, &got, err, test.want)
		}
	}
}

func TestParseQuantityRefuses(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name                    corev1.ResourceName
		text, cause, suggestion string
	}{
		{"memory", "512m", "thousandths of a byte", "512Mi"},
		{"memory", "512MB", "not an amount", "512Mi"},
		{"memory", "512mi", "not an amount", "512Mi"},
		{"memory", "512", "512 bytes", "512Mi"},
		{"memory", "6", "needs a unit", "6Gi"},
		{"memory", "1,5 GB", "not an amount", "1.5Gi"},
		{"memory", "1,024Mi", "not an amount", ""},
		{"memory", "536870912", "needs a unit", ""},
		{"memory", "Mi", "not an amount", ""},
		{"memory", "-1Gi", "not an amount", ""},
		{"memory", "0Gi", "too little", ""},
		{"memory", "1E", "not an amount", ""},
		{"memory", "999999999Ti", "more memory than", ""},
		{"memory", "1e999999999", "not an amount", ""},
		{"cpu", "1e-999999999", "not an amount", ""},
		{"cpu", "", "not an amount", ""},
		{"cpu", "0", "above zero", ""},
		{"cpu", "0.5m", "not an amount", ""},
		{"cpu", "1,5", "not an amount", "1.5"},
		{"cpu", "500M", "not an amount", "500m"},
		{"cpu", "2 cores", "not an amount", "2"},
		{"cpu", "2Gi", "not an amount", ""},
		{"nvidia.com/gpu", "1", "GPUs cannot", ""},
		{"ephemeral-storage", "1Gi", "Ephemeral storage cannot", ""},
		{"hugepages-2Mi", "2Mi", "not a resource that can", ""},
	} {
		_, err := actions.ParseQuantity(test.name, test.text)
		var refusal *actions.Refusal
		if !errors.As(err, &refusal) {
			t.Errorf("%s=%s: got %v, want a refusal", test.name, test.text, err)
			continue
		}
		var suggestion string
		if rest, ok := strings.CutPrefix(refusal.Next, "Did you mean "); ok {
			suggestion, _, _ = strings.Cut(rest, "?")
		}
		if !strings.Contains(refusal.Cause, test.cause) || suggestion != test.suggestion {
			t.Errorf("%s=%s: got %q %q; want %q and the suggestion %q", test.name, test.text, refusal.Cause, refusal.Next, test.cause,
				test.suggestion)
		}
	}
}

func FuzzParseQuantity(f *testing.F) {
	for _, seed := range []string{"2", "500m", "1.5Gi", "512MB", "1e999999999", "1,5", "0Mi", "0,0", ".001Ti", "9999.999"} {
		f.Add(seed, true)
		f.Add(seed, false)
	}
	f.Fuzz(func(t *testing.T, text string, cpu bool) {
		name := corev1.ResourceMemory
		if cpu {
			name = corev1.ResourceCPU
		}
		amount, err := actions.ParseQuantity(name, text)
		if err != nil {
			var refusal *actions.Refusal
			if !errors.As(err, &refusal) || refusal.Next == "" || len(refusal.Cause) > 600 {
				t.Fatalf("%q: not a short refusal with a next step: %v", text, err)
			}
			if rest, ok := strings.CutPrefix(refusal.Next, "Did you mean "); ok {
				suggestion, _, _ := strings.Cut(rest, "?")
				if _, err := actions.ParseQuantity(name, suggestion); err != nil {
					t.Fatalf("%q: the suggestion %q is refused too: %v", text, suggestion, err)
				}
			}
			return
		}
		if amount.Sign() <= 0 || amount.Cmp(resource.MustParse(text)) < 0 || !cpu && amount.MilliValue()%1000 != 0 {
			t.Fatalf("%q gave %s", text, &amount)
		}
	})
}
