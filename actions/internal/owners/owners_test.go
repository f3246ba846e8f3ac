package owners

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"
)

const (
	kustomized  = "labels: {kustomize.toolkit.fluxcd.io/name: shop, kustomize.toolkit.fluxcd.io/namespace: flux-system}"
	released    = "labels: {helm.toolkit.fluxcd.io/name: shop, helm.toolkit.fluxcd.io/namespace: flux-system}"
	tracked     = "annotations: {argocd.argoproj.io/tracking-id: 'shop:apps/Deployment:prod/web'}"
	listsWeb    = "status: {resources: [{group: apps, kind: Deployment, namespace: prod, name: web}]}"
	selfHealing = "syncPolicy: {automated: {selfHeal: true}}"
)

func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	object := new(unstructured.Unstructured)
	if err == nil {
		err = object.UnmarshalJSON(data)
	}
	if err != nil {
		t.Fatal(err)
	}
	return object
}

// ofDeployment also checks that the answer is the same from the whole object as from what [Workload] keeps of it.
func ofDeployment(t *testing.T, metadata string, replicas int32, field Field, lookup Lookup) []Owner {
	t.Helper()
	object := parse(t, fmt.Sprintf(
		"{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: prod, %s}, spec: {replicas: %d}}", metadata, replicas))
	found := Of(Decode(object), []Field{field}, lookup)
	if typed := Of(Workload(object.GroupVersionKind(), object, replicas), []Field{field}, lookup); !slices.Equal(typed, found) {
		t.Errorf("%s: got %+v from the typed workload, and %+v from the whole", metadata, typed, found)
	}
	return found
}

func appliedBy(manager, field string) string {
	return fmt.Sprintf("managedFields: [{manager: %s, operation: Apply, fieldsV1: {'f:spec': {'f:%s': {}}}}]", manager, field)
}

func TestClaims(t *testing.T) {
	t.Parallel()
	lastApplied := func(manifest string) string {
		return `annotations: {kubectl.kubernetes.io/last-applied-configuration: '` + manifest + `'}, managedFields: [{manager: argocd-controller,
			fieldsV1: {'f:spec': {'f:replicas': {}}, 'f:metadata': {'f:annotations': {'f:kubectl.kubernetes.io/last-applied-configuration': {}}}}}]`
	}
	// Deckhand's own write and its way back leave the field with another manager, or with none.
	taken := func(manifest string) string {
		return strings.Replace(lastApplied(manifest), "'f:replicas'", "'f:template'", 1)
	}
	count, paused, presumed := Usual("spec", "replicas"), Rare("spec", "paused"), Presumed("spec", "replicas")
	for name, test := range map[string]struct {
		metadata string
		replicas int32
		field    Field
		tool     Tool
		claim    Claim
	}{
		"no marks":                  {"uid: a", 2, count, "", None},
		"only marked":               {kustomized, 2, count, Kustomization, Possible},
		"holds the field":           {appliedBy("kustomize-controller", "replicas"), 2, count, Kustomization, Certain},
		"left the field out":        {kustomized + "," + appliedBy("kustomize-controller", "template"), 1, count, "", None},
		"scaled to 0 since":         {kustomized + "," + appliedBy("kustomize-controller", "template"), 0, count, Kustomization, Possible},
		"or to 0 and back":          {kustomized + "," + appliedBy("kustomize-controller", "template"), 2, count, Kustomization, Unmanaged},
		"a rare field":              {kustomized, 2, paused, "", None},
		"a rare field that it sets": {appliedBy("argocd-controller", "paused"), 2, paused, Application, Certain},
		"a mark of another object":  {"annotations: {argocd.argoproj.io/tracking-id: 'shop:example.com/Cache:prod/web'}", 2, count, "", None},
		"an instance label alone":   {"labels: {app.kubernetes.io/instance: shop}", 2, count, "", None},
		"client-side, a default":    {lastApplied(`{"spec":{}}`), 1, count, "", None},
		"client-side, declared":     {lastApplied(`{"spec":{"replicas":1}}`), 1, count, Application, Certain},
		"declared, to 0 and back":   {taken(`{"spec":{"replicas":1}}`), 1, count, Application, Certain},
		"declared, and rare":        {taken(`{"spec":{"paused":false}}`), 1, paused, Application, Certain},
		"presumed":                  {appliedBy("kustomize-controller", "template"), 1, presumed, Kustomization, Possible},
		"presumed, and left out":    {taken(`{"spec":{}}`), 1, presumed, "", None},
		"plain Helm":                {"annotations: {meta.helm.sh/release-name: shop}," + appliedBy("helm", "replicas"), 2, count, Helm, Certain},
		"Helm run by Flux":          {"annotations: {meta.helm.sh/release-name: shop}," + released, 2, count, HelmRelease, Possible},
		"an operator":               {"ownerReferences: [{kind: Cache, name: main, controller: true}]", 2, paused, Operator, Possible},
		"KEDA's label, on no HPA":   {"labels: {scaledobject.keda.sh/name: web}", 2, count, "", None},
	} {
		unread := func(Tool, types.NamespacedName) Config { return Config{} }
		found := append(ofDeployment(t, test.metadata, test.replicas, test.field, unread), Owner{})
		if found[0].Tool != test.tool || found[0].Claim != test.claim || len(found) > 2 {
			t.Errorf("%s: got %+v, want %q with the claim %d", name, found[:len(found)-1], test.tool, test.claim)
		}
	}
}

