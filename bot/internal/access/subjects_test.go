package access_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
)

const narrowGrants = `
version: 1
grants:
  - {people: U000ALICE, channels: C0000OPS1, namespaces: shop, actions: "*", selector: "tier!=data", maxDuration: 4h}
  - {people: U00000BOB, channels: C0000OPS1, namespaces: shop, actions: "*"}
  - people: U000CAROL
    channels: C0000OPS1
    namespaces: shop
    workloads: web
    actions: [scale, rollback, hold]
    approval: {approvers: U00000BOB, emergency: U000CAROL}
`

// narrowConfig has a cluster in which only db is of the tier data, and counts the reads of it.
func narrowConfig(t *testing.T, reads *int, open ...change.Record) access.Config {
	t.Helper()
	config := newConfig(t, narrowGrants)
	config.Journal, config.CachedLabels = journal{open: open}, func(actions.Target) labels.Labels { return nil }
	config.SubjectOf = func(_ context.Context, target actions.Target) (actions.Subject, error) {
		*reads++
		return actions.Subject{Target: target, Labels: map[string]string{"tier": map[string]string{"db": "data"}[target.Name]}}, nil
	}
	return config
}

func planOf(name string, action actions.Action) actions.Plan {
	wanted := actions.Change{Target: actions.Target{Namespace: "shop", Kind: actions.KindDeployment, Name: name}, Action: action}
	return actions.Plan{Change: wanted, Right: wanted.Right(), Inverse: &wanted}
}

func recordOf(asker, reason string, lasts time.Duration, plans ...actions.Plan) change.Record {
	var steps []change.Step
	for _, plan := range plans {
		steps = append(steps, change.NewStep(plan, lasts))
	}
	head := header(asker)
	head.ID, head.Reason = "record", reason
	return change.New(head, steps...)
}

func applied(t *testing.T, record change.Record) change.Record {
	t.Helper()
	if err := record.Land(0, actions.Receipt{At: noon}, actions.Progress{}); err != nil {
		t.Fatal(err)
	}
	return record
}

func TestNarrowedGrantsAtTheGate(t *testing.T) {
	t.Parallel()
	app := actions.Target{Namespace: "argocd", Kind: "Application", Name: "shop"}
	hold, release := actions.Hold{Owner: app}, actions.Hold{Owner: app, Release: true}
	heldForDB, frozen := applied(t, recordOf(bob, "", 0, planOf("db", hold))), freezeBy(bob)
	heldForDB.Steps[0].Plan.Inverse = new(planOf("db", release).Change)
	writes := func(reason string, lasts time.Duration, plans ...actions.Plan) access.Ask {
		return access.WriteOf(recordOf("", reason, lasts, plans...))
	}
	scaleWeb, rollBackWeb, holdWeb := planOf("web", actions.Scale{To: 2}), planOf("web", actions.Rollback{}), planOf("web", hold)
	scaleDB := planOf("db", actions.Scale{})
	// As in a park, whose one hold names only the first of the Application's workloads.
	restingDB := scaleDB
	restingDB.Hold = new(planOf("db", hold).Change)
	parkedDB := applied(t, recordOf(bob, "", time.Hour, restingDB))
	for name, test := range map[string]struct {
		user string
		ask  access.Ask
		open []change.Record
		// refusal is empty if it is allowed.
		refusal string
	}{
		"a timed scale with its hold":  {alice, writes("", time.Hour, holdWeb, scaleWeb), nil, ""},
		"a hold for good":              {alice, writes("", 0, holdWeb), nil, "within 4 h"},
		"the hold of a rollback":       {alice, writes("", 0, holdWeb, rollBackWeb), nil, ""},
		"making a resize permanent":    {alice, writes("", 0, planOf("web", actions.MakePermanent{})), nil, "within 4 h"},
		"a resume":                     {alice, writes("", 0, planOf("web", actions.Pause{})), nil, ""},
		"another workload's hold":      {alice, writes("", time.Hour, planOf("db", hold), scaleWeb), nil, "about “db”"},
		"a release":                    {alice, writes("", 0, planOf("web", release)), nil, ""},
		"a release that exposes db":    {alice, writes("", 0, planOf("web", release)), []change.Record{heldForDB}, "about “db”"},
		"a release that wakes db":      {alice, writes("", 0, planOf("web", release)), []change.Record{parkedDB}, "about “db”"},
		"halting another's change":     {alice, access.Halt{Record: recordOf(bob, "", time.Hour, scaleDB)}, nil, "about “db”"},
		"halting one's own":            {alice, access.Halt{Record: recordOf(alice, "", time.Hour, scaleDB)}, nil, ""},
		"an emergency, with its hold":  {carol, writes("bad deploy", 0, holdWeb, rollBackWeb), []change.Record{frozen}, ""},
		"an emergency with no reason":  {carol, writes("", 0, rollBackWeb), []change.Record{frozen}, "with a reason"},
		"a hold alone in a freeze":     {carol, writes("bad deploy", 0, holdWeb), []change.Record{frozen}, "is frozen, so"},
		"a scale in a freeze":          {carol, writes("bad deploy", 0, scaleWeb), []change.Record{frozen}, "is frozen, so"},
		"a rollback with no emergency": {bob, writes("bad deploy", 0, rollBackWeb), []change.Record{frozen}, "is frozen, so"},
	} {
		_, err := authorize(t, narrowConfig(t, new(int), test.open...), test.user, test.ask)
		if (err == nil) != (test.refusal == "") || err != nil && !strings.Contains(err.Error(), test.refusal) {
			t.Errorf("%s: got %v, want %q", name, err, test.refusal)
		}
	}
}

func TestOnlyANarrowedGrantCostsARead(t *testing.T) {
	t.Parallel()
	for user, want := range map[string]int{alice: 1, bob: 0} {
		var reads int
		_, err := authorize(t, narrowConfig(t, &reads), user, access.WriteOf(recordOf(user, "", time.Hour, planOf("web", actions.Scale{}))))
		if err != nil || reads != want {
			t.Errorf("%s: got %d reads and %v, want %d", user, reads, err, want)
		}
	}
}

func TestExtendStopsAtTheLimit(t *testing.T) {
	t.Parallel()
	record := applied(t, recordOf(alice, "", 3*time.Hour, planOf("web", actions.Scale{})))
	for user, want := range map[string]time.Duration{alice: 4 * time.Hour, bob: 6 * time.Hour} {
		decision, err := authorize(t, narrowConfig(t, new(int)), user, access.Prolong{Record: record, Until: noon.Add(6 * time.Hour)})
		if err != nil || !decision.Until.Equal(noon.Add(want)) {
			t.Errorf("%s: got %v and %v, want %s after noon", user, decision.Until, err, want)
		}
	}
}
