package node

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// SetPressure raises or lifts MemoryPressure, DiskPressure or PIDPressure. Kubernetes taints the
// node to match; no pod is evicted.
func (s *Simulator) SetPressure(ctx context.Context, name string, kind corev1.NodeConditionType, holds bool) error {
	return SetPressure(ctx, s.client, name, kind, holds)
}

// SetPressure is [Simulator.SetPressure] for whoever has only a client.
func SetPressure(ctx context.Context, client kubernetes.Interface, name string, kind corev1.NodeConditionType, holds bool) error {
	if kind != corev1.NodeMemoryPressure && kind != corev1.NodeDiskPressure && kind != corev1.NodePIDPressure {
		return fmt.Errorf("a kubelet reports no pressure named %q: use MemoryPressure, DiskPressure or PIDPressure", kind)
	}
	return publishCondition(ctx, client, name, kind, holds)
}

// publishCondition leaves the node's other conditions as they are.
func publishCondition(ctx context.Context, client kubernetes.Interface, name string, kind corev1.NodeConditionType, holds bool) error {
	condition, err := json.Marshal(nodeCondition(kind, holds))
	if err != nil {
		return err
	}
	_, err = client.CoreV1().Nodes().PatchStatus(ctx, name, fmt.Appendf(nil, `{"status":{"conditions":[%s]}}`, condition))
	return err
}

func healthyConditions() []corev1.NodeCondition {
	return []corev1.NodeCondition{
		nodeCondition(corev1.NodeMemoryPressure, false),
		nodeCondition(corev1.NodeDiskPressure, false),
		nodeCondition(corev1.NodePIDPressure, false),
		nodeCondition(corev1.NodeReady, true),
	}
}

// nodeCondition has the kubelet's reason and message.
func nodeCondition(kind corev1.NodeConditionType, holds bool) corev1.NodeCondition {
	type wording struct{ reason, message string }
	words := map[corev1.NodeConditionType]struct{ yes, no wording }{
		corev1.NodeReady: {
			wording{"KubeletReady", "kubelet is posting ready status"},
			wording{"KubeletNotReady", "container runtime is down"},
		},
		corev1.NodeMemoryPressure: {
			wording{"KubeletHasInsufficientMemory", "kubelet has insufficient memory available"},
			wording{"KubeletHasSufficientMemory", "kubelet has sufficient memory available"},
		},
		corev1.NodeDiskPressure: {
			wording{"KubeletHasDiskPressure", "kubelet has disk pressure"},
			wording{"KubeletHasNoDiskPressure", "kubelet has no disk pressure"},
		},
		corev1.NodePIDPressure: {
			wording{"KubeletHasInsufficientPID", "kubelet has insufficient PID available"},
			wording{"KubeletHasSufficientPID", "kubelet has sufficient PID available"},
		},
	}[kind]
	status, said := corev1.ConditionFalse, words.no
	if holds {
		status, said = corev1.ConditionTrue, words.yes
	}
	now := metav1.Now()
	return corev1.NodeCondition{
		Type: kind, Status: status, Reason: said.reason, Message: said.message, LastHeartbeatTime: now, LastTransitionTime: now,
	}
}
