package deploy

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/addons"
	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// terminal is a folder with bin/deckhand and the file bot-token, for a person with a kubeconfig and a workspace.
type terminal struct {
	dir       string
	workspace *slack.Server
}

func openTerminal(t *testing.T, config *rest.Config, options slack.Options) terminal {
	t.Helper()
	options.RateMultiplier = 100
	options.Channels = append(options.Channels, slack.Channel{ID: channel, Name: "shop-ops"})
	workspace, err := slack.Start(options)
	must(t, err)
	t.Cleanup(workspace.Close)
	binary, err := botBinary()
	must(t, err)
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "bin"), 0o750))
	must(t, os.Symlink(binary, filepath.Join(dir, "bin", "deckhand")))
	must(t, os.WriteFile(filepath.Join(dir, "bot-token"), []byte(slack.BotToken+"\n"), 0o600))
	must(t, cluster.WriteKubeconfig(config, filepath.Join(dir, "kubeconfig")))
	return terminal{dir, workspace}
}

// run runs a shell's line. No token may be in what it prints.
func (term terminal) run(t *testing.T, line string) (stdout, stderr string, err error) {
	t.Helper()
	var out, notes strings.Builder
	cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
	cmd.Dir, cmd.Stdout, cmd.Stderr = term.dir, &out, &notes
	cmd.Env = []string{"KUBECONFIG=kubeconfig", "SLACK_API_URL=" + term.workspace.APIURL()}
	err = cmd.Run()
	if printed := out.String() + notes.String(); regexp.MustCompile(`xoxb-\w|eyJ`).MatchString(printed) {
		t.Errorf("%s printed a token:\n%s", line, printed)
	}
	if violations := term.workspace.Violations(); len(violations) > 0 {
		t.Errorf("%s broke Slack's rules: %v", line, violations)
	}
	return out.String(), notes.String(), err
}

func (term terminal) init(t *testing.T, flags string) (values, notes string) {
	t.Helper()
	values, notes, err := term.run(t, "SLACK_BOT_TOKEN_FILE=bot-token bin/deckhand init "+flags)
	if err != nil {
		t.Fatalf("%v\n%s", err, notes)
	}
	t.Logf("deckhand init %s\n%s%s", flags, notes, values)
	return values, notes
}

// documentedValues runs the install page's line of deckhand init, and returns the path of the file that it writes.
func documentedValues(t *testing.T, page string, config *rest.Config) string {
	t.Helper()
	term := openTerminal(t, config, slack.Options{})
	if _, notes, err := term.run(t, regexp.MustCompile(`(?m)^.*bin/deckhand init .*>values.yaml$`).FindString(page)); err != nil {
		t.Fatalf("%v\n%s", err, notes)
	}
	return filepath.Join(term.dir, "values.yaml")
}

func render(t *testing.T, values string) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "values.yaml")
	must(t, os.WriteFile(path, []byte(values), 0o600))
	return helm(t, "template", "deckhand", "chart", "-n", "deckhand", "--kube-version", "1.34.0", "-f", path)
}

// uncomment turns on every value that is commented out.
func uncomment(values string) string {
	return regexp.MustCompile(`(?m)^#(  |\w)`).ReplaceAllString(values, "$1")
}

// wantReach checks in which namespaces the values give the bot any right, and returns the rights.
func wantReach(t *testing.T, values string, want ...string) []right {
	t.Helper()
	manifests, err := render(t, values)
	must(t, err)
	granted := rights(t, manifests)
	var got []string
	for _, each := range granted {
		got = append(got, each.namespace)
	}
	if slices.Sort(got); !slices.Equal(slices.Compact(got), want) {
		t.Errorf("the bot gets rights in %q, want %q", slices.Compact(got), want)
	}
	return granted
}

// wantValues compares some keys of a values file with YAML.
func wantValues(t *testing.T, values, expected string) {
	t.Helper()
	var got, want map[string]any
	must(t, yaml.UnmarshalStrict([]byte(values), &got))
	must(t, yaml.Unmarshal([]byte(expected), &want))
	for key := range want {
		if !reflect.DeepEqual(got[key], want[key]) {
			t.Errorf("%s is %v, want %v", key, got[key], want[key])
		}
	}
}

// company is a cluster with two teams, Argo CD, Flux and an operator.
func company(t *testing.T) *kubetest.Env {
	t.Helper()
	env := kubetest.Another(t)
	apply := func(namespace string, documents ...string) {
		t.Helper()
		must(t, cluster.CreateNamespace(t.Context(), env.Client, namespace))
		manifests := []byte("---\n" + strings.Join(documents, "\n---\n"))
		var err error
		defer func() { must(t, err) }()
		kubetest.Eventually(t, "new kinds to be served", func() bool {
			err = cluster.Apply(t.Context(), env.Config, namespace, manifests)
			return !meta.IsNoMatchError(err) && !apierrors.IsNotFound(err)
		})
	}
	for _, addon := range []addons.Addon{addons.ArgoCD, addons.Flux} {
		must(t, addons.InstallCRDs(t.Context(), env.Config, addon))
	}
	const kind = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.db.example.com}
