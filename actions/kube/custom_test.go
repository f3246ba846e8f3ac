package kube

import (
	"errors"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

func TestCustomResourcesNeedTheIntegrationAndTheAddOn(t *testing.T) {
	t.Parallel()
	ns := kubetest.New(t)
	c := New("test", ns.Client, Options{
		Integrations: []actions.Integration{actions.IntegrationKEDA}, Dynamic: dynamic.NewForConfigOrDie(ns.Config),
	})
	missing := schema.GroupVersionResource{Group: "missing.example.com", Version: "v1", Resource: "things"}
	for integration, want := range map[actions.Integration]actions.Code{
		actions.IntegrationFlux: actions.CodeIntegrationOff, actions.IntegrationKEDA: actions.CodeNotInstalled,
	} {
		_, err := c.CustomResource(t.Context(), integration, missing)
		if refusal, ok := errors.AsType[*actions.Refusal](err); !ok || refusal.Code != want || refusal.Integration != integration ||
			!IsUnavailable(err) {
			t.Errorf("%s: got %#v, want the code %q", integration, err, want)
		}
	}

	ns.Apply("{apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: one}, revision: 1, data: {}}")
	revisions, one := appsv1.SchemeGroupVersion.WithResource("controllerrevisions"), types.NamespacedName{Namespace: ns.Name, Name: "one"}
	client, err := c.CustomResource(t.Context(), actions.IntegrationKEDA, revisions)
	if err != nil {
		t.Fatal(err)
	}
	read, err := client.Namespace(ns.Name).Get(t.Context(), "one", metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	read.SetLabels(map[string]string{"seen": "yes"})
	if patched, err := c.PatchCustom(t.Context(), revisions, one, read); err != nil || patched.GetLabels()["seen"] != "yes" {
		t.Errorf("got %v, %v", patched, err)
	}
	read.SetLabels(map[string]string{"seen": "twice"})
	if _, err := c.PatchCustom(t.Context(), revisions, one, read); !apierrors.IsConflict(err) {
		t.Errorf("a patch of an old version gave %v", err)
	}
}
