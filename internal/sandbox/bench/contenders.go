package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

const botPackage = "github.com/deckhand-bot/deckhand/cmd/deckhand"

var errLost = errors.New("a command was lost")

// A policy file with limits, so that commands pay for a real check.
const policy = `version: 1
grants:
  - people: [members]
    channels: [` + slack.Ops + `]
    namespaces: ["*"]
    actions: [scale]
    replicas: {min: 1, max: 1000}
`

// floor is one bare read and one bare write.
func floor(client kubernetes.Interface) scaler {
	return func(ctx context.Context, _ int, name string, replicas int32) error {
		deployments := client.AppsV1().Deployments(thousand)
		scale, err := deployments.GetScale(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		scale.Spec.Replicas = replicas
		_, err = deployments.UpdateScale(ctx, name, scale, metav1.UpdateOptions{})
		return err
	}
}

// kubectl is a process for each command, with its discovery cache warm after the first.
func (l *lab) kubectl(ctx context.Context, _ int, name string, replicas int32) error {
	out, err := exec.CommandContext(ctx, "kubectl", "--kubeconfig", l.kube.Kubeconfig, "--cache-dir", filepath.Join(l.dir, "kubectl"),
		"-n", thousand, "scale", "deployment/"+name, fmt.Sprint("--replicas=", replicas)).CombinedOutput()
	if err != nil {
		return fmt.Errorf("kubectl: %w: %s", err, out)
	}
	return nil
}

// installation is one bot process, with a Slack and a journal of its own.
type installation struct {
	*sandbox.Bot
	slack *slack.Server
	site  *sandbox.Site
	proxy *sandbox.Proxy
	state string

	mu   sync.Mutex
	acks samples
}

type setup struct {
	namespaces []string
	proxied    bool
}

func personID(i int) string { return fmt.Sprintf("UBENCH%04d", i) }

// install returns a bot that is ready, and already knows everyone.
func (l *lab) install(ctx context.Context, s setup) (_ *installation, err error) {
	l.sites++
	in := &installation{state: fmt.Sprint("state-", l.sites)}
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
	if err := errors.Join(os.MkdirAll(filepath.Dir(policyFile), 0o700), os.WriteFile(policyFile, []byte(policy), 0o600)); err != nil {
		return nil, err
	}
	in.site, err = sandbox.Install(ctx, l.kube.Config, in.slack, dir, in.state, s.namespaces...)
	if err != nil {
		return nil, err
	}
	settings := in.site.Settings()
	settings.UsePolicy(policyFile)
	if s.proxied {
		settings["KUBECONFIG"] = filepath.Join(dir, "proxied")
		in.proxy, err = sandbox.StartProxy(in.site.Config, settings["KUBECONFIG"])
		if err != nil {
			return nil, err
		}
		l.closers = append(l.closers, in.proxy.Close)
	}
	in.Bot, err = sandbox.StartBot(ctx, l.binary, settings)
	if err != nil {
		return nil, err
	}
	l.closers = append(l.closers, in.Kill)
	return in, nil
}

// warm has each of the first people say something, so that the bot need not ask Slack who they are.
func (in *installation) warm(ctx context.Context, count int) error {
	return inParallel(ctx, count, 8, func(ctx context.Context, i int) error {
		seat := in.slack.As(personID(i), slack.Ops)
		if _, err := seat.Command(ctx, "/kube whoami"); err != nil {
			return err
		}
		_, err := seat.WaitMessage(ctx, "you may")
		return err
	})
}

func (in *installation) scale(ctx context.Context, person int, name string, replicas int32) error {
	delivery, err := in.slack.As(personID(person), slack.Ops).Command(ctx, fmt.Sprintf("/scale %s %d", name, replicas))
	in.mu.Lock()
	defer in.mu.Unlock()
	in.acks = append(in.acks, delivery.Latency)
	return err
}
