package realnode

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// TestChart shares one machine among its parts, since booting is slow. Each but upgrade_timer can also run alone.
func TestChart(t *testing.T) {
	if !*boot {
		t.Skip("run make test-node")
	}
	s := install(t)
	t.Run("install", s.tryIt)
	t.Run("doctor", s.doctor)
	t.Run("upgrade_and_policy", s.upgradeAndPolicy)
	t.Run("scale_restart_evict", s.scaleRestartEvict)
	t.Run("logs", s.logs)
	t.Run("log_search", s.logSearch)
	t.Run("time_zone", s.timeZone)
	t.Run("resize_applied", s.resizeApplied)
	t.Run("resize_restarted", s.resizeRestarted)
	t.Run("resize_held_back", s.resizeHeldBack)
	t.Run("resize_deferred", s.resizeDeferred)
	t.Run("resize_infeasible", s.resizeInfeasible)
	t.Run("why_crashes", s.whyCrashes)
	t.Run("why_liveness", s.whyLiveness)
	t.Run("why_missing_secret", s.whyMissingSecret)
	t.Run("why_missing_command", s.whyMissingCommand)
	t.Run("job_runs", s.jobRuns)
	t.Run("job_troubles", s.jobTroubles)
	t.Run("upgrade_timer", s.upgradeTimer)
	t.Run("drain", s.drain)
}

func (s *site) doctor(t *testing.T) {
	report := s.shell(t, commands(t, "If something is wrong")[0])
	t.Log(report)
	if !strings.Contains(report, channel) {
		t.Error("the doctor passed without a look at the channel")
	}
}

func (s *site) scaleRestartEvict(t *testing.T) {
	alice := s.as(t, slack.Alice)
	s.deploy(t, workload{name: "web"})
	alice.say("/scale web 2")
	alice.expect("Done", "1 → 2", "2/2 ready")
	first := s.awaitPods(t, "web", 2, isReady)

	alice.say("/restart web")
	alice.submit("Restart")
	alice.expect("Done", "Restart web", "2/2 ready")
	second := s.awaitPods(t, "web", 2, isReady)
	if n := survivors(first, second); n != 0 {
		t.Errorf("%d pods outlived the restart", n)
	}

	alice.say("/evict " + second[0].Name)
	alice.submit("Evict")
	alice.expect("Done", "Evict "+second[0].Name, "is ready")
	third := s.awaitPods(t, "web", 2, isReady)
	if survivors(second[:1], third) != 0 || survivors(second[1:], third) != 1 {
		t.Errorf("the eviction did not replace just %s", second[0].Name)
	}
}

func survivors(before, after []corev1.Pod) (n int) {
	for _, old := range before {
		if slices.ContainsFunc(after, func(pod corev1.Pod) bool { return pod.UID == old.UID }) {
			n++
		}
	}
	return n
}

func (s *site) logs(t *testing.T) {
	alice := s.as(t, slack.Alice)
	// The file outlives the container, so only the first run fails.
	const script = `if test -e /dev/shm/ran; then echo second run; sleep 365d; fi; echo first run >/dev/shm/ran; cat /dev/shm/ran; exit 3`
	s.apply(t, workload{name: "diary", container: fmt.Sprintf("command: [sh, -c, %q]", script)})
	s.awaitPods(t, "diary", 1, readyAfter(1))

	alice.say("/kube logs diary")
	if now := alice.expect("second run"); strings.Contains(now.String(), "first run") {
		t.Error("the log holds lines of the run before")
	}
	alice.say("/kube logs diary previous")
	if before := alice.expect("first run"); strings.Contains(before.String(), "second run") {
		t.Error("the previous log holds lines of this run")
	}
}

// logSearch merges the logs of two pods by the timestamps of a real runtime.
func (s *site) logSearch(t *testing.T) {
	const script = `echo all is well; echo ERROR card declined in $(hostname); echo till open; sleep 365d`
	s.deploy(t, workload{name: "till", container: fmt.Sprintf("command: [sh, -c, %q]", script)})
	s.shell(t, "kubectl -n "+shop+" scale deployment/till --replicas=2")
	pods := s.awaitPods(t, "till", 2, isReady)
	for _, pod := range pods {
		eventually(t, time.Second, func() error {
			_, err := s.try(t.Context(), "kubectl -n "+shop+" logs "+pod.Name+" | grep 'till open'")
			return err
		})
	}

	alice := s.as(t, slack.Alice)
	alice.say("/kube logs till since=1h grep=declined")
	found := alice.expect("2 matches in 2 pods", "declined in "+pods[0].Name, "declined in "+pods[1].Name)
	if strings.Contains(found.String(), "all is well") {
		t.Error("the search shows a line that does not match")
	}
	alice.say("/kube logs till since=1h grep=refunded")
	alice.expect("0 matches in 2 pods")
}

