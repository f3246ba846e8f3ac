// Pack writes the bot's image as a multi-platform OCI archive, or pushes it. It holds what the Dockerfile's image does.
//
//	pack -name docker.io/library/deckhand:1.0.0 -o image.tar BINARY...
//	pack -name registry.example.com/deckhand:1.0.0 -push BINARY...
//
// Each binary is the bot, built for Linux without cgo; its platform is read from the file.
package main

import (
	"context"
	"debug/buildinfo"
	"encoding/pem"
	"errors"
	"flag"
	"fmt"
	"os"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/crypto/x509roots/fallback/bundle"

	"github.com/deckhand-bot/deckhand/internal/image"
)

func main() {
	reference := flag.String("name", "", "the image's name, as REGISTRY/REPOSITORY:TAG")
	output := flag.String("o", "image.tar", "the archive to write")
	pushing := flag.Bool("push", false, "push the image to its registry, in place of writing an archive")
	license := flag.String("license", "LICENSE", "the license to include")
	flag.Parse()

	images, err := pack(*license, flag.Args())
	switch {
	case err != nil:
	case *pushing:
		err = push(context.Background(), *reference, images, os.Stdout)
	default:
		err = image.Write(*output, *reference, images...)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "pack:", err)
		os.Exit(1)
	}
}

// pack returns an image for each binary.
func pack(licensePath string, binaries []string) ([]v1.Image, error) {
	if len(binaries) == 0 {
		return nil, errors.New("name the bot's binary for each platform")
	}
	license, err := os.ReadFile(licensePath)
	if err != nil {
		return nil, err
	}
	images := make([]v1.Image, len(binaries))
	for i, path := range binaries {
		arch, err := architecture(path)
		if err != nil {
			return nil, err
		}
		binary, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if images[i], err = image.New(arch, config(), files(binary, license)); err != nil {
			return nil, err
		}
	}
	return images, nil
}

// architecture refuses a binary that could not start in an image with no libraries.
func architecture(path string) (string, error) {
	info, err := buildinfo.ReadFile(path)
	if err != nil {
		return "", err
	}
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	if settings["GOOS"] != "linux" || settings["CGO_ENABLED"] != "0" {
		return "", fmt.Errorf("%s would not start in the image: build it with GOOS=linux and CGO_ENABLED=0", path)
	}
	return settings["GOARCH"], nil
}

func config() v1.Config {
	return v1.Config{
		User:         "65532:65532", // a number, so that the kubelet can verify runAsNonRoot
		Env:          []string{"DECKHAND_LISTEN=:8080"},
		ExposedPorts: map[string]struct{}{"8080/tcp": {}},
		Entrypoint:   []string{"/deckhand"},
	}
}

func files(binary, license []byte) []image.File {
	return []image.File{
		{Path: "LICENSE", Mode: 0o644, Content: license},
		{Path: "deckhand", Mode: 0o755, Content: binary},
		{Path: "etc/", Mode: 0o755},
		{Path: "etc/ssl/", Mode: 0o755},
		{Path: "etc/ssl/certs/", Mode: 0o755},
		{Path: "etc/ssl/certs/ca-certificates.crt", Mode: 0o644, Content: rootCertificates()},
	}
}

// rootCertificates are Mozilla's, at the version in go.mod. The builder's own could hold a company's
// private roots. A PEM file cannot say that a root is trusted only in part, so those are left out.
func rootCertificates() []byte {
	var text []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return text
}
