package realnode

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// why asks once, since the first answer has to be the right one.
func (p *person) why(pod corev1.Pod, causes ...string) {
	p.t.Helper()
	p.say("/kube why " + pod.Labels["app"])
	answer := p.await("is private", slack.Message.Ephemeral).String()
	for _, cause := range causes {
		if !strings.Contains(answer, cause) {
			p.t.Errorf("the answer lacks %q", cause)
		}
	}
	for _, wrong := range []string{"Nothing is wrong", "still starting", "exit code 128", "ClusterDNS", string(pod.UID)} {
		if strings.Contains(answer, wrong) {
			p.t.Errorf("the answer holds %q", wrong)
		}
	}
}

// readyAgain is true of a container that looks well between its failures.
func readyAgain(c corev1.ContainerStatus) bool { return c.Ready && c.RestartCount > 1 }

func (s *site) whyCrashes(t *testing.T) {
	alice := s.as(t, slack.Alice)
	s.deploy(t, workload{name: "flaky"})
	// The crashes wait for a file, so that the card is Done first however slow the host is.
	const script = "until test -e /dev/shm/go; do sleep 2; done; sleep 30; exit 4"
	s.apply(t, workload{name: "flaky", container: fmt.Sprintf("command: [sh, -c, %q]", script)})
	alice.say("/rollout flaky")
	alice.expect("Done", "Follow flaky")

	pod := s.awaitPods(t, "flaky", 1, isReady)[0]
	s.inside(t, pod, "sh -c ': >/dev/shm/go'")
	alice.expect("Stalled", "Follow flaky", "exit code 4")
	alice.await("tells the asker", func(m slack.Message) bool { return m.ThreadTS != "" && slices.Contains(m.Pings.Users, slack.Alice) })
	s.awaitPods(t, "flaky", 1, readyAgain)
	alice.why(pod, "crash loop", "exit code 4")
}

func (s *site) whyLiveness(t *testing.T) {
	const probe = `livenessProbe: {exec: {command: ["false"]}, initialDelaySeconds: 20, failureThreshold: 1, timeoutSeconds: 60}`
	s.apply(t, workload{name: "probed", container: probe})
	s.as(t, slack.Alice).why(s.awaitPods(t, "probed", 1, readyAgain)[0], "again and again", "liveness probe")
}

func (s *site) whyMissingSecret(t *testing.T) {
	// The install page's values let a rollback change only the image, and this one removes a volume.
	s.upgrade(t, "helm upgrade deckhand deploy/chart -n deckhand --wait --reset-then-reuse-values --set allowTemplateChanges=true")
	const cause = `secret "front-tls" not found`
	alice := s.as(t, slack.Alice)
	served := s.deploy(t, workload{name: "front"})
	s.apply(t, workload{
		name: "front", container: "volumeMounts: [{name: tls, mountPath: /tls}]", pod: "volumes: [{name: tls, secret: {secretName: front-tls}}]",
	})
	alice.say("/rollout front")
	alice.expect("Stalled", cause, "[Roll back]")
	alice.why(served, cause)

	alice.click("Roll back", cause)
	alice.click("Confirm")
	alice.expect("Done", "Roll back front")
	if now := s.awaitPods(t, "front", 1, isReady)[0]; now.UID != served.UID {
		t.Errorf("%s serves, want %s still", now.Name, served.Name)
	}
}

func (s *site) whyMissingCommand(t *testing.T) {
	s.apply(t, workload{name: "typo", container: "command: [/srv/absent]"})
	pods := s.awaitPods(t, "typo", 1, func(c corev1.ContainerStatus) bool { return c.RestartCount > 0 })
	s.as(t, slack.Alice).why(pods[0], "cannot be started", "/srv/absent", "no such file")
}
