package setup

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
)

// rollouts scale too, but through their own integration.
var rollouts = schema.GroupResource{Group: "argoproj.io", Resource: "rollouts"}

// servedKinds is what a cluster's API offers.
type servedKinds struct {
	// versions has one version of each resource and subresource that lives in namespaces.
	versions map[schema.GroupResource]string
	// scalable are the custom resources that have a scale subresource.
	scalable []schema.GroupVersionResource
}

func (s *surveyor) discover(client discovery.DiscoveryInterface) error {
	_, lists, err := client.ServerGroupsAndResources()
	if failed, partly := discovery.GroupDiscoveryFailedErrorGroups(err); partly {
		for _, group := range slices.SortedFunc(maps.Keys(failed), byName) {
			s.Unseen = append(s.Unseen, Unseen{"the kinds of " + group.String(), failed[group]})
		}
	} else if err != nil {
		return fmt.Errorf("ask the cluster what it serves: %w. Check that kubectl works with this context", err)
	}

	s.kinds.versions = map[schema.GroupResource]string{}
	for _, list := range lists {
		group, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			return err
		}
		for _, served := range list.APIResources {
			resource := group.WithResource(served.Name).GroupResource()
			if _, known := s.kinds.versions[resource]; known || !served.Namespaced {
				continue
			}
			s.kinds.versions[resource] = group.Version
			// The group of a custom resource always has a dot.
			if plural, scales := strings.CutSuffix(served.Name, "/scale"); scales && strings.Contains(group.Group, ".") {
				s.kinds.scalable = append(s.kinds.scalable, group.WithResource(plural))
			}
		}
	}
	slices.SortFunc(s.kinds.scalable, byName)
	_, resizes := s.kinds.find(schema.GroupResource{Resource: "pods/resize"})
	s.NoResize = !resizes
	return nil
}

func (k servedKinds) find(resource schema.GroupResource) (schema.GroupVersionResource, bool) {
	version, served := k.versions[resource]
	return resource.WithVersion(version), served
}

func byName[T fmt.Stringer](a, b T) int { return strings.Compare(a.String(), b.String()) }
