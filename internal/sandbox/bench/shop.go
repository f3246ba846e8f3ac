package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/internal/sandbox/addons"
	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/node"
)

// shopNamespace has the objects that commands are about, among neighbours whose number is the size. Nothing is in frozenNamespace.
const (
	shopNamespace   = "shop"
	frozenNamespace = "frozen"
)

// The neighbours at the usual size. Each workload has three pods and a Service.
const (
	usualWorkloads = 30
	usualJobs      = 50
	usualEvents    = 1000
)

// shop is a lab whose control plane has controllers and simulated nodes, so that it has real pods, logs and metrics.
type shop struct {
	*lab
	nodes *node.Simulator
	// size is how many times the usual neighbours there are.
	size int
}

func (l *lab) openShop(ctx context.Context) (*shop, error) {
	s := &shop{lab: &lab{dir: l.dir, binary: l.binary, sites: l.sites + 100, filled: map[string]bool{}}}
	l.closers = append(l.closers, s.close)
	var err error
	if s.kube, err = cluster.Start(ctx, cluster.Options{Progress: os.Stderr}); err != nil {
		return nil, err
	}
	s.closers = append(s.closers, s.kube.Stop)
	if s.admin, err = unthrottled(s.kube.Config); err != nil {
		return nil, err
	}
	if s.nodes, err = node.Start(ctx, s.kube.Config, node.Options{}); err != nil {
		return nil, err
	}
	s.closers = append(s.closers, s.nodes.Stop)
	if err := s.fill(ctx, shopNamespace); err != nil {
		return nil, err
	}
	for _, addon := range []addons.Addon{addons.Flux, addons.ArgoCD, addons.KEDA} {
		if err := addons.InstallCRDs(ctx, s.kube.Config, addon); err != nil {
			return nil, err
		}
	}
	rollouts, err := addons.Start(ctx, s.kube, addons.Rollouts, shopNamespace)
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, func() { _ = rollouts.Stop() }) // Its commands fail if it has ended.
	return s, s.apply(ctx, subjects)
}

func (s *shop) apply(ctx context.Context, manifests ...string) error {
	return cluster.Apply(ctx, s.kube.Config, shopNamespace, []byte(strings.Join(manifests, "\n---\n")))
}

// workload returns the manifest of a Deployment, a StatefulSet or a Rollout. Labels, spec and pod are more fields of each.
func workload(kind, name string, replicas int, image, labels, spec, pod string) string {
	group := "apps/v1"
	if kind == "Rollout" {
		group = "argoproj.io/v1alpha1"
	}
	return fmt.Sprintf(`
apiVersion: %s
kind: %s
metadata: {name: %[3]s, labels: {%[6]s}}
spec: {replicas: %[4]d, selector: {matchLabels: {app: %[3]s}}, template: {
  metadata: {labels: {app: %[3]s}, annotations: {%[9]s: "request served in 12 ms", %[10]s: "2000", %[11]s: "-1m ERROR upstream timed out"}},
  spec: {containers: [{name: app, image: %[5]q, ports: [{containerPort: 80}], resources: {requests: {cpu: 10m, memory: 16Mi}}}], %[8]s}},
  %[7]s}`,
		group, kind, name, replicas, image, labels, spec, pod, node.Log, node.LogRepeat, node.TimedLog)
}

