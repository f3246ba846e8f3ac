package actions

import (
	"strings"
	"testing"
)

func TestIntegrationsAreKnownByName(t *testing.T) {
	t.Parallel()
	var integration Integration
	if err := integration.UnmarshalText([]byte(" keda")); err != nil || integration != IntegrationKEDA {
		t.Errorf("got %q, %v", integration, err)
	}
	if err := integration.UnmarshalText([]byte("argo")); err == nil || !strings.Contains(err.Error(), "argocd, flux") {
		t.Errorf("got %v, want the choices", err)
	}
}
