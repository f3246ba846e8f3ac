package catalog

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/install"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/tripwire"
)

func TestSleepingFeedsMissNothing(t *testing.T) {
	t.Parallel()
	ns := kubetest.New(t)
	ns.NeedsSimulator()
	config, err := install.Apply(t.Context(), ns.Config, kubetest.New(t).Name, ns.Name)
	if err != nil {
		t.Fatal(err)
	}
	proxy, err := sandbox.StartProxy(config, filepath.Join(t.TempDir(), "kubeconfig"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(proxy.Close)
	proxy.Config.Wrap(tripwire.Wrap)
	namespaces := []string{ns.Name}
	for i := range mostAwake {
		namespaces = append(namespaces, fmt.Sprint("forbidden-", i))
	}
	c := start(t, proxy.Config, nil, namespaces...)

	// A wire is the watch that asks for no bookmarks.
	watches := func(resource string) (wires, ordinary int) {
		for _, line := range proxy.Requests() {
			switch {
			case !strings.HasPrefix(line, "WATCH ") || !strings.Contains(line, ns.Name+"/"+resource+"?"):
			case strings.Contains(line, "allowWatchBookmarks"):
				ordinary++
			default:
				wires++
			}
		}
		return wires, ordinary
	}
	has := func(name string) func() bool {
		return func() bool { return len(c.Find(Query{Namespace: ns.Name, Text: name})) == 1 }
	}
	kubetest.Eventually(t, "a wire", func() bool { wires, _ := watches("deployments"); return wires == 1 && c.Ready() })
	if _, ordinary := watches("deployments"); ordinary > 0 || !c.Has(actions.KindDeployment, ns.Name) || len(c.Unavailable(nil)) != mostAwake {
		t.Fatalf("asleep, it has %d ordinary watches, and lacks %v", ordinary, c.Unavailable(nil))
	}

	ns.Apply(manifest("Deployment", "web", "replicas: 0", "web:1"))
	kubetest.Eventually(t, "the change that wakes the feed", has("web"))
	if err := ns.Client.AppsV1().Deployments(ns.Name).Delete(t.Context(), "web", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	kubetest.Eventually(t, "the next change", func() bool { _, ordinary := watches("deployments"); return ordinary == 1 && !has("web")() })
	if _, ordinary := watches("statefulsets"); ordinary > 0 {
		t.Error("another kind's feed woke too")
	}

	outage := proxy.Inject(sandbox.Fault{Match: regexp.MustCompile(ns.Name), Refuse: http.StatusServiceUnavailable})
	proxy.CutWatches()
	kubetest.Eventually(t, "the feed to know that it is cut off", func() bool { return !c.Has(actions.KindStatefulSet, ns.Name) })
	ns.Apply(manifest("StatefulSet", "db", "replicas: 0", "db:1"))
	outage.Lift()
	kubetest.Eventually(t, "the change that was made meanwhile", has("db"))
}
