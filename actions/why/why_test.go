package why_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
	"github.com/deckhand-bot/deckhand/actions/logs"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/node"
)

// diagnosed waits for a diagnosis with that cause and exactly those offers.
func diagnosed(d *actionstest.Drill, target actions.Target, cause string, offers ...string) (diagnosis health.Diagnosis) {
	d.T.Helper()
	defer func() { d.T.Logf("last diagnosis: %+v", diagnosis) }()
	kubetest.Eventually(d.T, "the diagnosis "+cause, func() bool {
		var err error
		diagnosis, err = d.Why.Diagnose(d.T.Context(), target)
		d.Must(err)
		return strings.Contains(diagnosis.Cause, cause) &&
			slices.EqualFunc(diagnosis.Offers, offers, func(offer actions.Offer, label string) bool { return offer.Label == label })
	})
	return diagnosis
}

func TestWhyBlamesABadDeploy(t *testing.T) {
	t.Parallel()
	for _, kind := range []actions.Kind{actions.KindDeployment, actions.KindStatefulSet, actions.KindDaemonSet} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			d := actionstest.NewDrill(t, actionstest.DrillWorkload(kind, "web", 3, "web:1"))
			d.WaitReady(strings.ToLower(string(kind)), "web")
			web := d.Target(kind, "web")
			if !diagnosed(d, web, "Nothing is wrong").Healthy() {
				t.Error("not healthy")
			}
			d.Apply(actionstest.DrillWorkload(kind, "web", 3, "web:2-crash"))
			diagnosis := diagnosed(d, web, "crash loop, with exit code 1. It came with the newest revision", "Roll back")
			log, err := logs.Read(t.Context(), d.Kube, web, actions.LogQuery{Previous: true})
			if err != nil || diagnosis.Healthy() || !diagnosis.Crashed || log.Pod != *diagnosis.Pod || log.Text() == "" {
				t.Errorf("the previous log is %+v, %v", log, err)
			}
		})
	}
}

func TestWhyNamesEachCause(t *testing.T) {
	t.Parallel()
	d := actionstest.NewDrill(t,
		actionstest.DrillWorkload(actions.KindDeployment, "memory", 1, "app:oom"),
		actionstest.DrillWorkload(actions.KindDeployment, "image", 2, "app:missing"),
		actionstest.DrillWorkload(actions.KindDeployment, "unready", 1, "app:unready"),
		actionstest.DrillWorkload(actions.KindDeployment, "idle", 0, "app:1"),
		strings.Replace(actionstest.DrillWorkload(actions.KindDeployment, "huge", 1, "app:1"), "cpu: 10m", "cpu: 900", 1))
	diagnosed(d, d.Target(actions.KindDeployment, "memory"), "ran out of memory at its limit of 16Mi", "Raise limit for 2 h", "Resize")
	diagnosed(d, d.Target(actions.KindDeployment, "image"), "cannot pull its image “app:missing”")
	diagnosed(d, d.Target(actions.KindDeployment, "unready"), "readiness probe")
	diagnosed(d, d.Target(actions.KindDeployment, "idle"), "meant to have no pods")
	diagnosed(d, d.Target(actions.KindDeployment, "huge"), "Insufficient cpu")

	_, err := logs.Read(t.Context(), d.Kube, d.Target(actions.KindDeployment, "image"), actions.LogQuery{})
	d.ExpectRefusal(err, actions.Invalid, "has not started")
	_, err = logs.Read(t.Context(), d.Kube, d.Target(actions.KindDeployment, "idle"), actions.LogQuery{})
	d.ExpectRefusal(err, actions.Invalid, "has no pods")
}

