package deploy

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
)

// fleetOf returns the values of so many clusters, with so many named namespaces in each.
func fleetOf(clusters, namespaces int) string {
	var names []string
	for i := range namespaces {
		names = append(names, fmt.Sprint("team-", i))
	}
	list := "{" + strings.Join(names, ",") + "}"
	values := "clusterName=home,namespaces=" + list
	for i := range clusters - 1 {
		values += fmt.Sprintf(",clusters.c%d.namespaces=%s,clusters.c%[1]d.channels={C012AB3CD}", i, list)
	}
	return values
}

func TestTheMemoryLimitFollowsTheCountsUnlessItIsSet(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct{ name, values, limit, goLimit string }{
		{"one cluster", fleetOf(1, 1), "192Mi", "153MiB"},
		{"many namespaces", fleetOf(10, 100), "261Mi", "208MiB"},
		{"many clusters", fleetOf(40, 1), "276Mi", "220MiB"},
		{"set", fleetOf(40, 1) + ",resources.limits.memory=192Mi", "192Mi", "153MiB"},
		{"removed", fleetOf(40, 1) + ",resources.limits.memory=null", "0", ""},
		{"all removed", fleetOf(1, 1) + ",resources.limits=null", "0", ""},
	} {
		manifests, err := template(t, tt.values)
		must(t, err)
		limit := objects[appsv1.Deployment](t, manifests, "Deployment")[0].Spec.Template.Spec.Containers[0].Resources.Limits.Memory()
		if goLimit := setting(t, manifests, "GOMEMLIMIT"); limit.String() != tt.limit || goLimit != tt.goLimit {
			t.Errorf("%s: the limit is %s and GOMEMLIMIT %q, and not %s and %q", tt.name, limit, goLimit, tt.limit, tt.goLimit)
		}
	}
}
