package deploy

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/yaml"

	"github.com/deckhand-bot/deckhand/internal/sandbox/addons"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

const heldObjects = `
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop}
spec: {project: shop, destination: {}, syncPolicy: {automated: {selfHeal: true}}}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: shop}
spec: {description: shop}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop}
spec: {interval: 1m, chartRef: {kind: HelmChart, name: shop}}
`

// TestTheTokenStartsOnlyWhatItStopped makes each write in turn, as the bot or as a person, so that each meets what those before it left.
func TestTheTokenStartsOnlyWhatItStopped(t *testing.T) {
	t.Parallel()
	owners := kubetest.New(t)
	owners.InstallCRDs(addons.ArgoCD, addons.Flux)
	r := installFresh(t, "integrations.argocd=true,integrations.flux=true,channels={C012AB3CD},"+
		"fluxNamespaces="+owners.Name+",argocdNamespace="+owners.Name)
	owners.Apply(heldObjects)

	const (
		allowed = iota
		refused
		byPerson
		// byOldBot is what the policy of an earlier release let the bot write.
		byOldBot
	)
	type write struct {
		outcome int
		patch   string
	}
	automated := func(fields string) string { return "spec: {syncPolicy: {automated: {" + fields + "}}}" }
	claim := func(fields string) string {
		return "metadata: {managedFields: [{manager: deckhand-hold, operation: Update, apiVersion: GROUP, fieldsType: FieldsV1, fieldsV1: " +
			"{'f:spec': {" + fields + "}}}]}"
	}
	windows := func(list ...string) string { return "spec: {syncWindows: [" + strings.Join(list, ", ") + "]}" }
	const (
		own    = `{kind: deny, schedule: "* * * * *", duration: 24h, applications: [shop, "deckhand:argocd"], manualSync: true}`
		theirs = `{kind: deny, schedule: "* * * * *", duration: 24h, applications: [shop], manualSync: true}`
		office = `{kind: allow, schedule: "0 9 * * *", duration: 8h, applications: ["*"]}`
	)
	ownWith := func(from, to string) string { return strings.Replace(own, from, to, 1) }
	for path, writes := range map[string][]write{
		"argoproj.io/v1alpha1/applications": {
			{refused, automated("prune: true")}, {refused, automated("selfHeal: false")}, {refused, automated("selfHeal: null")},
			{allowed, "metadata: {annotations: {argocd.argoproj.io/refresh: normal}}"},
			{allowed, automated("enabled: false")}, {allowed, automated("enabled: null")},
			{byOldBot, automated("selfHeal: false")}, {allowed, automated("selfHeal: true")},
			{byPerson, automated("enabled: false, selfHeal: false")},
			{refused, automated("enabled: true")}, {refused, automated("enabled: null")}, {refused, automated("selfHeal: true")},
			{refused, claim("'f:syncPolicy': {'f:automated': {'f:enabled': {}}}")},
			{refused, claim("'f:syncPolicy': {'f:automated': {'f:selfHeal': {}}}")},
			{byPerson, "spec: {syncPolicy: {automated: null}}"}, {refused, automated("")}, {refused, automated("enabled: false")},
		},
		"argoproj.io/v1alpha1/appprojects": {
			{refused, `spec: {sourceRepos: ["*"]}`}, {refused, windows(theirs)}, {refused, windows(ownWith("deny", "allow"))},
			{refused, windows(ownWith("shop", `"*"`))}, {refused, windows(ownWith("24h", "1m"))},
			{refused, windows(ownWith("manualSync: true", `namespaces: ["*"]`))},
			{allowed, windows(own)}, {allowed, "spec: {syncWindows: null}"},
			{byPerson, windows(theirs, ownWith("manualSync", "timeZone: UTC, manualSync"))},
			{refused, "spec: {syncWindows: null}"}, {refused, windows(own)}, {allowed, windows(theirs)},
			{byPerson, windows(office)},
			{refused, windows(office, own)}, {allowed, windows(office, ownWith(", manualSync: true", ""))}, {allowed, windows(office)},
		},
		"helm.toolkit.fluxcd.io/v2/helmreleases": {
			{refused, "spec: {values: {image: x}}"}, {refused, "spec: {serviceAccountName: x}"},
			{allowed, "spec: {suspend: true}"}, {allowed, "spec: {suspend: null}"},
			{byPerson, "spec: {suspend: true}"}, {refused, "spec: {suspend: false}"}, {refused, "spec: {suspend: null}"},
			{refused, claim("'f:suspend': {}")},
		},
	} {
		cut := strings.LastIndex(path, "/")
		group, resource := path[:cut], path[cut+1:]
		t.Run(resource, func(t *testing.T) {
			send := func(client kubernetes.Interface, manager, patch string, dryRun ...string) error {
				body, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(patch, "GROUP", group)))
				must(t, err)
				request := client.CoreV1().RESTClient().Patch(types.MergePatchType).Param("fieldManager", manager).Body(body).
					AbsPath("/apis", group, "namespaces", owners.Name, resource, "shop")
				for _, value := range dryRun {
					request.Param("dryRun", value)
				}
				return request.Do(t.Context()).Error()
			}
			isRefusal := func(err error) bool {
				return err != nil && strings.Contains(err.Error(), "denied request: Deckhand may")
			}
			kubetest.Eventually(t, "the policy to be in force", func() bool {
				return isRefusal(send(r.bot, "deckhand-hold", writes[0].patch, metav1.DryRunAll))
			})
			for _, each := range writes {
				if manager, byOthers := map[int]string{byPerson: "kubectl-edit", byOldBot: "deckhand-hold"}[each.outcome]; byOthers {
					must(t, send(owners.Client, manager, each.patch))
				} else if err := send(r.bot, "deckhand-hold", each.patch); each.outcome == refused && !isRefusal(err) ||
					each.outcome == allowed && err != nil {
					t.Errorf("%s: got %v", each.patch, err)
				}
			}
		})
	}
}
