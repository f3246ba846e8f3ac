package main

import (
	"context"
	"fmt"
	"io"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

const (
	// shortestToken is the least that the API server issues.
	shortestToken = 10 * time.Minute
	// fallbackToken is asked for by someone who may request a token, but not keep one in a Secret.
	fallbackToken = 30 * 24 * time.Hour
	joinTimeout   = 30 * time.Second
)

// token gets a token of the chart's account, and notes how long it lasts.
func (j joining) token(ctx context.Context, admin *rest.Config, notes io.Writer) ([]byte, error) {
	admin.Timeout = joinTimeout
	client, err := kubernetes.NewForConfig(admin)
	if err != nil {
		return nil, err
	}
	var token []byte
	if j.duration > 0 {
		token, err = j.requestToken(ctx, client, j.duration, notes)
	} else if token, err = j.lastingToken(ctx, client, notes); apierrors.IsForbidden(err) {
		fmt.Fprintf(notes, "Asking for a token that expires, as one that lasts was refused: %v\n", err)
		token, err = j.requestToken(ctx, client, fallbackToken, notes)
	}
	switch {
	case apierrors.IsNotFound(err):
		return nil, fmt.Errorf("%s has no service account %s/%s. Install the chart there with join.enabled=true, "+
			"or give --namespace and --service-account", j.context, j.namespace, j.serviceAccount)
	case err != nil:
		return nil, fmt.Errorf("get a token from %s: %w", j.context, err)
	}
	return token, nil
}

// lastingToken has the cluster keep a token in a Secret, which ends with the account. EKS, GKE and AKS grant any other for a day or two.
func (j joining) lastingToken(ctx context.Context, client kubernetes.Interface, notes io.Writer) ([]byte, error) {
	account, err := client.CoreV1().ServiceAccounts(j.namespace).Get(ctx, j.serviceAccount, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	secrets, name := client.CoreV1().Secrets(j.namespace), j.serviceAccount+"-hub-token"
	wanted := &corev1.Secret{Type: corev1.SecretTypeServiceAccountToken, ObjectMeta: metav1.ObjectMeta{
		Name:        name,
		Annotations: map[string]string{corev1.ServiceAccountNameKey: account.Name, corev1.ServiceAccountUIDKey: string(account.UID)},
	}}
	var token []byte
	err = wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, joinTimeout, true, func(ctx context.Context) (bool, error) {
		secret, err := secrets.Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			secret, err = secrets.Create(ctx, wanted, metav1.CreateOptions{})
		}
		switch {
		case err != nil:
			return false, err
		case secret.Type != wanted.Type || secret.Annotations[corev1.ServiceAccountNameKey] != account.Name:
			return false, fmt.Errorf("the Secret %s/%s is not this account's token. Remove it, or give --duration", j.namespace, name)
		}
		// The cluster fills the Secret in, and deletes one of an earlier account of that name.
		token = secret.Data[corev1.ServiceAccountTokenKey]
		return len(token) > 0 && secret.Annotations[corev1.ServiceAccountUIDKey] == string(account.UID), nil
	})
	if wait.Interrupted(err) {
		return nil, fmt.Errorf("the cluster has put no token in the Secret %s/%s. Try again, or give --duration", j.namespace, name)
	}
	if err == nil {
		fmt.Fprintf(notes, "The token does not expire. To end it, delete the Secret %s/%s in %s.\n", j.namespace, name, j.context)
	}
	return token, err
}

func (j joining) requestToken(ctx context.Context, client kubernetes.Interface, life time.Duration, notes io.Writer) ([]byte, error) {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(life.Seconds()))}}
	issued, err := client.CoreV1().ServiceAccounts(j.namespace).CreateToken(ctx, j.serviceAccount, request, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	// The server may grant less than was asked for.
	fmt.Fprintf(notes, "The token expires at %s. Run this again before then; the hub needs no restart.\n",
		issued.Status.ExpirationTimestamp.UTC().Format(time.RFC3339))
	return []byte(issued.Status.Token), nil
}