func service(name string) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: Service
metadata: {name: %[1]s}
spec: {clusterIP: None, selector: {app: %[1]s}, ports: [{port: 80}]}`, name)
}

func job(name, spec string) string {
	return fmt.Sprintf("apiVersion: batch/v1\nkind: Job\nmetadata: {name: %s}\nspec: {%s, %s}", name, jobTemplate(""), spec)
}

func cronJob(name string) string {
	return fmt.Sprintf("apiVersion: batch/v1\nkind: CronJob\nmetadata: {name: %s}\nspec: {schedule: 0 0 29 2 *, jobTemplate: {spec: {%s}}}",
		name, jobTemplate(node.RunFor+": 1ms"))
}

func jobTemplate(annotation string) string {
	return `template: {metadata: {annotations: {` + annotation + `}}, spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}`
}

// subjects are what the reads are about. They are the same at each size.
var subjects = strings.Join([]string{
	workload("Deployment", "web", 6, "shop/web:1", "", "", ""), service("web"),
	workload("Deployment", "broken", 2, "shop/broken:1-missing", "", "", ""),
	workload("StatefulSet", "db", 1, "shop/db:1", "", "", ""), cronJob("nightly"),
	"apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: shop}\nspec: {hard: {pods: '5000'}}",
	"apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {name: growing}\nprovisioner: example.com/none\nallowVolumeExpansion: true",
}, "\n---\n")

// roundObjects are what one contender changes in one round, so that each finds them as the other did.
var roundObjects = strings.Join([]string{
	workload("Deployment", "app-#", 1, "shop/app:1", "", "", ""),
	workload("Deployment", "synced-#", 0, "shop/app:1", "kustomize.toolkit.fluxcd.io/name: shop", "", ""),
	workload("Deployment", "scaled-#", 0, "shop/app:1", "", "", ""),
	workload("Deployment", "parked-#-a", 1, "shop/app:1", "park: p#", "", ""),
	workload("Deployment", "parked-#-b", 1, "shop/app:1", "park: p#", "", ""),
	workload("Deployment", "parked-#-c", 1, "shop/app:1", "park: p#", "", ""),
	workload("Deployment", "resident-#", 1, "shop/app:1", "", "",
		"nodeSelector: {kubernetes.io/hostname: spare-#}, tolerations: [{key: "+node.Taint+", operator: Exists}]"),
	workload("StatefulSet", "store-#", 1, "shop/app:1", "", "", ""),
	workload("Rollout", "canary-#", 1, "shop/app:1", "", "strategy: {canary: {steps: [{pause: {}}, {pause: {}}]}}", ""),
	cronJob("report-#"), job("export-#", ""), `
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: scaler-#}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: scaled-#}, maxReplicas: 4}`, `
apiVersion: v1
kind: PersistentVolume
metadata: {name: data-#}
spec: {storageClassName: growing, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi},
  csi: {driver: example.com, volumeHandle: data-#}}`, `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-#}
spec: {storageClassName: growing, volumeName: data-#, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`,
}, "\n---\n")

func numbered(text string, number int) string {
	return strings.ReplaceAll(text, "#", strconv.Itoa(number))
}

// addRounds creates the objects of so many numbers, from the first.
func (s *shop) addRounds(ctx context.Context, first, count int) error {
	return inParallel(ctx, count, 2, func(ctx context.Context, i int) error {
		if err := s.nodes.AddNode(ctx, numbered("spare-#", first+i), resource.MustParse("4"), resource.MustParse("4Gi")); err != nil {
			return err
		}
		return s.apply(ctx, numbered(roundObjects, first+i))
	})
}

// growTo adds neighbours, and returns once every pod that can be ready is.
func (s *shop) growTo(ctx context.Context, size int) error {
	progress(fmt.Sprintf("Growing the shop to %d times the usual size", size))
	for usual, create := range map[int]func(context.Context, string) error{
		usualWorkloads: func(ctx context.Context, name string) error {
			return s.apply(ctx, workload("Deployment", name, 3, "shop/app:1", "", "", ""), service(name))
		},
		usualJobs:   func(ctx context.Context, name string) error { return s.apply(ctx, job("job-"+name, "suspend: true")) },
		usualEvents: s.createEvent,
	} {
		if err := inParallel(ctx, usual*(size-s.size), 4, func(ctx context.Context, i int) error {
			return create(ctx, workloadName("neighbour", usual*s.size+i))
		}); err != nil {
			return err
		}
	}
	s.size = size
	all, err := s.admin.AppsV1().Deployments(shopNamespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, each := range all.Items {
		if each.Name != "broken" && each.Status.ReadyReplicas < *each.Spec.Replicas {
			if err := cluster.WaitReady(ctx, s.admin, shopNamespace, "deployment", each.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *shop) createEvent(ctx context.Context, pod string) error {
	_, err := s.admin.CoreV1().Events(shopNamespace).Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{GenerateName: pod + "."},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: shopNamespace, Name: pod, UID: types.UID(pod)},
		Type:           corev1.EventTypeNormal, Reason: "Pulled", LastTimestamp: metav1.NewTime(time.Now()),
		Message: `Container image "registry.example.com/shop/app:1.42.0" already present on machine`,
	}, metav1.CreateOptions{})
	return err
}
