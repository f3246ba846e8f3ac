// Package deploy holds the Helm chart. Its tests install the chart on a real API server, and use
// the bot's own token to find out what that allows.
package deploy

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// requiredValues are the least that the chart takes.
const requiredValues = "namespaces={shop},channels={C012AB3CD},slack.existingSecret=slack"

// botBinary builds the bot on its first call. TestMain sets it.
var botBinary func() (string, error)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "deckhand-deploy-")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	botBinary = sync.OnceValues(func() (string, error) { return sandbox.Build(context.Background(), dir) })
	kubetest.Main(m)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// helm runs with no kubeconfig but the one that its arguments name.
func helm(t *testing.T, args ...string) (string, error) {
	t.Helper()
	// `go test` caches by the files that a test opens, and does not see helm's.
	must(t, filepath.WalkDir("chart", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			_, err = os.ReadFile(path)
		}
		return err
	}))
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), kubetest.Require(t, "helm"), args...)
	command.Env, command.Stderr = []string{"HOME=" + t.TempDir()}, &stderr
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("helm %s: %w\n%s", args[0], err, &stderr)
	}
	return string(output), nil
}

func template(t *testing.T, values string) (string, error) {
	t.Helper()
	return helm(t, "template", "deckhand", "chart", "-n", "deckhand", "--kube-version", "1.34.0", "--set", requiredValues, "--set", values)
}

// objects returns those of one kind among the manifests.
func objects[T any](t *testing.T, manifests, kind string) []T {
	t.Helper()
	var found []T
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		var meta metav1.TypeMeta
		if must(t, yaml.Unmarshal([]byte(document), &meta)); meta.Kind == kind {
			var object T
			must(t, yaml.Unmarshal([]byte(document), &object))
			found = append(found, object)
		}
	}
	return found
}

// right is one verb on one resource, such as "pods/log", in one namespace or else in all.
type right struct{ namespace, verb, group, resource string }

func (r right) String() string {
	return r.verb + " " + strings.TrimSuffix(r.resource+"."+r.group, ".")
}

// rights lists what the roles among the manifests grant, once for each rule that does.
func rights(t *testing.T, manifests string) []right {
	t.Helper()
	var all []right
	for _, role := range append(objects[rbacv1.Role](t, manifests, "Role"), objects[rbacv1.Role](t, manifests, "ClusterRole")...) {
		for _, rule := range role.Rules {
			for _, group := range rule.APIGroups {
				for _, resource := range rule.Resources {
					for _, verb := range rule.Verbs {
						all = append(all, right{role.Namespace, verb, group, resource})
					}
				}
			}
		}
	}
	if len(all) == 0 {
		t.Fatal("the chart grants nothing")
	}
	return all
}

// missing names, in order, the rights in all that are not among some.
func missing(all, some []right) []string {
	var names []string
	for _, each := range all {
		if !slices.Contains(some, each) {
			names = append(names, each.String())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
