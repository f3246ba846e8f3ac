package change

import (
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
)

func TestAYesToAHoldIsToItsApplication(t *testing.T) {
	t.Parallel()
	holding := func(app, workload string) Record {
		hold := actions.Hold{
			Owner: actions.Target{Kind: "Application", Name: app}, Switch: "window",
			Project: actions.Target{Kind: "AppProject", Name: "default"},
		}
		wanted := actions.Change{Target: actions.Target{Namespace: "shop", Kind: actions.KindDeployment, Name: workload}, Action: hold}
		return New(Header{}, NewStep(actions.Plan{Change: wanted, Owners: []actions.Owner{{Name: "Argo CD", Held: true}}}, time.Hour))
	}
	agreed := holding("shop", "web").Consents()
	if _, asks := holding("shop", "cart").Beyond(agreed); asks {
		t.Error("the same hold is asked about again, since another member of the group is the first to need it")
	}
	if _, asks := holding("bank", "web").Beyond(agreed); !asks {
		t.Error("a hold on another Application is not asked about")
	}
}
