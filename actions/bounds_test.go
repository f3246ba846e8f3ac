package actions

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

func (d *drill) auto() Target { return d.target(KindAutoscaler, "auto") }

func (d *drill) autoscalerSpec() autoscalingv2.HorizontalPodAutoscalerSpec {
	d.t.Helper()
	hpa, err := d.Client.AutoscalingV2().HorizontalPodAutoscalers(d.Name).Get(d.t.Context(), "auto", metav1.GetOptions{})
	d.check(err)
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
	d.check(err)
}

func bound(value int32) *int32 { return &value }

func TestBoundsWritesOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	d := newDrill(t, drillAutoscaler(memoryMetric, externalMetric, cpuMetric))
	want := d.autoscalerSpec()

	plan := d.plan(d.auto(), Bounds{Min: bound(2), Max: bound(12)})
	if !slices.Equal(plan.Edits, []Edit{{"Maximum replicas", "6", "12"}}) || !slices.Equal(plan.Outcome.Replicas, []int32{12}) {
		t.Errorf("edits %v, outcome %v", plan.Edits, plan.Outcome)
	}
	d.apply(plan)
	want.MaxReplicas = 12
	d.specIs(want)

	plan = d.plan(d.auto(), Bounds{CPU: bound(50)})
	if !slices.Equal(plan.Edits, []Edit{{"Target CPU %", "60", "50"}}) {
		t.Errorf("edits %v", plan.Edits)
	}
	d.says([]string{d.follow(d.apply(plan))(Done).Summary}, "2–12 replicas, CPU target 50%")
	want.Metrics[2].Resource.Target.AverageUtilization = bound(50)
	d.specIs(want)
}

