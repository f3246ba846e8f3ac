package access_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
)

const (
	ops = "C0000OPS1"
	// Alice scales freely up to 8. Bob needs a second person, which is Carol or himself under his other ID. Guest is no full member.
	alice, bob, bobAgain, carol, guest = "U000ALICE", "U00000BOB", "W00000BOB", "U000CAROL", "U000GUEST"

	grants = `
version: 1
grants:
  - {people: [U000ALICE, U000GUEST], channels: C0000OPS1, namespaces: [shop, lost], actions: [scale, logs, freeze], replicas: {max: 8}}
  - {people: U00000BOB, channels: C0000OPS1, namespaces: shop, actions: [scale, freeze], approval: {approvers: [U000CAROL, W00000BOB]}}
`
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

type directory struct{}

func (directory) Person(_ context.Context, id string) (chat.Person, error) {
	return chat.Person{ID: id, GlobalID: id[1:], Email: strings.ToLower(id) + "@example.com", Member: id != guest}, nil
}

func (directory) GroupMembers(context.Context, string) ([]string, error) { return nil, nil }

type journal struct {
	unlisted bool
	open     []change.Record
}

func (j journal) Ready() bool                  { return !j.unlisted }
func (j journal) Open() []change.Record        { return slices.Clone(j.open) }
func (j journal) All() iter.Seq[change.Record] { return slices.Values(j.open) }

func newConfig(t *testing.T, policyText string) access.Config {
	t.Helper()
	parsed, err := policy.Parse([]byte(policyText), rights.Names())
	if err != nil {
		t.Fatal(err)
	}
	log := slog.New(slog.DiscardHandler)
	policies := access.FixedPolicy(parsed)
	return access.Config{
		Cluster: "demo", IsHome: true, Namespaces: []string{"shop", "bank"},
		People:  access.People{Directory: directory{}, Policies: policies, Log: log},
		Journal: journal{}, Audit: func(context.Context, audit.Line) {}, Clock: clocktesting.NewFakePassiveClock(noon),
	}
}

// authorize takes someone through the whole gate. An approver needs no grant, so a refusal to admit is left to the ask.
func authorize(t *testing.T, config access.Config, user string, ask access.Ask) (access.Decision, error) {
	t.Helper()
	person, err := config.People.Identify(t.Context(), user, ops)
	if err != nil {
		t.Fatal(err)
	}
	gate := access.New(config)
	who, _ := gate.Admit(t.Context(), person)
	return gate.Authorize(t.Context(), who, ask)
}

func scale(namespace string, to int32) actions.Plan {
	target := actions.Target{Namespace: namespace, Kind: actions.KindDeployment, Name: "web"}
	return actions.Plan{
		Change: actions.Change{Target: target, Action: actions.Scale{To: to}}, Right: "scale", Outcome: actions.Outcome{Replicas: []int32{to}},
		Needs: []actions.Permission{{Verb: "update", Group: "apps", Resource: "deployments", Subresource: "scale", Name: "web"}},
	}
}

func write(plans ...actions.Plan) access.Write { return access.Write{Plans: plans} }

func header(asker string) change.Header {
	return change.Header{Asker: change.Person{ID: asker}, Created: noon, Card: change.Card{Channel: ops}}
}

func freezeBy(asker string) change.Record {
	plan := actions.Plan{Right: rights.Freeze, Change: actions.Change{Target: actions.Target{Kind: "Namespace", Namespace: "shop"}}}
	return change.NewFreeze(header(asker), change.NewStep(plan, 0))
}

// waiting returns Bob's scale, with a yes from the approver if there is one.
func waiting(t *testing.T, approver string) change.Record {
	t.Helper()
	approval := change.Approval{Approvers: []string{carol, bobAgain}}
	record := change.NewApproving(header(bob), approval, noon.Add(time.Hour), change.NewStep(scale("shop", 5), time.Hour))
	if approver != "" {
		if err := record.Approve(noon, change.Person{ID: approver}); err != nil {
			t.Fatal(err)
		}
	}
	return record
}

func TestWhoMayDoWhat(t *testing.T) {
	t.Parallel()
	const allowed = "<nil>"
	frozen := func(c *access.Config) { c.Journal = journal{open: []change.Record{freezeBy(alice)}} }
	lift := func(freeze change.Record) access.Lift {
		return access.Lift{Plan: freeze.Plan(), Freezes: []change.Record{freeze}}
	}
	five, asked, approved := scale("shop", 5), waiting(t, ""), waiting(t, carol)
	for name, test := range map[string]struct {
		user   string
		ask    access.Ask
		want   string
		adjust func(*access.Config)
	}{
		"within the ceiling":             {alice, write(five), allowed, nil},
		"one plan above the ceiling":     {alice, write(five, scale("shop", 9)), "ceiling of 8", nil},
		"a namespace without a grant":    {alice, write(scale("bank", 1)), access.ErrHidden.Cause, nil},
		"a grant beyond the bot's reach": {alice, write(scale("lost", 1)), access.ErrHidden.Cause, nil},
		"a guest who is named":           {guest, write(five), "member", nil},
		"switched off":                   {alice, write(five), "switched off", func(c *access.Config) { c.Disabled = []string{"scale"} }},
		"read-only":                      {alice, write(five), "read-only", func(c *access.Config) { c.ReadOnly = true }},
		"freezes not known yet":          {alice, write(five), "journal", func(c *access.Config) { c.Journal = journal{unlisted: true} }},
		"a write in a freeze":            {alice, write(five), "shop is frozen", frozen},
		"a form in a freeze":             {alice, access.Intend{Change: five.Change}, "shop is frozen", frozen},
		"a read in a freeze":             {alice, access.Read{Verb: command.Show, Target: five.Change.Target}, allowed, frozen},
		"a revert in a freeze":           {alice, access.Halt{Record: approved}, allowed, frozen},
		"logs without the right":         {bob, access.Read{Verb: command.Logs, Target: five.Change.Target}, "logs", nil},

		"confirming another's":          {alice, access.AnswerOwn{Record: asked}, "Only the person who asked", nil},
		"approving without a grant":     {carol, access.Answer{Record: asked}, allowed, nil},
		"going on unapproved":           {bob, access.Proceed{Record: asked}, access.ErrNeedsApproval.Cause, nil},
		"going on approved":             {bob, access.Proceed{Record: approved}, allowed, nil},
		"going on into a freeze":        {bob, access.Proceed{Record: approved}, "shop is frozen", frozen},
		"keeping what took an approver": {bob, access.Prolong{Record: approved}, "second person", nil},
		"keeping it as the approver":    {carol, access.Prolong{Record: approved}, allowed, nil},
		"lifting one's own freeze":      {bob, lift(freezeBy(bob)), allowed, nil},
		"lifting another's, unapproved": {bob, lift(freezeBy(alice)), "Only the person who froze it", nil},
		"lifting another's, unhindered": {alice, lift(freezeBy(bob)), allowed, nil},
	} {
		config := newConfig(t, grants)
		if test.adjust != nil {
			test.adjust(&config)
		}
		if _, err := authorize(t, config, test.user, test.ask); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%s: got %v, want %s", name, err, test.want)
		}
	}
}

