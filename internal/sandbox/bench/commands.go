package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/alertmanager"
	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

const (
	commandRounds = 5
	everyRight    = `version: 1
grants:
  - {people: [members], channels: [` + slack.Ops + `], namespaces: ["*"], nodes: ["*"], actions: ["*", cordon, drain]}
`
)

var (
	onlyCommands = flag.String("commands", "", "in the part commands, measure only those that match this pattern, and print their calls")
	yes          = regexp.MustCompile(`\[(Confirm|\w+ anyway|Delete)\]`)
)

// cost is what a command took, at one size. Each figure is the median of the rounds.
type cost struct {
	took, rival time.Duration
	calls       int
	bytes       int64
	peak        float64
}

// contest is a bot and its rivals, each behind a proxy of its own.
type contest struct {
	*shop
	bot     *installation
	traffic *traffic
	// kubeconfig is the rivals', and person is whose turn it is: nobody may send many commands in a row.
	kubeconfig string
	person     int
}

// everyCommand runs each command through chat, at the usual size and at ten times that.
func (l *lab) everyCommand(ctx context.Context) ([]row, error) {
	chosen, err := regexp.Compile(*onlyCommands)
	if err != nil {
		return nil, err
	}
	table := slices.DeleteFunc(slices.Clone(commands), func(each command) bool { return !chosen.MatchString(each.chat) })
	s, err := l.openShop(ctx)
	if err != nil {
		return nil, err
	}
	var costs [2][]cost
	for i, size := range []int{1, 10} {
		first := i * 2 * commandRounds
		if err := errors.Join(s.addRounds(ctx, first, 2*commandRounds), s.growTo(ctx, size)); err != nil {
			return nil, err
		}
		open := len(s.closers)
		c, err := s.newContest(ctx)
		if err != nil {
			return nil, err
		}
		if costs[i], err = c.run(ctx, table, first); err != nil {
			return nil, err
		}
		s.closeFrom(open)
	}
	var rows []row
	for i, each := range table {
		rows = append(rows, each.row(costs[0][i], costs[1][i]))
	}
	return rows, nil
}

func (c command) row(usual, tenfold cost) row {
	r := row{measure: "`" + strings.ReplaceAll(c.chat, "-#", "") + "`", met: tenfold.peak < 120*mebibyte}
	r.result = fmt.Sprintf("%.0f → %.0f ms; %d → %d calls; %d → %d kB; %.0f MiB", usual.took.Seconds()*1000, tenfold.took.Seconds()*1000,
		usual.calls, tenfold.calls, usual.bytes/1000, tenfold.bytes/1000, tenfold.peak/mebibyte)
	targets := []string{"under 120 MiB"}
	if c.rival != "" {
		name, least := "kubectl", 3.0
		if strings.HasPrefix(c.rival, "stern ") {
			name, least = "stern", 1
		}
		faster := [2]float64{ratio(usual.rival, usual.took), ratio(tenfold.rival, tenfold.took)}
		r.result += fmt.Sprintf("; %.1f → %.1f× %s", faster[0], faster[1], name)
		targets, r.met = append(targets, fmt.Sprintf("at least %g×", least)), r.met && min(faster[0], faster[1]) >= least
	}
	if c.flat {
		targets, r.met = append(targets, "no more calls"), r.met && tenfold.calls <= usual.calls
	}
	r.target = strings.Join(targets, "; ")
	return r
}

func (s *shop) newContest(ctx context.Context) (*contest, error) {
	namespaces := []string{shopNamespace, frozenNamespace}
	bot, err := s.prepare(ctx, setup{namespaces: namespaces, proxied: true, quickCards: true, policy: everyRight})
	if err != nil {
		return nil, err
	}
	program, installed := alertmanager.Find()
	if !installed {
		return nil, errors.New("silences take Alertmanager, which Debian has as prometheus-alertmanager")
	}
	alerts, err := alertmanager.Start(ctx, s.kube, program, func([]byte) {})
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, func() { _ = alerts.Stop() }) // A silence fails if it has ended.
	bot.settings["DECKHAND_ALERTMANAGER_URL"] = alerts.URL
	c := &contest{shop: s, bot: bot, traffic: countCalls(bot.proxy), kubeconfig: filepath.Join(s.dir, bot.state, "rivals")}
	if err := errors.Join(c.admitRivals(ctx), s.start(ctx, bot)); err != nil {
		return nil, err
	}
	if err := bot.warm(ctx, people); err != nil {
		return nil, err
	}
	return c, c.traffic.awaitQuiet(ctx, time.Second)
}

// admitRivals gives kubectl and stern every right, by a token and through a proxy as the bot has.
func (c *contest) admitRivals(ctx context.Context) error {
	_, err := c.admin.RbacV1().ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "rivals-"}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: shopNamespace, Name: "default"}},
	}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	config, err := cluster.ServiceAccountConfig(ctx, c.kube.Config, shopNamespace, "default")
	if err != nil {
		return err
	}
	proxy, err := sandbox.StartProxy(config, c.kubeconfig)
	if err != nil {
		return err
	}
	c.closers = append(c.closers, proxy.Close)
	_, err = c.rival(ctx, "api-resources") // This fills the discovery cache.
	return err
}

