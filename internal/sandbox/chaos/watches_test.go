package chaos

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// ofWatches matches the ConfigMaps that a watch leads to. They are no records.
var ofWatches = regexp.MustCompile(`^deckhand-(watch-|board-|threads$)`)

// lookout is a desk's second channel, with the workloads that are watched from it.
type lookout struct {
	channel      string
	bell, secret field
	breaks       int
}

func (r *rig) newLookout(channel, suffix string) *lookout {
	l := &lookout{channel: channel, bell: field{home, r.open.Name, "bell" + suffix, keyImage}}
	l.secret = field{home, r.open.Name, "hush" + suffix, keyImage}
	r.open.Apply(r.deployment(l.bell, 1, "") + "---" + r.deployment(l.secret, 1, ""))
	r.slack.SetChannel(slack.Channel{ID: channel, Name: "watch" + suffix, HasBot: true})
	return l
}

// watchAndBreak asks for a watch, as does someone with no right to one. A colleague then ships a bad release, and may take it back.
func (t *turn) watchAndBreak() {
	l := t.lookout
	_, _ = t.slack.As(t.person, l.channel).Command(t.ctx, "/kube watch "+l.bell.name)
	_, _ = t.slack.As(slack.Carol, l.channel).Command(t.ctx, "/kube watch "+l.secret.name)
	l.breaks++
	t.set(l.secret, "1-crash")
	t.set(l.bell, "1-crash")
	if t.chance(50) {
		time.Sleep(time.Duration(t.dice.IntN(7)) * time.Second)
		t.set(l.bell, "1")
	}
}

func (r *rig) gatherWatched() (all []watched) {
	stored, err := r.open.Client.CoreV1().ConfigMaps("").List(r.t.Context(), metav1.ListOptions{LabelSelector: "deckhand.dev/watch"})
	r.must(err)
	for _, d := range r.desks {
		l := d.lookout
		bell, err := r.open.Client.AppsV1().Deployments(r.open.Name).Get(r.t.Context(), l.bell.name, metav1.GetOptions{})
		r.must(err)
		w := watched{
			workload: l.bell.name, secret: l.secret.name, breaks: l.breaks,
			broken: strings.HasSuffix(bell.Spec.Template.Spec.Containers[0].Image, "-crash"),
			inForce: slices.ContainsFunc(stored.Items, func(each corev1.ConfigMap) bool {
				return strings.Contains(each.Data["watch.json"], `"`+l.bell.name+`"`)
			}),
		}
		for _, m := range r.slack.Messages(l.channel) {
			if m.User == slack.BotUser && !m.Ephemeral() && m.ThreadTS == "" {
				w.cards = append(w.cards, m.String())
			}
		}
		all = append(all, w)
	}
	return all
}

func TestFalseWatchCards(t *testing.T) {
	t.Parallel()
	const live, ended, opening = "⚠️ Trouble · bell in shop", "✅ Recovered after 6 s · bell in shop", "Trouble began in shop/bell"
	for name, test := range map[string]struct {
		watched
		breached bool
	}{
		"broken, with its card":      {watched{breaks: 2, broken: true, inForce: true, cards: []string{ended, opening, live}}, false},
		"mended":                     {watched{breaks: 1, inForce: true, cards: []string{ended}}, false},
		"broken, and never watched":  {watched{breaks: 1, broken: true}, false},
		"broken, with no card":       {watched{breaks: 1, broken: true, inForce: true, cards: []string{opening}}, true},
		"broken, with two cards":     {watched{breaks: 2, broken: true, inForce: true, cards: []string{live, live}}, true},
		"mended, with a live card":   {watched{breaks: 1, inForce: true, cards: []string{live}}, true},
		"more cards than troubles":   {watched{breaks: 1, inForce: true, cards: []string{ended, ended}}, true},
		"a word of what was refused": {watched{breaks: 1, inForce: true, cards: []string{"Watching shop/hush"}}, true},
	} {
		test.secret = "hush"
		l := new(ledger)
		l.watched = []watched{test.watched}
		if got := falseWatchCards(l); len(got) > 0 != test.breached {
			t.Errorf("%s: got the breaches %q", name, got)
		}
	}
}