func TestOnlyANamedSecondPersonApproves(t *testing.T) {
	t.Parallel()
	config := newConfig(t, grants)
	decision, err := authorize(t, config, bob, write(scale("shop", 5)))
	if err != nil || !slices.Contains(decision.Approval().Approvers, carol) || decision.Approval().MayGoAlone {
		t.Errorf("Bob's change is allowed on %+v, %v", decision.Approval(), err)
	}
	for _, user := range []string{alice, bob, bobAgain} {
		if _, err := authorize(t, config, user, access.Answer{Record: waiting(t, "")}); err == nil {
			t.Errorf("%s may answer Bob's change", user)
		}
		if err := access.New(config).MayBegin(t.Context(), waiting(t, user)); err == nil {
			t.Errorf("Bob's change may begin on the word of %s", user)
		}
	}
}

func TestAPromisedRevertGoesThroughAFreeze(t *testing.T) {
	t.Parallel()
	config := newConfig(t, grants)
	config.Journal = journal{open: []change.Record{freezeBy(alice)}}
	gate, plan := access.New(config), scale("shop", 5)
	var record change.Record
	if revert, change := gate.MayWrite(record, plan, true), gate.MayWrite(record, plan, false); revert != nil || change == nil {
		t.Errorf("in a freeze, a revert gets %v and a change %v", revert, change)
	}
	config.ReadOnly = true
	if access.New(config).MayWrite(change.Record{}, plan, true) == nil {
		t.Error("a read-only bot may revert")
	}
}

func TestKubernetesHasTheLastWord(t *testing.T) {
	t.Parallel()
	errAway := errors.New("the API server is away")
	for want, cluster := range map[string]struct {
		verbs []string
		fault error
	}{
		"<nil>":                    {verbs: []string{"list", "update"}},
		"update deployments/scale": {verbs: []string{"list"}},
		access.ErrHidden.Cause:     {},
		errAway.Error():            {verbs: []string{"list", "update"}, fault: errAway},
	} {
		client := fake.NewClientset()
		client.PrependReactor("create", "localsubjectaccessreviews", func(action clienttesting.Action) (bool, runtime.Object, error) {
			asked := action.(clienttesting.CreateAction).GetObject().(*authorizationv1.LocalSubjectAccessReview)
			allowed := slices.Contains(cluster.verbs, asked.Spec.ResourceAttributes.Verb)
			asked.Status.Allowed = allowed && asked.Spec.User == "u000alice@example.com"
			return true, asked, cluster.fault
		})
		config := newConfig(t, grants+"kubernetesCheck: {enabled: true}\n")
		config.Client = client
		if _, err := authorize(t, config, alice, write(scale("shop", 5))); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
