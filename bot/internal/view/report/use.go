package report

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// nearLimit is the share of a limit from which use is marked.
const nearLimit = 0.9

// gauge is a resource as people read it.
type gauge struct {
	label string
	name  corev1.ResourceName
}

var gauges = []gauge{{"CPU", corev1.ResourceCPU}, {"memory", corev1.ResourceMemory}}

// amount rounds as "kubectl top" does, since a measurement comes in nanocores and bytes.
func (g gauge) amount(quantity resource.Quantity) string {
	const mebibyte, gibibyte = 1 << 20, 1 << 30
	switch bytes := quantity.Value(); {
	case g.name != corev1.ResourceMemory:
		return resource.NewMilliQuantity(quantity.MilliValue(), resource.DecimalSI).String()
	case bytes >= 10*gibibyte || bytes > 0 && bytes%gibibyte == 0:
		return fmt.Sprintf("%dGi", (bytes+gibibyte/2)/gibibyte)
	default:
		return fmt.Sprintf("%dMi", (bytes+mebibyte/2)/mebibyte)
	}
}

// total adds up one figure of the containers, and counts those that have it.
func (g gauge) total(containers []actions.Container, of func(actions.Container) corev1.ResourceList) (sum resource.Quantity, have int) {
	for _, container := range containers {
		if quantity, ok := of(container)[g.name]; ok {
			sum.Add(quantity)
			have++
		}
	}
	return sum, have
}

// fullest returns the largest share of its own limit that one of the containers uses.
func (g gauge) fullest(containers []actions.Container) (share float64) {
	for _, container := range containers {
		if use, limit := container.Use[g.name], container.Resources.Limits[g.name]; !limit.IsZero() {
			share = max(share, use.AsApproximateFloat64()/limit.AsApproximateFloat64())
		}
	}
	return share
}

func useOf(container actions.Container) corev1.ResourceList { return container.Use }

// use gives the containers' use, or nothing if it was not measured.
func (g gauge) use(containers []actions.Container) string {
	if use, measured := g.total(containers, useOf); measured > 0 {
		return g.amount(use)
	}
	return ""
}

// reading is as in "CPU use 20m", or nothing if it was not measured.
func (g gauge) reading(containers []actions.Container) string {
	use := g.use(containers)
	if use == "" {
		return ""
	}
	return words.Join(" ", g.label+" use "+use, g.warning(containers))
}

// allowance is as in "request 100m, no limit".
func (g gauge) allowance(containers []actions.Container) string {
	request, limit := "no request", "no limit"
	if sum, have := g.total(containers, func(c actions.Container) corev1.ResourceList { return c.Resources.Requests }); have > 0 {
		request = "request " + g.amount(sum)
	}
	// One container with no limit leaves the pod with none.
	if sum, have := g.total(containers, func(c actions.Container) corev1.ResourceList { return c.Resources.Limits }); have == len(containers) {
		limit = "limit " + g.amount(sum)
	}
	return request + ", " + limit
}

// warning is empty unless a container is near its limit.
func (g gauge) warning(containers []actions.Container) string {
	if share := g.fullest(containers); share >= nearLimit {
		return fmt.Sprintf("%s %.0f%% of a limit", view.MarkWarning, 100*share)
	}
	return ""
}

// readings has each resource that was measured.
func readings(containers ...actions.Container) string {
	var all []string
	for _, each := range gauges {
		all = append(all, each.reading(containers))
	}
	return words.Join(" · ", all...)
}

func whereabouts(s view.Scene, pod actions.Pod) string {
	age := view.Span(s.Now.Sub(pod.Created)) + " old"
	if pod.Node == "" {
		return "On no node yet, " + age
	}
	return "On node " + pod.Node + ", " + age
}

// Top draws a page of pods, those nearest to a limit first, and then those that use most CPU.
func Top(s view.Scene, request command.Read, pods []actions.Pod) view.Message {
	cpu, memory := gauges[0], gauges[1]
	fullest := func(pod actions.Pod) float64 { return max(cpu.fullest(pod.Containers), memory.fullest(pod.Containers)) }
	pods = slices.SortedFunc(slices.Values(pods), func(a, b actions.Pod) int {
		first, _ := cpu.total(a.Containers, useOf)
		second, _ := cpu.total(b.Containers, useOf)
		return cmp.Or(cmp.Compare(fullest(b), fullest(a)), second.Cmp(first), cmp.Compare(a.Target.Name, b.Target.Name))
	})
	sheet, title := s.NewSheet(), view.Code(podsNamed(request))+" has "+view.Escape(words.Count(len(pods), "pod"))
	switch {
	case slices.ContainsFunc(pods, func(pod actions.Pod) bool { return readings(pod.Containers...) != "" }):
		sheet.Line(title + ", nearest to a limit first")
	case len(pods) > 0:
		sheet.Line(title)
		sheet.Aside("Use is left out, as no metrics API has figures for them.")
	default:
		sheet.Line(title)
	}
	shown, pager, position := page(pods, 6, request)
	drawPodRows(sheet, shown)
	sheet.Buttons(pager...)
	sheet.Footer(request.Target, position)
	return sheet.Finish("Use of " + podsNamed(request))
}
