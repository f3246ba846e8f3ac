package actions

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// QuotaNeed is what a change would take of one limit of a ResourceQuota.
type QuotaNeed struct {
	Namespace, Quota   string
	Resource           corev1.ResourceName
	Hard, Left, Needed resource.Quantity
	// Fit is how many of the change's pods the limit has room for.
	Fit int
}

// Figures are as in "requests.cpu has 500m left of 2, and this needs 1500m".
func (u QuotaNeed) Figures() string {
	return fmt.Sprintf("%s has %s left of %s, and this needs %s", u.Resource, &u.Left, &u.Hard, &u.Needed)
}

// SharedQuotaWarnings has a sentence for each quota that has no room for what several of the plans take together. Each plan was made as
// if it were the only one.
func SharedQuotaWarnings(plans []Plan) []string {
	type total struct {
		QuotaNeed
		plans int
	}
	var totals []total
	for _, plan := range plans {
		for _, need := range plan.Quota {
			i := slices.IndexFunc(totals, func(t total) bool {
				return t.Namespace == need.Namespace && t.Quota == need.Quota && t.Resource == need.Resource
			})
			if i < 0 {
				need.Needed = need.Needed.DeepCopy()
				totals = append(totals, total{need, 1})
				continue
			}
			totals[i].Needed.Add(need.Needed)
			totals[i].plans++
		}
	}
	var warnings []string
	told := map[[2]string]bool{}
	for _, t := range totals {
		if quota := [2]string{t.Namespace, t.Quota}; t.plans > 1 && t.Needed.Cmp(t.Left) > 0 && !told[quota] {
			told[quota] = true
			warnings = append(warnings, fmt.Sprintf("ResourceQuota “%s” has no room for them all together: %s.", t.Quota, t.Figures()))
		}
	}
	return warnings
}
