package e2e

import (
	"cmp"
	"context"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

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
	switch home := s.kube.Other(*namespace); {
	case addon == addons.Flux, addon == addons.Helm:
		s.repositories[addon] = home.RunFlux(addon)
	case addon == addons.ArgoCD && s.argoCD == standIn:
		s.repositories[addon] = home.RunArgoCDStandIn()
	case addon == addons.ArgoCD:
		s.repositories[addon] = home.RunArgoCD(cmp.Or(s.argoCD, addon))
	case addon == "applicationsets":
		c.check(s.realArgoCD(c).StartSets(c.ctx))
	default:
		home.RunController(addon)
	}
}

// CmdDestination lets Argo CD deploy to $NS of the present cluster.
func (s *script) CmdDestination(c *call) {
	name := c.parse(1, 1)[0]
	s.step(c)
	c.check(s.realArgoCD(c).AddDestination(c.ctx, name, s.kube.Config, s.kube.Name))
	c.ts.Setenv("ADDRESS", s.kube.Config.Host)
}

func (s *script) realArgoCD(c *call) *addons.ArgoCDServers {
	argo, running := s.repositories[addons.ArgoCD].(*addons.ArgoCDServers)
	if !running {
		c.fatalf(`this needs "controller argocd" first`)
	}
	return argo
}

// standIn takes the place of a version of Argo CD.
const standIn addons.Addon = "stand-in"

// TestCoreScriptUnderEachArgoCD runs the script again, which [TestScripts] runs under the present Argo CD.
func TestCoreScriptUnderEachArgoCD(t *testing.T) {
	t.Parallel()
	for _, argoCD := range []addons.Addon{addons.ArgoCD2, standIn} {
		t.Run(string(argoCD), func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, testscript.Params{
				Files: []string{"testdata/argocd/core.txtar"}, Cmds: commands(),
				Condition: func(name string) (bool, error) { return name == string(argoCD), nil },
				Setup: func(env *testscript.Env) error {
					if err := setUp(env); err != nil {
						return err
					}
					s := env.Values[scriptKey{}].(*script)
					if s.argoCD = argoCD; argoCD == addons.ArgoCD2 {
						s.clusterWorld = newClusterWorld(kubetest.Another(s.t).Namespace(s.t, s.kube.Name), s.dir)
					}
					return nil
				},
			})
		})
	}
}

func (s *script) CmdCommit(c *call) {
	folderOnly := c.Bool("folder", false, "")
	args := c.parse(3, 3)
	git, running := s.repositories[addons.Addon(args[0])]
	if !running {
		c.fatalf(`commit needs "controller flux", "controller helm" or "controller argocd" first, and that name`)
	}
	s.step(c)
	target := s.kube.Name
	if *folderOnly {
		target = ""
	}
	revision, err := git.Commit(c.ctx, args[1], target, []byte(c.ts.ReadFile(args[2])))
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
