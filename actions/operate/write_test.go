package operate_test

import (
	"net/http"
	"slices"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// beforeTheWrite has a rival act after Apply's last read, where only the server can notice.
func beforeTheWrite(r *actionstest.Rig, rival func()) {
	once := sync.OnceFunc(rival)
	r.InterceptWith(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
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
			r := actionstest.NewRig(t)
			web := r.Create(actions.KindDeployment, "web", "replicas: 0")
			plan := r.Plan(web, test.action)
			beforeTheWrite(r, func() { r.Patch(web, test.rival) })
			r.RefuseApply(plan, actions.Conflict)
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
			r := actionstest.NewRig(t)
			web := r.Create(actions.KindDeployment, "web", "replicas: 1")
			plan := *r.Write(web, test.action).Plan
			if _, landed, err := r.Cluster.Landed(t.Context(), plan); !landed || err != nil {
				t.Errorf("its own write is not found: %v", err)
			}
			r.Patch(web, test.away)
			r.Patch(web, test.back)
			if _, landed, err := r.Cluster.Landed(t.Context(), plan); landed || err != nil {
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
			r := actionstest.NewRig(t)
			r.Start(actions.KindStatefulSet, "db", "replicas: 1")
			pods := r.Client.CoreV1().Pods(r.Name)
			plan := r.Plan(actions.Target{Namespace: r.Name, Kind: actions.KindPod, Name: "db-0"}, action)
			beforeTheWrite(r, func() {
				r.Must(pods.Delete(t.Context(), "db-0", metav1.DeleteOptions{}))
				kubetest.Eventually(t, "a new db-0", func() bool {
					now := r.PodUIDs()
					return len(now) == 1 && !slices.Contains(now, plan.Change.Target.UID)
				})
			})
			r.RefuseApply(plan, actions.Gone, "different object")
			if pod, err := pods.Get(t.Context(), "db-0", metav1.GetOptions{}); err != nil || pod.DeletionTimestamp != nil {
				t.Errorf("the new db-0 was removed: %v", err)
			}
		})
	}
}
