package scaling_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

func limitPods(r *actionstest.Rig, most int64) {
	r.T.Helper()
	r.Apply(fmt.Sprintf("{apiVersion: v1, kind: ResourceQuota, metadata: {name: small}, spec: {hard: {pods: %d}}}", most))
	kubetest.Eventually(r.T, "the quota to be in force", func() bool {
		quota, err := r.Client.CoreV1().ResourceQuotas(r.Name).Get(r.T.Context(), "small", metav1.GetOptions{})
		return err == nil && quota.Status.Hard.Pods().Value() == most && len(quota.Status.Used) > 0
	})
}

func TestScaleStallsOnQuotaAndRecovers(t *testing.T) {
	t.Parallel()
	for _, kind := range []actions.Kind{actions.KindDeployment, actions.KindStatefulSet} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			r := actionstest.NewRig(t)
			web := r.Start(kind, "web", "replicas: 1")
			limitPods(r, 2)
			trail := r.Follow(r.Write(web, actions.Scale{To: 3}))
			trail.Reaches(actions.Stalled, "2/3 ready Pods cannot be created: exceeded quota: small")
			if noOp := r.Plan(web, actions.Scale{To: 3}).Found; noOp != "already set to 3, but only 2/3 pods are ready" {
				t.Errorf("Settled = %q", noOp)
			}
			limitPods(r, 9)
			r.Patch(web, `{"spec":{"minReadySeconds":1}}`) // Spares the test the controller's back-off.
			trail.EndsIn(actions.Done, "3/3 ready")
		})
	}
}

func TestScaleStallsOnPodTrouble(t *testing.T) {
	t.Parallel()
	for cause, spec := range map[string]string{
		"unschedulable": `{"nodeSelector":{"disk":"none"}}`,
		"crash loop":    `{"containers":[{"name":"app","image":"shop/app:crash"}]}`,
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			r := actionstest.NewRig(t)
			r.NeedsSimulator()
			web := r.Create(actions.KindDeployment, "web", "replicas: 0")
			r.Patch(web, `{"spec":{"template":{"spec":`+spec+`}}}`)
			trail := r.Follow(r.Write(web, actions.Scale{To: 2}))
			trail.Reaches(actions.Stalled, cause)
			r.Remove(web)
			trail.EndsIn(actions.Deleted, "the Deployment was deleted")
		})
	}
}

func TestScaleThatWasDoneTurnsAndRecovers(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	r.NeedsSimulator()
	db := r.Start(actions.KindStatefulSet, "db", "replicas: 0")
	trail := r.Follow(actionstest.Lingering(r.Write(db, actions.Scale{To: 1})))
	trail.Reaches(actions.Done, "1/1 ready")
	_, err := r.Client.CoreV1().Pods(r.Name).Patch(t.Context(), "db-0", types.MergePatchType,
		[]byte(`{"metadata":{"annotations":{"sandbox.deckhand.dev/exit-code":"5"}}}`), metav1.PatchOptions{})
	r.Must(err)
	trail.Reaches(actions.Stalled, "exit code 5")
	r.Must(r.Client.CoreV1().Pods(r.Name).Delete(t.Context(), "db-0", metav1.DeleteOptions{}))
	kubetest.Eventually(t, "Done again", func() bool {
		reports, _ := trail.Snapshot()
		return reports[len(reports)-1].State == actions.Done
	})
}

func TestScaleIsPutBackByAnApplyLoop(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	web := r.Start(actions.KindDeployment, "web", "replicas: 1")
	trail := r.Follow(actionstest.Lingering(r.Write(web, actions.Scale{To: 2})))
	trail.Reaches(actions.Done, "2/2 ready")

	ctx, stop := context.WithCancel(t.Context())
	var loop sync.WaitGroup
	defer loop.Wait()
	defer stop()
	loop.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			manifest := []byte(actionstest.WorkloadYAML(actions.KindDeployment, "web", "replicas: 1"))
			options := metav1.PatchOptions{FieldManager: "gitops", Force: new(true)}
			_, err := r.Client.AppsV1().Deployments(r.Name).Patch(ctx, "web", types.ApplyPatchType, manifest, options)
			if err != nil && ctx.Err() == nil {
				t.Error(err)
			}
		}, 50*time.Millisecond)
	})
	trail.EndsIn(actions.PutBack, "put back to 1 by “gitops”")

	// The loop may now be quicker than the follower's first look.
	r.Follow(actionstest.Lingering(r.Write(web, actions.Scale{To: 3}))).EndsIn(actions.PutBack, "put back to 1 by “gitops”")
}

func TestScaleIsOverriddenByTheAutoscaler(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	web := r.Start(actions.KindDeployment, "web", "replicas: 1")
	trail := r.Follow(actionstest.Lingering(r.Write(web, actions.Scale{To: 4})))
	autoscale(r, "web", "apps/v1", web, 1, 2, "")
	trail.EndsIn(actions.PutBack, "overridden to 2 by an autoscaler (“kube-controller-manager”)")
}

func TestScaleIsFollowedByAnotherChange(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	web := r.Start(actions.KindDeployment, "web", "replicas: 1")
	done := func(to int32) *actionstest.Trail {
		trail := r.Follow(actionstest.Lingering(r.Write(web, actions.Scale{To: to})))
		trail.Reaches(actions.Done, "")
		return trail
	}
	first := done(2)
	second := done(1)
	if !first.EndsIn(actions.Done, "2/2 ready").Overwritten {
		t.Error("the first count is said to be in force")
	}
	r.Patch(web, `{"spec":{"replicas":3}}`)
	second.EndsIn(actions.Replaced, "scaled to 3 by “kubectl-patch”")

	unfinished := r.Write(web, actions.Scale{To: 4})
	last := done(2)
	r.Follow(unfinished).EndsIn(actions.Replaced, "scaled to 2 by a later change")
	r.Write(web, actions.Scale{To: 0})
	last.EndsIn(actions.Replaced, "scaled to 0 since")
}

func TestScaleLingersNoLongerThanAsked(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	watch := r.Write(r.Start(actions.KindDeployment, "web", "replicas: 0"), actions.Scale{To: 1})
	watch.Linger = time.Now().Add(2 * time.Second)
	r.Follow(watch).EndsIn(actions.Done, "1/1 ready")
	if time.Now().Before(watch.Linger) {
		t.Error("Follow returned early")
	}
}

func TestScaleDownInheritsNoStall(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	web := r.Start(actions.KindDeployment, "web", "replicas: 1")
	limitPods(r, 2)
	r.Follow(r.Write(web, actions.Scale{To: 4})).Reaches(actions.Stalled, "2/4 ready")
	down := r.Follow(r.Write(web, actions.Scale{To: 1}))
	down.EndsIn(actions.Done, "1/1 ready")
	down.Never(actions.Stalled)
}
