package fleet

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
)

func TestTheEndOfATokenIsReadFromItsFile(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("kubeconfig", `{current-context: c, contexts: [{name: c, context: {cluster: c, user: c}}],
  clusters: [{name: c, cluster: {server: "https://127.0.0.1:1"}}], users: [{name: c, user: {tokenFile: token}}]}`)
	spec := Spec{Kubernetes: FromKubeconfig("eu", filepath.Join(dir, "kubeconfig"), "")}
	jwt := func(claims string) string {
		return "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".c2ln\n"
	}
	for token, want := range map[string]time.Time{
		jwt(`{"iat":100,"exp":700}`):                                        time.Unix(700, 0),
		jwt(`{"iat":100,"exp":700,"kubernetes.io":{"pod":{"name":"hub"}}}`): {},
		jwt(`{"iss":"kubernetes/serviceaccount"}`):                          {},
		jwt(`not JSON`): {},
		"opaque":        {},
	} {
		write("token", token)
		if got := spec.Credentials().Ends; !got.Equal(want) {
			t.Errorf("%s ends at %s, want %s", token, got, want)
		}
	}
}

func TestAClientCertificateEndsToo(t *testing.T) {
	certificate, key, err := cert.GenerateSelfSignedCertKey("hub", nil, nil) // for a year
	if err != nil {
		t.Fatal(err)
	}
	got := Spec{Kubernetes: &rest.Config{TLSClientConfig: rest.TLSClientConfig{CertData: certificate, KeyData: key}}}.Credentials()
	if got.EndBefore(time.Now().AddDate(0, 11, 0)) || !got.EndBefore(time.Now().AddDate(0, 13, 0)) {
		t.Errorf("it ends at %s", got.Ends)
	}
}

func TestWhenCredentialsAreExpiring(t *testing.T) {
	const day = 24 * time.Hour
	ends := time.Now()
	for life, notice := range map[time.Duration]time.Duration{2 * time.Hour: time.Hour, day: 6 * time.Hour, 365 * day: 7 * day} {
		c := Credentials{Issued: ends.Add(-life), Ends: ends}
		if c.Expiring(ends.Add(-notice-time.Second)) || !c.Expiring(ends.Add(-notice+time.Second)) || !c.Expiring(ends.Add(day)) {
			t.Errorf("credentials for %s do not give %s of notice", life, notice)
		}
	}
	if (Credentials{}).Expiring(ends) {
		t.Error("credentials with no end are expiring")
	}
}