// run gives each round two sets of objects, from the first number on. A command that undoes another follows it in every round.
func (c *contest) run(ctx context.Context, table []command, first int) ([]cost, error) {
	rounds := make([][]cost, len(table))
	for round := range commandRounds {
		progress(fmt.Sprintf("Round %d of %d", round+1, commandRounds))
		var failures []error
		for i, each := range table {
			measured, err := c.measure(ctx, each, first+2*round)
			if rounds[i] = append(rounds[i], measured); err != nil {
				failures = append(failures, fmt.Errorf("%s: %w", each.chat, err))
			}
		}
		if len(failures) > 0 {
			return nil, errors.Join(failures...)
		}
	}
	costs := make([]cost, len(table))
	for i, all := range rounds {
		costs[i] = cost{
			took: medianOf(all, func(c cost) time.Duration { return c.took }), rival: medianOf(all, func(c cost) time.Duration { return c.rival }),
			calls: medianOf(all, func(c cost) int { return c.calls }), bytes: medianOf(all, func(c cost) int64 { return c.bytes }),
			peak: medianOf(all, func(c cost) float64 { return c.peak }),
		}
	}
	return costs, nil
}

// measure runs the bot on the objects of one number, and its rival on those of the next.
func (c *contest) measure(ctx context.Context, each command, number int) (measured cost, err error) {
	if err := c.forBoth(ctx, number, each.before...); err != nil {
		return cost{}, err
	}
	const quiet = 60 * time.Millisecond
	if each.rival != "" {
		if err := c.traffic.awaitQuiet(ctx, quiet); err != nil {
			return cost{}, err
		}
		if measured.rival, err = c.rival(ctx, numbered(each.rival, number+1)); err != nil {
			return cost{}, err
		}
	}
	if each.writes > 0 {
		time.Sleep(quiet) // The controllers are busy with the rival's change.
	}
	if err := errors.Join(c.traffic.awaitQuiet(ctx, quiet), c.bot.forgetPeak()); err != nil {
		return cost{}, err
	}
	began := time.Now()
	ended, err := c.converse(ctx, each, number)
	if err != nil {
		return cost{}, err
	}
	measured.took = ended.Sub(began)
	for _, call := range c.traffic.between(began, ended) {
		measured.calls, measured.bytes = measured.calls+1, measured.bytes+call.bytes
		if *onlyCommands != "" && number%(2*commandRounds) == commandRounds-1 {
			progress(fmt.Sprintf("%s: at %s, %d bytes: %.150s", each.chat, ms(call.at.Sub(began)), call.bytes, call.line))
		}
	}
	if _, measured.peak, err = c.bot.resident(); err != nil || each.after == "" {
		return measured, err
	}
	return measured, c.forBoth(ctx, number, each.after)
}

// forBoth runs lines of kubectl on the bot's objects and on its rival's.
func (c *contest) forBoth(ctx context.Context, number int, lines ...string) error {
	for _, line := range lines {
		for _, own := range []int{number, number + 1} {
			if _, err := c.rival(ctx, numbered(line, own)); err != nil {
				return err
			}
		}
	}
	return nil
}

// converse sends the command, and says yes at once to whatever the bot asks. It returns when the answer or the write came.
func (c *contest) converse(ctx context.Context, each command, number int) (ended time.Time, err error) {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	c.person = (c.person + 1) % people
	seat := c.bot.seat(c.person)
	old, answered, began := len(seat.Messages()), map[string]bool{}, time.Now()
	// next is the person's next step, if they have one.
	var next func() error
	look := func() (done bool) {
		if ended, done = c.traffic.written(began, each.writes); done {
			return true
		}
		if modal, open := seat.Modal(); open && modal.Submit != "" && !answered[modal.ID] {
			answered[modal.ID], next = true, func() error { return submit(ctx, seat, numbered(each.name, number)) }
			return true
		}
		for _, m := range seat.Messages()[old:] {
			switch text, button := m.String(), yes.FindStringSubmatch(m.String()); {
			case m.ThreadTS != "":
			case strings.HasPrefix(text, "❌") && m.Ephemeral():
				next = func() error { return errors.New("refused") }
			case button != nil && strings.Contains(text, "Please confirm"):
				if !answered[m.TS] {
					answered[m.TS], next = true, func() error { _, err := seat.Click(ctx, m, button[1]); return err }
				}
			case each.writes == 0 && strings.Contains(text, numbered(each.answer, number)):
				ended = m.At
			}
		}
		return next != nil || !ended.IsZero()
	}
	_, err = seat.Command(ctx, numbered(each.chat, number))
	for err == nil && ended.IsZero() {
		next = nil
		if err = c.bot.slack.Wait(ctx, look); err == nil && next != nil {
			err = next()
		}
	}
	if err != nil {
		return ended, fmt.Errorf("%w; the bot said:\n%v", err, seat.Messages()[old:])
	}
	return ended, nil
}

func submit(ctx context.Context, seat slack.Seat, name string) error {
	if name != "" {
		if err := seat.Fill(ctx, "Name", name); err != nil {
			return err
		}
	}
	_, err := seat.Submit(ctx)
	return err
}

// rival runs a line of kubectl or stern, and returns how long its process took.
func (c *contest) rival(ctx context.Context, line string) (time.Duration, error) {
	program, args := "kubectl", strings.Fields(line)
	if args[0] == "stern" {
		program, args = args[0], args[1:]
	}
	cmd := exec.CommandContext(ctx, program, append(args, "--kubeconfig", c.kubeconfig, "--namespace", shopNamespace)...)
	cmd.Env = append(os.Environ(), "KUBECACHEDIR="+filepath.Join(c.dir, "kubectl"))
	began := time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("%s %s: %w: %s", program, line, err, out)
	}
	return time.Since(began), nil
}
