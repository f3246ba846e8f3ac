package deploy

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

const channel = "C012AB3CD"

// stop is one use of the bot. Each move is a button's label, "submit", or a form's LABEL=VALUE.
type stop struct {
	action, command string
	moves           []string
	// outcome is on the last message. WEB stands for a pod of the Deployment web.
	outcome string
}

func stops() []stop {
	submit, confirm := []string{"submit"}, []string{"Confirm"}
	all := []stop{
		{"view", "list", nil, "workloads"},
		{"view", "events web", nil, "Scaled up"},
		{"view", "rollout history db", nil, "Revision 1"},
		{"logs", "logs db-0", nil, "[Share"},
		{"scale", "scale web 2", nil, "Done"},
		{"scale", "scale db 2", nil, "Done"},
		{"restart", "restart web", submit, "Done"},
		{"restart", "restart db", submit, "Done"},
		{"restart", "restart agent", submit, "Done"},
		{"view", "pod WEB", nil, "Rolls Deployment"},
		{"pause", "pause web", nil, "Done"},
		{"pause", "resume web", nil, "Done"},
		{"autoscale", "hpa cart max=4", nil, "3 → 4"},
		{"evict", "evict guarded-0", submit, "keep-one"},
		{"evict", "evict db-1", submit, "Done"},
		{"delete", "delete pod/db-1", submit, "Done"},
		{"delete-now", "delete pod/db-0", []string{"Grace period=Delete without waiting", "submit"}, "Done"},
		{"resize", "resize web cpu=20m memory=32Mi/120Mi", confirm, "Done"},
		{"make-permanent", "resize db cpu=20m", []string{"Confirm", "Make permanent", "Confirm"}, "Done · Make the size of db permanent"},
		{"rollback", "rollout undo db", confirm, "Done"},
		{"freeze", "freeze SHOP for 1s", nil, "Lifted"},
	}
	for _, kind := range []string{"deploy", "sts", "ds", "hpa"} {
		all = append(all, stop{"delete-workload", "delete " + kind + "/old-" + kind, []string{"Name=old-" + kind, "submit"}, "Done"})
	}
	return append(all, integrationStops()...)
}

// TestEverythingOn tours an install with every value that adds a right.
func TestEverythingOn(t *testing.T) {
	t.Parallel()
	const policy = `policy.inline=version: 1
grants: [{people: members, channels: ` + channel + `, namespaces: "*", actions: "*"}]
kubernetesCheck: {enabled: true}`
	r := installFresh(t, everythingOn, "--set-literal", policy)
	r.apply(t, r.shop, `
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: alice}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: User, name: alice@example.com}]`)
	r.tour(t)
}

// tour runs the real bot with the release's settings and token, uses every action that is switched
// on, and then compares the calls that it made with the rights that it has.
func (r *release) tour(t *testing.T) {
	t.Helper()
	r.stock(t)
	r.stockIntegrations(t)
	workspace, err := slack.Start(slack.Options{RateMultiplier: 100, Channels: []slack.Channel{{ID: channel, Name: "shop-ops", HasBot: true}}})
	must(t, err)
	t.Cleanup(workspace.Close)
	dir := t.TempDir()
	settings := r.settings(t, dir)
	settings["SLACK_API_URL"], settings["DECKHAND_SLACK_RATE_MULTIPLIER"] = workspace.APIURL(), "100"
	settings["KUBECONFIG"], settings["DECKHAND_LISTEN"] = filepath.Join(dir, "kubeconfig"), ""
	proxy, err := sandbox.StartProxy(r.token, settings["KUBECONFIG"])
	must(t, err)
	t.Cleanup(proxy.Close)
	binary, err := botBinary()
	must(t, err)
	bot, err := sandbox.StartBot(t.Context(), binary, settings)
	must(t, err)
	t.Cleanup(bot.Kill)
	must(t, workspace.WaitConnected(t.Context(), 1))
	visit := visitor{release: r, workspace: workspace, seat: workspace.As(slack.Alice, channel)}

	t.Run("actions_work", func(t *testing.T) {
		off := strings.Split(settings["DECKHAND_DISABLED_ACTIONS"], ",")
		for _, each := range stops() {
			switch {
			case each.action == "make-permanent" && slices.Contains(off, "resize"):
				// A deploy makes the revision that the next stop rolls back.
				must(t, r.Client.AppsV1().RESTClient().Patch(types.StrategicMergePatchType).Namespace(r.shop).Resource("statefulsets").Name("db").
					Body([]byte(`{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"app:2"}]}}}}`)).Do(t.Context()).Error())
				must(t, cluster.WaitReady(t.Context(), r.Client, r.shop, "statefulset", "db"))
			case !slices.Contains(off, each.action):
				visit.make(t, each)
			}
		}
	})
	t.Run("alerts", func(t *testing.T) {
		// One alert is about failed changes, and a counter has no series before its first count.
		// A conflict is also what makes the bot read a scale.
		for name, path := range map[string]string{
			"web": "/apis/apps/v1/namespaces/%s/deployments/web", "db": "/apis/apps/v1/namespaces/%s/statefulsets/db",
			"api": "/apis/argoproj.io/v1alpha1/namespaces/%s/rollouts/api",
		} {
			visit.make(t, stop{command: "scale " + name + " 0", outcome: "[Confirm]"})
			must(t, r.Client.AppsV1().RESTClient().Patch(types.MergePatchType).AbsPath(fmt.Sprintf(path, r.shop)).
				Body([]byte(`{"spec":{"replicas":3}}`)).Do(t.Context()).Error())
			question, _ := visit.seat.Find("[Confirm]")
			_, err := visit.seat.Click(t.Context(), question, "Confirm")
			must(t, err)
			visit.await(t, 0, name+" was scaled in the meantime: expected 2, found 3")
		}
		checkAlerts(t, bot)
	})
	t.Run("no_spare_verb", func(t *testing.T) {
		kubetest.Eventually(t, "the bot to renew its lease and prune its journal", func() bool {
			made := calls(proxy.Requests())
			return slices.Contains(made, right{r.home, "update", "coordination.k8s.io", "leases"}) &&
				slices.Contains(made, right{r.home, "delete", "", "configmaps"})
		})
		must(t, bot.Stop(t.Context()))
		r.checkRights(t, calls(proxy.Requests()))
	})
}

