// Package quota works out, as the API server's admission does, how much of a ResourceQuota pods take. It does no I/O.
package quota

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	podresource "k8s.io/component-helpers/resource"

	"github.com/deckhand-bot/deckhand/actions"
)

// Demand is what one pod would take on top of what it takes now.
type Demand struct {
	pod   *corev1.Pod
	extra corev1.ResourceList
}

// NewPod is the demand of a pod that does not exist yet.
func NewPod(pod *corev1.Pod) Demand { return Demand{pod, usage(pod)} }

// WithClaims returns the demand of a pod whose controller first creates these claims for it.
func (d Demand) WithClaims(claims []corev1.PersistentVolumeClaim) Demand {
	d.extra = d.extra.DeepCopy()
	one := *resource.NewQuantity(1, resource.DecimalSI)
	for _, claim := range claims {
		taken := storageOf(claim)
		taken[claimCount], taken["count/"+claimCount] = one, one
		if class := claim.Spec.StorageClassName; class != nil {
			taken[corev1.ResourceName(*class+".storageclass.storage.k8s.io/")+claimCount] = one
		}
		d.extra = sum(d.extra, taken)
	}
	return d
}

const claimCount = corev1.ResourcePersistentVolumeClaims

// LimitsClaims reports whether the quota limits the number of claims, or what they ask for.
func LimitsClaims(quota corev1.ResourceQuota) bool {
	return LimitsStorage(quota) || slices.ContainsFunc(slices.Collect(maps.Keys(quota.Spec.Hard)), func(name corev1.ResourceName) bool {
		return strings.HasSuffix(string(name), string(claimCount))
	})
}

// Growth is the demand of a pod that is resized. What it gives up does not count, since that is freed only once its node has acted.
func Growth(before, after *corev1.Pod) Demand {
	extra, had := usage(after), usage(before)
	for name, amount := range extra {
		amount = amount.DeepCopy()
		amount.Sub(had[name])
		extra[name] = amount
	}
	return Demand{before, extra}
}

// usage gives what a pod takes, under each name by which a quota can limit it.
func usage(pod *corev1.Pod) corev1.ResourceList {
	one := *resource.NewQuantity(1, resource.DecimalSI)
	used := corev1.ResourceList{corev1.ResourcePods: one, "count/pods": one}
	for name, amount := range podresource.PodRequests(pod, podresource.PodResourcesOptions{}) {
		used[name], used["requests."+name] = amount, amount
	}
	for name, amount := range podresource.PodLimits(pod, podresource.PodResourcesOptions{}) {
		used["limits."+name] = amount
	}
	return used
}

// Shortage is a quota that runs out.
type Shortage struct {
	Quota string
	// Fit is how many of the demands it has room for.
	Fit int
	// Figures are as in "requests.cpu has 500m left of 2, and this needs 1500m".
	Figures string
}

// Tightest returns the shortage that stops the demands soonest, if they are met in order. It reports false if all of them fit.
func Tightest(quotas []corev1.ResourceQuota, demands []Demand) (tightest Shortage, short bool) {
	tightest.Fit = len(demands)
	for _, need := range Needs(quotas, demands) {
		if need.Fit < tightest.Fit {
			tightest = Shortage{need.Quota, need.Fit, need.Figures()}
		}
	}
	return tightest, tightest.Fit < len(demands)
}

// Needs returns what the demands take of each limit that they count against.
func Needs(quotas []corev1.ResourceQuota, demands []Demand) []actions.QuotaNeed {
	var needs []actions.QuotaNeed
	for _, quota := range quotas {
		for _, name := range slices.Sorted(maps.Keys(quota.Status.Hard)) {
			need := actions.QuotaNeed{Namespace: quota.Namespace, Quota: quota.Name, Resource: name, Hard: quota.Status.Hard[name]}
			need.Left = need.Hard.DeepCopy()
			if need.Left.Sub(quota.Status.Used[name]); need.Left.Sign() < 0 {
				need.Left.Set(0)
			}
			for _, demand := range demands {
				extra := demand.extra[name]
				takes := extra.Sign() > 0 && covers(quota.Spec, demand.pod)
				if takes {
					need.Needed.Add(extra)
				}
				if !takes || need.Needed.Cmp(need.Left) <= 0 {
					need.Fit++
				}
			}
			if !need.Needed.IsZero() {
				needs = append(needs, need)
			}
		}
	}
	return needs
}

// covers reports whether the pod is within all of the quota's scopes.
func covers(quota corev1.ResourceQuotaSpec, pod *corev1.Pod) bool {
	var scopes []corev1.ScopedResourceSelectorRequirement
	for _, name := range quota.Scopes {
		scopes = append(scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: name, Operator: corev1.ScopeSelectorOpExists})
	}
	if quota.ScopeSelector != nil {
		scopes = append(scopes, quota.ScopeSelector.MatchExpressions...)
	}
	return !slices.ContainsFunc(scopes, func(scope corev1.ScopedResourceSelectorRequirement) bool { return !inScope(scope, pod) })
}

// inScope is false for a scope that it does not know, so that such a quota raises no false alarm.
func inScope(scope corev1.ScopedResourceSelectorRequirement, pod *corev1.Pod) bool {
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating:
		return pod.Spec.ActiveDeadlineSeconds != nil
	case corev1.ResourceQuotaScopeNotTerminating:
		return pod.Spec.ActiveDeadlineSeconds == nil
	case corev1.ResourceQuotaScopeBestEffort:
		return bestEffort(pod)
	case corev1.ResourceQuotaScopeNotBestEffort:
		return !bestEffort(pod)
	case corev1.ResourceQuotaScopePriorityClass:
		class := pod.Spec.PriorityClassName
		return map[corev1.ScopeSelectorOperator]bool{
			corev1.ScopeSelectorOpIn:           slices.Contains(scope.Values, class),
			corev1.ScopeSelectorOpNotIn:        !slices.Contains(scope.Values, class),
			corev1.ScopeSelectorOpExists:       class != "",
			corev1.ScopeSelectorOpDoesNotExist: class == "",
		}[scope.Operator]
	}
	return false
}

func bestEffort(pod *corev1.Pod) bool {
	for name, amount := range usage(pod) {
		if (strings.HasSuffix(string(name), ".cpu") || strings.HasSuffix(string(name), ".memory")) && !amount.IsZero() {
			return false
		}
	}
	return true
}
