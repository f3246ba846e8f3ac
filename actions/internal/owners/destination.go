package owners

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// inCluster is what Argo CD calls the cluster that it runs in.
var inCluster = []string{"in-cluster", "https://kubernetes.default.svc", "https://kubernetes.default.svc.cluster.local"}

// DeploysTo reports whether an Application's destination is a cluster that has these names and addresses. IsThere says that the
// Application itself is in that cluster. One that deploys elsewhere is only a namesake of a workload's owner.
func DeploysTo(app *unstructured.Unstructured, known []string, isThere bool) bool {
	destination := text(app.Object, "spec", "destination", "name")
	if destination == "" {
		destination = plainAddress(text(app.Object, "spec", "destination", "server"))
	}
	if slices.Contains(inCluster, destination) {
		return isThere
	}
	return destination != "" && slices.ContainsFunc(known, func(each string) bool { return plainAddress(each) == destination })
}

// plainAddress drops what two spellings of one address can differ in. It leaves a name as it is.
func plainAddress(address string) string {
	return strings.TrimSuffix(strings.Replace(strings.TrimRight(address, "/"), ":443/", "/", 1), ":443")
}
