package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/yaml"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

// workload has the fields that Deployments, StatefulSets and DaemonSets share.
type workload struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Replicas    *int                   `json:"replicas,omitempty"`
		ServiceName string                 `json:"serviceName,omitempty"`
		Selector    metav1.LabelSelector   `json:"selector"`
		Template    corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`
}

func (s *script) CmdWorkload(c *call) {
	namespace, noWait, patch := s.namespaceFlag(c), c.Bool("nowait", false, ""), c.String("patch", "{}", "")
	container := corev1.Container{
		Name:      "app",
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}},
	}
	c.StringVar(&container.Image, "image", "shop/app:1", "")
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		c.Func(string(name), "", func(size string) (err error) {
			request, limit, _ := strings.Cut(size, "/")
			container.Resources.Requests[name], err = resource.ParseQuantity(request)
			if err == nil && limit != "" {
				container.Resources.Limits[name], err = resource.ParseQuantity(limit)
			}
			return err
		})
	}
	annotations := map[string]string{}
	c.Func("pod", "", func(entry string) error {
		key, value, _ := strings.Cut(entry, "=")
		annotations["sandbox.deckhand.dev/"+key] = value
		return nil
	})
	reference := c.parse(1, 2)[0]
	target := s.object(c, *namespace, reference)

	labels := map[string]string{"app": target.name}
	w := workload{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: target.kind},
		ObjectMeta: metav1.ObjectMeta{Name: target.name, Labels: labels},
	}
	w.Spec.Selector.MatchLabels = labels
	w.Spec.Template.Labels, w.Spec.Template.Annotations = labels, annotations
	w.Spec.Template.Spec.Containers = []corev1.Container{container}
	if target.kind != "DaemonSet" {
		w.Spec.Replicas = new(c.number(cmp.Or(c.Arg(1), "1")))
	}
	if target.kind == "StatefulSet" {
		w.Spec.ServiceName = target.name
	}
	manifest, err := w.patched(*patch)
	c.check(err)

	s.step(c)
	c.check(cluster.Apply(c.ctx, s.kube.Config, *namespace, manifest))
	if !*noWait {
		c.check(cluster.WaitReady(c.ctx, s.kube.Client, *namespace, target.kind, target.name))
	}
}

func (w workload) patched(patch string) ([]byte, error) {
	manifest, err := json.Marshal(w)
	if err != nil {
		return nil, err
	}
	changes, err := yaml.YAMLToJSON([]byte(patch))
	if err != nil {
		return nil, fmt.Errorf("-patch: %w", err)
	}
	// Only the template has lists to merge, and it is the same in every kind.
	return strategicpatch.StrategicMergePatch(manifest, changes, appsv1.Deployment{})
}
