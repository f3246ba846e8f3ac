package main

import (
	"encoding/base64"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
	"github.com/deckhand-bot/deckhand/internal/sandbox/registry"
)

// startRegistry returns its address. For this test, Docker and Helm have no login.
func startRegistry(t *testing.T) string {
	t.Helper()
	server := httptest.NewServer(registry.New())
	t.Cleanup(server.Close)
	// Without this file, Podman's would be read. With no entry in it, Helm would store its login in the system's keychain.
	const noLogin = `{"auths": {"other.example.com": {}}}`
	docker, helm := t.TempDir(), filepath.Join(t.TempDir(), "config.json")
	check(t, os.WriteFile(filepath.Join(docker, "config.json"), []byte(noLogin), 0o600))
	check(t, os.WriteFile(helm, []byte(noLogin), 0o600))
	t.Setenv("DOCKER_CONFIG", docker)
	t.Setenv("HELM_REGISTRY_CONFIG", helm)
	return server.Listener.Addr().String()
}

// dockerLogin stores what "docker login" does.
func dockerLogin(t *testing.T, address, password string) {
	t.Helper()
	login := base64.StdEncoding.EncodeToString([]byte(registry.User + ":" + password))
	content := fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, address, login)
	check(t, os.WriteFile(filepath.Join(os.Getenv("DOCKER_CONFIG"), "config.json"), content, 0o600))
}

func pull(t *testing.T, reference string) (v1.ImageIndex, error) {
	t.Helper()
	tag, err := name.NewTag(reference)
	check(t, err)
	return remote.Index(tag, remote.WithContext(t.Context()))
}

func TestPushNeedsALogin(t *testing.T) {
	images, err := pack(license, []string{build(t, "amd64", "0"), build(t, "arm64", "0")})
	check(t, err)
	const wrong = "wrong-password"
	for name, tt := range map[string]struct {
		login   func(t *testing.T, address string)
		refused bool
	}{
		"none":   {func(*testing.T, string) {}, true},
		"wrong":  {func(t *testing.T, address string) { dockerLogin(t, address, wrong) }, true},
		"docker": {func(t *testing.T, address string) { dockerLogin(t, address, registry.Password) }, false},
		"helm": {func(t *testing.T, address string) {
			run(t, kubetest.Require(t, "helm"), "registry", "login", address, "--plain-http", "-u", registry.User, "-p", registry.Password)
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			address := startRegistry(t)
			tt.login(t, address)
			var said strings.Builder
			pushErr := push(t.Context(), address+"/deckhand:1", images, &said)
			index, err := pull(t, address+"/deckhand:1")
			if tt.refused {
				if text := fmt.Sprint(pushErr); err == nil || !strings.Contains(text, "login "+address) || strings.Contains(text, wrong) {
					t.Errorf("the push said %q, and the pull %v", text, err)
				}
				return
			}
			check(t, pushErr)
			check(t, err)
			check(t, validate.Index(index))
			manifest, err := index.IndexManifest()
			check(t, err)
			digest, err := index.Digest()
			check(t, err)
			if len(manifest.Manifests) != len(images) || !strings.Contains(said.String(), digest.String()) {
				t.Errorf("the registry has %d images as %s, and the push said %q", len(manifest.Manifests), digest, &said)
			}
		})
	}
}

func TestMakeImage(t *testing.T) {
	address := startRegistry(t)
	dockerLogin(t, address, registry.Password)
	// This machine's own architecture is the one that is compiled already.
	said := run(t, kubetest.Require(t, "make"), "image", "IMAGE="+address+"/team/deckhand", "PLATFORM=linux/"+runtime.GOARCH,
		"CONTAINER_TOOL=")

	_, tag, _ := strings.Cut(string(read(t, checkout+"/deploy/chart/Chart.yaml")), "\nappVersion: ")
	index, err := pull(t, address+"/team/deckhand:"+strings.Fields(tag)[0])
	check(t, err)
	manifest, err := index.IndexManifest()
	check(t, err)
	if len(manifest.Manifests) != 1 || manifest.Manifests[0].Platform.Architecture != runtime.GOARCH {
		t.Errorf("the registry has %+v, after:\n%s", manifest.Manifests, said)
	}
}

func TestMakeImageWithAContainerTool(t *testing.T) {
	t.Parallel()
	said := run(t, kubetest.Require(t, "make"), "--dry-run", "image", "IMAGE=registry.example.com/deckhand:7", "PLATFORM=linux/arm64",
		"CONTAINER_TOOL=podman")
	for _, want := range []string{"podman build --platform linux/arm64", "podman push registry.example.com/deckhand:7"} {
		if !strings.Contains(said, want) {
			t.Errorf("make would not run %q:\n%s", want, said)
		}
	}
}

// run runs a program at the top of the checkout.
func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = checkout
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return string(output)
}
