package scaling_test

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
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

func autoscalerSpec(d *actionstest.Drill) autoscalingv2.HorizontalPodAutoscalerSpec {
	d.T.Helper()
	hpa, err := d.Client.AutoscalingV2().HorizontalPodAutoscalers(d.Name).Get(d.T.Context(), "auto", metav1.GetOptions{})
	d.Must(err)
	return hpa.Spec
}

func specIs(d *actionstest.Drill, want autoscalingv2.HorizontalPodAutoscalerSpec) {
	d.T.Helper()
	if diff := cmp.Diff(want, autoscalerSpec(d)); diff != "" {
		d.T.Error(diff)
	}
}

func TestBoundsWritesOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	d := actionstest.NewDrill(t, actionstest.DrillAutoscaler(actionstest.MemoryMetric, actionstest.ExternalMetric, actionstest.CPUMetric))
	want := autoscalerSpec(d)

	plan := d.Plan(d.Auto(), actions.Bounds{Min: new(int32(2)), Max: new(int32(12))})
	if !slices.Equal(plan.Edits, []actions.Edit{{Field: "Maximum replicas", From: "6", To: "12"}}) ||
		!slices.Equal(plan.Outcome.Replicas, []int32{12}) {
		t.Errorf("edits %v, outcome %v", plan.Edits, plan.Outcome)
	}
	d.ApplyPlan(plan)
	want.MaxReplicas = 12
	specIs(d, want)

	plan = d.Plan(d.Auto(), actions.Bounds{CPU: new(int32(50))})
	if !slices.Equal(plan.Edits, []actions.Edit{{Field: "Target CPU %", From: "60", To: "50"}}) {
		t.Errorf("edits %v", plan.Edits)
	}
	d.ExpectSaid([]string{d.Follow(d.ApplyPlan(plan)).Reaches(actions.Done, "").Summary}, "2–12 replicas, CPU target 50%")
	want.Metrics[2].Resource.Target.AverageUtilization = new(int32(50))
	specIs(d, want)
}

func TestBoundsAddsAndTakesBackACPUTarget(t *testing.T) {
	t.Parallel()
	cpuQuantity := `{type: Resource, resource: {name: cpu, target: {type: AverageValue, averageValue: 500m}}}`
	d := actionstest.NewDrill(t, actionstest.DrillAutoscaler(cpuQuantity, actionstest.ExternalMetric))
	before := autoscalerSpec(d)
	plan := d.Plan(d.Auto(), actions.Bounds{CPU: new(int32(70))})
	d.ApplyPlan(plan)
	metrics := autoscalerSpec(d).Metrics
	if len(metrics) != 3 || !ptr.Equal(metrics[2].Resource.Target.AverageUtilization, new(int32(70))) ||
		!cmp.Equal(metrics[:2], before.Metrics) {
		t.Errorf("metrics %v", metrics)
	}
	d.ApplyPlan(d.Plan(plan.Inverse.Target, plan.Inverse.Action))
	specIs(d, before)
	if again := d.Plan(plan.Inverse.Target, plan.Inverse.Action); !again.NoOp {
		t.Errorf("a second revert plans %v", again.Edits)
	}
}

func TestBoundsRefusesNonsense(t *testing.T) {
	t.Parallel()
	d := actionstest.NewDrill(t, actionstest.DrillAutoscaler(actionstest.CPUMetric),
		actionstest.DrillWorkload(actions.KindStatefulSet, "web", 0, "web:1"))
	for _, bounds := range []actions.Bounds{
		{Min: new(int32(7))}, {Max: new(int32(1))}, {Min: new(int32(0))}, {Min: new(int32(-1)), Max: new(int32(3))},
		{Min: new(int32(0)), Max: new(int32(0))},
	} {
		d.RefusePlan(d.Auto(), bounds, actions.Invalid, "The maximum must be at least the minimum, and both at least one.")
	}
	d.RefusePlan(d.Auto(), actions.Bounds{CPU: new(int32(0))}, actions.Invalid, "at least one")
	d.RefusePlan(d.Target(actions.KindStatefulSet, "web"), actions.Bounds{}, actions.Invalid, "has no autoscaler")
	d.RefusePlan(d.Target(actions.KindAutoscaler, "other"), actions.Bounds{}, actions.Gone)
	d.Wrote(0)
}

func TestBoundsConflictsOnSpecAndNeverOnStatus(t *testing.T) {
	t.Parallel()
	d := actionstest.NewDrill(t, actionstest.DrillAutoscaler(actionstest.MemoryMetric, actionstest.CPUMetric))
	open := func() actions.Bounds {
		opened := d.Plan(d.Auto(), actions.Bounds{})
		if !opened.NoOp {
			t.Fatal("no values, yet something to write")
		}
		form, _ := opened.Change.Action.(actions.Bounds)
		form.Max = new(int32(12))
		return form
	}
	for patch, shown := range map[string]string{
		`{"spec":{"minReplicas":3}}`: "Minimum replicas 2 → 3",
		`{"spec":{"behavior":{"scaleDown":{"stabilizationWindowSeconds":5}}}}`: "after 5s",
	} {
		form := open()
		plan := d.Plan(d.Auto(), form)
		d.PatchAutoscaler(patch)
		d.RefusePlan(d.Auto(), form, actions.Conflict, shown)
		d.RefuseApply(plan, actions.Conflict, shown)
	}
	d.Wrote(0)

	d.Answer = func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if sent := d.Writes.Load(); sent < 3 {
			d.PatchAutoscaler(fmt.Sprintf(`{"status":{"desiredReplicas":%d}}`, sent), "status")
		}
		return next.RoundTrip(request)
	}
	d.ApplyPlan(d.Plan(d.Auto(), open()))
	if d.Writes.Load() < 3 {
		t.Error("the status updates did not get in the way")
	}
}

