package claims

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/deckhand-bot/deckhand/actions"
)

func TestExpansion(t *testing.T) {
	t.Parallel()
	const (
		pending    = `conditions: [{type: FileSystemResizePending, status: "True", lastTransitionTime: `
		infeasible = `allocatedResourceStatuses: {storage: ControllerResizeInfeasible}`
	)
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	for status, want := range map[string]actions.State{
		`capacity: {storage: 1Gi}`:                              actions.Working,
		`capacity: {storage: 2Gi}`:                              actions.Done,
		`capacity: {storage: 3Gi}`:                              actions.Done,
		pending + `"2026-03-01T11:59:00Z"}]`:                    actions.Working,
		pending + `"2026-03-01T11:50:00Z"}]`:                    actions.Stalled,
		`conditions: [{type: NodeResizeError, status: "True"}]`: actions.Stalled,
		`allocatedResources: {storage: 2Gi}, ` + infeasible:     actions.Failed,
		`allocatedResources: {storage: 9000Ti}, ` + infeasible:  actions.Working,
	} {
		var claim corev1.PersistentVolumeClaim
		if err := yaml.Unmarshal([]byte(`{spec: {resources: {requests: {storage: 2Gi}}}, status: {`+status+`}}`), &claim); err != nil {
			t.Fatal(status, err)
		}
		if got := Expansion(&claim, now); got.State != want || (got.Cause != "") != (want == actions.Stalled || want == actions.Failed) {
			t.Errorf("%s: got %+v, want %s", status, got, want)
		}
	}
}
