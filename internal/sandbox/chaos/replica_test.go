package chaos

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
)

// skew is how far one replica's clock is ahead. It is longer than a lease.
const skew = 16 * time.Second

// replica is a place for one bot process at a time, with its own way to each API server.
type replica struct {
	*sandbox.Bot
	// proxies are in the order of the rig's clusters.
	proxies  []*sandbox.Proxy
	binary   string
	settings sandbox.Settings
	// ahead is the error of its clock.
	ahead  time.Duration
	paused atomic.Bool
}

// startReplicas starts two. In a whole run, there are three, and the second has a wrong clock.
func (r *rig) startReplicas() {
	disabled := guardsNamed(r.t, strings.FieldsFunc(*without, func(c rune) bool { return c == ',' })...)
	binary := build(r.t, disabled...)
	r.replicas = []*replica{r.newReplica(binary), r.newReplica(binary)}
	if *whole {
		r.replicas[1].binary, r.replicas[1].ahead = build(r.t, append(disabled, clockAhead(r.t, skew)...)...), skew
		r.replicas = append(r.replicas, r.newReplica(binary))
	}
	for _, each := range r.replicas {
		r.must(r.start(each))
	}
}

func (r *rig) newReplica(binary string) *replica {
	each, dir := &replica{}, r.t.TempDir()
	for _, place := range r.clusters {
		proxy, err := sandbox.StartProxy(place.site.Config, filepath.Join(dir, place.name))
		r.must(err)
		r.t.Cleanup(proxy.Close)
		each.proxies = append(each.proxies, proxy)
	}
	settings := r.settings(filepath.Join(dir, home), policy)
	if *whole {
		var defaults []string
		for _, d := range r.desks {
			defaults = append(defaults, d.channel+": "+home)
		}
		settings = r.settings(filepath.Join(dir, home), remotePolicy, strings.Join(defaults, ", "))
		const clusters = "{version: 1, clusters: [{name: %s, kubeconfig: %q, namespaces: [%s], stateNamespace: %s}]}"
		settings["DECKHAND_CLUSTERS"] = r.writeFile(clusters,
			remote, filepath.Join(dir, remote), settings["DECKHAND_NAMESPACES"], settings["DECKHAND_STATE_NAMESPACE"])
	}
	settings["DECKHAND_INTEGRATIONS"], settings["DECKHAND_ARGOCD_NAMESPACE"] = "flux,argocd,jobs,nodes", r.open.Name
	each.binary, each.settings = binary, settings
	return each
}

// inject puts a fault on the way to every cluster.
func (p *replica) inject(fault sandbox.Fault) (all injections) {
	for _, proxy := range p.proxies {
		all = append(all, proxy.Inject(fault))
	}
	return all
}

// betweenWrites runs f at a moment when no API server has a write of this replica's in hand.
func (p *replica) betweenWrites(f func()) {
	for _, proxy := range p.proxies {
		inner := f
		f = func() { proxy.BetweenWrites(inner) }
	}
	f()
}

type injections []*sandbox.Injection

func (all injections) hit() bool {
	return slices.ContainsFunc(all, func(each *sandbox.Injection) bool { return each.Hits() > 0 })
}

func (all injections) lift() {
	for _, each := range all {
		each.Lift()
	}
}

func (r *rig) settings(kubeconfig, policy string, more ...any) sandbox.Settings {
	settings := r.clusters[0].site.Settings()
	settings.UsePolicy(r.writeFile(policy, append([]any{r.open.Name, r.guarded.Name}, more...)...))
	settings["KUBECONFIG"], settings["DECKHAND_SLACK_RATE_MULTIPLIER"] = kubeconfig, strconv.Itoa(rateMultiplier)
	if r.alertmanager != nil {
		settings["DECKHAND_ALERTMANAGER_URL"] = r.alertmanager.URL
	}
	wait := 15 * time.Second
	if *whole {
		wait += skew
	}
	settings["DECKHAND_CONFIRM_TIMEOUT"], settings["DECKHAND_APPROVAL_TIMEOUT"] = wait.String(), wait.String()
	return settings
}

func (r *rig) start(each *replica) error {
	ctx, cancel := context.WithTimeout(r.t.Context(), waitTimeout)
	defer cancel()
	bot, err := sandbox.StartBot(ctx, each.binary, each.settings)
	if err != nil {
		return err
	}
	each.Bot, r.births[nameOf(bot)], r.clocksAhead[nameOf(bot)] = bot, time.Now(), each.ahead
	r.t.Cleanup(func() {
		select {
		case <-bot.Exited():
			if _, ended := r.deaths[nameOf(bot)]; !ended {
				r.t.Errorf("%s ended by itself: %v", nameOf(bot), bot.Wait())
			}
		default:
			bot.Kill()
		}
		for _, place := range r.clusters {
			for _, leak := range place.site.Leaks(bot.Log()) {
				r.t.Errorf("the log of %s holds %s", nameOf(bot), leak)
			}
		}
		// With -artifacts, go test keeps these.
		r.must(os.WriteFile(filepath.Join(r.t.ArtifactDir(), nameOf(bot)+".log"), []byte(bot.Log()), 0o600))
	})
	return nil
}

var replicaName = regexp.MustCompile(`"replica":"([^"]+)"`)

// nameOf returns the name under which a process owns records.
func nameOf(bot *sandbox.Bot) string { return replicaName.FindStringSubmatch(bot.Log())[1] }
