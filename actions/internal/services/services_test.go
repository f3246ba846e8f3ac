package services

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestExaminePorts(t *testing.T) {
	t.Parallel()
	const web = `containers: [{ports: [{name: http, containerPort: 8080}]}]`
	for name, each := range map[string]struct{ service, pod, want string }{
		"by name":                {`ports: [{targetPort: http}]`, web, "sound"},
		"by number":              {`ports: [{targetPort: 8080}]`, web, "sound"},
		"another name":           {`ports: [{targetPort: web}]`, web, "certain"},
		"one name of two":        {`ports: [{targetPort: http}, {targetPort: metrics}]`, web, "certain"},
		"another protocol":       {`ports: [{targetPort: http, protocol: UDP}]`, web, "certain"},
		"another number":         {`ports: [{targetPort: 80}]`, web, "suspect"},
		"one number of two":      {`ports: [{targetPort: 9090}, {targetPort: 8080}]`, web, "sound"},
		"a headless placeholder": {`{clusterIP: None, ports: [{targetPort: 55555}]}`, web, "sound"},
		"nothing is declared":    {`ports: [{targetPort: 80}]`, `containers: [{}]`, "sound"},
		"only a proxy declares":  {`ports: [{targetPort: 80}]`, `containers: [{}, {ports: [{containerPort: 15090}]}]`, "sound"},
		"a probe shows the port": {
			`ports: [{targetPort: 80}]`, `containers: [{ports: [{containerPort: 1}], readinessProbe: {httpGet: {port: 80}}}]`, "sound",
		},
		"a sidecar has the name":   {`ports: [{targetPort: tls}]`, `initContainers: [{restartPolicy: Always, ports: [{name: tls}]}]`, "sound"},
		"an init container has it": {`ports: [{targetPort: tls}]`, `initContainers: [{ports: [{name: tls}]}]`, "certain"},
		"the Service has no port":  {`{}`, web, "sound"},
	} {
		var service corev1.Service
		var pod corev1.PodSpec
		if a, b := yaml.Unmarshal([]byte(each.service), &service.Spec), yaml.Unmarshal([]byte(each.pod), &pod); a != nil || b != nil {
			t.Fatal(name, a, b)
		}
		got := "sound"
		if fault := ExaminePorts(&service, &pod); fault != nil {
			got = map[bool]string{true: "certain", false: "suspect"}[fault.Certain]
		}
		if got != each.want {
			t.Errorf("%s: got %s, want %s", name, got, each.want)
		}
	}
}