spec:
  group: db.example.com
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]s}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
    subresources: {scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}`
	const cronJob = `{apiVersion: batch/v1, kind: CronJob, metadata: {name: %s}, spec: {schedule: "0 2 1 1 *", jobTemplate: {spec: {template:
  {spec: {restartPolicy: Never, containers: [{name: app, image: "app:1"}]}}}}}}`
	const kustomization = `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps},
  spec: {interval: 1h, prune: false, sourceRef: {kind: GitRepository, name: apps}}}`
	byFlux := func(name, from string) string {
		return strings.Replace(workload("Deployment", name), "}", ", labels: {kustomize.toolkit.fluxcd.io/namespace: "+from+"}}", 1)
	}
	apply("default", fmt.Sprintf(kind, "Cache", "caches"), fmt.Sprintf(kind, "Shard", "shards"), fmt.Sprintf(kind, "Queue", "queues"))
	apply("shop", byFlux("web", "flux-system"), byFlux("cart", "long-gone"), fmt.Sprintf(cronJob, "nightly"),
		`{apiVersion: db.example.com/v1, kind: Cache, metadata: {name: main}}`,
		`{apiVersion: db.example.com/v1, kind: Shard, metadata: {name: main-0, ownerReferences:
  [{apiVersion: other.example.com/v1, kind: Ring, name: main, uid: main, controller: true}]}}`)
	apply("007", byFlux("ledger", "spies"), fmt.Sprintf(cronJob, "shred"), `{apiVersion: db.example.com/v1, kind: Queue, metadata: {name: q}}`)
	apply("spies", kustomization)
	apply("flux-system", kustomization, workload("Deployment", "controller"))
	apply("kube-system", workload("Deployment", "dns"), fmt.Sprintf(cronJob, "defrag"))
	const application = `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop}, spec: {project: x, destination: {}}}`
	apply("gitops", workload("Deployment", "argocd-server"), application)
	apply("team-apps", application)
	return env
}

// account returns the credentials of a new service account in shop, which the binding gives a role of Kubernetes' own.
func account(t *testing.T, env *kubetest.Env, name, binding, role string) *rest.Config {
	t.Helper()
	must(t, cluster.Apply(t.Context(), env.Config, "shop", fmt.Appendf(nil, `
