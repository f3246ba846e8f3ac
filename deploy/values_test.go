package deploy

import (
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
)

const everythingOn = "allowTemplateChanges=true,kubernetesCheck=true,actions.delete-workload=true,actions.stop=true,actions.clear=true," +
	"actions.expand=true"

func TestRolesAreNarrow(t *testing.T) {
	t.Parallel()
	for _, values := range []string{"", everythingOn} {
		manifests, err := template(t, values)
		must(t, err)
		if wide := objects[rbacv1.ClusterRoleBinding](t, manifests, "ClusterRoleBinding"); len(wide) > 0 {
			t.Errorf("%q gives a cluster-wide right: %s", values, wide[0].Name)
		}
		for _, binding := range objects[rbacv1.RoleBinding](t, manifests, "RoleBinding") {
			if binding.RoleRef.Kind != "Role" {
				t.Errorf("%q binds the %s %s", values, binding.RoleRef.Kind, binding.RoleRef.Name)
			}
		}
		for _, each := range rights(t, manifests) {
			for _, word := range []string{"*", "secrets", "exec", "attach", "portforward", "serviceaccounts", "impersonate", "rbac"} {
				if strings.Contains(each.String(), word) {
					t.Errorf("%q grants %s", values, each)
				}
			}
			if isJournal := each.resource == "configmaps" || each.resource == "leases"; isJournal != (each.namespace == "deckhand") {
				t.Errorf("%q grants %s in %s", values, each, each.namespace)
			}
		}
	}
}

func TestSwitchesRemoveVerbs(t *testing.T) {
	t.Parallel()
	manifests, err := template(t, noIntegration+everythingOn)
	must(t, err)
	all := rights(t, manifests)
	const noTemplates = "allowTemplateChanges=false,"
	for _, each := range []struct{ values, disabled, removed string }{
		{"actions.logs=false", "logs", "get pods/log"},
		{
			"actions.scale=false", "scale",
			"get deployments/scale.apps, get statefulsets/scale.apps, update deployments/scale.apps, update statefulsets/scale.apps",
		},
		{"actions.autoscale=false", "autoscale", "update horizontalpodautoscalers.autoscaling"},
		{"actions.evict=false", "evict", "create pods/eviction, list poddisruptionbudgets.policy"},
		{"actions.delete=false", "delete,delete-now", "delete pods"},
		{
			"actions.delete-workload=false", "delete-workload",
			"delete daemonsets.apps, delete deployments.apps, delete horizontalpodautoscalers.autoscaling, delete statefulsets.apps",
		},
		{"actions.resize=false", "resize", "list pods.metrics.k8s.io, list verticalpodautoscalers.autoscaling.k8s.io, patch pods/resize"},
		{"kubernetesCheck=false", "", "create localsubjectaccessreviews.authorization.k8s.io"},
		// These share their verbs with another action, or have none.
		{"actions.delete-now=false,actions.freeze=false,actions.pause=false,actions.rollback=false", "delete-now,freeze,pause,rollback", ""},
		{noTemplates + "actions.restart=false", "make-permanent,restart,rollback", "patch daemonsets.apps, patch statefulsets.apps"},
		{
			noTemplates + "actions.restart=false,actions.pause=false", "make-permanent,pause,restart,rollback",
			"patch daemonsets.apps, patch deployments.apps, patch statefulsets.apps",
		},
	} {
		t.Run(each.values, func(t *testing.T) {
			t.Parallel()
			manifests, err := template(t, noIntegration+everythingOn+","+each.values)
			must(t, err)
			if got := strings.Join(missing(all, rights(t, manifests)), ", "); got != each.removed {
				t.Errorf("it removes %q, want %q", got, each.removed)
			}
			if got := setting(t, manifests, "DECKHAND_DISABLED_ACTIONS"); got != each.disabled {
				t.Errorf("it disables %q, want %q", got, each.disabled)
			}
		})
	}
}

func TestReadOnlyHasNoWritingVerbs(t *testing.T) {
	t.Parallel()
	manifests, err := template(t, "allowTemplateChanges=true,readOnly=true,"+everyIntegration)
	must(t, err)
	for _, each := range rights(t, manifests) {
		if each.namespace != "deckhand" && !slices.Contains([]string{"get", "list", "watch"}, each.verb) {
			t.Errorf("it grants %s", each)
		}
	}
	if got := setting(t, manifests, "DECKHAND_READ_ONLY"); got != "true" {
		t.Errorf("DECKHAND_READ_ONLY is %q", got)
	}
}

func setting(t *testing.T, manifests, name string) string {
	t.Helper()
	for _, variable := range objects[appsv1.Deployment](t, manifests, "Deployment")[0].Spec.Template.Spec.Containers[0].Env {
		if variable.Name == name {
			return variable.Value
		}
	}
	return ""
}

func TestBadValuesAreRefused(t *testing.T) {
	t.Parallel()
	for values, cause := range map[string]string{
		"namespace=shop":    "'namespace'",
		"namespaces=null":   "namespaces is empty",
		"namespaces={Shop}": "/namespaces/0",
		"join.user=hub":     "for a joining cluster",
		"join.enabled=true,join.user=hub,join.group=hubs":   "both set",
		"join.enabled=true,join.group=system:authenticated": "Kubernetes' own",
		"clusters.eu.namespaces={shop}":                     "needs a name",
		"clusterName=eu,clusters.eu.namespaces={shop}":      "List only the others",
		"clusterName=us,clusters.eu.channels={C012AB3CD}":   "clusters.eu.namespaces is empty",
		"clusterName=us,clusters.eu.namespaces={shop}":      "Nobody could use eu",
		"clusterName=us,clusters.eu.disabledActions=exec":   "'exec'",
		"clusterName=us,clusters.eu.kubeconfig=text":        "'kubeconfig'",
		"integrations.istio=true":                           "'istio'",
		"scalableKinds={secrets}":                           "/scalableKinds/0",
		"nodeOperators={U01ALICE}":                          "nodes are off",
		"integrations.jobs=false,runnableCronJobs=nightly":  "jobs are off",
		"integrations.keda=local":                           "/integrations/keda",
		"image.digest=latest":                               "/image/digest",
		"prometheusTenant=shop":                             "prometheusURL is empty",
		"prometheusClusterLabel=a-b":                        "/prometheusClusterLabel",
		"namespaces={shop,*}":                               "* beside other names",
		"channels={#ops}":                                   "/channels/0",
		"channels=null":                                     "Nobody could use the bot",
		"operators={alice}":                                 "/operators/0",
		"slack.existingSecret=":                             "slack.existingSecret is empty",
		"slack.existingSecret=Slack":                        "/slack/existingSecret",
		"slack.botToken=xoxb":                               "'botToken'",
		"actions.exec=true":                                 "'exec'",
		"actions.evict=no":                                  "/actions/evict",
		"admissionPolicy.enabled=null":                      "/admissionPolicy",
		"replicas=10":                                       "/replicas",
		"timeouts.approval=soon":                            "/timeouts/approval",
		"policy.existingSecret=policy":                      "policy is set together with channels",
		"policy.existingSecret=p,policy.inline=text":        "both set",

		"clusterName=us,clusters.eu.namespaces={shop},clusters.eu.nodeOperators={U01ALICE}": "nodes are off",
	} {
		t.Run(values, func(t *testing.T) {
			t.Parallel()
			if _, err := template(t, values); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("got %v, want a refusal that says %q", err, cause)
			}
		})
	}
}
