package realnode

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// jobSpec is that of a Job that tries once. Pod has further YAML fields, and each script gets a container: app, then mesh.
func jobSpec(pod string, scripts ...string) string {
	var containers []string
	for i, script := range scripts {
		name := []string{"app", "mesh"}[i]
		containers = append(containers, fmt.Sprintf("{name: %s, image: %q, command: [sh, -c, %q]}", name, WorkloadImage, script))
	}
	return fmt.Sprintf("{backoffLimit: 0, template: {spec: {restartPolicy: Never, terminationGracePeriodSeconds: 2, containers: [%s], %s}}}",
		strings.Join(containers, ", "), pod)
}

// applyBatch makes a Job or a CronJob, which is deleted with its pods when the test ends.
func (s *site) applyBatch(t *testing.T, kind, name, spec string) {
	t.Helper()
	const manifest = "---\n{apiVersion: batch/v1, kind: %s, metadata: {name: %s}, spec: %s}"
	check(t, cluster.Apply(t.Context(), s.Config, shop, fmt.Appendf(nil, manifest, kind, name, spec)))
	t.Cleanup(func() {
		_, _ = s.try(context.Background(), "kubectl -n "+shop+" delete --wait=false "+kind+" "+name) // It only frees room.
	})
}

// askUntil repeats a command that only reads, until its answer has all the texts. Some troubles take a while to count as stuck.
func (p *person) askUntil(line string, texts ...string) {
	p.t.Helper()
	eventually(p.t, 3*time.Second, func() error {
		p.say(line)
		answer := p.await("is private", slack.Message.Ephemeral).String()
		for _, text := range texts {
			if !strings.Contains(answer, text) {
				return fmt.Errorf("the answer lacks %q:\n%s", text, answer)
			}
		}
		return nil
	})
}

// jobRuns runs a CronJob that fails, and again once it is mended.
func (s *site) jobRuns(t *testing.T) {
	cronJob := func(script string) {
		s.applyBatch(t, "CronJob", "report", `{schedule: "0 2 1 1 *", jobTemplate: {spec: `+jobSpec("", script)+`}}`)
	}
	cronJob("echo no such table; exit 3")
	s.upgrade(t, "helm upgrade deckhand deploy/chart -n deckhand --wait --reset-then-reuse-values --set 'runnableCronJobs={report}'")
	alice := s.as(t, slack.Alice)
	alice.say("/kube run report")
	alice.click("Confirm")
	alice.expect("Failed", "Run report", "exit code 3")
	alice.askUntil("/kube list report", "report failed its last run")
	alice.askUntil("/kube why report", "exit code 3", "no such table", "[Run again]")

	cronJob("echo sent")
	alice.say("/kube run report")
	alice.click("Confirm")
	alice.expect("Done", "Run report", "succeeded")
	alice.askUntil("/kube show cronjob/report", "✅ report is scheduled", "Last success")
}

// jobTroubles has two Jobs that Kubernetes calls active, and that will never end.
func (s *site) jobTroubles(t *testing.T) {
	s.applyBatch(t, "Job", "export", jobSpec("", "exit 3", "sleep 365d"))
	s.applyBatch(t, "Job", "backup", strings.Replace(jobSpec("volumes: [{name: key, secret: {secretName: backup-key}}]", "true"),
		"name: app,", "name: app, volumeMounts: [{name: key, mountPath: /key}],", 1))
	alice := s.as(t, slack.Alice)
	// The listing comes first, so that it has not been told by a diagnosis.
	alice.askUntil("/kube list export", "⚠️ export has not ended: a container has failed")
	alice.askUntil("/kube list backup", "⚠️ backup has not ended: cannot mount a volume")
	alice.askUntil("/kube why export", "⚠️", "exit code 3", "“mesh” keeps the pod running")
	alice.askUntil("/kube why backup", "⚠️", `secret "backup-key" not found`)
}
