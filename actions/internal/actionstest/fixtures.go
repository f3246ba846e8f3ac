package actionstest

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

func (r *Rig) custom(target actions.Target) dynamic.ResourceInterface {
	return dynamic.NewForConfigOrDie(r.Config).Resource(target.Kind.Resource()).Namespace(r.Name)
}

// Merge is somebody else's merge patch of a custom resource.
func (r *Rig) Merge(target actions.Target, patch string, subresource ...string) {
	r.T.Helper()
	options := metav1.PatchOptions{FieldManager: "kubectl-patch"}
	_, err := r.custom(target).Patch(r.T.Context(), target.Name, types.MergePatchType, []byte(patch), options, subresource...)
	r.Must(err)
}

// ExpectField checks one field of a custom resource.
func (r *Rig) ExpectField(target actions.Target, want string, path ...string) {
	r.T.Helper()
	object, err := r.custom(target).Get(r.T.Context(), target.Name, metav1.GetOptions{})
	r.Must(err)
	if got, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...); fmt.Sprint(got) != want {
		r.T.Errorf("%s is %v, want %s", strings.Join(path, "."), got, want)
	}
}

// Metrics for [DrillAutoscaler].
const (
	MemoryMetric   = `{type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 70}}}`
	ExternalMetric = `{type: External, external: {metric: {name: queue}, target: {type: AverageValue, averageValue: "30"}}}`
	CPUMetric      = `{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}`
)

// DrillAutoscaler is “auto”, which keeps Deployment “web” between 2 and 6.
func DrillAutoscaler(metrics ...string) string {
	return fmt.Sprintf(`
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: auto}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 6
  behavior: {scaleDown: {stabilizationWindowSeconds: 120}}
  metrics: [%s]
`, strings.Join(metrics, ", "))
}

// Auto is the autoscaler that [DrillAutoscaler] declares.
func (d *Drill) Auto() actions.Target { return d.Target(actions.KindAutoscaler, "auto") }

// PatchAutoscaler is somebody else's patch of that autoscaler.
func (d *Drill) PatchAutoscaler(patch string, subresource ...string) {
	d.T.Helper()
	_, err := d.Client.AutoscalingV2().HorizontalPodAutoscalers(d.Name).
		Patch(d.T.Context(), "auto", types.MergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: "someone-else"}, subresource...)
	d.Must(err)
}

// UnderFlux makes a Deployment that bears Flux's mark and these further labels. No controller runs.
func (r *Rig) UnderFlux(name, labels string) actions.Target {
	r.T.Helper()
	r.Connect("", kube.Options{Integrations: []actions.Integration{actions.IntegrationFlux}})
	target := r.Create(actions.KindDeployment, name, "replicas: 0")
	r.Patch(target, `{"metadata":{"labels":{"kustomize.toolkit.fluxcd.io/name":"shop"`+labels+`}}}`)
	return target
}

// NewRigWith returns a rig that has the integration on.
func NewRigWith(t *testing.T, integration actions.Integration) *Rig {
	t.Helper()
	r := NewRig(t)
	r.NeedsSimulator()
	r.Connect("", kube.Options{Integrations: []actions.Integration{integration}})
	return r
}

// Sized reads "request", "request/limit" or "/limit".
func Sized(text string) actions.Size {
	parse := func(amount string) *resource.Quantity {
		if amount == "" {
			return nil
		}
		return new(resource.MustParse(amount))
	}
	request, limit, _ := strings.Cut(text, "/")
	return actions.Size{Request: parse(request), Limit: parse(limit)}
}

// Lingering keeps the watch going once its change is done.
func Lingering(watch actions.Watch) actions.Watch {
	watch.Linger = watch.Deadline
	return watch
}