func TestBoundsInverseMindsOnlyItsOwnFields(t *testing.T) {
	t.Parallel()
	d := actionstest.NewDrill(t, actionstest.DrillAutoscaler(actionstest.CPUMetric))
	plan := d.Plan(d.Auto(), actions.Bounds{Max: new(int32(12))})
	d.ApplyPlan(plan)
	d.PatchAutoscaler(`{"spec":{"maxReplicas":20}}`)
	d.RefusePlan(d.Auto(), plan.Inverse.Action, actions.Conflict, "expected 12, found 20")
	d.PatchAutoscaler(`{"spec":{"minReplicas":8,"maxReplicas":12}}`)
	d.RefusePlan(d.Auto(), plan.Inverse.Action, actions.Conflict, "minimum, 8, above the maximum, 6")
	d.PatchAutoscaler(`{"spec":{"minReplicas":4}}`)
	d.ApplyPlan(d.Plan(d.Auto(), plan.Inverse.Action))
	if spec := autoscalerSpec(d); *spec.MinReplicas != 4 || spec.MaxReplicas != 6 {
		t.Errorf("bounds are %d–%d, want 4–6", *spec.MinReplicas, spec.MaxReplicas)
	}
}

func TestBoundsInversePutsBackWhatIsUntouched(t *testing.T) {
	t.Parallel()
	d := actionstest.NewDrill(t, actionstest.DrillAutoscaler(actionstest.CPUMetric))
	timed := d.Plan(d.Auto(), actions.Bounds{Max: new(int32(10)), CPU: new(int32(50))})
	d.ApplyPlan(timed)
	d.ApplyPlan(d.Plan(d.Auto(), actions.Bounds{CPU: new(int32(70))}))
	back := d.Plan(d.Auto(), timed.Inverse.Action)
	d.ExpectSaid([]string{back.Skipped}, "Target CPU %: expected 50, found 70")
	d.ApplyPlan(back)
	if spec := autoscalerSpec(d); spec.MaxReplicas != 6 || *spec.Metrics[0].Resource.Target.AverageUtilization != 70 {
		t.Errorf("the spec is %v, want a maximum of 6 and a target of 70", spec)
	}
}

func TestBoundsFollowsForcedScalingAndNamesWhoPutsItBack(t *testing.T) {
	t.Parallel()
	d := actionstest.NewDrill(t, actionstest.DrillWorkload(actions.KindDeployment, "web", 2, "web:1"),
		actionstest.DrillAutoscaler(actionstest.CPUMetric))
	d.PatchAutoscaler(`{"metadata":{"annotations":{"argocd.argoproj.io/tracking-id":"shop"}}}`)
	web := d.Target(actions.KindDeployment, "web")
	replicas := func() int32 {
		autoscaler, err := inspect.Autoscaler(t.Context(), d.Kube, web)
		d.Must(err)
		return autoscaler.Replicas
	}
	kubetest.Eventually(t, "the autoscaler's first look", func() bool { return replicas() == 2 })

	plan := d.Plan(web, actions.Bounds{Min: new(int32(4))})
	d.ExpectSaid(plan.Effects, "from 2 to 4")
	d.ExpectSaid(plan.AllWarnings(), "Argo CD")
	watch := d.ApplyPlan(plan)
	watch.Linger = watch.Deadline
	trail := d.Follow(watch)
	if trail.Reaches(actions.Done, ""); replicas() != 4 || !plan.Contested || plan.Change.Target.Name != "auto" {
		t.Errorf("done at %d replicas, by the plan %+v", replicas(), plan)
	}
	d.PatchAutoscaler(`{"spec":{"minReplicas":2}}`)
	d.ExpectSaid([]string{trail.Reaches(actions.PutBack, "").Summary}, "2–6", "“someone-else”")
}

func TestOwnUndoIsNotReportedAsPutBack(t *testing.T) {
	t.Parallel()
	d := actionstest.NewDrill(t, actionstest.DrillAutoscaler(actionstest.CPUMetric))
	plan := d.Plan(d.Auto(), actions.Bounds{Max: new(int32(9))})
	watch := d.ApplyPlan(plan)
	watch.Last, watch.Linger = d.Follow(watch).Reaches(actions.Done, ""), time.Now().Add(time.Minute)
	d.ApplyPlan(d.Plan(d.Auto(), plan.Inverse.Action))
	var reports []actions.Progress
	d.Must(d.Cluster.Follow(t.Context(), watch, func(progress actions.Progress) { reports = append(reports, progress) }))
	want := watch.Last
	want.Overwritten = true
	if diff := cmp.Diff([]actions.Progress{want}, reports); diff != "" {
		t.Error(diff)
	}
}

func TestPinnedBoundsStaySmall(t *testing.T) {
	t.Parallel()
	d := actionstest.NewDrill(t, actionstest.DrillAutoscaler(slices.Repeat([]string{
		strings.Replace(actionstest.ExternalMetric, "queue", strings.Repeat("q", 200), 1),
	}, 30)...))
	stored, err := json.Marshal(d.Plan(d.Auto(), actions.Bounds{Min: new(int32(3)), Max: new(int32(9)), CPU: new(int32(50))}).Change)
	if err != nil || len(stored) > 1000 {
		t.Errorf("%d bytes, %v", len(stored), err)
	}
}
