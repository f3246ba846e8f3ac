package addons

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

// InstallCRDs adds an add-on's kinds, and returns once they are served. It leaves alone those that exist. The first call on a
// machine downloads the project's Go modules.
func InstallCRDs(ctx context.Context, config *rest.Config, addon Addon) error {
	project, err := addon.project()
	if err != nil {
		return err
	}
	var crds []*unstructured.Unstructured
	for _, m := range project.modules {
		found, err := m.readCRDs(ctx)
		if err != nil {
			return fmt.Errorf("read the kinds of %s: %w", addon, err)
		}
		crds = append(crds, found...)
	}
	return define(ctx, config, crds)
}

func (m module) readCRDs(ctx context.Context) ([]*unstructured.Unstructured, error) {
	dir, err := m.download(ctx)
	if err != nil {
		return nil, err
	}
	var crds []*unstructured.Unstructured
	for _, pattern := range m.crds {
		files, _ := filepath.Glob(filepath.Join(dir, pattern))
		if len(files) == 0 {
			return nil, fmt.Errorf("%s has no %s", dir, pattern)
		}
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				return nil, err
			}
			found, err := cluster.Decode(text)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
			crds = append(crds, found...)
		}
	}
	return crds, nil
}

// download returns the module's folder in Go's cache.
func (m module) download(ctx context.Context) (string, error) {
	cmd := exec.CommandContext(ctx, "go", "mod", "download", "-json", m.path+"@"+m.version)
	cmd.Dir = os.TempDir() // Inside Deckhand's module, this would add to its go.sum.
	output, err := cmd.Output()
	var answer struct{ Dir, Sum, Error string }
	if err := errors.Join(err, json.Unmarshal(output, &answer)); err != nil {
		return "", fmt.Errorf("download %s: %w %s", m.path, err, answer.Error)
	}
	if answer.Sum != m.sum {
		return "", fmt.Errorf("%s %s has the hash %s, not %s", m.path, m.version, answer.Sum, m.sum)
	}
	return answer.Dir, nil
}

// define creates the definitions that are missing, and waits until discovery lists them all.
func define(ctx context.Context, config *rest.Config, crds []*unstructured.Unstructured) error {
	for _, crd := range crds {
		if err := createIfAbsent(ctx, config, "", crd); err != nil {
			return err
		}
	}
	kinds, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	err = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
		// A group that fails is one that is not served yet.
		_, lists, _ := kinds.ServerGroupsAndResources()
		served, err := discovery.GroupVersionResources(lists)
		names := map[schema.GroupResource]bool{}
		for resource := range served {
			names[resource.GroupResource()] = true
		}
		return !slices.ContainsFunc(crds, func(crd *unstructured.Unstructured) bool {
			return !names[schema.ParseGroupResource(crd.GetName())]
		}), err
	})
	if err != nil {
		return fmt.Errorf("wait until the new kinds are served: %w", err)
	}
	return nil
}

func createIfAbsent(ctx context.Context, config *rest.Config, namespace string, object *unstructured.Unstructured) error {
	resource, err := cluster.Locate(config, namespace, object)
	if err == nil {
		_, err = resource.Create(ctx, object, metav1.CreateOptions{})
	}
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("create %s %s: %w", object.GetKind(), object.GetName(), err)
	}
	return nil
}

// createAllIfAbsent is [createIfAbsent] for YAML documents.
func createAllIfAbsent(ctx context.Context, config *rest.Config, namespace, manifests string) error {
	objects, err := cluster.Decode([]byte(manifests))
	for _, object := range objects {
		err = errors.Join(err, createIfAbsent(ctx, config, namespace, object))
	}
	return err
}
