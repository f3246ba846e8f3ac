package e2e

import (
	"context"

	"github.com/deckhand-bot/deckhand/internal/sandbox/addons"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// repository is the Git that an add-on deploys from.
type repository interface {
	Commit(ctx context.Context, name, target string, manifests []byte) (revision string, err error)
}

func (s *script) CmdCrds(c *call) {
	for _, name := range c.parse(1, many) {
		s.kube.InstallCRDs(addons.Addon(name))
	}
}

func (s *script) CmdController(c *call) {
	namespace := s.namespaceFlag(c)
	addon := addons.Addon(c.parse(1, 1)[0])
	s.step(c)
	switch home := s.kube.Other(*namespace); addon {
	case addons.Flux:
		s.repositories[addon] = home.RunFlux()
	case addons.ArgoCD:
		s.repositories[addon] = home.RunArgoCD()
	default:
		home.RunController(addon)
	}
}

func (s *script) CmdCommit(c *call) {
	args := c.parse(3, 3)
	git, running := s.repositories[addons.Addon(args[0])]
	if !running {
		c.fatalf(`commit needs "controller flux" or "controller argocd" first, and that name`)
	}
	s.step(c)
	revision, err := git.Commit(c.ctx, args[1], s.kube.Name, []byte(c.ts.ReadFile(args[2])))
	c.check(err)
	c.ts.Setenv("REVISION", revision)
}

func (s *script) CmdHelm(c *call)    { s.deployWith(c, "helm") }
func (s *script) CmdKubectl(c *call) { s.deployWith(c, "kubectl") }

func (s *script) deployWith(c *call, name string) {
	program := kubetest.Require(s.t, name)
	s.step(c)
	c.ts.Setenv("HELM_CACHE_HOME", c.ts.MkAbs(".helm"))
	c.ts.Setenv("KUBECACHEDIR", c.ts.MkAbs(".kube"))
	err := c.ts.Exec(program, append([]string{"--kubeconfig", s.kube.Kubeconfig, "--namespace", s.kube.Name}, c.words...)...)
	if !c.negated() {
		c.check(err)
	} else if err == nil {
		c.fatalf("%s did not fail", name)
	}
}
