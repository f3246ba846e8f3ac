package resize_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

func TestResizeWorkload(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	db := rig.statefulSet(3, resizee{})
	before := rig.pod("db-0")

	plan := rig.plan(resizeCPU(db, "300m"))
	edits := []actions.Edit{{Field: "CPU request", From: "100m", To: "300m"}, {Field: "CPU limit", From: "200m", To: "300m"}}
	if diff := cmp.Diff(edits, plan.Edits); diff != "" {
		t.Error(diff)
	}
	rig.ExpectSaid(plan.Effects, "the container keeps running", "The CPU limit moves to 300m too", "a replacement pod gets the old size")
	if !plan.Confirm || plan.Right != "resize" || len(plan.Needs) != 3 || plan.Outcome.CPU.String() != "300m" || plan.Outcome.Memory != nil ||
		len(plan.Warnings) > 0 {
		t.Errorf("plan: %+v", plan)
	}
	if _, landed, err := rig.Cluster.Landed(t.Context(), plan); landed || err != nil {
		t.Errorf("before the write, landed = %t, %v", landed, err)
	}

	rig.Follow(rig.apply(plan)).EndsIn(actions.Done, "3/3 applied")
	rig.expectCPU("300m/300m", "300m/300m", "300m/300m")
	after := rig.pod("db-0")
	status := after.Status.ContainerStatuses[0]
	if after.UID != before.UID || status.RestartCount != 0 || status.Resources.Limits.Cpu().String() != "300m" {
		t.Errorf("db-0 was not resized in place: %+v", status)
	}
	if _, landed, err := rig.Cluster.Landed(t.Context(), plan); !landed || err != nil {
		t.Errorf("after the write, landed = %t, %v", landed, err)
	}
	if again := rig.plan(resizeCPU(db, "0.3")); again.Found != "already at CPU request 300m" {
		t.Errorf("the same size again: %+v", again)
	}
}

func TestResizeMovesOnlyWhatMust(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	burstable, guaranteed := rig.barePod("burstable", resizee{}), rig.barePod("guaranteed", resizee{resources: guaranteedSize})
	for _, test := range []struct {
		change      actions.Change
		edits, says string
	}{
		{resizeCPU(burstable, "150m"), "[{CPU request 100m 150m}]", ""},
		{resizeCPU(burstable, "/400m"), "[{CPU limit 200m 400m}]", ""},
		{resizeCPU(burstable, "150m/400m"), "[{CPU request 100m 150m} {CPU limit 200m 400m}]", ""},
		{resizeCPU(burstable, "/50m"), "[{CPU request 100m 50m} {CPU limit 200m 50m}]", "a request cannot be above its limit"},
		{resizeCPU(guaranteed, "50m"), "[{CPU request 100m 50m} {CPU limit 100m 50m}]", "the pod is Guaranteed"},
		{resizeMemory(guaranteed, "/96Mi"), "[{Memory request 64Mi 96Mi} {Memory limit 64Mi 96Mi}]", "the pod is Guaranteed"},
	} {
		plan := rig.plan(test.change)
		if got := describeEdits(plan); got != test.edits {
			t.Errorf("got the edits %s, want %s", got, test.edits)
		}
		rig.ExpectSaid(plan.Effects, test.says)
		effects := strings.Join(plan.Effects, " ")
		if strings.Contains(effects, "moves to") != (test.says != "") || strings.Contains(effects, "template") {
			t.Errorf("%s: effects %q", test.edits, effects)
		}
	}
}

func TestResizeSomePods(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	db := rig.statefulSet(3, resizee{})
	plan, done := rig.complete(actions.Change{Target: db, Action: actions.Resize{CPU: actionstest.Sized("150m"), Pods: 1}})
	rig.ExpectSaid(plan.Effects, "pod “db-0”, 1 of the 3")
	rig.expectCPU("150m/200m", "100m/200m", "100m/200m")
	if len(done.Notes) > 0 {
		t.Errorf("the other pods were taken for replacements: %q", done.Notes)
	}
}

