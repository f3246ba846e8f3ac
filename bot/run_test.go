package bot

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"github.com/deckhand-bot/deckhand/internal/sandbox/install"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// stage is a namespace and a Slack at its real rates, for bots that run in this process.
type stage struct {
	t     *testing.T
	ctx   context.Context
	ns    *kubetest.Namespace
	slack *slack.Server
	kube  *rest.Config
	// spareRefusals is how many calls over a rate are no fault.
	spareRefusals int
}

func newStage(t *testing.T) *stage {
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
	t.Cleanup(cancel)
	s := &stage{t: t, ctx: ctx, ns: kubetest.New(t)}
	s.ns.NeedsSimulator()
	var err error
	s.slack, err = slack.Start(slack.Options{})
	s.must(err)
	t.Cleanup(func() {
		for _, violation := range s.slack.Violations() {
			if violation.Rule == slack.RuleRate && s.spareRefusals > 0 {
				s.spareRefusals--
				continue
			}
			t.Error(violation)
		}
		s.slack.Close()
	})
	s.kube, err = install.Apply(ctx, s.ns.Config, s.ns.Name+"-state", s.ns.Name)
	s.must(err)
	return s
}

func (s *stage) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// deploy creates Deployments of one pod, which takes a while to get ready.
func (s *stage) deploy(readyAfter string, names ...string) {
	var manifests strings.Builder
	for _, name := range names {
		fmt.Fprintf(&manifests, `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}, annotations: {sandbox.deckhand.dev/ready-after: %[2]s}}
    spec: {containers: [{name: app, image: "shop/app:1"}]}
`, name, readyAfter)
	}
	s.ns.Apply(manifests.String())
}

func (s *stage) say(person, command string) slack.Seat {
	s.t.Helper()
	seat := s.slack.As(person, slack.Ops)
	_, err := seat.Command(s.ctx, command)
	s.must(err)
	return seat
}

func (s *stage) see(seat slack.Seat, texts ...string) slack.Message {
	s.t.Helper()
	message, err := seat.WaitMessage(s.ctx, texts...)
	s.must(err)
	return message
}

// runningBot is a call to Run, and its log.
type runningBot struct {
	stop func()

	mu  sync.Mutex
	log bytes.Buffer
}

func (b *runningBot) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.log.Write(line)
}

// page returns one of the bot's pages, or nothing while it cannot be had.
func (b *runningBot) page(ctx context.Context, path string) string {
	b.mu.Lock()
	address := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(regexp.MustCompile(`msg=listening .*`).FindString(b.log.String()))
	b.mu.Unlock()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+path, http.NoBody)
	if err != nil || address == "" {
		return ""
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return ""
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func (s *stage) start(wrap transport.WrapperFunc) *runningBot {
	b, kube := &runningBot{}, rest.CopyConfig(s.kube)
	kube.Wrap(wrap)
	ctx, cancel := context.WithCancel(s.ctx)
	ended := make(chan error)
	go func() {
		ended <- Run(ctx, Config{
			Slack:  Slack{AppToken: slack.AppToken, BotToken: slack.BotToken, APIURL: s.slack.APIURL()},
			Home:   Cluster{Kubernetes: kube, Name: "sandbox", Namespaces: []string{s.ns.Name}, StateNamespace: s.ns.Name + "-state"},
			Access: Access{Channels: []string{slack.Ops}}, Timeouts: Timeouts{Confirm: time.Hour, Approval: time.Hour, Follow: time.Hour},
			Listen: "127.0.0.1:0", Log: slog.New(slog.NewTextHandler(b, nil)),
		})
	}()
	b.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			s.t.Errorf("Run: %v", err)
		}
	})
	s.t.Cleanup(b.stop)
	kubetest.Eventually(s.t, "the bot to be ready", func() bool { return b.page(s.ctx, "/readyz") == "ok\n" })
	return b
}