func TestBoundsAddsAndTakesBackACPUTarget(t *testing.T) {
	t.Parallel()
	cpuQuantity := `{type: Resource, resource: {name: cpu, target: {type: AverageValue, averageValue: 500m}}}`
	d := newDrill(t, drillAutoscaler(cpuQuantity, externalMetric))
	before := d.autoscalerSpec()
	plan := d.plan(d.auto(), Bounds{CPU: bound(70)})
	d.apply(plan)
	if metrics := d.autoscalerSpec().Metrics; len(metrics) != 3 || cpuMetricIndex(metrics) != 2 || !cmp.Equal(metrics[:2], before.Metrics) {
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
	d := newDrill(t, drillAutoscaler(cpuMetric), drillWorkload(KindStatefulSet, "web", 0, "web:1"))
	for _, bounds := range []Bounds{{Min: bound(7)}, {Max: bound(1)}, {Min: bound(0)}, {Min: bound(-1), Max: bound(3)}, {Min: bound(0), Max: bound(0)}} {
		d.refusedPlan(d.auto(), bounds, Invalid, "The maximum must be at least the minimum, and both at least one.")
	}
	d.refusedPlan(d.auto(), Bounds{CPU: bound(0)}, Invalid, "at least one")
	d.refusedPlan(d.target(KindStatefulSet, "web"), Bounds{}, Invalid, "has no autoscaler")
	d.refusedPlan(d.target(KindAutoscaler, "other"), Bounds{}, Gone)
	d.wrote(0)
}

// Only some servers can store a minimum of zero.
func TestStoredMinimumOfZeroBlocksNothing(t *testing.T) {
	t.Parallel()
	hpa := &autoscalingv2.HorizontalPodAutoscaler{Spec: autoscalingv2.HorizontalPodAutoscalerSpec{MinReplicas: bound(0), MaxReplicas: 3}}
	spec, err := Bounds{Min: bound(0), Max: bound(9)}.applyTo(Target{}, hpa)
	if err != nil || *spec.MinReplicas != 0 || spec.MaxReplicas != 9 {
		t.Errorf("got %v, %v", spec, err)
	}
}

func TestBoundsConflictsOnSpecAndNeverOnStatus(t *testing.T) {
	t.Parallel()
	d := newDrill(t, drillAutoscaler(memoryMetric, cpuMetric))
	open := func() Bounds {
		opened := d.plan(d.auto(), Bounds{})
		if opened.Settled == "" {
			t.Fatal("no values, yet something to write")
		}
		form, _ := opened.Change.Action.(Bounds)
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
		d.refusedPlan(d.auto(), form, Conflict, shown)
		d.refusedApply(plan, Conflict, shown)
	}
	d.wrote(0)

	d.intercept = func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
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
	plan := d.plan(d.auto(), Bounds{Max: bound(12)})
	d.apply(plan)
	d.patchAutoscaler(`{"spec":{"maxReplicas":20}}`)
	d.refusedPlan(d.auto(), plan.Inverse.Action, Conflict, "expected 12, found 20")
	d.patchAutoscaler(`{"spec":{"minReplicas":8,"maxReplicas":12}}`)
	d.refusedPlan(d.auto(), plan.Inverse.Action, Conflict, "minimum, 8, above the maximum, 6")
	d.patchAutoscaler(`{"spec":{"minReplicas":4}}`)
	d.apply(d.plan(d.auto(), plan.Inverse.Action))
	if spec := d.autoscalerSpec(); *spec.MinReplicas != 4 || spec.MaxReplicas != 6 {
		t.Errorf("bounds are %d–%d, want 4–6", *spec.MinReplicas, spec.MaxReplicas)
	}
}

func TestBoundsInversesStackFieldByField(t *testing.T) {
	t.Parallel()
	inverse := func(from, to boundSet) Change {
		return Change{Target: Target{UID: "1"}, Action: boundsBetween(from, to)}
	}
	first := inverse(boundSet{bound(4), bound(12)}, boundSet{bound(2), bound(6)})
	stacked, rest, ok := Stack(first, inverse(boundSet{nil, bound(20), bound(50)}, boundSet{nil, bound(12), bound(60)}))
	want := []*Change{
		ptr.To(inverse(boundSet{nil, bound(20), bound(50)}, boundSet{nil, bound(6), bound(60)})),
		ptr.To(inverse(boundSet{bound(4)}, boundSet{bound(2)})),
	}
	if diff := cmp.Diff(want, []*Change{&stacked, rest}); !ok || diff != "" {
		t.Errorf("stacked: %t\n%s", ok, diff)
	}
	if _, _, ok := Stack(first, inverse(boundSet{nil, bound(20)}, boundSet{nil, bound(15)})); ok {
		t.Error("stacked across somebody's change from 12 to 15")
	}
}

func TestBoundsFollowsForcedScalingAndNamesWhoPutsItBack(t *testing.T) {
	t.Parallel()
	d := newDrill(t, drillWorkload(KindDeployment, "web", 2, "web:1"), drillAutoscaler(cpuMetric))
	d.patchAutoscaler(`{"metadata":{"annotations":{"argocd.argoproj.io/tracking-id":"shop"}}}`)
	web := d.target(KindDeployment, "web")
	replicas := func() int32 {
		autoscaler, err := d.bot.Autoscaler(t.Context(), web)
		d.check(err)
		return autoscaler.Replicas
	}
	kubetest.Eventually(t, "the autoscaler's first look", func() bool { return replicas() == 2 })

	plan := d.plan(web, Bounds{Min: bound(4)})
	d.says(plan.Effects, "from 2 to 4")
	d.says(plan.Warnings, "Argo CD")
	watch := d.apply(plan)
	watch.Linger = watch.Deadline
	await := d.follow(watch)
	if await(Done); replicas() != 4 || !plan.Contested || plan.Change.Target.Name != "auto" {
		t.Errorf("done at %d replicas, by the plan %+v", replicas(), plan)
	}
	d.patchAutoscaler(`{"spec":{"minReplicas":2}}`)
	d.says([]string{await(PutBack).Summary}, "2–6", "“someone-else”")
}

func TestOwnUndoIsNotReportedAsPutBack(t *testing.T) {
	t.Parallel()
	d := newDrill(t, drillAutoscaler(cpuMetric))
	plan := d.plan(d.auto(), Bounds{Max: bound(9)})
	watch := d.apply(plan)
	watch.Last, watch.Linger = d.follow(watch)(Done), time.Now().Add(time.Minute)
	d.apply(d.plan(d.auto(), plan.Inverse.Action))
	d.check(d.bot.Follow(t.Context(), watch, func(progress Progress) { t.Errorf("reported %+v", progress) }))
}

func TestPinnedBoundsStaySmall(t *testing.T) {
	t.Parallel()
	d := newDrill(t, drillAutoscaler(slices.Repeat([]string{strings.Replace(externalMetric, "queue", strings.Repeat("q", 200), 1)}, 30)...))
	stored, err := json.Marshal(d.plan(d.auto(), Bounds{Min: bound(3), Max: bound(9), CPU: bound(50)}).Change)
	if err != nil || len(stored) > 1000 {
		t.Errorf("%d bytes, %v", len(stored), err)
	}
}
