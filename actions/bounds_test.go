package actions_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

const (
	memoryMetric   = `{type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 70}}}`
	externalMetric = `{type: External, external: {metric: {name: queue}, target: {type: AverageValue, averageValue: "30"}}}`
	cpuMetric      = `{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}`
)

// drillAutoscaler is “auto”, which keeps Deployment “web” between 2 and 6.
func drillAutoscaler(metrics ...string) string {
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

func (d *drill) auto() actions.Target { return d.target(actions.KindAutoscaler, "auto") }

func (d *drill) autoscalerSpec() autoscalingv2.HorizontalPodAutoscalerSpec {
	d.t.Helper()
	hpa, err := d.Client.AutoscalingV2().HorizontalPodAutoscalers(d.Name).Get(d.t.Context(), "auto", metav1.GetOptions{})
	d.must(err)
	return hpa.Spec
}

func (d *drill) specIs(want autoscalingv2.HorizontalPodAutoscalerSpec) {
	d.t.Helper()
	if diff := cmp.Diff(want, d.autoscalerSpec()); diff != "" {
		d.t.Error(diff)
	}
}

func (d *drill) patchAutoscaler(patch string, subresource ...string) {
	d.t.Helper()
	_, err := d.Client.AutoscalingV2().HorizontalPodAutoscalers(d.Name).
		Patch(d.t.Context(), "auto", types.MergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: "someone-else"}, subresource...)
	d.must(err)
}

func bound(value int32) *int32 { return &value }

func TestBoundsWritesOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	d := newDrill(t, drillAutoscaler(memoryMetric, externalMetric, cpuMetric))
	want := d.autoscalerSpec()

	plan := d.plan(d.auto(), actions.Bounds{Min: bound(2), Max: bound(12)})
	if !slices.Equal(plan.Edits, []actions.Edit{{Field: "Maximum replicas", From: "6", To: "12"}}) ||
		!slices.Equal(plan.Outcome.Replicas, []int32{12}) {
		t.Errorf("edits %v, outcome %v", plan.Edits, plan.Outcome)
	}
	d.apply(plan)
	want.MaxReplicas = 12
	d.specIs(want)

	plan = d.plan(d.auto(), actions.Bounds{CPU: bound(50)})
	if !slices.Equal(plan.Edits, []actions.Edit{{Field: "Target CPU %", From: "60", To: "50"}}) {
		t.Errorf("edits %v", plan.Edits)
	}
	d.expectSaid([]string{d.follow(d.apply(plan)).reaches(actions.Done, "").Summary}, "2–12 replicas, CPU target 50%")
	want.Metrics[2].Resource.Target.AverageUtilization = bound(50)
	d.specIs(want)
}

func TestBoundsAddsAndTakesBackACPUTarget(t *testing.T) {
	t.Parallel()
	cpuQuantity := `{type: Resource, resource: {name: cpu, target: {type: AverageValue, averageValue: 500m}}}`
	d := newDrill(t, drillAutoscaler(cpuQuantity, externalMetric))
	before := d.autoscalerSpec()
	plan := d.plan(d.auto(), actions.Bounds{CPU: bound(70)})
	d.apply(plan)
	metrics := d.autoscalerSpec().Metrics
	if len(metrics) != 3 || !ptr.Equal(metrics[2].Resource.Target.AverageUtilization, bound(70)) || !cmp.Equal(metrics[:2], before.Metrics) {
		t.Errorf("metrics %v", metrics)
	}
	d.apply(d.plan(plan.Inverse.Target, plan.Inverse.Action))
	d.specIs(before)
	if again := d.plan(plan.Inverse.Target, plan.Inverse.Action); again.Settled == "" {
		t.Errorf("a second revert plans %v", again.Edits)
	}
}

func TestBoundsRefusesNonsense(t *testing.T) {
	t.Parallel()
	d := newDrill(t, drillAutoscaler(cpuMetric), drillWorkload(actions.KindStatefulSet, "web", 0, "web:1"))
	for _, bounds := range []actions.Bounds{{Min: bound(7)}, {Max: bound(1)}, {Min: bound(0)}, {Min: bound(-1), Max: bound(3)},
		{Min: bound(0), Max: bound(0)}} {
		d.refusePlan(d.auto(), bounds, actions.Invalid, "The maximum must be at least the minimum, and both at least one.")
	}
	d.refusePlan(d.auto(), actions.Bounds{CPU: bound(0)}, actions.Invalid, "at least one")
	d.refusePlan(d.target(actions.KindStatefulSet, "web"), actions.Bounds{}, actions.Invalid, "has no autoscaler")
	d.refusePlan(d.target(actions.KindAutoscaler, "other"), actions.Bounds{}, actions.Gone)
	d.wrote(0)
}

func TestBoundsConflictsOnSpecAndNeverOnStatus(t *testing.T) {
	t.Parallel()
	d := newDrill(t, drillAutoscaler(memoryMetric, cpuMetric))
	open := func() actions.Bounds {
		opened := d.plan(d.auto(), actions.Bounds{})
		if opened.Settled == "" {
			t.Fatal("no values, yet something to write")
		}
		form, _ := opened.Change.Action.(actions.Bounds)
		form.Max = bound(12)
		return form
	}
	for patch, shown := range map[string]string{
		`{"spec":{"minReplicas":3}}`: "Minimum replicas 2 → 3",
		`{"spec":{"behavior":{"scaleDown":{"stabilizationWindowSeconds":5}}}}`: "after 5s",
	} {
		form := open()
		plan := d.plan(d.auto(), form)
		d.patchAutoscaler(patch)
		d.refusePlan(d.auto(), form, actions.Conflict, shown)
		d.refuseApply(plan, actions.Conflict, shown)
	}
	d.wrote(0)

	d.answer = func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if sent := d.writes.Load(); sent < 3 {
			d.patchAutoscaler(fmt.Sprintf(`{"status":{"desiredReplicas":%d}}`, sent), "status")
		}
		return next.RoundTrip(request)
	}
	d.apply(d.plan(d.auto(), open()))
	if d.writes.Load() < 3 {
		t.Error("the status updates did not get in the way")
	}
}

