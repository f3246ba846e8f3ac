package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"strings"

	dockerconfig "github.com/docker/cli/cli/config"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/deckhand-bot/deckhand/internal/image"
)

// push uploads the images under one tag, and prints its digest. It uses the login that Docker or Podman has stored, or else Helm's.
func push(ctx context.Context, reference string, images []v1.Image, out io.Writer) error {
	tag, err := name.NewTag(reference)
	if err != nil {
		return fmt.Errorf("name the image as REGISTRY/REPOSITORY:TAG: %w", err)
	}
	index, err := image.Index(images...)
	if err != nil {
		return err
	}
	logins := authn.NewMultiKeychain(authn.DefaultKeychain, helmLogins{ctx})
	err = remote.WriteIndex(tag, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(logins))
	if refusal, ok := errors.AsType[*transport.Error](err); ok &&
		(refusal.StatusCode == http.StatusUnauthorized || refusal.StatusCode == http.StatusForbidden) {
		return fmt.Errorf("%[1]s refused the push: %[2]w\nLog in as someone who may write to %[3]s: docker login %[1]s, "+
			"or without Docker, helm registry login %[1]s", tag.RegistryStr(), err, tag.RepositoryStr())
	}
	if err != nil {
		return fmt.Errorf("push %s: %w", tag, err)
	}
	digest, err := index.Digest()
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "Pushed %s@%s\n", tag, digest)
	return err
}

// helmLogins are those of "helm registry login", which is how a person with no container engine logs in.
type helmLogins struct{ ctx context.Context }

func (h helmLogins) Resolve(target authn.Resource) (authn.Authenticator, error) {
	path, err := exec.CommandContext(h.ctx, "helm", "env", "HELM_REGISTRY_CONFIG").Output()
	if errors.Is(err, exec.ErrNotFound) {
		return authn.Anonymous, nil
	}
	if err != nil {
		return nil, fmt.Errorf("ask helm where it keeps its logins: %w", err)
	}
	file, err := os.Open(strings.TrimSpace(string(path)))
	if errors.Is(err, fs.ErrNotExist) {
		return authn.Anonymous, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	logins, err := dockerconfig.LoadFromReader(file)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", file.Name(), err)
	}
	registry := target.RegistryStr()
	if registry == name.DefaultRegistry {
		registry = authn.DefaultAuthKey
	}
	login, err := logins.GetAuthConfig(registry)
	if err != nil || login.Password == "" && login.IdentityToken == "" {
		return authn.Anonymous, err
	}
	return authn.FromConfig(authn.AuthConfig{Username: login.Username, Password: login.Password, IdentityToken: login.IdentityToken}), nil
}
