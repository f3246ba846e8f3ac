package quota

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
)

// mostUsers is how many users of a limit are named.
const mostUsers = 3

// Use returns each limit of the quotas, the fullest first, with those of the pods' workloads and of the claims that take most of it.
func Use(quotas []corev1.ResourceQuota, pods []*corev1.Pod, claims []corev1.PersistentVolumeClaim) []actions.QuotaLimit {
	var limits []actions.QuotaLimit
	for _, quota := range quotas {
		takenBy := map[string]corev1.ResourceList{}
		for _, pod := range pods {
			if covers(quota.Spec, pod) {
				takenBy[workloadName(pod)] = sum(takenBy[workloadName(pod)], usage(pod))
			}
		}
		for _, claim := range claims {
			takenBy[claim.Name] = sum(takenBy[claim.Name], storageOf(claim))
		}
		for _, name := range slices.Sorted(maps.Keys(quota.Spec.Hard)) {
			used, counted := quota.Status.Used[name]
			limits = append(limits, actions.QuotaLimit{
				Quota: quota.Name, Resource: name, Used: used, Hard: quota.Spec.Hard[name], Counted: counted,
				Scoped: len(quota.Spec.Scopes) > 0 || quota.Spec.ScopeSelector != nil, Users: largestUsers(takenBy, name),
			})
		}
	}
	slices.SortStableFunc(limits, func(a, b actions.QuotaLimit) int { return cmp.Compare(b.Share(), a.Share()) })
	return limits
}

// LimitsStorage reports whether the quota limits what claims ask for.
func LimitsStorage(quota corev1.ResourceQuota) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(quota.Spec.Hard)), func(name corev1.ResourceName) bool {
		return strings.HasSuffix(string(name), string(corev1.ResourceRequestsStorage))
	})
}

func storageOf(claim corev1.PersistentVolumeClaim) corev1.ResourceList {
	size := *claim.Spec.Resources.Requests.Storage()
	taken := corev1.ResourceList{corev1.ResourceRequestsStorage: size}
	if class := claim.Spec.StorageClassName; class != nil {
		taken[corev1.ResourceName(*class+".storageclass.storage.k8s.io/")+corev1.ResourceRequestsStorage] = size
	}
	return taken
}

func sum(total, more corev1.ResourceList) corev1.ResourceList {
	if total == nil {
		total = corev1.ResourceList{}
	}
	for name, amount := range more {
		added := total[name]
		added.Add(amount)
		total[name] = added
	}
	return total
}

func largestUsers(takenBy map[string]corev1.ResourceList, name corev1.ResourceName) []actions.QuotaUser {
	var users []actions.QuotaUser
	for user, taken := range takenBy {
		if amount := taken[name]; amount.Cmp(resource.Quantity{}) > 0 {
			users = append(users, actions.QuotaUser{Name: user, Amount: amount})
		}
	}
	slices.SortFunc(users, func(a, b actions.QuotaUser) int { return cmp.Or(b.Amount.Cmp(a.Amount), cmp.Compare(a.Name, b.Name)) })
	return users[:min(len(users), mostUsers)]
}

// workloadName takes no request: a ReplicaSet is named after its workload and the hash that its pods have in a label.
func workloadName(pod *corev1.Pod) string {
	owner := metav1.GetControllerOf(pod)
	if owner == nil {
		return pod.Name
	}
	hash := cmp.Or(pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey], pod.Labels["rollouts-pod-template-hash"])
	return strings.TrimSuffix(owner.Name, "-"+hash)
}