func TestBoundsInverseMindsOnlyItsOwnFields(t *testing.T) {
	t.Parallel()
	d := newDrill(t, drillAutoscaler(cpuMetric))
	plan := d.plan(d.auto(), actions.Bounds{Max: bound(12)})
	d.apply(plan)
	d.patchAutoscaler(`{"spec":{"maxReplicas":20}}`)
	d.refusePlan(d.auto(), plan.Inverse.Action, actions.Conflict, "expected 12, found 20")
	d.patchAutoscaler(`{"spec":{"minReplicas":8,"maxReplicas":12}}`)
	d.refusePlan(d.auto(), plan.Inverse.Action, actions.Conflict, "minimum, 8, above the maximum, 6")
	d.patchAutoscaler(`{"spec":{"minReplicas":4}}`)
	d.apply(d.plan(d.auto(), plan.Inverse.Action))
	if spec := d.autoscalerSpec(); *spec.MinReplicas != 4 || spec.MaxReplicas != 6 {
		t.Errorf("bounds are %d–%d, want 4–6", *spec.MinReplicas, spec.MaxReplicas)
	}
}

func TestBoundsInversePutsBackWhatIsUntouched(t *testing.T) {
	t.Parallel()
	d := newDrill(t, drillAutoscaler(cpuMetric))
	timed := d.plan(d.auto(), actions.Bounds{Max: bound(10), CPU: bound(50)})
	d.apply(timed)
	d.apply(d.plan(d.auto(), actions.Bounds{CPU: bound(70)}))
	back := d.plan(d.auto(), timed.Inverse.Action)
	d.expectSaid([]string{back.Skipped}, "Target CPU %: expected 50, found 70")
	d.apply(back)
	if spec := d.autoscalerSpec(); spec.MaxReplicas != 6 || *spec.Metrics[0].Resource.Target.AverageUtilization != 70 {
		t.Errorf("the spec is %v, want a maximum of 6 and a target of 70", spec)
	}
}

func TestBoundsFollowsForcedScalingAndNamesWhoPutsItBack(t *testing.T) {
	t.Parallel()
	d := newDrill(t, drillWorkload(actions.KindDeployment, "web", 2, "web:1"), drillAutoscaler(cpuMetric))
	d.patchAutoscaler(`{"metadata":{"annotations":{"argocd.argoproj.io/tracking-id":"shop"}}}`)
	web := d.target(actions.KindDeployment, "web")
	replicas := func() int32 {
		autoscaler, err := d.cluster.Autoscaler(t.Context(), web)
		d.must(err)
		return autoscaler.Replicas
	}
	kubetest.Eventually(t, "the autoscaler's first look", func() bool { return replicas() == 2 })

	plan := d.plan(web, actions.Bounds{Min: bound(4)})
	d.expectSaid(plan.Effects, "from 2 to 4")
	d.expectSaid(plan.Warnings, "Argo CD")
	watch := d.apply(plan)
	watch.Linger = watch.Deadline
	trail := d.follow(watch)
	if trail.reaches(actions.Done, ""); replicas() != 4 || !plan.Contested || plan.Change.Target.Name != "auto" {
		t.Errorf("done at %d replicas, by the plan %+v", replicas(), plan)
	}
	d.patchAutoscaler(`{"spec":{"minReplicas":2}}`)
	d.expectSaid([]string{trail.reaches(actions.PutBack, "").Summary}, "2–6", "“someone-else”")
}

func TestOwnUndoIsNotReportedAsPutBack(t *testing.T) {
	t.Parallel()
	d := newDrill(t, drillAutoscaler(cpuMetric))
	plan := d.plan(d.auto(), actions.Bounds{Max: bound(9)})
	watch := d.apply(plan)
	watch.Last, watch.Linger = d.follow(watch).reaches(actions.Done, ""), time.Now().Add(time.Minute)
	d.apply(d.plan(d.auto(), plan.Inverse.Action))
	var reports []actions.Progress
	d.must(d.cluster.Follow(t.Context(), watch, func(progress actions.Progress) { reports = append(reports, progress) }))
	want := watch.Last
	want.Overwritten = true
	if diff := cmp.Diff([]actions.Progress{want}, reports); diff != "" {
		t.Error(diff)
	}
}

func TestPinnedBoundsStaySmall(t *testing.T) {
	t.Parallel()
	d := newDrill(t, drillAutoscaler(slices.Repeat([]string{strings.Replace(externalMetric, "queue", strings.Repeat("q", 200), 1)}, 30)...))
	stored, err := json.Marshal(d.plan(d.auto(), actions.Bounds{Min: bound(3), Max: bound(9), CPU: bound(50)}).Change)
	if err != nil || len(stored) > 1000 {
		t.Errorf("%d bytes, %v", len(stored), err)
	}
}
