package setup

import (
	"regexp"
	"strings"
)

// maxClusterName is the longest name that the chart takes under clusters.
const maxClusterName = 55

var (
	// system matches the namespaces of Kubernetes, its distributions, common add-ons and the bot itself.
	system = regexp.MustCompile(`^(kube|openshift|gke|gmp|aks|amazon|cattle|calico|tigera|linkerd|knative)(-|$)|-system$|` +
		`^(argocd|argo-rollouts|cert-manager|deckhand|external-dns|external-secrets|ingress-nginx|karpenter|keda|kyverno|` +
		`local-path-storage|vault|velero)$`)
	// provider matches what EKS, eksctl, GKE and kubeadm put around a cluster's name in the name of a context.
	provider  = regexp.MustCompile(`^arn:.*:cluster/|^gke_[^_]+_[^_]+_|^.*@|\.[a-z0-9-]+\.eksctl\.io$`)
	notInName = regexp.MustCompile(`[^a-z0-9]+`)
)

func isSystem(namespace string) bool { return system.MatchString(namespace) }

// ClusterName makes, of the name of a kubeconfig's context, one that people can type in Slack.
func ClusterName(context string) string {
	name := notInName.ReplaceAllString(strings.ToLower(provider.ReplaceAllString(context, "")), "-")
	return strings.Trim(name[:min(len(name), maxClusterName)], "-")
}
