package realnode

import (
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/registry"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

const repository = "../../.."

// install boots a node, and follows the install page on it, up to the invitation.
func install(t *testing.T) *site {
	for _, program := range []string{"git", "helm", "kubectl", "make"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Fatalf("%s is not on the path: install it", program)
		}
	}
	images := httptest.NewServer(registry.New())
	t.Cleanup(images.Close)
	_, port, err := net.SplitHostPort(images.Listener.Addr().String())
	check(t, err)
	node, err := Start(t.Context(), Options{RegistryPort: port, Progress: t.Output()})
	check(t, err)
	t.Cleanup(node.Stop)
	standIn, err := slack.Start(slack.Options{
		Listen: node.HostListen, Advertise: HostService,
		Channels: []slack.Channel{{ID: channel, Name: channelName}},
		// An emulated machine cannot be held to Slack's three seconds.
		AckTimeout: time.Minute,
	})
	check(t, err)
	t.Cleanup(standIn.Close)
	s := &site{Node: node, slack: standIn, registry: images.Listener.Addr().String()}
	s.openTerminal(t)
	t.Cleanup(func() { s.finish(t) })

	// What the reader has before step 2: a namespace of their own, a login, and the two tokens.
	check(t, cluster.CreateNamespace(t.Context(), s.Client, shop))
	s.shell(t, fmt.Sprintf("helm registry login %s --plain-http -u %s -p %s", s.registry, registry.User, registry.Password))
	for file, token := range map[string]string{"app-token": slack.AppToken, "bot-token": slack.BotToken} {
		check(t, os.WriteFile(filepath.Join(s.checkout, file), []byte(token+"\n"), 0o600))
	}
	for _, command := range commands(t, "Install") {
		if took := s.follow(t, command); strings.HasPrefix(command, "helm install") {
			s.installTime = took
		}
	}
	if typed := inSlack(t); typed[0] != "/invite @"+slack.BotName {
		t.Fatalf("the page says to type %q", typed)
	}
	standIn.InviteBot(channel)
	return s
}

// tryIt is the page's last step.
func (s *site) tryIt(t *testing.T) {
	s.wantPulled(t, s.shell(t, "sed -n 's/^appVersion: *//p' deploy/chart/Chart.yaml"))
	s.deploy(t, workload{name: "web"})
	s.shell(t, "kubectl -n "+shop+" scale deployment/web --replicas=3")

	alice := s.as(t, slack.Alice)
	alice.say(inSlack(t)[1])
	alice.expect("Done", "Scale web 3 → 5", "5/5 ready")
	s.awaitPods(t, "web", 5, isReady)

	s.remove(t.Context(), "web")
	s.awaitPods(t, "web", 0, nil)
}

// wantPulled checks that each of the bot's pods runs what the registry has under the tag.
func (s *site) wantPulled(t *testing.T, tag string) {
	t.Helper()
	reference, err := name.NewTag(s.registry + "/deckhand:" + tag)
	check(t, err)
	login := &authn.Basic{Username: registry.User, Password: registry.Password}
	pushed, err := remote.Head(reference, remote.WithContext(t.Context()), remote.WithAuth(login))
	check(t, err)
	pods := s.botPods(t)
	if len(pods) == 0 {
		t.Error("the bot has no pod")
	}
	const image = Registry + "/deckhand"
	for _, pod := range pods {
		named, running := pod.Spec.Containers[0].Image, pod.Status.ContainerStatuses[0].ImageID
		if named != image+":"+tag || running != image+"@"+pushed.Digest.String() {
			t.Errorf("%s runs %s as %s, want the tag %s with %s", pod.Name, running, named, tag, pushed.Digest)
		}
	}
}

