package actions

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// QuotaLimit is one limit of a ResourceQuota, and how much of it is taken.
type QuotaLimit struct {
	Quota      string
	Resource   corev1.ResourceName
	Used, Hard resource.Quantity
	// Counted is false until Kubernetes has worked out Used.
	Counted bool
	// Scoped is set if the quota covers only some pods, such as those of one priority class.
	Scoped bool
	// Users take the most of it, the largest first. Only what pods and claims take has any.
	Users []QuotaUser
}

// QuotaUser is a workload, a lone pod or a claim, with what it takes of one limit.
type QuotaUser struct {
	Name   string
	Amount resource.Quantity
}

// Share is how much of the limit is taken, where 1 is all of it. Nothing counts as taken of a limit of zero that is kept to.
func (l QuotaLimit) Share() float64 {
	if l.Hard.IsZero() {
		return float64(l.Used.Sign())
	}
	return l.Used.AsApproximateFloat64() / l.Hard.AsApproximateFloat64()
}
