package kube

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/quota"
)

// ForeseePods returns what more pods of the workload's template would take of the quotas. More says how many, given the number that is
// live. It does not fail: unchecked has a sentence for each thing that it could not read.
func (c *Client) ForeseePods(
	ctx context.Context, w *Workload, quotas QuotaList, more func(live int) int,
) (live int, demands []quota.Demand, unchecked []string) {
	ctx, cancel := context.WithTimeout(ctx, quotaTimeout)
	defer cancel()
	pods, err := c.PodsOf(ctx, w)
	if err != nil {
		return 0, nil, []string{"Not checked: whether a ResourceQuota has room, as Deckhand could not list the pods."}
	}
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !podhealth.Live(pod) })
	var newest *corev1.Pod
	if len(pods) > 0 {
		newest = slices.MaxFunc(pods, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	}
	ranges, err := c.API.CoreV1().LimitRanges(w.Target.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		if ranges = new(corev1.LimitRangeList); newest == nil {
			unchecked = append(unchecked, "Not checked: what a LimitRange adds to the pods’ share of the quota, as Deckhand could not list them.")
		}
	}
	demands = slices.Repeat([]quota.Demand{quota.NewPod(quota.Foresee(w.Template, newest, ranges.Items))}, max(0, more(len(pods))))
	set, isSet := w.Object.(*appsv1.StatefulSet)
	if isSet && len(set.Spec.VolumeClaimTemplates) > 0 && slices.ContainsFunc(quotas.Items, quota.LimitsClaims) {
		if err := c.addClaims(ctx, set, pods, demands); err != nil {
			unchecked = append(unchecked, "Not checked: whether the quota has room for new volume claims, as Deckhand could not list them.")
		}
	}
	return len(pods), demands, unchecked
}

// addClaims adds to the demand of each pod that the set lacks the claims that it would get. Those of an earlier pod may have been kept.
func (c *Client) addClaims(ctx context.Context, set *appsv1.StatefulSet, pods []*corev1.Pod, demands []quota.Demand) error {
	claims, err := c.ListClaims(ctx, set.Namespace)
	if err != nil {
		return err
	}
	exists := map[string]bool{}
	for _, claim := range claims {
		exists[claim.Name] = true
	}
	for index, i := int32(0), 0; i < len(demands); index++ {
		name := StatefulPodName(set, index)
		if !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Name == name }) {
			kept := func(claim corev1.PersistentVolumeClaim) bool { return exists[claim.Name+"-"+name] }
			demands[i] = demands[i].WithClaims(slices.DeleteFunc(slices.Clone(set.Spec.VolumeClaimTemplates), kept))
			i++
		}
	}
	return nil
}
