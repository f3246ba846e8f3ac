package e2e

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/addons"
	"github.com/deckhand-bot/deckhand/internal/sandbox/install"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/released"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// rateMultiplier lifts Slack's per-minute limits, for the stand-in and the bot alike.
const rateMultiplier = 100

type scriptKey struct{}

// script is the world of one conversation.
type script struct {
	// release is the one that "bot start -released" runs.
	release released.Release

	t           testing.TB
	ts          *testscript.TestScript
	waitTimeout time.Duration

	// clusterWorld is of the cluster that commands are about. Clusters has them all by name, once there is a second.
	*clusterWorld
	clusters map[string]*clusterWorld
	// state is the bot's own namespace, and namespaces are those that it serves.
	state      string
	namespaces []string

	slack           *slack.Server
	person, channel string
	// acted is when a person last did something.
	acted time.Time
	saved map[string]slack.Surface
	said  map[string]slack.Said

	// rights and chartSettings are what the bot is installed with.
	rights        install.Rights
	chartSettings sandbox.Settings
	replicas      []*replica
	// routed is the replica that gets the next gesture, if the script has named one.
	routed *replica

	// repositories holds what the running Flux and Argo CD deploy from.
	repositories map[addons.Addon]repository
	// argoCD is what "controller argocd" runs, if not the present version.
	argoCD addons.Addon

	alerting *alerting

	// finishWriting ends what write-slowly began.
	finishWriting func() error

	claims []func() error
}

func setUp(env *testscript.Env) error {
	t := env.T().(testing.TB)
	waitTimeout, err := time.ParseDuration(cmp.Or(os.Getenv("DECKHAND_TEST_TIMEOUT"), "1m"))
	if err != nil {
		return fmt.Errorf("DECKHAND_TEST_TIMEOUT: %w", err)
	}
	if _, err := botBinary(); err != nil {
		return err
	}
	kube := kubetest.New(t)
	kube.NeedsSimulator()
	standIn, err := slack.Start(slack.Options{RateMultiplier: rateMultiplier, Prefilled: slack.PrefilledNull})
	if err != nil {
		return err
	}
	s := &script{
		t: t, waitTimeout: waitTimeout,
		clusterWorld: newClusterWorld(kube, env.WorkDir), state: kube.Name + "-state", namespaces: []string{kube.Name},
		rights: install.Actions,
		slack:  standIn, person: slack.Alice, channel: slack.Ops,
		saved: map[string]slack.Surface{}, said: map[string]slack.Said{}, repositories: map[addons.Addon]repository{},
	}
	env.Values[scriptKey{}] = s
	env.Defer(s.finish)

	variables := map[string]string{"NS": kube.Name, "NS2": kube.Name + "-2", "NS3": kube.Name + "-3", "STATE": s.state}
	for name := range strings.FieldsSeq("alice bob carol guest outsider oncall ops incident audit shared public private") {
		variables[strings.ToUpper(name)], _ = standIn.ID(name)
	}
	for name, value := range variables {
		env.Setenv(name, value)
	}
	return expandFiles(env.WorkDir, variables)
}

func expandFiles(dir string, variables map[string]string) error {
	reference := regexp.MustCompile(`\$\w+|\$\{\w+\}`)
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		expanded := reference.ReplaceAllStringFunc(string(text), func(found string) string {
			return cmp.Or(variables[strings.Trim(found, "${}")], found)
		})
		return os.WriteFile(path, []byte(expanded), 0o600)
	})
}

// claim waits until holds returns nil, and has it checked again until the next step.
func (s *script) claim(c *call, holds func() error) {
	c.eventually(holds)
	line := c.Name() + " " + strings.Join(c.words, " ")
	s.claims = append(s.claims, func() error {
		if err := holds(); err != nil {
			return fmt.Errorf("%q held at first, but no longer: %w", line, err)
		}
		return nil
	})
}

func (s *script) brokenClaims() error {
	var broken []error
	for _, holds := range s.claims {
		broken = append(broken, holds())
	}
	return errors.Join(broken...)
}

// step starts anything that changes the world, and so ends the claims about it.
func (s *script) step(c *call) {
	err := s.brokenClaims()
	s.claims = nil
	c.check(err)
}

// gesture starts a step by a person, and returns their seat.
func (s *script) gesture(c *call) slack.Seat {
	s.step(c)
	s.acted, s.routed = time.Now(), nil
	return s.seat()
}

func (s *script) seat() slack.Seat { return s.slack.As(s.person, s.channel) }

// finish ends the bots, and makes the checks that every script shares.
func (s *script) finish() {
	ctx, cancel := context.WithTimeout(context.Background(), s.waitTimeout)
	defer cancel()
	for _, each := range append(slices.Collect(maps.Values(s.clusters)), s.clusterWorld) {
		if each.proxy != nil {
			each.proxy.Clear()
			defer each.proxy.Close()
			each.proxy = nil
		}
	}
	defer s.slack.Close()
	for _, r := range s.replicas {
		if err := r.stop(ctx); err != nil {
			s.t.Error(err)
		}
		for _, leak := range s.site.Leaks(r.Log()) {
			s.t.Errorf("the log of bot %s holds %s", r.name, leak)
		}
	}
	if err := s.brokenClaims(); err != nil {
		s.t.Error(err)
	}
	for _, violation := range s.slack.Violations() {
		s.t.Errorf("the bot broke a rule of Slack's: %s", violation)
	}
	if s.t.Failed() || testing.Verbose() {
		s.t.Log("the conversation:\n" + s.transcript())
	}
	if s.t.Failed() {
		debugLine := regexp.MustCompile(`(?m)^.*"level":"DEBUG.*\n`)
		for _, r := range s.replicas {
			log := r.Log()
			if !testing.Verbose() {
				log = debugLine.ReplaceAllString(log, "")
			}
			s.t.Logf("the log of bot %s:\n%s", r.name, log)
		}
	}
}

func (s *script) transcript() string {
	var b strings.Builder
	for _, channel := range s.slack.Channels() {
		for _, m := range s.slack.Messages(channel.ID) {
			fmt.Fprintf(&b, "== %s in #%s", s.slack.Name(m.User), channel.Name)
			if m.ThreadTS != "" {
				b.WriteString(", in a thread")
			}
			if m.Ephemeral() {
				b.WriteString(", only for " + s.slack.Name(m.OnlyFor))
			}
			fmt.Fprintf(&b, "\n%s\n", m)
		}
	}
	if modal, open := s.seat().Modal(); open {
		fmt.Fprintf(&b, "== modal\n%s\n", modal)
	}
	return b.String()
}