func (r *release) stock(t *testing.T) {
	t.Helper()
	r.apply(t, r.shop, workload("StatefulSet", "db"), workload("DaemonSet", "agent"), workload("StatefulSet", "guarded"), autoscaler("cart"),
		workload("Deployment", "old-deploy"), workload("StatefulSet", "old-sts"), workload("DaemonSet", "old-ds"), autoscaler("old-hpa"), `
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: keep-one}
spec: {minAvailable: 1, selector: {matchLabels: {app: guarded}}}`)
	r.apply(t, r.home, `
apiVersion: v1
kind: ConfigMap
metadata: {name: deckhand-00000000000000000000, labels: {deckhand.dev/record: v1}}
data: {record.json: '{"version":1,"id":"00000000000000000000","created":"2020-01-01T00:00:00Z","state":"cancelled","closed":true}'}`)
	for name, kind := range map[string]string{"web": "deployment", "db": "statefulset", "guarded": "statefulset", "agent": "daemonset"} {
		must(t, cluster.WaitReady(t.Context(), r.Client, r.shop, kind, name))
	}
}

// settings are the pod's environment, with its Secrets written under dir as a kubelet would mount them.
func (r *release) settings(t *testing.T, dir string) sandbox.Settings {
	t.Helper()
	pod := objects[appsv1.Deployment](t, r.manifests, "Deployment")[0].Spec.Template.Spec
	mounts := map[string]string{}
	for _, mount := range pod.Containers[0].VolumeMounts {
		mounts[mount.Name] = filepath.Join(dir, mount.MountPath)
		must(t, os.MkdirAll(mounts[mount.Name], 0o700))
	}
	for _, volume := range pod.Volumes {
		if volume.Projected != nil {
			r.mount(t, dir, mounts[volume.Name], volume.Projected.Sources[0].Secret.Name, nil)
		} else {
			r.mount(t, dir, mounts[volume.Name], volume.Secret.SecretName, volume.Secret.Items)
		}
	}
	settings := sandbox.Settings{}
	for _, variable := range pod.Containers[0].Env {
		if settings[variable.Name] = variable.Value; strings.HasPrefix(variable.Value, "/") {
			settings[variable.Name] = filepath.Join(dir, variable.Value)
		}
	}
	return settings
}

// mount writes those keys of a Secret, or else all, into a folder. Paths inside the files are moved under root, as the files are.
func (r *release) mount(t *testing.T, root, folder, name string, items []corev1.KeyToPath) {
	t.Helper()
	secret, err := r.Client.CoreV1().Secrets(r.home).Get(t.Context(), name, metav1.GetOptions{})
	must(t, err)
	if items == nil {
		for key := range secret.Data {
			items = append(items, corev1.KeyToPath{Key: key, Path: key})
		}
	}
	for _, item := range items {
		content := strings.ReplaceAll(string(secret.Data[item.Key]), "/etc/deckhand", root+"/etc/deckhand")
		must(t, os.WriteFile(filepath.Join(folder, item.Path), []byte(content), 0o600))
	}
}

// visitor is the person who takes the tour.
type visitor struct {
	*release
	workspace *slack.Server
	seat      slack.Seat
}

func (v visitor) make(t *testing.T, s stop) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	command := strings.ReplaceAll(s.command, "SHOP", v.shop)
	if strings.Contains(command, "WEB") {
		pods, err := v.Client.CoreV1().Pods(v.shop).List(ctx, metav1.ListOptions{LabelSelector: "app=web"})
		must(t, err)
		for _, pod := range pods.Items {
			if pod.DeletionTimestamp == nil {
				command = strings.ReplaceAll(command, "WEB", pod.Name)
			}
		}
	}
	earlier := len(v.seat.Messages())
	_, err := v.seat.Command(ctx, "/kube "+command)
	must(t, err)
	for _, move := range s.moves {
		label, value, isField := strings.Cut(move, "=")
		if isField || move == "submit" {
			_, err = v.seat.WaitModal(ctx, "[Cancel]")
			must(t, err)
		}
		switch {
		case isField:
			err = v.seat.Fill(ctx, label, value)
		case move == "submit":
			_, err = v.seat.Submit(ctx)
		default:
			_, err = v.seat.Click(ctx, v.await(t, earlier, "["+label+"]"), label)
		}
		must(t, err)
	}
	v.await(t, earlier, s.outcome)
}

// await returns a message of the bot's that has the text, among those after the earlier ones.
func (v visitor) await(t *testing.T, earlier int, text string) (found slack.Message) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var messages []slack.Message
	err := v.workspace.Wait(ctx, func() bool {
		messages = v.seat.Messages()[earlier:]
		return slices.ContainsFunc(messages, func(m slack.Message) bool { found = m; return strings.Contains(m.String(), text) })
	})
	if err != nil {
		t.Fatalf("no message says %q, among:\n%v", text, messages)
	}
	return found
}
