package owners

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

func TestWhichSwitchHoldsAnApplication(t *testing.T) {
	t.Parallel()
	const (
		automated = "spec: {syncPolicy: {automated: {}}}"
		retrying  = automated + ", operation: {initiatedBy: {automated: true}}"
		byHand    = "operation: {initiatedBy: {username: admin}}"
		ofSet     = "ownerReferences: [{kind: ApplicationSet, name: shops}]"
		held      = "spec: {syncWindows: [{kind: deny, applications: [shop, 'deckhand:argocd']}]}"
		namesake  = "spec: {syncWindows: [{kind: deny, applications: [shop, 'deckhand:team']}]}"
		switchOff = "spec: {syncPolicy: {automated: {enabled: false}}}"
	)
	windowsBy := func(manager string) string {
		return "metadata: {managedFields: [{manager: " + manager + ", fieldsV1: {'f:spec': {'f:syncWindows': {}}}}]}"
	}
	enabledBy := func(manager string) string {
		return "managedFields: [{manager: " + manager + ", fieldsV1: {'f:spec': {'f:syncPolicy': {'f:automated': {'f:enabled': {}}}}}}]"
	}
	declared := windowsBy("argocd-controller")
	for name, test := range map[string]struct {
		metadata, app, project string
		stance                 Stance
		kind                   SwitchKind
		obstacle               Obstacle
	}{
		"plain":                        {"", automated, "", CorrectsAtSync, DenyWindow, 0},
		"made by a set":                {ofSet, automated, "", CorrectsAtSync, DenyWindow, 0},
		"retrying":                     {"", retrying, "", Syncing, DenyWindow, 0},
		"retrying, and held":           {"", retrying, held, Held, DenyWindow, 0},
		"a namesake is held":           {"", automated, namesake, CorrectsAtSync, DenyWindow, 0},
		"synced by hand":               {"", byHand, "", Syncing, DenyWindow, SyncByHand},
		"by hand, through a hold":      {"", byHand, held, Syncing, DenyWindow, SyncByHand},
		"windows from Argo CD's pages": {"", automated, windowsBy("argocd-server"), CorrectsAtSync, DenyWindow, 0},
		"windows from Flux":            {"", automated, windowsBy("kustomize-controller"), CorrectsAtSync, AutoSync, 0},
		"declared windows":             {"", automated, declared, CorrectsAtSync, AutoSync, 0},
		"and made by a set":            {ofSet, automated, declared, CorrectsAtSync, AutoSync, MadeBySet},
		"and retrying":                 {"", retrying, declared, Syncing, AutoSync, SyncUnderWay},
		"and declared to be enabled":   {enabledBy("argocd-controller"), automated, declared, CorrectsAtSync, AutoSync, SwitchInGit},
		"switched off by a hold":       {enabledBy(HoldManager), switchOff, "", Held, AutoSync, 0},
		"switched off by a person":     {enabledBy("kubectl-edit"), switchOff, "", Tolerates, DenyWindow, 0},
	} {
		owner := ofDeployment(t, tracked, 2, Usual("spec", "replicas"), func(Tool, types.NamespacedName) Config {
			return Config{
				Object: parse(t, fmt.Sprintf("{apiVersion: v1, kind: Application, %s, %s, metadata: {name: shop, namespace: argocd, %s}}",
					listsWeb, test.app, test.metadata)),
				Project: parse(t, "{apiVersion: v1, kind: AppProject, "+test.project+"}"),
			}
		})[0]
		if owner.Stance != test.stance || owner.Switch != test.kind || owner.Obstacle != test.obstacle {
			t.Errorf("%s: got the stance %d, the switch %q and the obstacle %d", name, owner.Stance, owner.Switch, owner.Obstacle)
		}
	}
}

func TestAComparisonOlderThanAWriteProvesNoMatch(t *testing.T) {
	t.Parallel()
	const written = tracked + ", managedFields: [{manager: deckhand, time: '2026-01-15T03:00:00Z', fieldsV1: {'f:spec': {}}}]"
	for compared, want := range map[string]bool{"2026-01-15T02:59:00Z": false, "2026-01-15T03:00:00Z": false, "2026-01-15T03:00:01Z": true} {
		owner := ofDeployment(t, written, 2, Usual("spec"), func(Tool, types.NamespacedName) Config {
			return Config{Object: parse(t, "{apiVersion: v1, kind: Application, status: {reconciledAt: '"+compared+"', "+
				"resources: [{group: apps, kind: Deployment, name: web, status: Synced}]}}")}
		})[0]
		if owner.Matches != want {
			t.Errorf("compared at %s: Matches = %t", compared, owner.Matches)
		}
	}
}

func TestOtherPeoplesWindows(t *testing.T) {
	t.Parallel()
	app := parse(t, "{apiVersion: v1, kind: Application, metadata: {name: shop}, spec: {destination: {name: prod, namespace: store}}}")
	const nightly = "schedule: '0 22 * * *', duration: 8h"
	threeAtNight := time.Date(2026, 1, 15, 3, 0, 0, 0, time.UTC)
	for windows, want := range map[string]bool{
		"{kind: deny, " + nightly + ", applications: ['sh*']}":                                     true,
		"{kind: deny, " + nightly + ", applications: [cart], namespaces: [store]}":                 true,
		"{kind: deny, " + nightly + ", applications: [cart], clusters: [prod], andOperator: true}": false,
		"{kind: deny, " + nightly + ", applications: [shop], timeZone: Asia/Tokyo}":                false,
		"{kind: allow, " + nightly + ", clusters: ['*']}":                                          false,
		"{kind: allow, schedule: '0 9 * * *', duration: 8h, clusters: ['*']}":                      true,
		"{kind: allow, schedule: '0 9 * * *', duration: 8h, clusters: [staging]}":                  false,
	} {
		project := parse(t, "{apiVersion: v1, kind: AppProject, spec: {syncWindows: ["+windows+"]}}")
		if got := windowsForbid(project, app, threeAtNight); got != want {
			t.Errorf("%s: got %t", windows, got)
		}
	}
}