// It runs alone, so that every new goroutine is the bot's.
func TestRunLeavesNoGoroutine(t *testing.T) {
	s := newStage(t)
	s.deploy("0s", "web")
	s.ns.WaitReady("deployment", "web")
	before := goleak.IgnoreCurrent()

	b := s.start(nil)
	s.see(s.say(slack.Alice, "/scale web 2 for 2h"), "Done", "Goes back")
	s.see(s.say(slack.Alice, "/scale web 0"), "Please confirm")
	b.stop()
	goleak.VerifyNone(t, before)
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestAPanicInAJobCostsThatRecordAlone(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	s.deploy("0s", "cursed", "timed", "web")
	b := s.start(func(next http.RoundTripper) http.RoundTripper {
		return roundTripFunc(func(r *http.Request) (*http.Response, error) {
			if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, "/cursed/scale") {
				panic("a bug")
			}
			return next.RoundTrip(r)
		})
	})
	timed := s.see(s.say(slack.Alice, "/scale timed 2 for 2h"), "Done", "[Revert now]")
	bob := s.say(slack.Bob, "/scale cursed 2")
	kubetest.Eventually(t, "the panic to be counted", func() bool {
		return strings.Contains(b.page(s.ctx, "/metrics"), "\ndeckhand_panics_total 1\n")
	})

	alice := s.say(slack.Alice, "/scale web 2")
	s.see(alice, "Done", "web")
	_, err := alice.Click(s.ctx, timed, "Revert now")
	s.must(err)
	s.see(alice, "Put back", "timed")
	s.see(bob, "cursed", "It was not made")
}

func TestAnEditThatLandsAfterATakeoverIsRepaired(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	s.deploy("0s", "web")
	var stalled, held atomic.Bool
	s.start(func(next http.RoundTripper) http.RoundTripper {
		return roundTripFunc(func(r *http.Request) (*http.Response, error) {
			if stalled.Load() && strings.Contains(r.URL.Path, "/leases") {
				return nil, io.ErrUnexpectedEOF
			}
			return next.RoundTrip(r)
		})
	})
	leases := s.ns.Client.CoordinationV1().Leases(s.ns.Name + "-state")
	first, err := leases.List(s.ctx, metav1.ListOptions{})
	s.must(err)
	alice := s.say(slack.Alice, "/scale web 2 for 2h")
	card := s.see(alice, "Done", "[Keep]")
	s.start(nil)

	// The first replica's edit hangs in Slack, while the second takes the record and moves it on.
	release := make(chan struct{})
	s.slack.SetHook(func(call slack.Call) slack.Fault {
		if call.Method == "chat.update" && !held.Swap(true) {
			return slack.Fault{Hold: release}
		}
		return slack.Fault{}
	})
	_, err = alice.Click(s.ctx, card, "Extend")
	s.must(err)
	kubetest.Eventually(t, "the edit to hang", held.Load)
	stalled.Store(true)
	s.must(leases.Delete(s.ctx, first.Items[0].Name, metav1.DeleteOptions{}))
	_, err = alice.Click(s.ctx, card, "Keep")
	s.must(err)
	s.see(alice, "kept this change")
	before := len(s.slack.Versions(card))
	close(release)

	isKept := func(m slack.Message) bool { return strings.Contains(m.String(), "kept this change") }
	kubetest.Eventually(t, "the old edit to land, and to be drawn over", func() bool {
		later := s.slack.Versions(card)[before:]
		return slices.ContainsFunc(later, func(m slack.Message) bool { return !isKept(m) }) && isKept(later[len(later)-1])
	})
}

func TestFortyRolloutsHoldUpNoFirstReply(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	s.deploy("0s", "web")
	var names []string
	for i := range 40 {
		names = append(names, fmt.Sprintf("roll-%02d", i))
	}
	s.deploy("20s", names...)
	// Replicas learn from the journal who else is editing, and so a moment late.
	s.spareRefusals = 10
	s.start(nil)
	s.start(nil)

	var askers []slack.Seat
	for i, name := range names {
		id := fmt.Sprintf("U08DESK%d", i/10) // One person may follow ten.
		s.slack.SetPerson(slack.Person{ID: id, Name: strings.ToLower(id)})
		askers = append(askers, s.say(id, "/rollout "+name))
	}
	for i, name := range names {
		s.see(askers[i], name)
	}
	reply := s.see(s.say(slack.Bob, "/scale web 2"), "web", "1 → 2")

	cards := func(text string) []slack.Message {
		return slices.DeleteFunc(s.slack.Messages(slack.Ops), func(m slack.Message) bool {
			return m.Ephemeral() || m.ThreadTS != "" || !strings.Contains(m.String(), text)
		})
	}
	s.must(s.slack.Wait(s.ctx, func() bool { return len(cards("Done")) == len(names)+1 }))
	// In a queue that is fair to all, Bob would have heard nothing before the last of the forty.
	if overtaken := slices.DeleteFunc(cards("roll-"), func(m slack.Message) bool {
		return s.slack.Versions(m)[0].At.Before(s.slack.Versions(reply)[0].At)
	}); len(overtaken) < 10 {
		t.Errorf("the first reply overtook only %d of the cards that were queued", len(overtaken))
	}
	if all := len(cards("")); all != len(names)+1 {
		t.Errorf("%d cards for %d changes", all, len(names)+1)
	}
}
