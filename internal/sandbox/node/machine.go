package node

import (
	"context"
	"fmt"
	"maps"
	"net/http/httptest"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationapply "k8s.io/client-go/applyconfigurations/coordination/v1"
	"k8s.io/client-go/util/retry"
)

// Taint is the key of the NoSchedule taint on added nodes. Its value is the node's name.
const Taint = prefix + "reserved"

const (
	loopback     = "127.0.0.1"
	leaseRenewal = 10 * time.Second
)

// machine is one simulated node.
type machine struct {
	allocatable corev1.ResourceList
	down        bool
}

// AddNode registers a further node. It carries [Taint], so that only pods that
// ask for it, by spec.nodeName or a toleration, use up its room.
func (s *Simulator) AddNode(ctx context.Context, name string, cpu, memory resource.Quantity) error {
	return s.register(ctx, name, cpu, memory, []corev1.Taint{{Key: Taint, Value: name, Effect: corev1.TaintEffectNoSchedule}})
}

// RemoveNode deletes a node. Kubernetes collects its pods about a minute later.
func (s *Simulator) RemoveNode(ctx context.Context, name string) error {
	if err := s.setDown(name, true); err != nil {
		return err
	}
	s.mu.Lock()
	delete(s.machines, name)
	s.mu.Unlock()
	return s.client.CoreV1().Nodes().Delete(ctx, name, metav1.DeleteOptions{})
}

// SetReady takes a node down or brings it back. While it is NotReady its pods
// are unready, and none of them starts, stops, is resized or has logs.
func (s *Simulator) SetReady(ctx context.Context, name string, ready bool) error {
	if err := s.setDown(name, !ready); err != nil {
		return err
	}
	return publishCondition(ctx, s.client, name, corev1.NodeReady, ready)
}

func (s *Simulator) setDown(name string, down bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	m, ok := s.machines[name]
	if !ok {
		return fmt.Errorf("no simulated node is named %q: there are %v", name, slices.Sorted(maps.Keys(s.machines)))
	}
	m.down = down
	for key, p := range s.pods {
		if p.machine == m {
			s.podQueue.Add(key)
		}
	}
	return nil
}

func (s *Simulator) register(ctx context.Context, name string, cpu, memory resource.Quantity, taints []corev1.Taint) error {
	room := corev1.ResourceList{corev1.ResourceCPU: cpu, corev1.ResourceMemory: memory, corev1.ResourcePods: resource.MustParse("500")}
	nodes := s.client.CoreV1().Nodes()
	_, err := nodes.Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelOSStable: "linux", corev1.LabelHostname: name}},
		Spec:       corev1.NodeSpec{Taints: taints},
		Status: corev1.NodeStatus{
			Capacity:        room,
			Allocatable:     room,
			Conditions:      healthyConditions(),
			Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: loopback}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: portOf(s.secure)}},
			NodeInfo:        corev1.NodeSystemInfo{OperatingSystem: "linux", KubeletVersion: "v" + s.version.String()},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("register node %s: %w", name, err)
	}
	s.mu.Lock()
	s.machines[name] = &machine{allocatable: room}
	s.mu.Unlock()

	// Admission taints a new node as not ready. Lifting that here saves waiting for the controller.
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node, err := nodes.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		node.Spec.Taints = taints
		_, err = nodes.Update(ctx, node, metav1.UpdateOptions{})
		return err
	})
}

func (s *Simulator) renewLeases(ctx context.Context) {
	s.mu.Lock()
	names := slices.Collect(maps.Keys(s.machines))
	s.mu.Unlock()
	for _, name := range names {
		lease := coordinationapply.Lease(name, corev1.NamespaceNodeLease).WithSpec(
			coordinationapply.LeaseSpec().WithHolderIdentity(name).WithLeaseDurationSeconds(40).WithRenewTime(metav1.NowMicro()))
		// A node survives four missed renewals, so the next round is retry enough.
		_, _ = s.client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Apply(ctx, lease, metav1.ApplyOptions{
			FieldManager: "kubelet", Force: true,
		})
		s.reportAgain(ctx, name)
	}
}

// reportAgain makes a node ready that the node controller has lost sight of, as it can when the API server restarts.
func (s *Simulator) reportAgain(ctx context.Context, name string) {
	node, err := s.client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	isUnknown := func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionUnknown
	}
	s.mu.Lock()
	up := s.machines[name] != nil && !s.machines[name].down
	s.mu.Unlock()
	if err == nil && up && slices.ContainsFunc(node.Status.Conditions, isUnknown) {
		node.Status.Conditions = healthyConditions()
		_, _ = s.client.CoreV1().Nodes().UpdateStatus(ctx, node, metav1.UpdateOptions{}) // the next round tries again
	}
}

func portOf(server *httptest.Server) int32 {
	return int32(netip.MustParseAddrPort(server.Listener.Addr().String()).Port())
}
