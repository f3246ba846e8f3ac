package deploy

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/deckhand-bot/deckhand/internal/sandbox/addons"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

const everyIntegration = "integrations.flux=true,integrations.argocd=true,integrations.keda=true,integrations.rollouts=true," +
	"integrations.helm=true,integrations.jobs=true,integrations.nodes=true,integrations.quotas=true," +
	"integrations.services=true,integrations.volumes=true,actions.expand=true," +
	"runnableCronJobs={nightly,gone},scalableKinds={clusters.db.example.com},podMetrics=true"

// noIntegration is how CHANGELOG.md says to keep the first release's rights.
const noIntegration = "integrations.flux=false,integrations.keda=false,integrations.rollouts=false," +
	"integrations.helm=false,integrations.jobs=false,integrations.quotas=false,integrations.services=false,integrations.volumes=false,"

// firstRelease is what the first release's default values granted.
var firstRelease = map[string]string{
	"shop": `get,list,watch,patch deployments.apps statefulsets.apps daemonsets.apps
		get,list,watch replicasets.apps
		list controllerrevisions.apps poddisruptionbudgets.policy pods.metrics.k8s.io verticalpodautoscalers.autoscaling.k8s.io
		get,list,watch,update horizontalpodautoscalers.autoscaling
		get,list,watch,delete pods
		list,watch events
		get pods/log
		create events.events.k8s.io pods/eviction
		get,update deployments/scale.apps statefulsets/scale.apps
		patch pods/resize`,
	"deckhand": "create,get,list,watch,update,delete configmaps leases.coordination.k8s.io",
}

// expand reads lines such as "get,list pods events".
func expand(namespace, lines string) []right {
	var all []right
	for line := range strings.Lines(lines) {
		words := strings.Fields(line)
		for verb := range strings.SplitSeq(words[0], ",") {
			for _, name := range words[1:] {
				resource, group, _ := strings.Cut(name, ".")
				all = append(all, right{namespace, verb, group, resource})
			}
		}
	}
	return all
}

func TestEachSwitchAddsOnlyItsOwnRights(t *testing.T) {
	t.Parallel()
	const (
		fluxReads = "get kustomizations.kustomize.toolkit.fluxcd.io helmreleases.helm.toolkit.fluxcd.io"
		fluxHolds = fluxReads + "\nlist,watch,patch helmreleases.helm.toolkit.fluxcd.io"
		marks     = "patch horizontalpodautoscalers.autoscaling"
		jobs      = "get,list,watch jobs.batch cronjobs.batch"
	)
	type grants = map[string]string // by namespace; "" is the cluster
	for values, added := range map[string]grants{
		"":                        nil,
		"allowImageRollback=true": nil,
		"integrations.flux=local": {"shop": fluxHolds + "\n" + marks},
		"integrations.flux=true":  {"shop": fluxHolds + "\n" + marks, "flux-system": fluxHolds},
		"integrations.flux=true,actions.hold=false": {"shop": fluxReads, "flux-system": fluxReads},
		"integrations.argocd=true":                  {"argocd": "get,list,watch,patch applications.argoproj.io appprojects.argoproj.io"},
		"integrations.keda=true":                    {"shop": "get,list,watch,patch scaledobjects.keda.sh"},
		"integrations.rollouts=true": {
			"shop": "get,list,watch,patch rollouts.argoproj.io\npatch rollouts/status.argoproj.io\nget,update rollouts/scale.argoproj.io",
		},
		"integrations.helm=true":                          {"shop": marks},
		"integrations.jobs=true":                          {"shop": jobs + "\npatch cronjobs.batch"},
		"integrations.jobs=true,runnableCronJobs=nightly": {"shop": jobs + "\npatch cronjobs.batch\ncreate jobs.batch"},
		"integrations.nodes=true":                         {"": "get,list,watch,patch nodes"},
		"integrations.nodes=true,actions.cordon=false":    {"": "get,list,watch nodes"},
		"integrations.quotas=true":                        {"shop": "list,watch resourcequotas\nlist limitranges"},
		"integrations.services=true":                      {"shop": "get,list services\nlist endpointslices.discovery.k8s.io"},
		"integrations.volumes=true":                       {"shop": "get,list persistentvolumeclaims"},
		"integrations.volumes=true,actions.expand=true":   {"shop": "get,list,watch,patch persistentvolumeclaims"},
		"viewKinds=certificates.cert-manager.io":          {"shop": "get,list certificates.cert-manager.io"},
		"scalableKinds=clusters.db.example.com": {
			"shop": "get,list,watch clusters.db.example.com\nget,update clusters/scale.db.example.com",
		},
	} {
		t.Run(values, func(t *testing.T) {
			t.Parallel()
			manifests, err := template(t, noIntegration+values)
			must(t, err)
			var want []right
			for _, each := range []grants{firstRelease, added} {
				for namespace, lines := range each {
					want = append(want, expand(namespace, lines)...)
				}
			}
			got := rights(t, manifests)
			if spare, lacking := missing(got, want), missing(want, got); len(spare)+len(lacking) > 0 {
				t.Errorf("it also grants %q, and lacks %q", spare, lacking)
			}
		})
	}
}

