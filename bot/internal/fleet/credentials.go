package fleet

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"os"
	"strings"
	"time"

	"k8s.io/client-go/rest"
)

// Credentials say when the bot's access to a cluster began and ends. Ends is zero if it has no end, renews itself, or does not tell.
type Credentials struct{ Issued, Ends time.Time }

// EndBefore reports whether access is known to end before that time.
func (c Credentials) EndBefore(t time.Time) bool { return !c.Ends.IsZero() && c.Ends.Before(t) }

// Expiring reports whether it is time to renew: in the last quarter of their life, but for at least an hour and at most a week.
func (c Credentials) Expiring(now time.Time) bool {
	return c.EndBefore(now.Add(min(max(c.Ends.Sub(c.Issued)/4, time.Hour), 7*24*time.Hour)))
}

// Credentials reads the cluster's token or client certificate as it is now. It does not call the cluster, and leaves it to a request
// to report a file that is missing or broken.
func (s Spec) Credentials() Credentials {
	config := s.Kubernetes
	if file, ok := config.Transport.(*kubeconfig); ok {
		var err error
		if config, err = file.read(); err != nil {
			return Credentials{}
		}
	}
	if token, err := os.ReadFile(config.BearerTokenFile); err == nil {
		return tokenCredentials(strings.TrimSpace(string(token)))
	}
	if config.BearerToken != "" {
		return tokenCredentials(config.BearerToken)
	}
	return certificateCredentials(rest.CopyConfig(config))
}

// tokenCredentials reads a JWT's claims. It is the bot's own, so there is no signature to check.
func tokenCredentials(token string) Credentials {
	var claims struct {
		Issued     int64 `json:"iat"`
		Expires    int64 `json:"exp"`
		Kubernetes struct {
			Pod *struct{} `json:"pod"`
		} `json:"kubernetes.io"`
	}
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return Credentials{}
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	// The kubelet renews a pod's token.
	if err != nil || json.Unmarshal(payload, &claims) != nil || claims.Expires == 0 || claims.Kubernetes.Pod != nil {
		return Credentials{}
	}
	return Credentials{Issued: time.Unix(claims.Issued, 0), Ends: time.Unix(claims.Expires, 0)}
}

func certificateCredentials(config *rest.Config) Credentials {
	if err := rest.LoadTLSFiles(config); err != nil {
		return Credentials{}
	}
	pair, err := tls.X509KeyPair(config.CertData, config.KeyData)
	if err != nil {
		return Credentials{}
	}
	return Credentials{Issued: pair.Leaf.NotBefore, Ends: pair.Leaf.NotAfter}
}
