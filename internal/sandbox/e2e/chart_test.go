package e2e

import (
	"bytes"
	"errors"
	"os/exec"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/yaml"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/install"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// chartSwitches are the variables that a script takes from the chart. The rest describe a pod.
var chartSwitches = []string{
	"DECKHAND_DISABLED_ACTIONS", "DECKHAND_READ_ONLY", "DECKHAND_INTEGRATIONS", "DECKHAND_ARGOCD_NAMESPACE", "DECKHAND_SCALABLE_KINDS",
	"DECKHAND_NODE_OPERATORS", "DECKHAND_IMAGE_ROLLBACK_ONLY", "DECKHAND_RUNNABLE_CRONJOBS", "DECKHAND_VIEW_KINDS",
}

const probeWorkload = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: policy-probe}
spec:
  replicas: 0
  selector: {matchLabels: {app: policy-probe}}
  template:
    metadata: {labels: {app: policy-probe}}
    spec: {containers: [{name: app, image: app}]}`

func (s *script) CmdIntegrations(c *call) {
	c.parse(0, 0)
	s.integrate(c)
}

// integrate chooses the rights of every integration, unless the script has chosen its own.
func (s *script) integrate(c *call) {
	if s.rights != install.Actions {
		return
	}
	if s.site != nil {
		c.fatalf(`the bot is installed already: start the script with "integrations"`)
	}
	s.rights, s.chartSettings = install.Integrations, sandbox.Settings{"DECKHAND_ARGOCD_NAMESPACE": s.kube.Name}
}

// CmdChart installs the bot as the chart would, and returns once the admission policy is in force.
func (s *script) CmdChart(c *call) { s.installChart(c, c.parse(0, many)) }

func (s *script) installChart(c *call, values []string) {
	if s.site != nil {
		c.fatalf("the bot is installed already: give the chart its values first")
	}
	var documents []string
	s.chartSettings = sandbox.Settings{}
	for document := range strings.SplitSeq(s.renderChart(c, values), "\n---\n") {
		var object appsv1.Deployment
		c.check(yaml.Unmarshal([]byte(document), &object.TypeMeta))
		if object.Kind != "Deployment" {
			if object.Kind != "" {
				documents = append(documents, document)
			}
			continue
		}
		c.check(yaml.Unmarshal([]byte(document), &object))
		for _, variable := range object.Spec.Template.Spec.Containers[0].Env {
			if slices.Contains(chartSwitches, variable.Name) {
				s.chartSettings[variable.Name] = strings.ReplaceAll(variable.Value, install.WorkloadPlaceholder, s.kube.Name)
			}
		}
	}
	s.rights = install.Rights("---\n" + strings.Join(documents, "\n---\n"))
	s.installed(c)
	if !slices.Contains(values, "admissionPolicy.enabled=false") {
		s.awaitAdmissionPolicy(c)
	}
}

func (s *script) renderChart(c *call, values []string) string {
	helm := exec.CommandContext(c.ctx, kubetest.Require(s.t, "helm"), "template", "deckhand", "../../../deploy/chart",
		"--namespace", install.StatePlaceholder, "--kube-version", "1.34.0",
		"--set", "channels=C012AB3CD,slack.existingSecret=slack,podDisruptionBudget.enabled=false,fluxNamespaces=null",
		"--set", "namespaces="+install.WorkloadPlaceholder+",argocdNamespace="+install.WorkloadPlaceholder)
	for _, value := range values {
		helm.Args = append(helm.Args, "--set", value)
	}
	var stderr bytes.Buffer
	helm.Env, helm.Stderr = []string{"HOME=" + s.dir}, &stderr
	manifests, err := helm.Output()
	if err != nil {
		c.fatalf("helm template: %v\n%s", err, &stderr)
	}
	return "\n" + string(manifests)
}

func (s *script) awaitAdmissionPolicy(c *call) {
	c.check(cluster.Apply(c.ctx, s.kube.Config, s.kube.Name, []byte(probeWorkload)))
	bot, err := kubernetes.NewForConfig(s.site.Config)
	c.check(err)
	c.eventually(func() error {
		_, err := bot.AppsV1().Deployments(s.kube.Name).Patch(c.ctx, "policy-probe", types.MergePatchType,
			[]byte(`{"spec":{"minReadySeconds":5}}`), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
		if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) {
			return nil
		}
		return errors.Join(errors.New("the admission policy is not in force"), err)
	})
	c.check(s.kube.Client.AppsV1().Deployments(s.kube.Name).Delete(c.ctx, "policy-probe", metav1.DeleteOptions{}))
}
