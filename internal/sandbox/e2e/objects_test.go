package e2e

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/jsonpath"
	"sigs.k8s.io/yaml"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

// someoneElse is the field manager of a script's own edits.
const someoneElse = "kubectl"

// object is a reference such as deploy/web. Without a name it is a list.
type object struct {
	dynamic.ResourceInterface
	kind, name string
	// custom is set for a custom resource, which takes no strategic merge patch.
	custom bool
}

func (s *script) namespaceFlag(c *call) *string { return c.String("n", s.kube.Name, "") }

// lookUp finds the kind of a reference by any of the names that kubectl accepts.
func (s *script) lookUp(namespace, reference string) (object, error) {
	kind, name, _ := strings.Cut(reference, "/")
	client, err := dynamic.NewForConfig(s.kube.Config)
	if err != nil {
		return object{}, err
	}
	// A group that does not answer costs only its own kinds.
	lists, err := s.kube.Client.Discovery().ServerPreferredResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return object{}, err
	}
	for _, list := range lists {
		for _, each := range list.APIResources {
			if strings.Contains(each.Name, "/") || each.Name != kind && each.SingularName != kind && !slices.Contains(each.ShortNames, kind) {
				continue
			}
			if !each.Namespaced {
				namespace = ""
			}
			resource := schema.FromAPIVersionAndKind(list.GroupVersion, each.Kind).GroupVersion().WithResource(each.Name)
			found := object{ResourceInterface: client.Resource(resource).Namespace(namespace), kind: each.Kind, name: name}
			found.custom = !scheme.Scheme.IsGroupRegistered(resource.Group)
			return found, nil
		}
	}
	return object{}, fmt.Errorf("no kind is named %q", kind)
}

func (s *script) object(c *call, namespace, reference string) object {
	found, err := s.lookUp(namespace, reference)
	c.check(err)
	return found
}

// deleteAfterwards removes an object that the script's namespace would not take with it.
func (s *script) deleteAfterwards(reference string) {
	world := s.clusterWorld
	s.t.Cleanup(func() {
		s.clusterWorld = world // The script may have ended on another cluster.
		found, err := s.lookUp("", reference)
		if err == nil {
			err = found.Delete(context.Background(), found.name, metav1.DeleteOptions{})
		}
		if err != nil && !apierrors.IsNotFound(err) {
			s.t.Errorf("delete %s: %v", reference, err)
		}
	})
}

func (s *script) CmdNamespace(c *call) {
	hidden := c.Bool("hidden", false, "")
	name := c.parse(1, 1)[0]
	if !*hidden {
		if s.site != nil {
			c.fatalf("the bot is installed already: name its namespaces first")
		}
		s.namespaces = append(s.namespaces, name)
	}
	c.check(cluster.CreateNamespace(c.ctx, s.kube.Client, name))
	s.deleteAfterwards("namespaces/" + name)
}

func (s *script) CmdApply(c *call) {
	namespace := s.namespaceFlag(c)
	manifests := c.ts.ReadFile(c.parse(1, 1)[0])
	s.step(c)
	c.check(cluster.Apply(c.ctx, s.kube.Config, *namespace, []byte(manifests)))
}

func (s *script) CmdReady(c *call) {
	namespace := s.namespaceFlag(c)
	reference := c.parse(1, 1)[0]
	target := s.object(c, *namespace, reference)
	c.check(cluster.WaitReady(c.ctx, s.kube.Client, *namespace, target.kind, target.name))
}

func (s *script) CmdPatch(c *call) {
	namespace, subresource := s.namespaceFlag(c), c.String("sub", "", "")
	args := c.parse(2, 2)
	s.patch(c, s.object(c, *namespace, args[0]), args[1], strings.Fields(*subresource)...)
}

func (s *script) CmdScale(c *call) {
	namespace := s.namespaceFlag(c)
	args := c.parse(2, 2)
	s.patch(c, s.object(c, *namespace, args[0]), fmt.Sprintf("spec: {replicas: %d}", c.number(args[1])), "scale")
}

func (s *script) patch(c *call, target object, patch string, subresource ...string) {
	body, err := yaml.YAMLToJSON([]byte(patch))
	c.check(err)
	s.step(c)
	options := metav1.PatchOptions{FieldManager: someoneElse, FieldValidation: "Strict"}
	format := types.StrategicMergePatchType
	if target.custom {
		format = types.MergePatchType
	}
	_, err = target.Patch(c.ctx, target.name, format, body, options, subresource...)
	c.check(err)
}

func (s *script) CmdDelete(c *call) {
	namespace := s.namespaceFlag(c)
	reference := c.parse(1, 1)[0]
	target := s.object(c, *namespace, reference)
	s.step(c)
	c.check(target.Delete(c.ctx, target.name, metav1.DeleteOptions{}))
}

// field returns what a JSONPath selects, which is "" for a field that is absent.
func (o object) field(ctx context.Context, selector, path string) (string, error) {
	var content runtime.Unstructured
	var err error
	if o.name == "" {
		content, err = o.List(ctx, metav1.ListOptions{LabelSelector: selector})
	} else {
		content, err = o.Get(ctx, o.name, metav1.GetOptions{})
	}
	if err != nil {
		return "", err
	}
	query := jsonpath.New("").AllowMissingKeys(true)
	if err := query.Parse("{" + path + "}"); err != nil {
		return "", err
	}
	var value strings.Builder
	err = query.Execute(&value, content.UnstructuredContent())
	return value.String(), err
}

func (s *script) CmdAwait(c *call) {
	namespace, selector, negated := s.namespaceFlag(c), c.String("l", "", ""), c.negated()
	args := c.parse(1, 3)
	target, path, want := s.object(c, *namespace, args[0]), cmp.Or(c.Arg(1), ".kind"), c.regexp("")
	if len(args) > 1 {
		want = c.regexp(`\A(?:` + c.Arg(2) + `)\z`)
	}
	c.eventually(func() error {
		value, err := target.field(c.ctx, *selector, path)
		switch {
		case apierrors.IsNotFound(err) && negated:
			return nil
		case err == nil && want.MatchString(value) == negated:
			return fmt.Errorf("%s is %q", path, value)
		}
		return err
	})
}

func (s *script) CmdGet(c *call) {
	namespace, selector := s.namespaceFlag(c), c.String("l", "", "")
	args := c.parse(3, 3)
	target := s.object(c, *namespace, args[1])
	c.eventually(func() error {
		value, err := target.field(c.ctx, *selector, args[2])
		if c.ts.Setenv(args[0], value); err == nil && value == "" {
			return errors.New("the field is empty")
		}
		return err
	})
}

func (s *script) CmdWrites(c *call) {
	refused, events := c.Bool("refused", false, ""), c.Bool("events", false, "")
	want, pattern := c.number(c.parse(1, 2)[0]), c.regexp(c.Arg(1))
	if s.audit == nil {
		c.fatalf("no bot has started")
	}
	s.claim(c, func() error {
		writes, err := s.audit.Writes()
		if err != nil {
			return err
		}
		got, all := 0, ""
		for _, write := range writes {
			if write.Namespace == s.state || (write.Resource == "events") != *events {
				continue
			}
			all += "\n" + write.String()
			if write.Landed() != *refused && pattern.MatchString(fmt.Sprintf("%s %s", write, write.Body)) {
				got++
			}
		}
		if got != want {
			return fmt.Errorf("%d writes match, want %d, among:%s", got, want, all)
		}
		return nil
	})
}
