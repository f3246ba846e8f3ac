// Command rollouts runs Argo Rollouts' controllers for WATCH_NAMESPACE of the cluster in KUBECONFIG, and listens on nothing.
// Argo Rollouts' own command serves health and metrics on every address of the machine, with no flag to narrow that.
package main

import (
	"context"
	"log"
	"os"
	"time"

	"github.com/argoproj/argo-rollouts/controller"
	"github.com/argoproj/argo-rollouts/controller/metrics"
	argo "github.com/argoproj/argo-rollouts/pkg/client/clientset/versioned"
	"github.com/argoproj/argo-rollouts/rollout"
	"github.com/argoproj/argo-rollouts/utils/ingress"
	"github.com/argoproj/argo-rollouts/utils/istio"
	"github.com/argoproj/argo-rollouts/utils/tolerantinformer"
	smi "github.com/servicemeshinterface/smi-sdk-go/pkg/gen/client/split/clientset/versioned"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	// noPort is no valid port, so each of the manager's two servers logs an error and binds nothing.
	noPort  = -1
	resync  = 15 * time.Minute
	workers = 4
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return err
	}
	config.QPS = -1
	namespace := os.Getenv("WATCH_NAMESPACE")
	kube, untyped := kubernetes.NewForConfigOrDie(config), dynamic.NewForConfigOrDie(config)

	// The manager starts each factory at a moment of its own, and the one for Istio only where Istio is installed.
	builtin := informers.NewSharedInformerFactoryWithOptions(kube, resync, informers.WithNamespace(namespace))
	notifications := informers.NewSharedInformerFactoryWithOptions(kube, resync, informers.WithNamespace(namespace))
	custom := dynamicinformer.NewFilteredDynamicSharedInformerFactory(untyped, resync, namespace, nil)
	clusterWide := dynamicinformer.NewDynamicSharedInformerFactory(untyped, resync)
	mesh := dynamicinformer.NewDynamicSharedInformerFactory(untyped, resync)
	ingresses, err := ingress.NewIngressWrapper(ingress.IngressModeNetworking, kube, builtin)
	if err != nil {
		return err
	}

	manager := controller.NewManager(namespace,
		kube, argo.NewForConfigOrDie(config), untyped, smi.NewForConfigOrDie(config), kube.Discovery(),
		builtin.Apps().V1().ReplicaSets(), builtin.Core().V1().Services(), ingresses, builtin.Batch().V1().Jobs(),
		tolerantinformer.NewTolerantRolloutInformer(custom),
		tolerantinformer.NewTolerantExperimentInformer(custom),
		tolerantinformer.NewTolerantAnalysisRunInformer(custom),
		tolerantinformer.NewTolerantAnalysisTemplateInformer(custom),
		tolerantinformer.NewTolerantClusterAnalysisTemplateInformer(clusterWide),
		untyped,
		mesh.ForResource(istio.GetIstioVirtualServiceGVR()).Informer(),
		mesh.ForResource(istio.GetIstioDestinationRuleGVR()).Informer(),
		notifications, notifications,
		resync, "", noPort, noPort, &metrics.K8sRequestsCountProvider{},
		nil, nil, // no classes of ingress
		custom, clusterWide, mesh, true, builtin, builtin,
		rollout.DefaultEphemeralMetadataThreads, rollout.DefaultEphemeralMetadataPodRetries)
	return manager.Run(context.Background(), workers, 1, 1, 1, 1, &controller.LeaderElectionOptions{LeaderElect: false})
}
