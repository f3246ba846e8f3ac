package catalog

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

func TestJobsAndNodesAreListedOnlyWhileTheyFail(t *testing.T) {
	t.Parallel()
	ns := kubetest.New(t)
	node := ns.AddNode("1", "1Gi")
	const spec = `{backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: app, image: "shop/app:%s"}]}}}`
	ns.Apply(fmt.Sprintf(`{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly},
 spec: {schedule: "0 2 1 1 *", jobTemplate: {spec: `+spec+`}}}`, "1"))
	cronJob, err := ns.Client.BatchV1().CronJobs(ns.Name).Get(t.Context(), "nightly", metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	owner := fmt.Sprintf("{apiVersion: batch/v1, kind: CronJob, name: nightly, uid: %s, controller: true}", cronJob.UID)
	run := func(name, owner, tag string) {
		ns.Apply(fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s, ownerReferences: [%s]}, spec: `+spec+`}`, name, owner, tag))
	}
	run("nightly-1", owner, "1-crash")
	run("migrate", "", "1-crash")
	c := startWith(t, ns.Config, ns.Name, kube.Options{Integrations: []actions.Integration{actions.IntegrationJobs, actions.IntegrationNodes}})

	list := func(q Query) func() []Entry { return func() []Entry { return c.List(q) } }
	awaitEntries(t, "Job migrate 0/1!, CronJob nightly 0/0!", list(Query{}))
	run("nightly-2", owner, "1")
	awaitEntries(t, "Job migrate 0/1!", list(Query{}))
	awaitEntries(t, "Job migrate 0/1!, CronJob nightly 0/0!", list(Query{Kinds: actions.Kinds(actions.RunsToEnd)}))
	if verdict := c.Find(Query{Text: "nightly"})[0].Verdict; verdict.Level != health.Progressing || verdict.Code != health.RunningAgain {
		t.Errorf("while the run after a failed one is under way, the verdict is %+v", verdict)
	}
	awaitEntries(t, "Job nightly-1 0/1!, Job nightly-2 0/1", list(Query{Kinds: []actions.Kind{actions.KindJob}, Text: "nightly"}))

	if err := ns.Nodes.SetPressure(t.Context(), node, corev1.NodeDiskPressure, true); err != nil {
		t.Fatal(err)
	}
	awaitEntries(t, "Job migrate 0/1!, Node "+node+" 0/0!", list(Query{VisibleNode: func(name string) bool { return name == node }}))
	if found := c.Find(Query{Kinds: actions.Kinds(actions.HostsPods), Text: node}); len(found) > 0 {
		t.Errorf("a query that names no visible node finds %v", found)
	}
}
