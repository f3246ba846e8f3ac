package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

const botPackage = "github.com/deckhand-bot/deckhand/cmd/deckhand"

var errLost = errors.New("a command was lost")

// floor is one bare read and one bare write.
func floor(client kubernetes.Interface) scaler {
	return func(ctx context.Context, _ int, name string, replicas int32) error {
		deployments := client.AppsV1().Deployments(thousand)
		scale, err := deployments.GetScale(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		scale.Spec.Replicas = replicas
		_, err = deployments.UpdateScale(ctx, name, scale, metav1.UpdateOptions{})
		return err
	}
}

// kubectl is a process for each command, with its discovery cache warm after the first.
func (l *lab) kubectl(ctx context.Context, _ int, name string, replicas int32) error {
	out, err := exec.CommandContext(ctx, "kubectl", "--kubeconfig", l.kube.Kubeconfig, "--cache-dir", filepath.Join(l.dir, "kubectl"),
		"-n", thousand, "scale", "deployment/"+name, fmt.Sprint("--replicas=", replicas)).CombinedOutput()
	if err != nil {
		return fmt.Errorf("kubectl: %w: %s", err, out)
	}
	return nil
}
