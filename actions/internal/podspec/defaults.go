package podspec

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

// serverDefaults are what the API server fills into a pod spec, by the name of the field, as JSON decodes them.
var serverDefaults = map[string]any{
	"restartPolicy": "Always", "dnsPolicy": "ClusterFirst", "schedulerName": "default-scheduler", "terminationGracePeriodSeconds": 30.0,
	"securityContext": map[string]any{}, "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File",
	"protocol": "TCP", "apiVersion": "v1", "optional": false,
	"timeoutSeconds": 1.0, "periodSeconds": 10.0, "successThreshold": 1.0, "failureThreshold": 3.0,
	"path": "/", "scheme": "HTTP", "service": "",
	"defaultMode": float64(0o644), "type": "", "expirationSeconds": 3600.0, "volumeMode": "Filesystem", "emptyDir": map[string]any{},
}

// WithoutDefaults returns a copy of the template for comparing, and never for writing. The API server fills defaults into the template
// of a ReplicaSet, and not into that of the custom resource which it was made from.
func WithoutDefaults(template *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	// None of these can fail: the JSON is that of an API type, less some fields.
	encoded, _ := json.Marshal(template.Spec)
	var spec map[string]any
	_ = json.Unmarshal(encoded, &spec)
	dropDefaults(spec)
	encoded, _ = json.Marshal(spec)
	bare := &corev1.PodTemplateSpec{ObjectMeta: *template.ObjectMeta.DeepCopy()}
	_ = json.Unmarshal(encoded, &bare.Spec)
	if bare.Spec.ServiceAccountName == "" {
		bare.Spec.ServiceAccountName = bare.Spec.DeprecatedServiceAccount
	}
	bare.Spec.DeprecatedServiceAccount = ""
	return bare
}

func dropDefaults(value any) {
	switch value := value.(type) {
	case []any:
		for _, each := range value {
			dropDefaults(each)
		}
	case map[string]any:
		if image, ok := value["image"].(string); ok && value["imagePullPolicy"] == defaultPullPolicy(image) {
			delete(value, "imagePullPolicy")
		}
		maps.DeleteFunc(value, func(key string, each any) bool {
			dropDefaults(each)
			usual, ok := serverDefaults[key]
			return ok && reflect.DeepEqual(each, usual)
		})
	}
}

func defaultPullPolicy(image string) string {
	if name, _, _ := strings.Cut(image, "@"); image == phrase.Repository(image) || strings.HasSuffix(name, ":latest") {
		return string(corev1.PullAlways)
	}
	return string(corev1.PullIfNotPresent)
}