apiVersion: v1
kind: ServiceAccount
metadata: {name: %[1]s}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: %s
metadata: {name: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[3]s}
subjects: [{kind: ServiceAccount, name: %[1]s, namespace: shop}]`, name, binding, role)))
	config, err := cluster.ServiceAccountConfig(t.Context(), env.Config, "shop", name)
	must(t, err)
	kubetest.Eventually(t, "the binding", func() bool {
		_, err := kubernetes.NewForConfigOrDie(config).AppsV1().Deployments("shop").List(t.Context(), metav1.ListOptions{})
		return err == nil
	})
	return config
}

func TestInit(t *testing.T) {
	t.Parallel()
	kubetest.Require(t, "helm")
	env := company(t)
	owner := account(t, env, "owner", "ClusterRoleBinding", "cluster-admin")
	audit, err := sandbox.NewAuditReader(env.Cluster.AuditLogPath, "system:serviceaccount:shop:owner")
	must(t, err)
	admin := openTerminal(t, owner, slack.Options{Channels: []slack.Channel{
		{ID: "C07OLDOPS01", Name: "old", Archived: true}, {ID: "C07SECRET01", Name: "secret", Private: true, HasBot: true},
		{ID: "C07TWIN0001", Name: "twin"}, {ID: "C07TWIN0002", Name: "twin"},
	}})

	t.Run("grants_only_what_was_asked", func(t *testing.T) {
		values, notes := admin.init(t, "--name prod --namespaces shop --channels '#Shop-Ops,#secret' --channels C0GIVEN --operators @oncall")
		wantValues(t, values, `{clusterName: prod, namespaces: [shop], channels: [`+channel+`, C07SECRET01, C0GIVEN],
operators: [`+slack.OnCall+`], argocdNamespace: gitops, applicationNamespaces: [team-apps], fluxNamespaces: [flux-system],
scalableKinds: [caches.db.example.com]}`)
		runs := right{"shop", "create", "batch", "jobs"}
		if slices.Contains(wantReach(t, values, "deckhand", "shop"), runs) || strings.Contains(notes, "Could not") {
			t.Error("the bot may start Jobs, or something went unseen")
		}
		wantValues(t, uncomment(values), "runnableCronJobs: [nightly]")
		if !slices.Contains(wantReach(t, uncomment(values), "deckhand", "flux-system", "gitops", "shop", "team-apps"), runs) {
			t.Error("with the comments removed, the bot may start no Job")
		}
	})
	t.Run("offers_namespaces", func(t *testing.T) {
		values, _ := admin.init(t, "--channels "+channel)
		if _, err := render(t, values); !strings.Contains(fmt.Sprint(err), "namespaces is empty") {
			t.Errorf("with no namespace chosen, Helm said %v", err)
		}
		wantValues(t, uncomment(values), `{namespaces: ["007", shop], runnableCronJobs: [nightly, shred]}`)
		wantReach(t, uncomment(values), "007", "deckhand", "flux-system", "gitops", "shop", "spies", "team-apps")
	})
	t.Run("lets_nobody_in_unasked", func(t *testing.T) {
		values, notes := admin.init(t, "--namespaces default")
		wantValues(t, values, `{fluxNamespaces: [flux-system, spies], scalableKinds: null}`)
		if _, err := render(t, values); !strings.Contains(fmt.Sprint(err), "Nobody could use") || !strings.Contains(notes, "--channels") {
			t.Errorf("with nobody named, Helm said %v", err)
		}
	})
	t.Run("every_namespace", func(t *testing.T) {
		values, _ := admin.init(t, "--namespaces '*' --channels "+channel)
		wantReach(t, values, "", "deckhand")
	})
	t.Run("says_what_it_could_not_see", func(t *testing.T) {
		developer := openTerminal(t, account(t, env, "developer", "RoleBinding", "view"), slack.Options{OrgWide: true})
		values, notes := developer.init(t, "--namespaces shop --channels '#shop-ops' --operators @oncall")
		for _, unseen := range []string{"applications.argoproj.io in all namespaces", "caches.db.example.com in shop", "flux-system exists"} {
			if !strings.Contains(values, unseen) || !strings.Contains(notes, unseen) {
				t.Errorf("the file or the notes do not name %s", unseen)
			}
		}
		wantValues(t, uncomment(values), "{runnableCronJobs: [nightly], argocdNamespace: null, scalableKinds: null}")
		wantReach(t, values, "deckhand", "shop")
		if _, notes := developer.init(t, ""); !strings.Contains(notes, "Could not see the namespaces") {
			t.Error("the notes do not say that other namespaces were hidden")
		}
	})
	t.Run("bad_input_prints_no_file", func(t *testing.T) {
		stranger := rest.AnonymousClientConfig(owner)
		stranger.BearerToken = "expired"
		must(t, cluster.WriteKubeconfig(stranger, filepath.Join(admin.dir, "expired")))
		const init = "SLACK_BOT_TOKEN_FILE=bot-token bin/deckhand init "
		for line, want := range map[string]string{
			init + "--namespaces shpo":                                   `no namespace "shpo"`,
			init + "--namespaces Shop --channels ops":                    `(?s)"Shop" is not a namespace.*"ops" is not a channel`,
			init + "--name 'Prod EU'":                                    "cannot name a cluster",
			init + "--context absent":                                    `no context "absent"`,
			init + "--channels '#private,#old,#twin'":                    `(?s)#private.*invite.*no channel #old.*C07TWIN0001 or C07TWIN0002`,
			init + "--operators @alice":                                  "no user group @alice",
			init + "--channels @oncall":                                  "not a channel",
			init + "--name " + slack.BotToken:                            "holds a Slack token",
			"bin/deckhand init --channels '#ops'":                        "need the bot token",
			"KUBECONFIG=expired bin/deckhand init":                       "Check that kubectl works",
			"KUBECONFIG=absent bin/deckhand init":                        "kubeconfig is missing",
			"SLACK_BOT_TOKEN=xoxb-1 bin/deckhand init --channels '#ops'": "invalid_auth",
		} {
			if values, notes, err := admin.run(t, line); err == nil || values != "" || !regexp.MustCompile(want).MatchString(notes) {
				t.Errorf("%s ended with %v, want %s:\n%s%s", line, err, want, notes, values)
			}
		}
	})
	t.Run("changes_nothing", func(t *testing.T) {
		// This one write proves that the log would show others.
		must(t, kubernetes.NewForConfigOrDie(owner).BatchV1().CronJobs("007").Delete(t.Context(), "shred", metav1.DeleteOptions{}))
		var writes []sandbox.Write
		kubetest.Eventually(t, "the audit log", func() bool {
			writes, err = audit.Writes()
			must(t, err)
			return slices.ContainsFunc(writes, func(w sandbox.Write) bool { return w.Name == "shred" })
		})
		if len(writes) != 1 {
			t.Errorf("deckhand init wrote: %v", writes)
		}
		for method := range admin.workspace.Calls() {
			if !slices.Contains([]string{"auth.test", "conversations.list", "usergroups.list"}, method) {
				t.Errorf("deckhand init called %s", method)
			}
		}
	})
}
