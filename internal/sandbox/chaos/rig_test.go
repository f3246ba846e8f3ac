package chaos

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/addons"
	"github.com/deckhand-bot/deckhand/internal/sandbox/alertmanager"
	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/install"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

const (
	rateMultiplier = 100
	waitTimeout    = 2 * time.Minute
	// home is the cluster that the bot's variables describe, and remote the one that joins it in a whole run.
	home, remote = "sandbox", "prod-eu"
)

// policy lets Alice and Bob change the first namespace, and the second with each other's
// approval. Carol may only look.
const policy = `version: 1
grants:
  - {people: &both [` + slack.Alice + `, ` + slack.Bob + `], channels: [any], namespaces: [%[1]s], actions: ["*"]}
  - {people: *both, channels: [any], namespaces: [%[2]s], actions: ["*"], approval: {approvers: *both}}
  - {people: [` + slack.Carol + `], channels: [any], namespaces: [%[1]s, %[2]s], actions: [view]}
  - {people: *both, channels: [any], namespaces: [%[1]s], actions: [hold, run, suspend]}
  - {people: *both, channels: [any], nodes: ["*"], actions: [view, cordon, drain]}
`

// remotePolicy adds the second cluster, and takes the channels' default clusters too.
const remotePolicy = policy + `  - {people: *both, channels: [any], clusters: [` + remote + `], namespaces: [%[1]s], actions: ["*"]}
  - {people: *both, channels: [any], clusters: [` + remote + `], namespaces: [%[2]s], actions: ["*"], approval: {approvers: *both}}
defaultClusters: {%[3]s}
`

// rig is the world of one run.
type rig struct {
	t *testing.T
	// In guarded, a change needs approval.
	open, guarded *kubetest.Namespace
	// twins are the same two namespaces in the remote cluster, by name.
	twins    map[string]*kubetest.Namespace
	slack    *slack.Server
	clusters []*place
	replicas []*replica
	desks    []*desk
	// alertmanager is nil if the program is not installed.
	alertmanager *alertmanager.Server

	// meddling keeps the API servers up while a colleague changes an object without the bot.
	meddling          sync.RWMutex
	initial, declared map[field]string
	// inFlux holds the manifests that Flux applies. Each of inArgoCD has an Application of its name, and they share one project.
	inFlux   []string
	inArgoCD map[field]string

	// Only disasters write these.
	births  map[string]time.Time
	deaths  map[string]time.Time
	pauses  map[string][]span
	outages []span
	// stopped has the pauses again, by connection to Slack. It is read once they have ended.
	stopped  map[int][]span
	stopping sync.Mutex
	// clocksAhead has each replica's error.
	clocksAhead map[string]time.Duration
	// resumed waits for the pauses to end.
	resumed sync.WaitGroup

	operations, faults, unansweredPosts tally
}

// place is a cluster, with the bot's installation there.
type place struct {
	*cluster.Cluster
	name              string
	site              *sandbox.Site
	botLog, othersLog *sandbox.AuditReader
}

func newRig(t *testing.T, desks int) *rig {
	r := &rig{
		t: t, initial: map[field]string{}, declared: map[field]string{}, inArgoCD: map[field]string{}, stopped: map[int][]span{},
		clocksAhead: map[string]time.Duration{},
		births:      map[string]time.Time{}, deaths: map[string]time.Time{}, pauses: map[string][]span{},
	}
	r.open, r.guarded = kubetest.New(t), kubetest.New(t)
	r.open.NeedsSimulator()
	var err error
	r.slack, err = slack.Start(slack.Options{RateMultiplier: rateMultiplier, EventRetries: []time.Duration{0, 2 * time.Second}})
	r.must(err)
	t.Cleanup(r.slack.Close)
	if *whole {
		second := kubetest.Another(t)
		r.twins = map[string]*kubetest.Namespace{}
		for _, name := range []string{r.open.Name, r.guarded.Name} {
			r.twins[name] = second.Namespace(t, name)
		}
	}
	for i := range desks {
		r.desks = append(r.desks, newDesk(r, i))
	}
	if *whole {
		_, err := r.open.RunFlux(addons.Flux).Commit(t.Context(), "shop", r.open.Name, []byte(strings.Join(r.inFlux, "---")))
		r.must(err)
		argo := r.open.RunArgoCD(addons.ArgoCD)
		for f, manifest := range r.inArgoCD {
			_, err := argo.Commit(t.Context(), f.name, r.open.Name, []byte(manifest))
			r.must(err)
		}
		for _, d := range r.desks {
			r.open.WaitReady("deployment", d.git.name)
		}
	}
	r.install(home, r.open.Cluster)
	if *whole {
		r.install(remote, r.twins[r.open.Name].Cluster)
	}
	r.startAlertmanager()
	r.startReplicas()
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) install(name string, kube *cluster.Cluster) {
	p := &place{Cluster: kube, name: name}
	var err error
	p.site, err = sandbox.InstallWith(r.t.Context(), install.Integrations, kube.Config, r.slack, r.t.TempDir(),
		r.open.Name+"-state", r.open.Name, r.guarded.Name)
	r.must(err)
	p.botLog, err = sandbox.NewAuditReader(kube.AuditLogPath, p.site.User)
	r.must(err)
	p.othersLog, err = sandbox.NewAuditReader(kube.AuditLogPath, "admin")
	r.must(err)
	r.clusters = append(r.clusters, p)
}

// writeFile fills in a template, and returns the path of the result.
func (r *rig) writeFile(template string, values ...any) string {
	path := filepath.Join(r.t.TempDir(), "file.yaml")
	r.must(os.WriteFile(path, fmt.Appendf(nil, template, values...), 0o600))
	return path
}