func TestStances(t *testing.T) {
	t.Parallel()
	const held = "labels: {kustomize.toolkit.fluxcd.io/name: shop, kustomize.toolkit.fluxcd.io/reconcile: disabled}, managedFields: "
	manager := func(manager string) string {
		return "{manager: " + manager + ", fieldsV1: {'f:metadata': {'f:labels': {'f:kustomize.toolkit.fluxcd.io/reconcile': {}}}}}"
	}
	ignoring := func(target string) string {
		return "spec: {ignore: [{paths: [/spec/replicas], target: " + target + "}]}"
	}
	const (
		upgrading = "status: {conditions: [{type: Ready, status: Unknown}]}"
		gaveUp    = "status: {conditions: [{type: Released, status: 'False'}, {type: Stalled, status: 'True'}]}"
	)
	app := func(spec string) string { return listsWeb + ", spec: {" + spec + "}" }
	overlooks := func(name string) string {
		return app(selfHealing + ", ignoreDifferences: [{group: apps, kind: Deployment, name: '" + name + "', jsonPointers: [/spec/replicas]}]")
	}
	respects := app("syncPolicy: {automated: {}, syncOptions: [RespectIgnoreDifferences=true]}, " +
		"ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}]")
	for name, test := range map[string]struct {
		metadata, config string
		want             Stance
	}{
		"unreadable":              {kustomized, "", Unknown},
		"a Kustomization":         {kustomized, "spec: {interval: 10m}", Corrects},
		"suspended":               {kustomized, "spec: {suspend: true}", Suspended},
		"in the inventory":        {kustomized, "status: {inventory: {entries: [{id: prod_web_apps_Deployment}]}}", Corrects},
		"gone from Git":           {kustomized, "status: {inventory: {entries: [{id: prod_api_apps_Deployment}]}}", Ignores},
		"not yet listed":          {kustomized, "status: {inventory: {entries: []}, lastAttemptedRevision: b}", Corrects},
		"for another cluster":     {kustomized, "spec: {suspend: true, kubeConfig: {secretRef: {name: far}}}", Unknown},
		"ignored by pattern":      {kustomized, ignoring("{kind: Deployment, name: 'w.*'}"), Ignores},
		"a pattern is anchored":   {kustomized, ignoring("{name: we}"), Corrects},
		"ignored by label":        {kustomized, ignoring("{labelSelector: a=b}"), Corrects},
		"a path is no prefix":     {kustomized, "spec: {ignore: [{paths: [/spec/rep]}]}", Corrects},
		"applied only once":       {kustomized + ", annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}", "", Ignores},
		"held by Deckhand":        {held + "[" + manager(HoldManager) + "]", "", Held},
		"held by a person":        {held + "[" + manager("kubectl-label") + "]", "", HeldByOthers},
		"held by both":            {held + "[" + manager(HoldManager) + "," + manager("kubectl") + "]", "", HeldByOthers},
		"held by annotation":      {kustomized + ", annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}", "", HeldByOthers},
		"a HelmRelease":           {released, "spec: {}", Tolerates},
		"that only warns":         {released, "spec: {driftDetection: {mode: warn}}", Tolerates},
		"that corrects drift":     {released, "spec: {driftDetection: {mode: enabled}}", Corrects},
		"but not this drift":      {released, "spec: {driftDetection: {mode: enabled, ignore: [{paths: [/spec]}]}}", Ignores},
		"that retries an upgrade": {released, "status: {conditions: [{type: Released, status: 'False'}]}", Syncing},
		"or will":                 {released, "spec: {upgrade: {remediation: {retries: 2}}}, " + upgrading, Syncing},
		"that tries only once":    {released, upgrading, Tolerates},
		"that has given up":       {released, gaveUp, Tolerates},
		"self-heal":               {tracked, app(selfHealing), Corrects},
		"no self-heal":            {tracked, app("syncPolicy: {automated: {}}"), CorrectsAtSync},
		"self-heal off":           {tracked, app("syncPolicy: {automated: {selfHeal: false}}"), CorrectsAtSync},
		"manual sync":             {tracked, app(""), Tolerates},
		"sync switched off":       {tracked, app("syncPolicy: {automated: {selfHeal: true, enabled: false}}"), Tolerates},
		"a difference overlooked": {tracked, overlooks(""), OverlooksUntilSync},
		"at a sync too":           {tracked, respects, Ignores},
		"in another Deployment":   {tracked, overlooks("api"), Corrects},
		"not this Application's":  {tracked, "spec: {}, status: {resources: [{group: apps, kind: Deployment, name: api}]}", Unknown},
	} {
		found := ofDeployment(t, test.metadata, 2, Usual("spec", "replicas"),
			func(tool Tool, _ types.NamespacedName) Config {
				if test.config == "" {
					return Config{}
				}
				return Config{Object: parse(t, fmt.Sprintf("{apiVersion: v1, kind: %s, %s}", tool, test.config))}
			})
		if len(found) != 1 || found[0].Stance != test.want {
			t.Errorf("%s: got %+v, want the stance %d", name, found, test.want)
		}
	}
}