func TestResizeContainers(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	rig.NeedsSimulator() // The image never exits, so a real init container would never finish.
	extra := func(name, more string) string {
		return fmt.Sprintf("{name: %s, image: %q, resources: %s, %s}", name, resizeImage, burstableSize, more)
	}
	pod := rig.barePod("web", resizee{spec: "initContainers: [" + extra("setup", "") + "," + extra("proxy", "restartPolicy: Always") + "]"})
	in := func(container string) actions.Change {
		return actions.Change{Target: pod, Action: actions.Resize{Container: container, CPU: actionstest.Sized("150m")}}
	}

	rig.refuses(in("prxy"), actions.Invalid, "no container “prxy”")
	which := rig.refuses(in(""), actions.Invalid, "“app” or “proxy”.")
	rig.complete(rig.offered(which.Offers, "Resize proxy"))
	containers, err := rig.Cluster.Sizes(t.Context(), pod)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, container := range containers {
		got = append(got, fmt.Sprint(container.Name, " ", container.Sidecar, " ", container.Resources.Requests.Cpu()))
	}
	if want := []string{"app false 100m", "proxy true 150m"}; !slices.Equal(got, want) {
		t.Errorf("sizes are %q, want %q", got, want)
	}

	if rig.Minor < 36 {
		rig.refuses(in("setup"), actions.Invalid, "does not allow that init container")
	} else if _, err := rig.Cluster.Plan(t.Context(), in("setup")); err != nil {
		// The API allows it, but only on a node that declares the feature.
		rig.ExpectRefusal(err, actions.Denied, "feature")
	}
}

func TestResizeWhatWasSeen(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	db := rig.statefulSet(2, resizee{})
	if empty := rig.plan(actions.Change{Target: db, Action: actions.Resize{}}); !empty.NoOp || empty.Change.Target.UID == "" {
		t.Errorf("with no values: %+v", empty)
	}
	shown, err := rig.Cluster.Sizes(t.Context(), db)
	if err != nil {
		t.Fatal(err)
	}
	form := actions.Change{Target: db, Action: actions.Resize{CPU: actionstest.Sized("150m/200m"), Seen: &shown[0].Resources}}
	plan := rig.plan(form)

	rig.rivalResizes("db-1", "120m")
	_, err = rig.Cluster.Apply(t.Context(), plan, nil)
	rig.ExpectRefusal(err, actions.Conflict, "db-1", "CPU request expected 100m, found 120m")
	rig.refuses(plan.Change, actions.Conflict, "db-1")
	rig.expectCPU("100m/200m", "120m/200m")

	rig.rivalResizes("db-0", "130m")
	rig.refuses(form, actions.Conflict, "CPU request expected 100m, found 130m")

	onPod := rig.plan(resizeCPU(rig.podTarget("db-0"), "150m"))
	rig.deletePod("db-0")
	rig.awaitReplacement("db-0", onPod.Change.Target.UID)
	_, err = rig.Cluster.Apply(t.Context(), onPod, nil)
	rig.ExpectRefusal(err, actions.Gone)
	rig.expectCPU("100m/200m", "120m/200m")
}

func TestResizeWarnsOfAutoscalers(t *testing.T) {
	t.Parallel()
	rig := newResizeRig(t)
	rig.NeedsSimulator() // It installs a definition for the whole cluster.
	db := rig.statefulSet(1, resizee{})
	rig.Apply(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: verticalpodautoscalers.autoscaling.k8s.io
  annotations: {api-approved.kubernetes.io: "unapproved, for tests"}
spec:
  group: autoscaling.k8s.io
  scope: Namespaced
  names: {kind: VerticalPodAutoscaler, plural: verticalpodautoscalers}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: db-auto}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}, maxReplicas: 1}
`)
	kubetest.Eventually(t, "the definition", func() bool {
		_, err := rig.Client.Discovery().ServerResourcesForGroupVersion("autoscaling.k8s.io/v1")
		return err == nil
	})
	for name, spec := range map[string]string{
		"active":   "StatefulSet, name: db}, updatePolicy: {updateMode: InPlaceOrRecreate}",
		"advisory": `StatefulSet, name: db}, updatePolicy: {updateMode: "Off"}`,
		"exempt":   `StatefulSet, name: db}, resourcePolicy: {containerPolicies: [{containerName: app, mode: "Off"}]}`,
		"namesake": "Deployment, name: db}",
	} {
		rig.Apply("apiVersion: autoscaling.k8s.io/v1\nkind: VerticalPodAutoscaler\nmetadata: {name: " + name + "}\n" +
			"spec: {targetRef: {apiVersion: apps/v1, kind: " + spec + "}")
	}

	vertical := "VerticalPodAutoscaler “active”, in mode InPlaceOrRecreate, may undo this."
	horizontal := "Autoscaler “db-auto” measures CPU utilisation against the request. " +
		"A higher request lowers it, so the autoscaler may remove pods."
	plan := rig.plan(resizeCPU(rig.podTarget("db-0"), "150m"))
	if !plan.Contested || !slices.Equal(plan.Warnings, []string{vertical, horizontal}) {
		t.Errorf("for a request: %q", plan.Warnings)
	}
	if plan := rig.plan(resizeCPU(db, "/400m")); !slices.Equal(plan.Warnings, []string{vertical}) {
		t.Errorf("for a limit: %q", plan.Warnings)
	}
}
