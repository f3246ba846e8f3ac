package node

import (
	"context"
	"fmt"
	"net/http/httptest"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	appslisters "k8s.io/client-go/listers/apps/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
)

// Options set the pace of healthy pods. Zero means at once.
type Options struct {
	ReadyDelay  time.Duration // from a container's start until it is ready
	StopDelay   time.Duration // from a pod's deletion until it is gone
	ResizeDelay time.Duration // from a resize's admission until it is applied
}

// Simulator plays the kubelet of node-1, node-2, node-3 and any added nodes.
// Each of the three has 64 CPUs, 256Gi of memory and room for 500 pods.
type Simulator struct {
	client  kubernetes.Interface
	opts    Options
	version *version.Version
	events  record.EventRecorder

	podLister    corelisters.PodLister
	claimLister  corelisters.PersistentVolumeClaimLister
	deployments  appslisters.DeploymentLister
	statefulSets appslisters.StatefulSetLister
	daemonSets   appslisters.DaemonSetLister
	podQueue     *queue

	secure *httptest.Server // logs and metrics.k8s.io, for the API server
	plain  *httptest.Server // cAdvisor's counters, for Prometheus
	stop   func()

	mu        sync.Mutex
	machines  map[string]*machine
	pods      map[cache.ObjectName]*pod
	addresses int // how many pod IPs have been given out
}

// Start registers the nodes and returns once they take pods. The context bounds
// only the start: call [Simulator.Stop] to end the simulation.
func Start(ctx context.Context, config *rest.Config, opts Options) (*Simulator, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	config.UserAgent = "kubelet" // which becomes the field manager
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	info, err := client.Discovery().ServerVersion()
	if err != nil {
		return nil, fmt.Errorf("ask the cluster for its version: %w", err)
	}
	s := &Simulator{client: client, opts: opts, machines: map[string]*machine{}, pods: map[cache.ObjectName]*pod{}}
	s.version, err = version.ParseGeneric(info.GitVersion)
	if err != nil {
		return nil, err
	}
	if err := s.start(ctx, config); err != nil {
		s.Stop()
		return nil, fmt.Errorf("start the simulated nodes: %w", err)
	}
	return s, nil
}

func (s *Simulator) start(ctx context.Context, config *rest.Config) error {
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	broadcaster := record.NewBroadcaster(record.WithContext(running))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: s.client.CoreV1().Events("")})
	s.events = broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "kubelet"})

	factory := informers.NewSharedInformerFactory(s.client, 0)
	pods, claims, apps := factory.Core().V1().Pods(), factory.Core().V1().PersistentVolumeClaims(), factory.Apps().V1()
	s.podLister, s.claimLister = pods.Lister(), claims.Lister()
	s.deployments, s.statefulSets, s.daemonSets = apps.Deployments().Lister(), apps.StatefulSets().Lister(), apps.DaemonSets().Lister()
	s.podQueue = newQueue(s.syncPod)
	claimQueue := newQueue(s.syncClaim)
	s.secure, s.plain = s.serveAPIServer(), s.serveCadvisor()

	var workers sync.WaitGroup
	s.stop = sync.OnceFunc(func() {
		cancel()
		workers.Wait()
		factory.Shutdown()
		s.secure.Close()
		s.plain.Close()
	})
	workers.Go(func() { s.podQueue.run(running) })
	workers.Go(func() { claimQueue.run(running) })
	workers.Go(func() { wait.UntilWithContext(running, s.renewLeases, leaseRenewal) })

	for _, name := range []string{"node-1", "node-2", "node-3"} {
		if err := s.register(ctx, name, resource.MustParse("64"), resource.MustParse("256Gi"), nil); err != nil {
			return err
		}
	}
	if err := s.podQueue.follow(pods.Informer()); err != nil {
		return err
	}
	if err := claimQueue.follow(claims.Informer()); err != nil {
		return err
	}
	factory.Start(running.Done())
	if err := s.createStorageClass(ctx); err != nil {
		return err
	}
	if err := s.registerMetricsAPI(ctx, config); err != nil {
		return err
	}
	factory.WaitForCacheSync(ctx.Done())
	return ctx.Err()
}

// Stop ends the simulation, and leaves the cluster's objects as they are.
func (s *Simulator) Stop() { s.stop() }
