package realnode

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// drain empties the only node of the shop's pods. The bot's own are out of its reach, and stay. It comes last, since nothing can start
// while the node is cordoned.
func (s *site) drain(t *testing.T) {
	s.grant(t, slack.Alice, slack.Bob)
	s.upgrade(t, "helm upgrade deckhand deploy/chart -n deckhand --wait --reset-then-reuse-values "+
		"--set integrations.nodes=true --set policy.existingSecret=policy --set-json 'channels=[]'")
	// Pods of earlier parts may still be stopping, and would make the count unsure.
	s.shell(t, "kubectl -n "+shop+" delete deployments,cronjobs,jobs --all")
	eventually(t, time.Second, func() error {
		if left := s.shell(t, "kubectl -n "+shop+" get pods -o name"); left != "" {
			return fmt.Errorf("these remain: %s", left)
		}
		return nil
	})
	evicted, bots := s.deploy(t, workload{name: "lodger"}), s.botPods(t)

	alice := s.as(t, slack.Alice)
	alice.say("/kube drain " + nodeName)
	alice.click("Confirm", "Evicts 1 pod")
	// The replacement has no other node to go to.
	alice.expect("Stalled · Drain "+nodeName, "1 of 1 pod evicted; the pods that Deckhand can see are gone", "unschedulable", "[Uncordon]")
	// What the card has said must be so already. A kubelet marks a pod as ended once its containers have stopped, and deletes it just after.
	pod, err := s.Client.CoreV1().Pods(shop).Get(t.Context(), evicted.Name, metav1.GetOptions{})
	ended := err == nil && (pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed)
	if !ended && !apierrors.IsNotFound(err) {
		t.Errorf("after the drain, %s is %s (%v), want it ended or gone", evicted.Name, pod.Status.Phase, err)
	}
	if cordoned := s.shell(t, "kubectl get node "+nodeName+" -o jsonpath={.spec.unschedulable}"); cordoned != "true" {
		t.Errorf("the node's unschedulable is %q after the drain", cordoned)
	}
	if stayed := survivors(bots, s.botPods(t)); stayed != len(bots) {
		t.Errorf("%d of the bot's %d pods stayed", stayed, len(bots))
	}
	alice.askUntil("/kube list lodger", "⚠️ lodger 0/1 ready, no node fits")

	alice.say("/kube uncordon " + nodeName)
	alice.expect("Done", "Uncordon "+nodeName)
	s.awaitPods(t, "lodger", 1, isReady)
	alice.askUntil("/kube list lodger", "✅ lodger 1/1 ready")
}
