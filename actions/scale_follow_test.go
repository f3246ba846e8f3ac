package actions_test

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
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

func (r *rig) limitPods(most int64) {
	r.t.Helper()
	r.Apply(fmt.Sprintf("{apiVersion: v1, kind: ResourceQuota, metadata: {name: small}, spec: {hard: {pods: %d}}}", most))
	kubetest.Eventually(r.t, "the quota to be in force", func() bool {
		quota, err := r.Client.CoreV1().ResourceQuotas(r.Name).Get(r.t.Context(), "small", metav1.GetOptions{})
		return err == nil && quota.Status.Hard.Pods().Value() == most && len(quota.Status.Used) > 0
	})
}

func lingering(watch actions.Watch) actions.Watch {
	watch.Linger = watch.Deadline
	return watch
}

func TestScaleStallsOnQuotaAndRecovers(t *testing.T) {
	t.Parallel()
	for _, kind := range []actions.Kind{actions.KindDeployment, actions.KindStatefulSet} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			web := r.run(kind, "web", "replicas: 1")
			r.limitPods(2)
			trail := r.follow(r.write(web, actions.Scale{To: 3}))
			trail.reaches(actions.Stalled, "2/3 ready Pods cannot be created: exceeded quota: small")
			if settled := r.plan(web, actions.Scale{To: 3}).Settled; settled != "already set to 3, but only 2/3 pods are ready" {
				t.Errorf("Settled = %q", settled)
			}
			r.limitPods(9)
			r.patch(web, `{"spec":{"minReadySeconds":1}}`) // Spares the test the controller's back-off.
			trail.endsIn(actions.Done, "3/3 ready")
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
			r := newRig(t)
			r.NeedsSimulator()
			web := r.create(actions.KindDeployment, "web", "replicas: 0")
			r.patch(web, `{"spec":{"template":{"spec":`+spec+`}}}`)
			trail := r.follow(r.write(web, actions.Scale{To: 2}))
			trail.reaches(actions.Stalled, cause)
			r.remove(web)
			trail.endsIn(actions.Deleted, "the Deployment was deleted")
		})
	}
}

func TestScaleThatWasDoneTurnsAndRecovers(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.NeedsSimulator()
	db := r.run(actions.KindStatefulSet, "db", "replicas: 0")
	trail := r.follow(lingering(r.write(db, actions.Scale{To: 1})))
	trail.reaches(actions.Done, "1/1 ready")
	(&resizeRig{r}).patchPod("db-0", `{"metadata":{"annotations":{"sandbox.deckhand.dev/exit-code":"5"}}}`)
	trail.reaches(actions.Stalled, "exit code 5")
	r.must(r.Client.CoreV1().Pods(r.Name).Delete(t.Context(), "db-0", metav1.DeleteOptions{}))
	kubetest.Eventually(t, "Done again", func() bool {
		reports, _ := trail.snapshot()
		return reports[len(reports)-1].State == actions.Done
	})
}

func TestScaleIsPutBackByAnApplyLoop(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	web := r.run(actions.KindDeployment, "web", "replicas: 1")
	trail := r.follow(lingering(r.write(web, actions.Scale{To: 2})))
	trail.reaches(actions.Done, "2/2 ready")

	ctx, stop := context.WithCancel(t.Context())
	var loop sync.WaitGroup
	defer loop.Wait()
	defer stop()
	loop.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			manifest := []byte(workloadYAML(actions.KindDeployment, "web", "replicas: 1"))
			options := metav1.PatchOptions{FieldManager: "gitops", Force: new(true)}
			_, err := r.Client.AppsV1().Deployments(r.Name).Patch(ctx, "web", types.ApplyPatchType, manifest, options)
			if err != nil && ctx.Err() == nil {
				t.Error(err)
			}
		}, 50*time.Millisecond)
	})
	trail.endsIn(actions.PutBack, "put back to 1 by “gitops”")

	// The loop may now be quicker than the follower's first look.
	r.follow(lingering(r.write(web, actions.Scale{To: 3}))).endsIn(actions.PutBack, "put back to 1 by “gitops”")
}

func TestScaleIsOverriddenByTheAutoscaler(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	web := r.run(actions.KindDeployment, "web", "replicas: 1")
	trail := r.follow(lingering(r.write(web, actions.Scale{To: 4})))
	r.autoscale("web", "apps/v1", web, 1, 2, "")
	trail.endsIn(actions.PutBack, "overridden to 2 by an autoscaler (“kube-controller-manager”)")
}

func TestScaleIsFollowedByAnotherChange(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	web := r.run(actions.KindDeployment, "web", "replicas: 1")
	done := func(to int32) *trail {
		trail := r.follow(lingering(r.write(web, actions.Scale{To: to})))
		trail.reaches(actions.Done, "")
		return trail
	}
	first := done(2)
	second := done(1)
	if !first.endsIn(actions.Done, "2/2 ready").Overwritten {
		t.Error("the first count is said to be in force")
	}
	r.patch(web, `{"spec":{"replicas":3}}`)
	second.endsIn(actions.Replaced, "scaled to 3 by “kubectl-patch”")

	unfinished := r.write(web, actions.Scale{To: 4})
	last := done(2)
	r.follow(unfinished).endsIn(actions.Replaced, "scaled to 2 by a later change")
	r.write(web, actions.Scale{To: 0})
	last.endsIn(actions.Replaced, "scaled to 0 since")
}

func TestScaleLingersNoLongerThanAsked(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	watch := r.write(r.run(actions.KindDeployment, "web", "replicas: 0"), actions.Scale{To: 1})
	watch.Linger = time.Now().Add(2 * time.Second)
	r.follow(watch).endsIn(actions.Done, "1/1 ready")
	if time.Now().Before(watch.Linger) {
		t.Error("Follow returned early")
	}
}

func TestScaleDownInheritsNoStall(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	web := r.run(actions.KindDeployment, "web", "replicas: 1")
	r.limitPods(2)
	r.follow(r.write(web, actions.Scale{To: 4})).reaches(actions.Stalled, "2/4 ready")
	down := r.follow(r.write(web, actions.Scale{To: 1}))
	down.endsIn(actions.Done, "1/1 ready")
	down.never(actions.Stalled)
}