func TestWhyFindsTheQuota(t *testing.T) {
	t.Parallel()
	d := actionstest.NewDrill(t, `{apiVersion: v1, kind: ResourceQuota, metadata: {name: tight}, spec: {hard: {pods: "0"}}}`)
	kubetest.Eventually(t, "the quota's status", func() bool {
		quota, err := d.Client.CoreV1().ResourceQuotas(d.Name).Get(t.Context(), "tight", metav1.GetOptions{})
		return err == nil && len(quota.Status.Used) > 0
	})
	for kind, name := range map[actions.Kind]string{actions.KindDeployment: "web", actions.KindStatefulSet: "db"} {
		d.Apply(actionstest.DrillWorkload(kind, name, 1, "app:1"))
		diagnosed(d, d.Target(kind, name), "exceeded quota: tight")
	}
}

func TestWhyOffersToEvictTheOddOneOut(t *testing.T) {
	t.Parallel()
	d := actionstest.NewDrill(t, actionstest.DrillWorkload(actions.KindDeployment, "web", 3, "web:1"))
	d.WaitReady("deployment", "web")
	odd := d.Pods(actions.KindDeployment, "web")[2].Target
	d.PatchPodMetadata(odd.Name, `{"annotations":{"`+node.ExitCode+`":"7"}}`)
	for _, target := range []actions.Target{d.Target(actions.KindDeployment, "web"), odd} {
		if offered := diagnosed(d, target, "exit code 7", "Evict").Offers[0].Change.Target; offered != odd {
			t.Errorf("offers to evict %v", offered)
		}
	}
	if first := d.Pods(actions.KindDeployment, "web")[0]; first.Target != odd || first.Healthy {
		t.Errorf("first in the list is %+v", first)
	}
}

func TestWhyInfersALostNode(t *testing.T) {
	t.Parallel()
	d := actionstest.NewDrill(t)
	machine := d.AddNode("1", "1Gi")
	d.Apply(actionstest.DrillWorkload(actions.KindDeployment, "web", 1, "web:1") + "      nodeName: " + machine)
	d.WaitReady("deployment", "web")
	d.Must(d.Nodes.SetReady(t.Context(), machine, false))
	diagnosed(d, d.Target(actions.KindDeployment, "web"), "Node “"+machine+"” is not ready.", "Evict")
}

func TestWhySeesAnAutoscalersCeiling(t *testing.T) {
	t.Parallel()
	d := actionstest.NewDrill(t, actionstest.DrillWorkload(actions.KindDeployment, "web", 6, "web:1"),
		actionstest.DrillAutoscaler(actionstest.CPUMetric))
	d.Must(node.SetCPUDemand(t.Context(), d.Client, d.Name, "deployment", "web", "200m"))
	diagnosis := diagnosed(d, d.Target(actions.KindDeployment, "web"),
		"“auto” is at its maximum of 6", "Raise max to 12 for 2 h", "Edit bounds")
	d.ExpectSaid(diagnosis.Evidence, "6/6 pods are ready", "% (target 60%)")
	plan := d.Plan(diagnosis.Offers[0].Change.Target, diagnosis.Offers[0].Change.Action)
	if diagnosis.Healthy() || plan.Change.Target.Name != "auto" {
		t.Errorf("the offer plans %+v", plan)
	}
}

// The API server accepts any kind in a scaleTargetRef.
func TestWhyEndsOnAutoscalersThatTargetEachOther(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	for name, scales := range map[string]string{"itself": "itself", "ping": "pong", "pong": "ping"} {
		r.Apply(fmt.Sprintf(`
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: %s}
spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, name: %s}}
`, name, scales))
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // It only bounds a failure.
	defer cancel()
	for name, scales := range map[string]string{"itself": "itself", "ping": "pong"} {
		diagnosis, err := r.Why.Diagnose(ctx, actions.Target{Namespace: r.Name, Kind: actions.KindAutoscaler, Name: name})
		r.Must(err)
		r.ExpectSaid([]string{diagnosis.Cause}, "It scales nothing", "/"+scales)
		if requests := r.TakeRequests(); diagnosis.Healthy() || len(requests) != 1 {
			t.Errorf("%s: healthy is %t after the requests %q, want false after one", name, diagnosis.Healthy(), requests)
		}
	}
}
