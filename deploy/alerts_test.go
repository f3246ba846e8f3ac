package deploy

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

type prometheusRule struct {
	Spec struct {
		Groups []struct {
			Rules []struct{ Alert, Expr string }
		}
	}
}

// checkAlerts requires a series of the running bot for every metric, label and value in an alert.
func checkAlerts(t *testing.T, bot *sandbox.Bot) {
	t.Helper()
	manifests, err := template(t, "prometheusRule.enabled=true,serviceMonitor.enabled=true")
	must(t, err)
	var series []string
	kubetest.Eventually(t, "the failed change to be counted", func() bool {
		samples, err := bot.Metrics(t.Context())
		must(t, err)
		series = slices.Collect(maps.Keys(samples))
		return strings.Contains(strings.Join(series, ""), `outcome="failed"`)
	})
	selector, grouping := regexp.MustCompile(`(\w+)\{([^}]*)\}`), regexp.MustCompile(`by \((\w+)\)`)
	rules := objects[prometheusRule](t, manifests, "PrometheusRule")[0].Spec.Groups[0].Rules
	if len(rules) == 0 {
		t.Fatal("the chart has no alerts")
	}
	for _, rule := range rules {
		selections := selector.FindAllStringSubmatch(rule.Expr, -1)
		if len(selections) == 0 {
			t.Errorf("%s names no metric", rule.Alert)
		}
		for _, selection := range selections {
			// Prometheus adds these two when it scrapes.
			labels := slices.DeleteFunc(strings.Split(selection[2], ", "), func(matcher string) bool {
				return strings.HasPrefix(matcher, "namespace=") || strings.HasPrefix(matcher, "pod=")
			})
			for _, by := range grouping.FindAllStringSubmatch(rule.Expr, -1) {
				labels = append(labels, by[1]+`="`)
			}
			if !slices.ContainsFunc(series, func(each string) bool {
				name, has, _ := strings.Cut(each, "{")
				return name == selection[1] && !slices.ContainsFunc(labels, func(label string) bool { return !strings.Contains(","+has, ","+label) })
			}) {
				t.Errorf("%s needs %s with %q, which the bot does not have", rule.Alert, selection[1], labels)
			}
		}
	}
}
