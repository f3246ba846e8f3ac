package podspec

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestWithTagsOfStaysInTheRepository(t *testing.T) {
	t.Parallel()
	running := func(image string) *corev1.PodTemplateSpec {
		return &corev1.PodTemplateSpec{Spec: corev1.PodSpec{InitContainers: []corev1.Container{{Name: "app", Image: image}}}}
	}
	for _, test := range []struct{ now, earlier, want string }{
		{"shop/app:2", "shop/app:1", "shop/app:1"},
		{"shop/app", "shop/app:1@sha256:ab", "shop/app:1@sha256:ab"},
		{"example.com:5000/app:2", "example.com:5000/app", "example.com:5000/app"},
		{"example.com:5000/app", "example.com:6000/app", "example.com:5000/app"},
		{"shop/app:2", "shop/old:1", "shop/app:2"},
	} {
		if got := Images(WithTagsOf(running(test.now), running(test.earlier)))["app"]; got != test.want {
			t.Errorf("from %s back to %s gives %s, want %s", test.now, test.earlier, got, test.want)
		}
	}
}
