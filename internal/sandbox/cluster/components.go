package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"net/http"
	"os"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const (
	etcd              = "etcd"
	apiServer         = "kube-apiserver"
	controllerManager = "kube-controller-manager"
	scheduler         = "kube-scheduler"

	loopback = "127.0.0.1"
)

// ServiceIP is the address of the Service named kubernetes, at which pods look for the API server.
const ServiceIP = "10.96.0.1"

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: RequestResponse
    userGroups: [system:serviceaccounts]
    verbs: [create, update, patch, delete, deletecollection]
  - level: RequestResponse
    users: [admin]
    verbs: [patch]
    resources:
      - {group: apps, resources: [deployments, deployments/scale]}
      - {group: autoscaling, resources: [horizontalpodautoscalers]}
`

func (c *Cluster) startEtcd(ctx context.Context) (url string, err error) {
	clientPort, err := FreePort(ctx)
	if err != nil {
		return "", err
	}
	url = "http://" + net.JoinHostPort(loopback, clientPort)
	p, err := c.run(etcd,
		"--data-dir="+c.workspace.path("etcd"),
		"--listen-client-urls="+url,
		"--advertise-client-urls="+url,
		"--listen-peer-urls=http://"+net.JoinHostPort(loopback, "0"),
		"--unsafe-no-fsync",
	)
	if err != nil {
		return "", err
	}
	return url, p.await(ctx, func(ctx context.Context) error { return getOK(ctx, url+"/health") })
}

// configureAPIServer settles the address, credentials and flags, which outlive a restart.
func (c *Cluster) configureAPIServer(ctx context.Context, etcdURL string, opts Options) error {
	port, err := FreePort(ctx)
	if err != nil {
		return err
	}
	servingCert, servingKey, err := cert.GenerateSelfSignedCertKey(loopback, []net.IP{net.ParseIP(ServiceIP)}, []string{"localhost"})
	if err != nil {
		return fmt.Errorf("make the serving certificate: %w", err)
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return fmt.Errorf("make the key that signs tokens: %w", err)
	}
	token := rand.Text()
	path := c.workspace.path
	for name, content := range map[string][]byte{
		"serving.crt":       servingCert,
		"serving.key":       servingKey,
		"signing.key":       signingKey,
		"tokens.csv":        []byte(token + ",admin,admin,system:masters\n"),
		"audit-policy.yaml": []byte(auditPolicy),
	} {
		if err := os.WriteFile(path(name), content, 0o600); err != nil {
			return err
		}
	}

	kubeletAddress := corev1.NodeInternalIP
	if opts.RealNode {
		kubeletAddress = corev1.NodeHostName
	}
	c.apiServerArgs = []string{
		"--etcd-servers=" + etcdURL,
		"--bind-address=" + loopback,
		"--advertise-address=" + loopback,
		"--secure-port=" + port,
		"--endpoint-reconciler-type=none", // Endpoints may not hold a loopback address.
		"--tls-cert-file=" + path("serving.crt"),
		"--tls-private-key-file=" + path("serving.key"),
		"--token-auth-file=" + path("tokens.csv"),
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + path("signing.key"),
		"--service-account-signing-key-file=" + path("signing.key"),
		"--service-cluster-ip-range=10.96.0.0/16",
		"--kubelet-preferred-address-types=" + string(kubeletAddress),
		"--enable-priority-and-fairness=false",
		"--profiling=false",
	}
	if c.AuditLogPath != "" {
		c.apiServerArgs = append(c.apiServerArgs,
			"--audit-policy-file="+path("audit-policy.yaml"),
			"--audit-log-path="+c.AuditLogPath,
			"--audit-log-maxsize=10000", // megabytes; readers expect a single file
		)
	}

	c.Config = &rest.Config{
		Host:            "https://" + net.JoinHostPort(loopback, port),
		BearerToken:     token,
		TLSClientConfig: rest.TLSClientConfig{CAData: servingCert},
		QPS:             -1, // no client-side throttling
	}
	c.Client, err = kubernetes.NewForConfig(c.Config)
	if err != nil {
		return err
	}
	return WriteKubeconfig(c.Config, c.Kubeconfig)
}

func (c *Cluster) startAPIServer(ctx context.Context) error {
	p, err := c.run(apiServer, c.apiServerArgs...)
	if err != nil {
		return err
	}
	return p.await(ctx, func(ctx context.Context) error {
		return c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	})
}

func (c *Cluster) startControllers(ctx context.Context, opts Options) error {
	common := []string{
		"--kubeconfig=" + c.Kubeconfig,
		"--secure-port=0",
		"--leader-elect=false",
		"--kube-api-qps=1000",
		"--kube-api-burst=1000",
	}
	schedulerProcess, err := c.run(scheduler, common...)
	if err != nil {
		return err
	}
	if opts.RealNode {
		common = append(common, "--node-monitor-grace-period=20m")
	}
	managerProcess, err := c.run(controllerManager, append(common,
		// These serve networks, disks and certificates, which the sandbox lacks.
		"--controllers=*,-endpoint,-endpointslice,-endpointslicemirroring,-attachdetach,-csrsigning,-csrapproving,-csrcleaner,-ttl",
		"--service-account-private-key-file="+c.workspace.path("signing.key"),
		"--root-ca-file="+c.workspace.path("serving.crt"),
		"--flex-volume-plugin-dir="+c.workspace.path("volume-plugins"),
		"--node-monitor-period=2s",
		"--pvclaimbinder-sync-period=5s",
		"--horizontal-pod-autoscaler-sync-period=2s",
		"--horizontal-pod-autoscaler-cpu-initialization-period=1s",
		"--horizontal-pod-autoscaler-initial-readiness-delay=1s",
	)...)
	if err != nil {
		return err
	}
	return managerProcess.await(ctx, func(ctx context.Context) error {
		if err := schedulerProcess.failure(); err != nil {
			return err
		}
		_, err := c.Client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}

// FreePort returns a loopback port that nothing listens on. It looks below the range from which the system
// serves port 0 and outgoing connections, so that none of those takes the port before the program binds
// it, or while the API server restarts.
func FreePort(ctx context.Context) (string, error) {
	var listen net.ListenConfig
	for range 100 {
		port := strconv.Itoa(12000 + mathrand.IntN(18000))
		if listener, err := listen.Listen(ctx, "tcp", net.JoinHostPort(loopback, port)); err == nil {
			return port, listener.Close()
		}
	}
	return "", errors.New("found no free port on " + loopback)
}

func getOK(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	_ = response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", url, response.Status)
	}
	return nil
}