const addonObjects = `
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: auto}
spec:
  project: default
  source: {repoURL: "https://git.example.com/apps", path: shop}
  destination: {namespace: shop}
  syncPolicy: {automated: {selfHeal: true}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: manual}
spec: {project: default, destination: {namespace: shop}}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: web}
spec: {scaleTargetRef: {name: web}, triggers: [{type: cpu, metadata: {value: "50"}}]}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: api}
spec:
  selector: {matchLabels: {app: api}}
  strategy: {canary: {steps: [{pause: {}}]}}
  template: {metadata: {labels: {app: api}}, spec: {containers: [{name: app, image: "app:1"}]}}`

func cronJob(name string) string {
	return `
apiVersion: batch/v1
kind: CronJob
metadata: {name: ` + name + `}
spec:
  schedule: "0 0 29 2 *"
  jobTemplate:
    metadata: {labels: {team: shop}}
    spec:
      activeDeadlineSeconds: 600
      template: {spec: {restartPolicy: Never, containers: [{name: app, image: "app:1", args: [report]}]}}`
}

// TestIntegrationsAreConfined tries, with the bot's own token, what each integration opens and what lies beside it.
func TestIntegrationsAreConfined(t *testing.T) {
	t.Parallel()
	argo := kubetest.New(t)
	argo.InstallCRDs(addons.ArgoCD, addons.KEDA, addons.Rollouts)
	r := installFresh(t, everyIntegration+",actions.stop=true,actions.clear=true,channels={C012AB3CD},fluxNamespaces=null,argocdNamespace="+
		argo.Name)
	argo.Apply(addonObjects)
	r.apply(t, r.shop, addonObjects, cronJob("nightly"), cronJob("unlisted"), `{apiVersion: batch/v1, kind: Job, metadata: {name: once},
  spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: app, image: "app:1"}]}}}}`)
	r.stockClaim(t)

	const hold = "metadata: {labels: {kustomize.toolkit.fluxcd.io/reconcile: disabled}}"
	closedOnAll := []string{
		"metadata: {labels: {extra: x}}", "metadata: {annotations: {extra: x}}", "metadata: {finalizers: [example.com/hold]}",
	}
	inShop := "/namespaces/" + r.shop
	for _, each := range []struct {
		name, path   string
		open, closed []string
	}{
		{"application", "/apis/argoproj.io/v1alpha1/namespaces/" + argo.Name + "/applications/auto",
			[]string{"spec: {syncPolicy: {automated: {enabled: false}}}"},
			append(closedOnAll, hold, "spec: {source: {repoURL: x}}", "spec: {source: {targetRevision: x}}", "spec: {sources: [{repoURL: x}]}",
				"spec: {destination: {namespace: x}}", "spec: {project: x}", "operation: {sync: {revision: x}}", "status: {sync: {status: Synced}}",
				"spec: {syncPolicy: {automated: {prune: true}}}", "spec: {syncPolicy: {automated: null}}", "spec: {syncPolicy: {syncOptions: [x]}}")},
		{"manual_application", "/apis/argoproj.io/v1alpha1/namespaces/" + argo.Name + "/applications/manual", nil,
			[]string{"spec: {syncPolicy: {automated: {}}}", "spec: {syncPolicy: {automated: {selfHeal: false}}}"}},
		{"scaled_object", "/apis/keda.sh/v1alpha1" + inShop + "/scaledobjects/web",
			[]string{hold, "spec: {minReplicaCount: 0, maxReplicaCount: 9}", `metadata: {annotations: {autoscaling.keda.sh/paused-replicas: "0"}}`},
			append(closedOnAll, "spec: {triggers: [{type: cron, metadata: {}}]}",
				"spec: {scaleTargetRef: {name: x}}", "spec: {pollingInterval: 1}")},
		{"rollout", "/apis/argoproj.io/v1alpha1" + inShop + "/rollouts/api",
			[]string{hold, "spec: {paused: true}", `spec: {restartAt: "2026-01-01T00:00:00Z"}`},
			append(closedOnAll, "spec: {template: {spec: {containers: [{name: app, image: x}]}}}", "spec: {workloadRef: {name: x}}",
				"spec: {template: {metadata: {annotations: {extra: x}}}}", "spec: {strategy: {canary: {steps: []}}}")},
		{"rollout_status", "/apis/argoproj.io/v1alpha1" + inShop + "/rollouts/api/status",
			[]string{"status: {abort: true}", "status: {promoteFull: true}", "status: {currentStepIndex: 1, controllerPause: false}"},
			[]string{"status: {stableRS: x}", "status: {phase: Healthy}"}},
		{"cron_job", "/apis/batch/v1" + inShop + "/cronjobs/nightly",
			[]string{"spec: {suspend: true}"},
			append(closedOnAll, `spec: {schedule: "* * * * *"}`, "spec: {jobTemplate: {spec: {template: {spec: {serviceAccountName: x}}}}}")},
		{"job_stop", "/apis/batch/v1" + inShop + "/jobs/once",
			[]string{"spec: {activeDeadlineSeconds: 1}"},
			append(closedOnAll, "spec: {activeDeadlineSeconds: 9999}", "spec: {activeDeadlineSeconds: 1, suspend: false}",
				"spec: {parallelism: 9}")},
		{"claim", "/api/v1" + inShop + "/persistentvolumeclaims/data",
			[]string{"spec: {resources: {requests: {storage: 2Gi}}}"},
			append(closedOnAll, hold, "metadata: {finalizers: null}")},
		{"node", "/api/v1/nodes/" + argo.AddNode("1", "1Gi"),
			[]string{"spec: {unschedulable: true}"},
			append(closedOnAll, hold, "spec: {taints: [{key: x, effect: NoExecute}]}", "spec: {podCIDR: 10.1.0.0/24, podCIDRs: [10.1.0.0/24]}")},
	} {
		t.Run(each.name, func(t *testing.T) {
			try := func(patch string) error {
				body, err := yaml.YAMLToJSON([]byte(patch))
				must(t, err)
				return r.bot.CoreV1().RESTClient().Patch(types.MergePatchType).AbsPath(each.path).
					Param("dryRun", metav1.DryRunAll).Body(body).Do(t.Context()).Error()
			}
			kubetest.Eventually(t, "the admission policy", func() bool { return try(each.closed[0]) != nil })
			for _, patch := range slices.Concat(each.open, each.closed) {
				checkAdmission(t, patch, try(patch), slices.Contains(each.open, patch))
			}
		})
	}
	t.Run("job", r.tryJobs)
	t.Run("job_clear", func(t *testing.T) {
		try := func() error {
			return r.bot.BatchV1().Jobs(r.shop).Delete(t.Context(), "once", metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}})
		}
		kubetest.Eventually(t, "the admission policy", func() bool { return try() != nil })
		checkAdmission(t, "deleting a Job that has not failed", try(), false)
	})
}

