package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const podNamespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

// cluster is a way into Kubernetes, and the names that come with it.
type cluster struct {
	config          *rest.Config
	name, namespace string
	// ownPod is empty unless the way in is the pod's service account.
	ownPod types.NamespacedName
}

// findCluster takes the first of: the files in kubeconfig, the pod's service account, the usual
// file. One that is there but broken is an error: the next might be another cluster.
func findCluster(kubeconfig string) (cluster, error) {
	if kubeconfig != "" {
		return clusterFromFiles(filepath.SplitList(kubeconfig))
	}
	config, err := rest.InClusterConfig()
	if errors.Is(err, rest.ErrNotInCluster) {
		return clusterFromFiles([]string{clientcmd.RecommendedHomeFile})
	}
	if err != nil {
		return cluster{}, fmt.Errorf("read the pod's service account: %w", err)
	}
	namespace, err := os.ReadFile(podNamespaceFile)
	if err != nil {
		return cluster{}, fmt.Errorf("read the pod's namespace: %w", err)
	}
	name, err := os.Hostname()
	if err != nil {
		return cluster{}, fmt.Errorf("read the pod's name: %w", err)
	}
	pod := types.NamespacedName{Namespace: strings.TrimSpace(string(namespace)), Name: name}
	return cluster{config: config, namespace: pod.Namespace, ownPod: pod}, nil
}

func clusterFromFiles(paths []string) (cluster, error) {
	// The deferred loader is avoided, because it falls back to the pod's account without a word.
	merged, err := (&clientcmd.ClientConfigLoadingRules{Precedence: paths}).Load()
	if err != nil {
		return cluster{}, err
	}
	current, ok := merged.Contexts[merged.CurrentContext]
	if !ok {
		return cluster{}, fmt.Errorf("%s is missing or has no current context", strings.Join(paths, " or "))
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*merged, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return cluster{}, err
	}
	return cluster{config: config, name: current.Cluster, namespace: cmp.Or(current.Namespace, "default")}, nil
}
