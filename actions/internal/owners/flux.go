package owners

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// flux finds the Kustomization or the HelmRelease that applies the object.
func flux(object Subject, fields []Field, lookup Lookup) Owner {
	for _, tool := range []Tool{HelmRelease, Kustomization} {
		group, labels := tool.Resource().Group, object.GetLabels()
		ref := types.NamespacedName{Namespace: labels[group+"/namespace"], Name: labels[group+"/name"]}
		owner := Owner{Tool: tool, Kind: string(tool), Ref: ref, Claim: claimOf(object, fields, tool, ref.Name != "")}
		if owner.Claim == None {
			continue
		}
		if ref.Name != "" && ref.Namespace != "" {
			owner.readFlux(lookup(tool, ref).Object, object.Unstructured, fields)
		}
		switch position, policy := labelOf(tool).Position(object), object.GetAnnotations()[group+"/ssa"]; {
		case owner.Switch == Suspend: // An upgrade heeds none of these.
		case position == OffByDeckhand:
			owner.Stance = Held
		case position == OffByOthers:
			owner.Stance = HeldByOthers
		case strings.EqualFold(policy, "IfNotPresent"), strings.EqualFold(policy, "Ignore"):
			owner.Stance = Ignores
		}
		return owner
	}
	return Owner{}
}

// resourceSet finds the Flux Operator's ResourceSet that applies the object. It goes by the marks alone, and knows of no switch.
func resourceSet(object Subject, fields []Field, _ Lookup) Owner {
	const (
		group           = "resourceset.fluxcd.controlplane.io"
		defaultInterval = time.Hour
	)
	labels := object.GetLabels()
	ref := types.NamespacedName{Namespace: labels[group+"/namespace"], Name: labels[group+"/name"]}
	if ref.Name == "" {
		return Owner{}
	}
	claim := claimOf(object, fields, ResourceSet, true)
	return Owner{Tool: ResourceSet, Kind: string(ResourceSet), Ref: ref, Claim: claim, Interval: defaultInterval}
}

func (o *Owner) readFlux(config, object *unstructured.Unstructured, fields []Field) {
	// One with a kubeconfig applies to another cluster, so it is only a namesake of the owner.
	if config == nil || text(config.Object, "spec", "kubeConfig", "secretRef", "name") != "" {
		return
	}
	o.UID, o.Revision = config.GetUID(), Revision(config)
	o.Interval, _ = time.ParseDuration(text(config.Object, "spec", "interval")) // Zero stands for not known.
	o.Orphaned = hasOrphaned(config, object)
	rules := entries(config.Object, "spec", "ignore")
	if o.Tool == HelmRelease {
		rules = entries(config.Object, "spec", "driftDetection", "ignore")
	}
	var ignored []string
	for _, rule := range rules {
		if target, _, _ := unstructured.NestedStringMap(rule, "target"); selects(target, object) {
			ignored = append(ignored, texts(rule, "paths")...)
		}
	}
	switch {
	case o.Orphaned:
		o.Stance = Ignores
	case o.Tool == HelmRelease && suspend.Position(config) == OffByDeckhand:
		o.Stance, o.Switch = Held, Suspend
	case isTrue(config.Object, "spec", "suspend"):
		o.Stance = Suspended
	case o.Tool == HelmRelease && willRetry(config):
		o.Stance, o.Switch = Syncing, Suspend
		if declares(config, suspend.path...) {
			o.Obstacle = SwitchInGit
		}
	case o.Tool == HelmRelease && text(config.Object, "spec", "driftDetection", "mode") != "enabled":
		o.Stance = Tolerates
	case coveredBy(fields, ignored):
		o.Stance = Ignores
	default:
		o.Stance = Corrects
	}
}

// willRetry reports whether a HelmRelease will upgrade or roll back again with no new commit: its last attempt failed and it has not
// given up, or one is under way that it is set to repeat.
func willRetry(release *unstructured.Unstructured) bool {
	retries, _, _ := unstructured.NestedInt64(release.Object, "spec", "upgrade", "remediation", "retries")
	repeats := retries != 0 || text(release.Object, "spec", "upgrade", "strategy", "name") == "RetryOnFailure"
	return !hasCondition(release, "Stalled", "True") &&
		(hasCondition(release, "Released", "False") || repeats && hasCondition(release, "Ready", "Unknown"))
}

func hasCondition(object *unstructured.Unstructured, kind, status string) bool {
	return slices.ContainsFunc(entries(object.Object, "status", "conditions"), func(condition map[string]any) bool {
		return text(condition, "type") == kind && text(condition, "status") == status
	})
}

// ValuesDigest changes with a HelmRelease's values, which leave its revision as it is. It is empty for any other kind. A release that is
// suspended attempts nothing, so then only what stands in its own spec can tell.
func ValuesDigest(config *unstructured.Unstructured) string {
	if config.GetKind() != string(HelmRelease) {
		return ""
	}
	spec, _ := config.Object["spec"].(map[string]any)
	digest := fnv.New32a()
	// Go prints a map in the order of its keys.
	_, _ = fmt.Fprint(digest, spec["values"], spec["valuesFrom"], spec["chart"], spec["chartRef"],
		text(config.Object, "status", "lastAttemptedConfigDigest"))
	return fmt.Sprintf("%08x", digest.Sum32())
}

// hasOrphaned reports whether a Kustomization's inventory leaves the object out. A pass that is under way, or that failed to apply, has
// yet to list what it made, so its inventory proves nothing.
func hasOrphaned(config, object *unstructured.Unstructured) bool {
	status, _ := config.Object["status"].(map[string]any)
	applied := text(status, "lastAppliedRevision") == text(status, "lastAttemptedRevision") ||
		slices.ContainsFunc(entries(status, "conditions"), func(condition map[string]any) bool {
			return text(condition, "type") == "Ready" && text(condition, "reason") == "HealthCheckFailed"
		})
	if config.GetKind() != string(Kustomization) || status["inventory"] == nil || !applied {
		return false
	}
	id := strings.Join([]string{object.GetNamespace(), object.GetName(), object.GroupVersionKind().Group, object.GetKind()}, "_")
	return !slices.ContainsFunc(entries(status, "inventory", "entries"), func(entry map[string]any) bool { return text(entry, "id") == id })
}

// selects reports whether the target of a rule is sure to pick the object. Its values are anchored regular expressions. A target with
// any other key, such as a label selector, is taken not to: a needless question is better than a missing one.
func selects(target map[string]string, object *unstructured.Unstructured) bool {
	kind := object.GroupVersionKind()
	values := map[string]string{
		"group": kind.Group, "version": kind.Version, "kind": kind.Kind, "namespace": object.GetNamespace(), "name": object.GetName(),
	}
	for key, pattern := range target {
		value, known := values[key]
		if matches, err := regexp.MatchString("^(?:"+cmp.Or(pattern, ".*")+")$", value); !known || err != nil || !matches {
			return false
		}
	}
	return true
}

// Revision returns what a Kustomization, a HelmRelease or an Application last took from its source, or nothing.
func Revision(config *unstructured.Unstructured) string {
	return cmp.Or(
		text(config.Object, "status", "lastAttemptedRevision"), text(config.Object, "status", "lastAppliedRevision"),
		text(config.Object, "status", "sync", "revision"), strings.Join(texts(config.Object, "status", "sync", "revisions"), ", "),
	)
}