func checkAdmission(t *testing.T, what string, err error, allowed bool) {
	t.Helper()
	if allowed && err != nil || !allowed && !strings.Contains(fmt.Sprint(err), "denied request: Deckhand may") {
		t.Errorf("%s: got %v, want allowed: %t", what, err, allowed)
	}
}

// tryJobs creates a CronJob's Job as the bot does, and then with one thing changed.
func (r *release) tryJobs(t *testing.T) {
	const label = "deckhand.dev/cronjob"
	try := func(from string, edit func(*batchv1.Job)) error {
		cron, err := r.Client.BatchV1().CronJobs(r.shop).Get(t.Context(), from, metav1.GetOptions{})
		must(t, err)
		job := &batchv1.Job{ObjectMeta: cron.Spec.JobTemplate.ObjectMeta, Spec: cron.Spec.JobTemplate.Spec}
		job.Name, job.Labels[label] = "by-hand", from
		job.Annotations = map[string]string{"cronjob.kubernetes.io/instantiate": "manual"}
		job.OwnerReferences = []metav1.OwnerReference{{APIVersion: "batch/v1", Kind: "CronJob", Name: from, UID: cron.UID, Controller: new(true)}}
		edit(job)
		_, err = r.bot.BatchV1().Jobs(r.shop).Create(t.Context(), job, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	}
	asItIs := func(*batchv1.Job) {}
	var err error
	defer func() {
		if t.Failed() {
			t.Logf("the Job as it is: %v", err)
		}
	}()
	kubetest.Eventually(t, "the policies to know the CronJob", func() bool {
		err = try("nightly", asItIs)
		return err == nil && try("nightly", func(job *batchv1.Job) { job.OwnerReferences = nil }) != nil && try("unlisted", asItIs) != nil
	})
	checkAdmission(t, "a CronJob that is not listed", try("unlisted", asItIs), false)
	for what, edit := range map[string]func(*batchv1.Job){
		"image":       func(job *batchv1.Job) { job.Spec.Template.Spec.Containers[0].Image = "app:2" },
		"arguments":   func(job *batchv1.Job) { job.Spec.Template.Spec.Containers[0].Args = nil },
		"environment": func(job *batchv1.Job) { job.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "X"}} },
		"account":     func(job *batchv1.Job) { job.Spec.Template.Spec.ServiceAccountName = "another" },
		"pod label":   func(job *batchv1.Job) { job.Spec.Template.Labels = map[string]string{"app": "web"} },
		"injector":    func(job *batchv1.Job) { job.Spec.Template.Annotations = map[string]string{"inject": "yes"} },
		"parallelism": func(job *batchv1.Job) { job.Spec.Parallelism = new(int32(500)) },
		"deadline":    func(job *batchv1.Job) { job.Spec.ActiveDeadlineSeconds = nil },
		"controller":  func(job *batchv1.Job) { job.Spec.ManagedBy = new("example.com/other") },
		"owner":       func(job *batchv1.Job) { job.OwnerReferences[0].UID = "another" },
		"no label":    func(job *batchv1.Job) { delete(job.Labels, label) },
		"annotation":  func(job *batchv1.Job) { job.Annotations["extra"] = "yes" },
	} {
		// Before 1.32, the API server drops managedBy.
		checkAdmission(t, what, try("nightly", edit), what == "controller" && r.Minor < 32)
	}
	if err := try("nightly", func(job *batchv1.Job) { job.Labels[label] = "gone" }); !strings.Contains(fmt.Sprint(err), "no params found") {
		t.Errorf("a listed CronJob that does not exist: got %v, want a refusal", err)
	}
}
