package actions_test

import (
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/node"
)

// diagnosed waits for a diagnosis with that cause and exactly those offers.
func (d *drill) diagnosed(target actions.Target, cause string, offers ...string) (diagnosis actions.Diagnosis) {
	d.t.Helper()
	defer func() { d.t.Logf("last diagnosis: %+v", diagnosis) }()
	kubetest.Eventually(d.t, "the diagnosis "+cause, func() bool {
		var err error
		diagnosis, err = d.cluster.Why(d.t.Context(), target)
		d.must(err)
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
			d := newDrill(t, drillWorkload(kind, "web", 3, "web:1"))
			d.WaitReady(strings.ToLower(string(kind)), "web")
			web := d.target(kind, "web")
			if !d.diagnosed(web, "Nothing is wrong").Healthy {
				t.Error("not healthy")
			}
			d.Apply(drillWorkload(kind, "web", 3, "web:2-crash"))
			diagnosis := d.diagnosed(web, "crash loop, with exit code 1. It came with the newest revision", "Roll back")
			log, err := d.cluster.Logs(t.Context(), web, actions.LogQuery{Previous: true})
			if err != nil || diagnosis.Healthy || !diagnosis.Crashed || log.Pod != *diagnosis.Pod || log.Text() == "" {
				t.Errorf("the previous log is %+v, %v", log, err)
			}
		})
	}
}

func TestWhyNamesEachCause(t *testing.T) {
	t.Parallel()
	d := newDrill(t,
		drillWorkload(actions.KindDeployment, "memory", 1, "app:oom"),
		drillWorkload(actions.KindDeployment, "image", 2, "app:missing"),
		drillWorkload(actions.KindDeployment, "unready", 1, "app:unready"),
		drillWorkload(actions.KindDeployment, "idle", 0, "app:1"),
		strings.Replace(drillWorkload(actions.KindDeployment, "huge", 1, "app:1"), "cpu: 10m", "cpu: 900", 1))
	d.diagnosed(d.target(actions.KindDeployment, "memory"), "ran out of memory at its limit of 16Mi", "Raise limit for 2 h", "Resize")
	d.diagnosed(d.target(actions.KindDeployment, "image"), "cannot pull its image “app:missing”")
	d.diagnosed(d.target(actions.KindDeployment, "unready"), "readiness probe")
	d.diagnosed(d.target(actions.KindDeployment, "idle"), "meant to have no pods")
	d.diagnosed(d.target(actions.KindDeployment, "huge"), "Insufficient cpu")

	_, err := d.cluster.Logs(t.Context(), d.target(actions.KindDeployment, "image"), actions.LogQuery{})
	d.expectRefusal(err, actions.Invalid, "has not started")
	_, err = d.cluster.Logs(t.Context(), d.target(actions.KindDeployment, "idle"), actions.LogQuery{})
	d.expectRefusal(err, actions.Invalid, "has no pods")
}

func TestWhyFindsTheQuota(t *testing.T) {
	t.Parallel()
	d := newDrill(t, `{apiVersion: v1, kind: ResourceQuota, metadata: {name: tight}, spec: {hard: {pods: "0"}}}`)
	kubetest.Eventually(t, "the quota's status", func() bool {
		quota, err := d.Client.CoreV1().ResourceQuotas(d.Name).Get(t.Context(), "tight", metav1.GetOptions{})
		return err == nil && len(quota.Status.Used) > 0
	})
	for kind, name := range map[actions.Kind]string{actions.KindDeployment: "web", actions.KindStatefulSet: "db"} {
		d.Apply(drillWorkload(kind, name, 1, "app:1"))
		d.diagnosed(d.target(kind, name), "exceeded quota: tight")
	}
}

func TestWhyOffersToEvictTheOddOneOut(t *testing.T) {
	t.Parallel()
	d := newDrill(t, drillWorkload(actions.KindDeployment, "web", 3, "web:1"))
	d.WaitReady("deployment", "web")
	odd := d.pods(actions.KindDeployment, "web")[2].Target
	d.patchPodMetadata(odd.Name, `{"annotations":{"`+node.ExitCode+`":"7"}}`)
	for _, target := range []actions.Target{d.target(actions.KindDeployment, "web"), odd} {
		if offered := d.diagnosed(target, "exit code 7", "Evict").Offers[0].Change.Target; offered != odd {
			t.Errorf("offers to evict %v", offered)
		}
	}
	if first := d.pods(actions.KindDeployment, "web")[0]; first.Target != odd || first.Healthy {
		t.Errorf("first in the list is %+v", first)
	}
}

func TestWhyInfersALostNode(t *testing.T) {
	t.Parallel()
	d := newDrill(t)
	machine := d.AddNode("1", "1Gi")
	d.Apply(drillWorkload(actions.KindDeployment, "web", 1, "web:1") + "      nodeName: " + machine)
	d.WaitReady("deployment", "web")
	d.must(d.Nodes.SetReady(t.Context(), machine, false))
	d.diagnosed(d.target(actions.KindDeployment, "web"), "Node “"+machine+"” is not ready.", "Evict")
}

func TestWhySeesAnAutoscalersCeiling(t *testing.T) {
	t.Parallel()
	d := newDrill(t, drillWorkload(actions.KindDeployment, "web", 6, "web:1"), drillAutoscaler(cpuMetric))
	d.must(node.SetCPUDemand(t.Context(), d.Client, d.Name, "deployment", "web", "200m"))
	diagnosis := d.diagnosed(d.target(actions.KindDeployment, "web"),
		"“auto” is at its maximum of 6", "Raise max to 12 for 2 h", "Edit bounds")
	d.expectSaid(diagnosis.Evidence, "6/6 pods are ready", "% (target 60%)")
	plan := d.plan(diagnosis.Offers[0].Change.Target, diagnosis.Offers[0].Change.Action)
	if diagnosis.Healthy || plan.Change.Target.Name != "auto" {
		t.Errorf("the offer plans %+v", plan)
	}
}
