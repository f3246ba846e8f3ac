package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"
)

// tokenKey is the token's key in the Secret, and so its file beside the kubeconfig. client-go reads a token in a file again as it
// changes, and one inside a kubeconfig only once.
const tokenKey = "token"

// joining is a cluster that is to be served by a hub.
type joining struct {
	context, name, server     string
	namespace, serviceAccount string
	duration                  time.Duration
	noToken                   bool
}

// printKubeconfig writes a Secret that holds the cluster's address and the token of the account that the chart made there. The
// credentials of the person who runs it are never among them.
func printKubeconfig(ctx context.Context, args []string, out, notes io.Writer) error {
	j, err := parseJoining(args, out)
	if err != nil {
		return err
	}
	admin, err := j.adminConfig()
	if err != nil {
		return err
	}
	kubeconfig, err := j.hubKubeconfig(admin)
	if err != nil {
		return err
	}
	secret := corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Name: "cluster-" + j.name},
		Data:       map[string][]byte{"kubeconfig": kubeconfig},
	}
	if !j.noToken {
		if secret.Data[tokenKey], err = j.token(ctx, admin, notes); err != nil {
			return err
		}
	}
	manifest, err := yaml.Marshal(secret)
	if err != nil {
		return err
	}
	_, err = out.Write(manifest)
	return err
}

func parseJoining(args []string, out io.Writer) (joining, error) {
	var j joining
	flags := flag.NewFlagSet("kubeconfig", flag.ContinueOnError)
	flags.StringVar(&j.context, "context", "", "the `context` of your own kubeconfig that reaches the joining cluster; required")
	flags.StringVar(&j.name, "name", "", "the cluster's `name` in chat, if not the context's")
	flags.StringVar(&j.server, "server", "", "the `URL` at which the hub reaches the API server, if not the one that you use")
	flags.StringVar(&j.namespace, "namespace", "deckhand", "the `namespace` that the chart is installed in there")
	flags.StringVar(&j.serviceAccount, "service-account", "deckhand", "the `name` of the chart's service account there")
	flags.DurationVar(&j.duration, "duration", 0, "how long the token is to last, if not for as long as its account")
	flags.BoolVar(&j.noToken, "no-token", false, "leave the token out, for a hub that mounts its own by the chart value tokenAudience")
	if err := parseFlags(flags, args, out); err != nil {
		return j, err
	}
	j.name = cmp.Or(j.name, j.context)
	switch {
	case j.context == "":
		return j, usageError("--context is required. Name the joining cluster's, from kubectl config get-contexts.")
	case len(validation.IsDNS1123Label(j.name)) > 0:
		return j, usageError(quote(j.name) + " cannot name a cluster. Give --name, of lower-case letters, digits and dashes.")
	case j.duration != 0 && j.duration < shortestToken:
		return j, usageError("--duration is too short. Kubernetes issues no token for less than 10m.")
	}
	return j, nil
}

func (j joining) adminConfig() (*rest.Config, error) {
	files, err := clientcmd.NewDefaultClientConfigLoadingRules().Load()
	if err != nil {
		return nil, err
	}
	if files.Contexts[j.context] == nil {
		return nil, usageError("your kubeconfig has no context " + quote(j.context) + ". kubectl config get-contexts lists them.")
	}
	return clientcmd.NewNonInteractiveClientConfig(*files, j.context, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
}

func (j joining) hubKubeconfig(admin *rest.Config) ([]byte, error) {
	public := rest.AnonymousClientConfig(admin)
	public.Host = cmp.Or(j.server, public.Host)
	if public.Insecure || !rest.IsConfigTransportTLS(*public) {
		return nil, errors.New("the hub would send its token to a server that it cannot verify. " +
			"Use a context with an https address, and without insecure-skip-tls-verify")
	}
	if err := rest.LoadTLSFiles(public); err != nil {
		return nil, fmt.Errorf("read the cluster's certificate authority: %w", err)
	}
	file := clientcmdapi.NewConfig()
	file.Clusters[j.name] = &clientcmdapi.Cluster{
		Server: public.Host, TLSServerName: public.ServerName, CertificateAuthorityData: public.CAData,
	}
	file.AuthInfos[j.name] = &clientcmdapi.AuthInfo{TokenFile: tokenKey}
	file.Contexts[j.name] = &clientcmdapi.Context{Cluster: j.name, AuthInfo: j.name, Namespace: j.namespace}
	file.CurrentContext = j.name
	return clientcmd.Write(*file)
}
