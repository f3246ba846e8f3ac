package deploy

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// A cloud caps the life of a token that has an end, so the printed one must have none.
func TestThePrintedTokenLastsUntilItsSecretIsDeleted(t *testing.T) {
	t.Parallel()
	r := join(t, "")
	printed := func() string {
		return string(objects[corev1.Secret](t, r.kubeconfigSecret(t), "Secret")[0].Data["token"])
	}
	token := printed()
	claims, err := base64.RawURLEncoding.DecodeString(strings.Split(token, ".")[1])
	if must(t, err); strings.Contains(string(claims), `"exp"`) || printed() != token {
		t.Errorf("the token expires, or a second run prints another: %s", claims)
	}
	config := rest.AnonymousClientConfig(r.Config)
	config.BearerToken = token
	r.checkHeld(t, config)
	if _, err := r.bot.CoreV1().Secrets(r.home).Get(t.Context(), "deckhand-hub-token", metav1.GetOptions{}); !apierrors.IsForbidden(err) {
		t.Errorf("read its own Secret: got %v, want a refusal", err)
	}

	must(t, r.Client.CoreV1().Secrets(r.home).Delete(t.Context(), "deckhand-hub-token", metav1.DeleteOptions{}))
	kubetest.Eventually(t, "the token to end", func() bool {
		_, err := r.bot.CoreV1().Pods(r.shop).List(t.Context(), metav1.ListOptions{})
		return apierrors.IsUnauthorized(err)
	})
	config.BearerToken = printed()
	renewed, err := kubernetes.NewForConfig(config)
	must(t, err)
	kubetest.Eventually(t, "the new token to work", func() bool {
		_, err := renewed.CoreV1().Pods(r.shop).List(t.Context(), metav1.ListOptions{})
		return err == nil
	})
}

func TestCloudIdentities(t *testing.T) {
	t.Parallel()
	const (
		gke  = `serviceAccount.annotations.iam\.gke\.io/gcp-service-account=hub`
		role = `serviceAccount.annotations.eks\.amazonaws\.com/role-arn=hub`
	)
	for values, want := range map[string]struct {
		annotations int
		egress      []string
	}{
		"":                                {},
		role:                              {1, nil},
		gke:                               {1, []string{"169.254.169.254/32 80", "169.254.169.252/32 988"}},
		"networkPolicy.cloudIdentity=eks": {0, []string{"169.254.170.23/32 80", "fd00:ec2::23/128 80"}},
		"join.enabled=true," + gke:        {},
	} {
		manifests, err := template(t, "networkPolicy.enabled=true,"+values)
		must(t, err)
		var egress []string
		for _, policy := range objects[networkingv1.NetworkPolicy](t, manifests, "NetworkPolicy") {
			for _, rule := range policy.Spec.Egress {
				for _, to := range rule.To {
					egress = append(egress, fmt.Sprint(to.IPBlock.CIDR, " ", rule.Ports[0].Port))
				}
			}
		}
		annotations := objects[corev1.ServiceAccount](t, manifests, "ServiceAccount")[0].Annotations
		if len(annotations) != want.annotations || !slices.Equal(egress, want.egress) {
			t.Errorf("%q gives the annotations %v and the egress %q", values, annotations, egress)
		}
	}
}
