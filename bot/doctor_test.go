package bot

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gorilla/websocket"
	slackgo "github.com/slack-go/slack"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/internal/sandbox/install"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// patient is a healthy installation for a test to break.
type patient struct {
	t     *testing.T
	cfg   Config
	slack *slack.Server
	shop  *kubetest.Namespace
	state *kubetest.Namespace
}

func newPatient(t *testing.T, options slack.Options) *patient {
	t.Helper()
	p := &patient{t: t, shop: kubetest.New(t), state: kubetest.New(t)}
	account, err := install.Apply(t.Context(), p.shop.Config, p.state.Name, p.shop.Name)
	if err != nil {
		t.Fatal(err)
	}
	options.RateMultiplier = 1000
	p.slack, err = slack.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.slack.Close)
	p.cfg = Config{
		Slack:  Slack{AppToken: slack.AppToken, BotToken: slack.BotToken, APIURL: p.slack.APIURL()},
		Home:   Cluster{Kubernetes: account, Name: "sandbox", Namespaces: []string{p.shop.Name}, StateNamespace: p.state.Name},
		Access: Access{Channels: []string{slack.Ops}, Operators: []string{slack.OnCall}}, AuditChannel: slack.Audit,
	}
	if p.shop.Minor < 33 {
		p.cfg.Home.Disabled = []string{"resize"}
	}
	return p
}

// examine returns the doctor's report, with the namespaces called shop and state.
func (p *patient) examine() string {
	p.t.Helper()
	var out strings.Builder
	err := Doctor(p.t.Context(), p.cfg, &out)
	report := strings.NewReplacer(p.shop.Name, "shop", p.state.Name, "state").Replace(out.String())
	if failures := strings.Count(report, "✗"); (err != nil) != (failures > 0) || failures != strings.Count(report, "Fix: ") {
		p.t.Errorf("the error (%v) and the fixes do not match the report:\n%s", err, report)
	}
	if strings.Contains(report, p.cfg.Slack.AppToken) || strings.Contains(report, p.cfg.Slack.BotToken) {
		p.t.Errorf("the report shows a token:\n%s", report)
	}
	return report
}

// expect checks the number of failures, and that the report holds each text.
func (p *patient) expect(failures int, texts ...string) {
	p.t.Helper()
	report := p.examine()
	if got := strings.Count(report, "✗"); got != failures {
		p.t.Errorf("%d checks failed, want %d:\n%s", got, failures, report)
	}
	for _, text := range texts {
		if !strings.Contains(report, text) {
			p.t.Errorf("the report lacks %q:\n%s", text, report)
		}
	}
}

func (p *patient) usePolicy(text string) {
	p.cfg.Access.Channels, p.cfg.Access.Operators, p.cfg.Access.PolicyFile = nil, nil, filepath.Join(p.t.TempDir(), "policy.yaml")
	if err := os.WriteFile(p.cfg.Access.PolicyFile, []byte(text), 0o600); err != nil {
		p.t.Fatal(err)
	}
}

func TestDoctorPassesTheChartsInstall(t *testing.T) {
	t.Parallel()
	p := newPatient(t, slack.Options{})
	p.expect(0, "✓ App token", "✓ Bot token: @deckhand", "✓ Scopes", "✓ Channel "+slack.Ops, "✓ Channel "+slack.Audit,
		"✓ User group "+slack.OnCall, "as system:serviceaccount:state:deckhand", "✓ Action view in shop", "✓ Action scale in shop",
		"✓ Action delete-workload in shop", "✓ Audit events in shop", "✓ Journal in state", "✓ Policy")

	records, err := p.state.Client.CoreV1().ConfigMaps(p.state.Name).List(t.Context(), metav1.ListOptions{
		FieldSelector: "metadata.name!=kube-root-ca.crt",
	})
	if err != nil || len(records.Items) > 0 {
		t.Errorf("the doctor left %v behind (%v)", records, err)
	}
	for _, violation := range p.slack.Violations() {
		t.Error(violation)
	}

	// Connections are numbered from 1 and no number is used twice, so the next one shows whether any came before.
	dialSocket(t, p.slack)
	if got := p.slack.Connections(); !slices.Equal(got, []int{1}) {
		t.Errorf("connections are %v: the doctor dialled the socket", got)
	}
}

func TestDoctorFindsAnAuditChannelThatAnotherCompanyReads(t *testing.T) {
	t.Parallel()
	p := newPatient(t, slack.Options{})
	p.cfg.AuditChannel = slack.Shared
	p.expect(1, "✗ Audit channel: another company reads it")
	p.cfg.Slack.SharedChannels = []string{slack.Shared}
	p.expect(0)
}

