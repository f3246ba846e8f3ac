package realnode

import (
	"testing"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// small is a size of which cpu.max reads smallCPU, and memory.max smallMemory.
const (
	small       = "resources: {requests: {cpu: 100m, memory: 16Mi}, limits: {cpu: 500m, memory: 128Mi}}"
	smallCPU    = "50000 100000"
	smallMemory = "134217728"
)

func (s *site) resize(t *testing.T, arguments string) *person {
	t.Helper()
	alice := s.as(t, slack.Alice)
	alice.say("/resize " + arguments)
	alice.click("Confirm")
	return alice
}

func (s *site) resizeApplied(t *testing.T) {
	pod := s.deploy(t, workload{name: "worker", container: small})
	s.wantCgroup(t, pod, "cpu.max", smallCPU)
	s.wantCgroup(t, pod, "memory.max", smallMemory)

	s.resize(t, "worker cpu=200m/800m memory=32Mi/256Mi").expect("Done", pod.Name+": applied")
	s.wantCgroup(t, pod, "cpu.max", "80000 100000")
	s.wantCgroup(t, pod, "memory.max", "268435456")
	s.awaitPods(t, "worker", 1, readyAfter(0))
}

func (s *site) resizeRestarted(t *testing.T) {
	pod := s.deploy(t, workload{name: "jvm", container: small + ", resizePolicy: [{resourceName: memory, restartPolicy: RestartContainer}]"})
	alice := s.as(t, slack.Alice)
	alice.say("/resize jvm memory=32Mi/256Mi")
	alice.click("Confirm", "restart")
	alice.expect("Done", pod.Name+": applied")
	s.wantCgroup(t, pod, "memory.max", "268435456")
	s.awaitPods(t, "jvm", 1, readyAfter(1))
}

func (s *site) resizeHeldBack(t *testing.T) {
	pod := s.deploy(t, workload{name: "cache", container: small})
	s.inside(t, pod, "dd if=/dev/zero of=/dev/shm/ballast bs=1M count=60")
	alice := s.resize(t, "cache memory=16Mi/48Mi")
	alice.expect("Stalled", "held back", "48Mi desired, 128Mi applied")
	s.wantCgroup(t, pod, "memory.max", smallMemory)

	s.inside(t, pod, "rm /dev/shm/ballast")
	alice.expect("Done", pod.Name+": applied")
	s.wantCgroup(t, pod, "memory.max", "50331648")
	s.awaitPods(t, "cache", 1, readyAfter(0))
}

func (s *site) resizeDeferred(t *testing.T) {
	s.apply(t, workload{name: "neighbour", container: "resources: {requests: {cpu: 1}}"})
	pod := s.deploy(t, workload{name: "tenant", container: small})
	s.awaitPods(t, "neighbour", 1, isReady)
	alice := s.resize(t, "tenant cpu=1200m/1500m")
	alice.expect("Stalled", pod.Name+": Deferred")
	s.wantCgroup(t, pod, "cpu.max", smallCPU)

	s.remove(t.Context(), "neighbour")
	alice.expect("Done", pod.Name+": applied")
	s.wantCgroup(t, pod, "cpu.max", "150000 100000")
}

func (s *site) resizeInfeasible(t *testing.T) {
	pod := s.deploy(t, workload{name: "giant", container: small})
	alice := s.resize(t, "giant cpu=3/4")
	alice.expect("Failed", pod.Name+": Infeasible")
	s.wantCgroup(t, pod, "cpu.max", smallCPU)

	alice.click("Put the spec back")
	alice.click("Confirm")
	alice.expect("Done", "3 → 100m")
	s.wantCgroup(t, pod, "cpu.max", smallCPU)
}
