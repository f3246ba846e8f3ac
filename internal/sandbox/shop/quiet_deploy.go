package shop

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// ShipBrokenWeb deploys a release of web that crashes, in an installed shop. No alert fires for it, so only a watch tells.
func ShipBrokenWeb(ctx context.Context, config *rest.Config, namespace string) error {
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	const patch = `{"spec":{"template":{"spec":{"containers":[{"name":"web","image":"shop.example/web:1.9.0-crash"}]}}}}`
	_, err = client.AppsV1().Deployments(namespace).
		Patch(ctx, "web", types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: "release-pipeline"})
	return err
}