func TestDoctorTriesTheAdmissionPolicy(t *testing.T) {
	t.Parallel()
	p := newPatient(t, slack.Options{})
	p.expect(0, "! Admission policy: not proved")
	p.shop.Apply(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "app:1"}]}}`)
	kubetest.Eventually(t, "the policy", func() bool {
		return strings.Contains(p.examine(), "✓ Admission policy: binds system:serviceaccount:state:deckhand, by a dry run on deployments\n")
	})
	p.cfg.Home.Options.AutoIntegrations = true
	p.expect(0, "! Integration jobs in shop: may not get cronjobs.batch", "✓ Integration keda: not installed")
	p.cfg.Home.Options.Integrations = []actions.Integration{actions.IntegrationNodes, actions.IntegrationHelm}
	p.expect(1, "✗ Integration nodes in the cluster: may not get nodes", "integrations.nodes")

	p.cfg.Home.Kubernetes = p.shop.Config
	p.expect(0, "! Admission policy: it does not bind", "✓ Integration nodes")
	web, err := p.shop.Client.AppsV1().Deployments(p.shop.Name).Get(t.Context(), "web", metav1.GetOptions{})
	if err != nil || len(web.Labels) > 0 {
		t.Errorf("the doctor left the labels %v (%v)", web.Labels, err)
	}
}

func TestDoctorFindsSlackFaults(t *testing.T) {
	t.Parallel()
	scopes := slices.DeleteFunc(slack.DefaultScopes(), func(scope string) bool { return scope == "chat:write" })
	p := newPatient(t, slack.Options{Scopes: scopes})
	p.cfg.Access.Channels = []string{slack.Ops, slack.Public, slack.Private}
	p.cfg.Access.Operators = []string{"S07DELETED1"}
	p.expect(4, "✗ Scopes: missing chat:write\n", "✓ Channel "+slack.Ops, "✗ Channel "+slack.Public, "✗ Channel "+slack.Private,
		"/invite @deckhand", "✗ User group S07DELETED1")

	p.cfg.Slack.AppToken, p.cfg.Slack.BotToken = "xapp-revoked", "xoxb-revoked"
	p.expect(2, "✗ App token", "SLACK_APP_TOKEN", "✗ Bot token", "SLACK_BOT_TOKEN", "✓ Journal")
}

func TestDoctorNamesTheMissingVerb(t *testing.T) {
	t.Parallel()
	p := newPatient(t, slack.Options{})
	roles := p.shop.Client.RbacV1().Roles(p.shop.Name)
	role, err := roles.Get(t.Context(), install.RoleName(p.state.Name), metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for i := range role.Rules {
		if slices.Contains(role.Rules[i].Resources, "deployments/scale") {
			role.Rules[i].Resources = []string{"deployments/scale"}
		}
	}
	if _, err := roles.Update(t.Context(), role, metav1.UpdateOptions{}); err != nil {
		t.Fatal(err)
	}
	const finding = "✗ Action scale in shop: may not get statefulsets.apps/scale, update statefulsets.apps/scale\n"
	kubetest.Eventually(t, "the narrower Role", func() bool { return strings.Contains(p.examine(), finding) })
	p.expect(1, "✓ Action restart in shop")

	p.cfg.Home.ReadOnly = true
	p.expect(0, "✓ Action logs in shop")
	p.cfg.Home.ReadOnly, p.cfg.Home.Disabled = false, append(p.cfg.Home.Disabled, "scale")
	p.expect(0)
}

func TestDoctorChecksEachNamespace(t *testing.T) {
	t.Parallel()
	p := newPatient(t, slack.Options{})
	p.cfg.Home.ReadOnly = true
	p.cfg.Home.Namespaces = append(p.cfg.Home.Namespaces, "elsewhere")
	p.expect(2, "✓ Action view in shop", "✗ Action view in elsewhere", "✗ Action logs in elsewhere: may not get pods/log")

	p.cfg.Home.Namespaces, p.cfg.Home.StateNamespace = nil, "elsewhere"
	p.expect(3, "✗ Action view in all namespaces", "✗ Journal in elsewhere: may not create configmaps")

	// An administrator has every right, even in a namespace that does not exist.
	p.cfg.Home.Kubernetes = p.shop.Config
	p.expect(1, `✗ Journal in elsewhere: namespaces "elsewhere" not found`)
}

func TestDoctorChecksThePolicy(t *testing.T) {
	t.Parallel()
	p := newPatient(t, slack.Options{})
	p.usePolicy("version: 1\nkubernetesCheck: {enabled: true}\ngrants:\n" +
		"- {people: members, channels: " + slack.Public + ", namespaces: shop, actions: scale}\n")
	p.expect(1, "✓ Policy", "✗ Channel "+slack.Public, "✓ Kubernetes check in shop")

	p.usePolicy("version: 1\ngrnats: []\n")
	p.expect(1, "✗ Policy", "line 2", "✓ Journal")
}

// With DECKHAND_KUBE_VERSION=1.32 this sees the other answer.
func TestDoctorChecksResizeSupport(t *testing.T) {
	t.Parallel()
	p := newPatient(t, slack.Options{})
	p.cfg.Home.Disabled = nil
	if p.shop.Minor < 33 {
		p.expect(1, "✗ In-place resize", "1.33 or later")
	} else {
		p.expect(0, "✓ In-place resize")
	}
}

func TestDoctorReportsADeadAPIServerOnce(t *testing.T) {
	t.Parallel()
	p := newPatient(t, slack.Options{})
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	t.Cleanup(down.Close)
	p.cfg.Home.Kubernetes = &rest.Config{Host: down.URL}
	p.expect(1, "✗ Kubernetes", "✓ Bot token")
}

func dialSocket(t *testing.T, server *slack.Server) {
	t.Helper()
	api := slackgo.New(slack.BotToken, slackgo.OptionAppLevelToken(slack.AppToken), slackgo.OptionAPIURL(server.APIURL()))
	_, address, err := api.StartSocketModeContext(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	socket, response, err := websocket.DefaultDialer.DialContext(t.Context(), address, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	t.Cleanup(func() { _ = socket.Close() })
	if err := server.WaitConnected(t.Context(), 1); err != nil {
		t.Fatal(err)
	}
}