// timeZone needs the real image, which has none of the host's zone files.
func (s *site) timeZone(t *testing.T) {
	check(t, cluster.Apply(t.Context(), s.Config, shop, fmt.Appendf(nil, `
apiVersion: batch/v1
kind: CronJob
metadata: {name: yearly}
spec:
  schedule: 0 2 1 1 *
  timeZone: Europe/Berlin
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: %q}]}}}}`, WorkloadImage)))
	alice := s.as(t, slack.Alice)
	alice.say("/kube show cronjob/yearly")
	alice.expect("Europe/Berlin", "Next run")
}

func (s *site) upgradeAndPolicy(t *testing.T) {
	alice, bob := s.as(t, slack.Alice), s.as(t, slack.Bob)
	s.deploy(t, workload{name: "sale", kept: true})
	s.grant(t, slack.Alice)
	upgrade := commands(t, "Upgrades")
	last := len(upgrade) - 1
	// The image is built before the timer starts.
	s.follow(t, strings.Join(upgrade[:last], "\n")+"\necho $tag >tag")

	// The timer must outlast the upgrade, which replaces two pods in turn.
	lasts := (time.Minute + 4*s.installTime).Round(time.Second)
	s.timerEnds = time.Now().Add(lasts)
	alice.say(fmt.Sprintf("/scale sale 2 for %.0fs", lasts.Seconds()))
	alice.expect("Done", "1 → 2", "[Revert now]")
	s.upgrade(t, "tag=$(cat tag)\n"+upgrade[last]+" --set policy.existingSecret=policy --set-json 'channels=[]'")
	if time.Now().After(s.timerEnds) {
		t.Fatalf("the upgrade took over %s, so the timer proves nothing: run this on a quieter host", lasts)
	}
	s.awaitPods(t, "sale", 2, isReady)

	s.wantPulled(t, s.shell(t, "cat tag"))
	upgraded := s.botPods(t)
	bob.say("/kube show sale")
	bob.expect("No grant")
	s.grant(t, slack.Alice, slack.Bob)
	// The kubelet swaps the mounted file in its own time, and for each pod apart.
	for _, pod := range upgraded {
		eventually(t, 2*time.Second, func() error {
			_, err := s.try(t.Context(), "kubectl -n deckhand logs "+pod.Name+" | grep 'policy reloaded'")
			return err
		})
	}
	bob.say("/kube show sale")
	bob.expect("sale", "[Restart]")
	for _, pod := range s.botPods(t) {
		if survivors(upgraded, []corev1.Pod{pod}) == 0 || pod.Status.ContainerStatuses[0].RestartCount > 0 {
			t.Errorf("%s restarted, so it may not have reloaded the policy", pod.Name)
		}
	}
}

// upgrade runs a command that replaces the bot's pods, and waits until the old ones are gone.
func (s *site) upgrade(t *testing.T, command string) {
	t.Helper()
	old := s.botPods(t)
	s.follow(t, command)
	eventually(t, time.Second, func() error {
		if n := survivors(old, s.botPods(t)); n > 0 {
			return fmt.Errorf("%d of the bot's old pods remain", n)
		}
		return nil
	})
}

// upgradeTimer comes late, so that the other parts fill the wait.
func (s *site) upgradeTimer(t *testing.T) {
	if s.timerEnds.IsZero() {
		t.Fatal("no timer is armed: run upgrade_and_policy too")
	}
	time.Sleep(time.Until(s.timerEnds))
	s.as(t, slack.Alice).expect("Put back", "sale")
	s.awaitPods(t, "sale", 1, isReady)
}

// grant writes a policy that lets these people do everything, on the node too.
func (s *site) grant(t *testing.T, people ...string) {
	t.Helper()
	check(t, cluster.Apply(t.Context(), s.Config, home, fmt.Appendf(nil, `
apiVersion: v1
kind: Secret
metadata: {name: policy}
stringData:
  policy.yaml: |
    version: 1
    grants:
      - {people: [%[1]s], channels: [%[2]s], namespaces: [%[3]s], actions: ["*"]}
      - {people: [%[1]s], channels: [%[2]s], nodes: ["*"], actions: [cordon, drain]}`,
		strings.Join(people, ", "), channel, shop)))
}

func (s *site) botPods(t *testing.T) []corev1.Pod {
	t.Helper()
	list, err := s.Client.CoreV1().Pods(home).List(t.Context(), metav1.ListOptions{})
	check(t, err)
	return list.Items
}