func TestApplicationIsLookedUpWhereItsMarkSays(t *testing.T) {
	t.Parallel()
	for metadata, want := range map[string]string{
		tracked: "argocd/shop",
		"labels: {argocd.argoproj.io/instance: shop, app.kubernetes.io/instance: release}":          "argocd/shop",
		"labels: {argocd.argoproj.io/instance: team_shop}":                                          "team/shop",
		"annotations: {argocd.argoproj.io/tracking-id: 'team_shop:apps/Deployment:prod/web'}":       "team/shop",
		"labels: {app.kubernetes.io/instance: shop}, " + appliedBy("argocd-controller", "replicas"): "argocd/shop",
	} {
		var got string
		ofDeployment(t, metadata, 1, Usual("spec"), func(_ Tool, ref types.NamespacedName) Config {
			got = cmp.Or(ref.Namespace, "argocd") + "/" + ref.Name
			return Config{}
		})
		if got != want {
			t.Errorf("%s: looked up %q, want %q", metadata, got, want)
		}
	}
}

func TestAReleasesNameIsNotTakenForTheApplication(t *testing.T) {
	t.Parallel()
	metadata := "labels: {app.kubernetes.io/instance: shop}, " + appliedBy("argocd-controller", "replicas")
	for status, want := range map[string]string{listsWeb: "shop", "status: {}": ""} {
		found := ofDeployment(t, metadata, 1, Usual("spec"), func(Tool, types.NamespacedName) Config {
			return Config{Object: parse(t, "{apiVersion: v1, kind: Application, metadata: {uid: a}, "+status+"}")}
		})
		if len(found) != 1 || found[0].Ref.Name != want {
			t.Errorf("%s: got %+v, want the name %q", status, found, want)
		}
	}
}

func TestDeploysTo(t *testing.T) {
	t.Parallel()
	known := []string{"prod", "https://prod.example.com:443/", "https://rancher.example.com/k8s/clusters/c-1"}
	// Each has the answer for an Application in the cluster itself, and for one in another.
	for destination, want := range map[string][2]bool{
		"server: 'https://kubernetes.default.svc'":                   {true, false},
		"server: 'https://kubernetes.default.svc:443/'":              {true, false},
		"server: 'https://prod.example.com'":                         {true, true},
		"server: 'https://prod.example.com:6443'":                    {},
		"server: 'https://staging.example.com'":                      {},
		"server: 'https://rancher.example.com:443/k8s/clusters/c-1'": {true, true},
		"server: 'https://rancher.example.com/k8s/clusters/c-2'":     {},
		"name: in-cluster": {true, false},
		"name: prod":       {true, true},
		"name: staging":    {},
		"namespace: shop":  {},
	} {
		app := parse(t, "{apiVersion: v1, kind: Application, spec: {destination: {"+destination+"}}}")
		if got := [2]bool{DeploysTo(app, known, true), DeploysTo(app, known, false)}; got != want {
			t.Errorf("%s: got %v", destination, got)
		}
	}
}
