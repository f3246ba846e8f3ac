package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/yaml"

	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/shop"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/blockkit"
)

// serverAtLeast is the condition [k8s1.36], which holds from that version on.
func serverAtLeast(condition string) (bool, error) {
	var minor int
	if _, err := fmt.Sscanf(condition, "k8s1.%d", &minor); err != nil {
		return false, fmt.Errorf("unknown condition %q", condition)
	}
	env, err := kubetest.Shared()
	return err == nil && env.Minor >= minor, err
}

// CmdSilentServer starts a server that takes requests and never answers.
func (s *script) CmdSilentServer(c *call) {
	name := c.parse(1, 1)[0]
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice that the client has left
		<-r.Context().Done()
	}))
	s.t.Cleanup(server.Close)
	c.ts.Setenv(name, server.URL)
}

func (s *script) CmdShop(c *call) {
	c.parse(0, 0)
	s.step(c)
	c.check(shop.Install(c.ctx, s.kube.Config, s.kube.Name))
}

// CmdIncident starts one of the shop's incidents, and types the command that the demo suggests for it.
func (s *script) CmdIncident(c *call) {
	incident := incidentNamed(c, c.parse(1, 1)[0])
	s.step(c)
	c.check(incident.Start(c.ctx, s.kube.Config, s.kube.Name))
	_, err := s.gesture(c).Command(c.ctx, incident.Command)
	c.check(err)
}

func incidentNamed(c *call, name string) shop.Incident {
	incidents := shop.Incidents()
	i := slices.IndexFunc(incidents, func(each shop.Incident) bool { return each.Name == name })
	if i < 0 {
		c.fatalf("the shop has no incident %q", name)
	}
	return incidents[i]
}

func (s *script) CmdNode(c *call) {
	args := c.parse(2, 2)
	c.ts.Setenv("NODE", s.kube.AddNode(args[0], args[1]))
}

func (s *script) CmdNodeDown(c *call) {
	name := c.parse(1, 1)[0]
	s.step(c)
	c.check(s.kube.Nodes.SetReady(c.ctx, name, false))
}

// CmdRival forces its fields onto an object by server-side apply, again and again until the script ends.
func (s *script) CmdRival(c *call) {
	args := c.parse(3, 3)
	target := s.object(c, s.kube.Name, args[1])
	body, err := yaml.YAMLToJSON([]byte(c.ts.ReadFile(args[2])))
	c.check(err)
	apply := func(ctx context.Context) error {
		_, err := target.Patch(ctx, target.name, types.ApplyPatchType, body, metav1.PatchOptions{FieldManager: args[0], Force: new(true)})
		return err
	}
	s.step(c)
	c.check(apply(c.ctx))

	ctx, stop := context.WithCancel(context.Background())
	var loop sync.WaitGroup
	loop.Go(func() {
		// Like any controller, it tries again after a failure.
		wait.UntilWithContext(ctx, func(ctx context.Context) { _ = apply(ctx) }, time.Second)
	})
	c.ts.Defer(func() { stop(); loop.Wait() })
}

// CmdRetype edits what a field holds, as a person does with a long text.
func (s *script) CmdRetype(c *call) {
	args := c.parse(3, 3)
	label, old := args[0], c.regexp(args[1])
	var text string
	c.eventually(func() error {
		form, _ := s.seat().Modal()
		i := slices.IndexFunc(form.Blocks, func(block blockkit.Block) bool { return block.Label == label })
		if i < 0 {
			return fmt.Errorf("no open modal has the field %q", label)
		}
		if text = form.Value(form.Blocks[i], form.Blocks[i].Elements[0]).Text; !old.MatchString(text) {
			return fmt.Errorf("the field holds %q", text)
		}
		return nil
	})
	c.check(s.gesture(c).Fill(c.ctx, label, old.ReplaceAllString(text, args[2])))
}

func (s *script) CmdPostsFail(c *call) {
	args := c.parse(2, 2)
	s.step(c)
	s.slack.SetHook(func(call slack.Call) slack.Fault {
		if call.Channel != args[0] || args[1] == "never" || !strings.HasPrefix(call.Method, "chat.") {
			return slack.Fault{}
		}
		return slack.Fault{Error: args[1]}
	})
}
