package actions_test

import (
	"net/http"
	"slices"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// beforeTheWrite has a rival act after Apply's last read, where only the server can notice.
func (r *rig) beforeTheWrite(rival func()) {
	once := sync.OnceFunc(rival)
	r.interceptWith(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if request.Method != http.MethodGet {
			once()
		}
		return next.RoundTrip(request)
	})
}

func TestAWriteLosesToAChangeAfterItsLastRead(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		action actions.Action
		rival  string
	}{
		"scale":   {actions.Scale{To: 1}, `{"spec":{"replicas":2}}`},
		"restart": {actions.Restart{}, `{"spec":{"strategy":{"type":"Recreate","rollingUpdate":null}}}`},
		"pause":   {actions.Pause{Paused: true}, `{"spec":{"paused":true}}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			web := r.create(actions.KindDeployment, "web", "replicas: 0")
			plan := r.plan(web, test.action)
			r.beforeTheWrite(func() { r.patch(web, test.rival) })
			r.refuseApply(plan, actions.Conflict)
		})
	}
}

func TestAReadBackDoesNotClaimSomebodysEqualValue(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		action     actions.Action
		away, back string
	}{
		"scale": {actions.Scale{To: 2}, `{"spec":{"replicas":1}}`, `{"spec":{"replicas":2}}`},
		"pause": {actions.Pause{Paused: true}, `{"spec":{"paused":false}}`, `{"spec":{"paused":true}}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			web := r.create(actions.KindDeployment, "web", "replicas: 1")
			plan := r.write(web, test.action).Plan
			if _, landed, err := r.cluster.Landed(t.Context(), plan); !landed || err != nil {
				t.Errorf("its own write is not found: %v", err)
			}
			r.patch(web, test.away)
			r.patch(web, test.back)
			if _, landed, err := r.cluster.Landed(t.Context(), plan); landed || err != nil {
				t.Errorf("kubectl's write is taken for its own: %v", err)
			}
		})
	}
}

func TestARemovalSparesAPodRecreatedAfterItsLastRead(t *testing.T) {
	t.Parallel()
	for name, action := range map[string]actions.Action{"evict": actions.Evict{}, "delete": actions.DeletePod{}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.run(actions.KindStatefulSet, "db", "replicas: 1")
			pods := r.Client.CoreV1().Pods(r.Name)
			plan := r.plan(actions.Target{Namespace: r.Name, Kind: actions.KindPod, Name: "db-0"}, action)
			r.beforeTheWrite(func() {
				r.must(pods.Delete(t.Context(), "db-0", metav1.DeleteOptions{}))
				kubetest.Eventually(t, "a new db-0", func() bool {
					now := r.podUIDs()
					return len(now) == 1 && !slices.Contains(now, plan.Change.Target.UID)
				})
			})
			r.refuseApply(plan, actions.Gone, "different object")
			if pod, err := pods.Get(t.Context(), "db-0", metav1.GetOptions{}); err != nil || pod.DeletionTimestamp != nil {
				t.Errorf("the new db-0 was removed: %v", err)
			}
		})
	}
}
