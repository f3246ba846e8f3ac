package chaos

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

const (
	rateMultiplier = 100
	waitTimeout    = 2 * time.Minute
)

// policy lets Alice and Bob change the first namespace, and the second with each other's approval.
// Carol may only look.
const policy = `version: 1
grants:
  - {people: &both [` + slack.Alice + `, ` + slack.Bob + `], channels: [any], namespaces: [%[1]s], actions: ["*"]}
  - {people: *both, channels: [any], namespaces: [%[2]s], actions: ["*"], approval: {approvers: *both}}
  - {people: [` + slack.Carol + `], channels: [any], namespaces: [%[1]s, %[2]s], actions: [view]}
`

// rig is the world of one run.
type rig struct {
	t *testing.T
	// In guarded, a change needs approval.
	open, guarded *kubetest.Namespace
	slack         *slack.Server
	site          *sandbox.Site
	binary        string
	replicas      []*replica
	desks         []*desk

	// colleague changes objects without the bot. meddling keeps the API server up meanwhile.
	colleague kubernetes.Interface
	meddling  sync.RWMutex

	botLog, colleagueLog *sandbox.AuditReader
	initial              map[field]string
	// Only disasters write these two.
	deaths  map[string]time.Time
	outages []span

	operations, faults, unansweredPosts tally
}

// replica is a place for one bot process at a time, with its own way to the API server.
type replica struct {
	*sandbox.Bot
	proxy    *sandbox.Proxy
	settings sandbox.Settings
}

func newRig(t *testing.T, desks int) *rig {
	r := &rig{t: t, binary: buildWithout(t, *without), initial: map[field]string{}, deaths: map[string]time.Time{}}
	r.open, r.guarded = kubetest.New(t), kubetest.New(t)
	r.open.NeedsSimulator()
	var err error
	r.slack, err = slack.Start(slack.Options{RateMultiplier: rateMultiplier, EventRetries: []time.Duration{0, 2 * time.Second}})
	r.must(err)
	t.Cleanup(r.slack.Close)
	for i := range desks {
		r.desks = append(r.desks, newDesk(r, i))
	}

	dir := t.TempDir()
	r.site, err = sandbox.Install(t.Context(), r.open.Config, r.slack, dir, r.open.Name+"-state", r.open.Name, r.guarded.Name)
	r.must(err)
	r.botLog, err = sandbox.NewAuditReader(r.open.Cluster.AuditLogPath, r.site.User)
	r.must(err)
	r.hireColleague()

	policyFile := filepath.Join(dir, "policy.yaml")
	r.must(os.WriteFile(policyFile, fmt.Appendf(nil, policy, r.open.Name, r.guarded.Name), 0o600))
	for i := range 2 {
		each := &replica{settings: r.site.Settings()}
		each.settings.UsePolicy(policyFile)
		each.settings["KUBECONFIG"] = filepath.Join(dir, "proxy-"+strconv.Itoa(i))
		each.settings["DECKHAND_SLACK_RATE_MULTIPLIER"] = strconv.Itoa(rateMultiplier)
		each.settings["DECKHAND_CONFIRM_TIMEOUT"], each.settings["DECKHAND_APPROVAL_TIMEOUT"] = "15s", "15s"
		each.proxy, err = sandbox.StartProxy(r.site.Config, each.settings["KUBECONFIG"])
		r.must(err)
		t.Cleanup(each.proxy.Close)
		r.must(r.start(each))
		r.replicas = append(r.replicas, each)
	}
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// hireColleague makes a service account, since those are whom the audit log covers.
func (r *rig) hireColleague() {
	const rights = `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: colleague}
rules: [{apiGroups: [apps, autoscaling], resources: [deployments/scale, horizontalpodautoscalers], verbs: [patch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: colleague}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: colleague}
subjects: [{kind: ServiceAccount, name: default, namespace: %s}]
`
	r.open.Apply(fmt.Sprintf(rights, r.open.Name))
	r.guarded.Apply(fmt.Sprintf(rights, r.open.Name))
	config, err := cluster.ServiceAccountConfig(r.t.Context(), r.open.Config, r.open.Name, "default")
	r.must(err)
	config.QPS = -1
	r.colleague, err = kubernetes.NewForConfig(config)
	r.must(err)
	r.colleagueLog, err = sandbox.NewAuditReader(r.open.Cluster.AuditLogPath, "system:serviceaccount:"+r.open.Name+":default")
	r.must(err)
}

func (r *rig) start(place *replica) error {
	ctx, cancel := context.WithTimeout(r.t.Context(), waitTimeout)
	defer cancel()
	bot, err := sandbox.StartBot(ctx, r.binary, place.settings)
	if err != nil {
		return err
	}
	place.Bot = bot
	r.t.Cleanup(func() {
		select {
		case <-bot.Exited():
			if _, ended := r.deaths[nameOf(bot)]; !ended {
				r.t.Errorf("%s ended by itself: %v", nameOf(bot), bot.Wait())
			}
		default:
			bot.Kill()
		}
		for _, leak := range r.site.Leaks(bot.Log()) {
			r.t.Errorf("the log of %s holds %s", nameOf(bot), leak)
		}
		// With -artifacts, go test keeps these.
		r.must(os.WriteFile(filepath.Join(r.t.ArtifactDir(), nameOf(bot)+".log"), []byte(bot.Log()), 0o600))
	})
	return nil
}

var replicaName = regexp.MustCompile(`"replica":"([^"]+)"`)

// nameOf returns the name under which a process owns records.
func nameOf(bot *sandbox.Bot) string { return replicaName.FindStringSubmatch(bot.Log())[1] }
