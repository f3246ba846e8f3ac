package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/install"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// A policy file with limits, so that commands pay for a real check.
const policy = `version: 1
grants:
  - people: [members]
    channels: [` + slack.Ops + `]
    clusters: ["*"]
    namespaces: ["*"]
    actions: [scale, evict, resize]
    replicas: {min: 1, max: 1000}
`

const everyIntegration = "flux,argocd,keda,rollouts,helm,jobs,nodes,quotas,services,volumes"

// installation is one bot process, with a Slack and a journal of its own.
type installation struct {
	*sandbox.Bot
	slack    *slack.Server
	site     *sandbox.Site
	proxy    *sandbox.Proxy
	state    string
	settings sandbox.Settings

	mu   sync.Mutex
	acks samples
}

type setup struct {
	namespaces []string
	proxied    bool
	// quickCards lifts the bot's own budgets for Slack, for a part that waits for many cards.
	quickCards bool
	// policy takes the place of the usual one.
	policy string
}

func personID(i int) string { return fmt.Sprintf("UBENCH%04d", i) }

// install returns a bot that is ready, and has every integration on. It lasts until the end of the part.
func (l *lab) install(ctx context.Context, s setup) (*installation, error) {
	in, err := l.prepare(ctx, s)
	if err != nil {
		return nil, err
	}
	return in, l.start(ctx, in)
}

// prepare is install without the process.
func (l *lab) prepare(ctx context.Context, s setup) (_ *installation, err error) {
	for _, namespace := range s.namespaces {
		if err := l.fill(ctx, namespace); err != nil {
			return nil, err
		}
	}
	in := &installation{state: l.newStateNamespace()}
	options := slack.Options{RateMultiplier: 1000}
	for i := range people {
		options.People = append(options.People, slack.Person{ID: personID(i), Name: fmt.Sprint("person", i)})
	}
	in.slack, err = slack.Start(options)
	if err != nil {
		return nil, err
	}
	l.closers = append(l.closers, in.slack.Close)
	dir := filepath.Join(l.dir, in.state)
	policyFile := filepath.Join(dir, "policy", "policy.yaml")
	text := []byte(cmp.Or(s.policy, policy))
	if err := errors.Join(os.MkdirAll(filepath.Dir(policyFile), 0o700), os.WriteFile(policyFile, text, 0o600)); err != nil {
		return nil, err
	}
	in.site, err = sandbox.InstallWith(ctx, install.Integrations, l.kube.Config, in.slack, dir, in.state, s.namespaces...)
	if err != nil {
		return nil, err
	}
	l.closers = append(l.closers, func() { _ = l.removeAdmissionPolicies(ctx, in.state) }) // it fails only once the run is over

	in.settings = in.site.Settings()
	in.settings.UsePolicy(policyFile)
	in.settings["DECKHAND_INTEGRATIONS"] = everyIntegration
	in.settings["DECKHAND_ARGOCD_NAMESPACE"] = s.namespaces[0] // Its rights reach no further.
	if s.quickCards {
		in.settings["DECKHAND_SLACK_RATE_MULTIPLIER"] = "1000"
	}
	if s.proxied {
		err = l.addProxy(in)
	}
	return in, err
}

func (l *lab) newStateNamespace() string {
	l.sites++
	return fmt.Sprint("state-", l.sites)
}

// addProxy puts a new proxy before the next process of the bot.
func (l *lab) addProxy(in *installation) (err error) {
	in.settings["KUBECONFIG"] = filepath.Join(l.dir, in.state, "proxied")
	in.proxy, err = sandbox.StartProxy(in.site.Config, in.settings["KUBECONFIG"])
	if err == nil {
		l.closers = append(l.closers, in.proxy.Close)
	}
	return err
}

// start runs a new process of the bot.
func (l *lab) start(ctx context.Context, in *installation) (err error) {
	in.Bot, err = sandbox.StartBot(ctx, l.binary, in.settings)
	if err == nil {
		l.closers = append(l.closers, in.Kill)
	}
	return err
}

// removeAdmissionPolicies keeps one installation's policies from slowing the API server for the next. No controller collects them.
func (l *lab) removeAdmissionPolicies(ctx context.Context, state string) error {
	bindings := l.admin.AdmissionregistrationV1().ValidatingAdmissionPolicyBindings()
	all, err := bindings.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, binding := range all.Items {
		if slices.ContainsFunc(binding.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.Name == state }) {
			err = errors.Join(err, bindings.Delete(ctx, binding.Name, metav1.DeleteOptions{}))
		}
	}
	return err
}

func (in *installation) seat(person int) slack.Seat { return in.slack.As(personID(person), slack.Ops) }

// ask sends a command, and waits for a message that has all the texts.
func (in *installation) ask(ctx context.Context, person int, command string, texts ...string) (slack.Message, error) {
	if _, err := in.seat(person).Command(ctx, command); err != nil {
		return slack.Message{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	return in.seat(person).WaitMessage(ctx, texts...)
}

// askUntil repeats a command until its private answer is the right one.
func (in *installation) askUntil(ctx context.Context, person int, command string, right func(answer string) bool) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	seat, last := in.seat(person), ""
	answers := func() []slack.Message {
		return slices.DeleteFunc(seat.Messages(), func(m slack.Message) bool { return !m.Ephemeral() })
	}
	for {
		before := len(answers())
		_, err := seat.Command(ctx, command)
		if err == nil {
			err = in.slack.Wait(ctx, func() bool { return len(answers()) > before })
		}
		if err != nil {
			return fmt.Errorf("%s: %w; the last answer was:\n%s", command, err, last)
		}
		last = answers()[before].String()
		if right(last) {
			return nil
		}
		time.Sleep(time.Second / 2) // A person may send two commands a second.
	}
}

// warm has each of the first people say something, so that the bot need not ask Slack who they are.
func (in *installation) warm(ctx context.Context, count int) error {
	return inParallel(ctx, count, 8, func(ctx context.Context, i int) error {
		_, err := in.ask(ctx, i, "/kube whoami", "you may")
		return err
	})
}

func (in *installation) scale(ctx context.Context, person int, name string, replicas int32) error {
	delivery, err := in.seat(person).Command(ctx, fmt.Sprintf("/scale %s %d", name, replicas))
	in.mu.Lock()
	defer in.mu.Unlock()
	in.acks = append(in.acks, delivery.Latency)
	return err
}
