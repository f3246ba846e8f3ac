package e2e

import (
	"os"
	"path/filepath"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// clusterWorld is a script's part of one control plane.
type clusterWorld struct {
	kube *kubetest.Namespace
	// dir holds its kubeconfigs.
	dir string
	// revoked holds what the bot has lost of its Role, by namespace.
	revoked map[string][]rbacv1.PolicyRule
	// site and audit are nil until the bot is installed, and proxy until it is used.
	site  *sandbox.Site
	audit *sandbox.AuditReader
	proxy *sandbox.Proxy
	fault *sandbox.Injection
}

func newClusterWorld(kube *kubetest.Namespace, dir string) *clusterWorld {
	return &clusterWorld{kube: kube, dir: dir, revoked: map[string][]rbacv1.PolicyRule{}}
}

func (s *script) CmdJoin(c *call) {
	args := c.parse(1, many)
	name, values := args[0], args[1:]
	s.step(c)
	home, dir := s.clusterWorld, filepath.Join(s.dir, name)
	c.check(os.Mkdir(dir, 0o700))
	s.clusterWorld = newClusterWorld(kubetest.Another(s.t).Namespace(s.t, home.kube.Name), dir)
	s.clusters = map[string]*clusterWorld{"home": home, name: s.clusterWorld}
	c.ctx = s.t.Context() // starting the control plane may have used up the line's time
	if rights, settings := s.rights, s.chartSettings; len(values) > 0 {
		s.installChart(c, values)
		s.rights, s.chartSettings = rights, settings
	}
	s.proxied(c)
}

func (s *script) CmdOn(c *call) {
	chosen := s.clusters[c.parse(1, 1)[0]]
	if chosen == nil {
		c.fatalf("no cluster has that name")
	}
	s.step(c)
	s.clusterWorld = chosen
}