// openTerminal makes a clone of the files as they are now, committed or not, and an environment with no container engine and none
// of the user's logins.
func (s *site) openTerminal(t *testing.T) {
	t.Helper()
	dir := t.TempDir()
	for _, engine := range []string{"docker", "podman"} {
		check(t, os.WriteFile(filepath.Join(dir, engine), []byte("#!/bin/sh\necho no container engine >&2; exit 127\n"), 0o700))
	}
	// With no entry in it, Helm would store its login in the system's keychain.
	for _, file := range []string{"config.json", "helm-logins.json"} {
		check(t, os.WriteFile(filepath.Join(dir, file), []byte(`{"auths": {"other.example.com": {}}}`), 0o600))
	}
	s.env = append(os.Environ(),
		"PATH="+dir+string(os.PathListSeparator)+os.Getenv("PATH"), "MAKEFLAGS=", "CONTAINER_TOOL=",
		"DOCKER_CONFIG="+dir, "HELM_REGISTRY_CONFIG="+filepath.Join(dir, "helm-logins.json"),
		"KUBECONFIG="+s.Kubeconfig, "KUBECACHEDIR="+filepath.Join(dir, "cache"),
		"SLACK_BOT_TOKEN=", "SLACK_API_URL="+strings.Replace(s.slack.APIURL(), HostService, s.HostListen, 1),
	)
	s.checkout = repository
	s.shell(t, fmt.Sprintf(`export GIT_DIR='%[1]s/origin' GIT_WORK_TREE=. GIT_CONFIG_GLOBAL=/dev/null
git init -q; git add --all; git -c user.name=test -c user.email=test@example.com commit -qm copy
unset GIT_DIR GIT_WORK_TREE; git clone -q '%[1]s/origin' '%[1]s/checkout'`, dir))
	s.checkout = filepath.Join(dir, "checkout")
}

// follow runs commands of the page. It changes only the addresses of the registry and of Slack, and how long Helm waits.
func (s *site) follow(t *testing.T, command string) time.Duration {
	t.Helper()
	command = strings.NewReplacer(
		"IMAGE="+Registry, "IMAGE="+s.registry,
		" --wait", " --wait --timeout "+waitTimeout.String()+" --set slack.apiURL="+s.slack.APIURL(),
	).Replace(command)
	start := time.Now()
	output := s.shell(t, command)
	took := time.Since(start)
	t.Logf("$ %s\n%s\n(%s)", command, output, took.Round(time.Second))
	return took
}

// section returns the install page's text from a heading to the next.
func section(t *testing.T, heading string) string {
	t.Helper()
	page, err := os.ReadFile(repository + "/docs/install.md")
	check(t, err)
	_, text, found := strings.Cut(string(page), "# "+heading+"\n")
	if !found {
		t.Fatalf("the install page has no heading %q", heading)
	}
	text, _, _ = strings.Cut(text, "\n## ")
	return text
}

// commands returns every shell command under a heading, in order.
func commands(t *testing.T, heading string) (all []string) {
	t.Helper()
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(section(t, heading), -1) {
		all = append(all, regexp.MustCompile(`\S(.*\\\n)*.*`).FindAllString(block[1], -1)...)
	}
	if len(all) == 0 {
		t.Fatalf("the install page has no command under %q", heading)
	}
	return all
}

// inSlack returns the two things that the last step says to type.
func inSlack(t *testing.T) []string {
	t.Helper()
	found := regexp.MustCompile("type `(/.*?)`, then `(/.*?)`").FindStringSubmatch(section(t, "Install"))
	if found == nil {
		t.Fatal("the install page does not say what to type in Slack")
	}
	return found[1:]
}

// TestThePageCanBeFollowed needs no machine, so an edit of the page that would strand make test-node fails at once.
func TestThePageCanBeFollowed(t *testing.T) {
	t.Parallel()
	steps := strings.Join(commands(t, "Install"), "\n")
	const shape = `(?s)make image IMAGE=` + Registry + `/.* init .*'#` + channelName + `'.*\nhelm install .* --wait`
	if !regexp.MustCompile(shape).MatchString(steps) {
		t.Errorf("the steps are:\n%s", steps)
	}
	if upgrade := commands(t, "Upgrades"); !strings.HasPrefix(upgrade[len(upgrade)-1], "helm upgrade") {
		t.Errorf("the upgrade is %q", upgrade)
	}
	if doctor := commands(t, "If something is wrong")[0]; !strings.HasSuffix(doctor, " doctor") || inSlack(t)[1] != "/scale web 5" {
		t.Errorf("the page has %q and %q", doctor, inSlack(t))
	}
}
