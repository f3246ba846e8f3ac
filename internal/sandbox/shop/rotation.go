package shop

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// rotatePassword changes the Secret that web and checkout read into their environment, which a running pod never reads again.
func rotatePassword(ctx context.Context, shop site) error {
	patch := []byte(`{"stringData":{"DB_PASSWORD":"second"}}`)
	_, err := shop.CoreV1().Secrets(shop.namespace).Patch(ctx, "db-creds", types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

func passwordRotated(ctx context.Context, shop site) (bool, error) {
	secret, err := shop.CoreV1().Secrets(shop.namespace).Get(ctx, "db-creds", metav1.GetOptions{})
	return err == nil && string(secret.Data["DB_PASSWORD"]) == "second", err
}
