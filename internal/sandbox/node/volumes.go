package node

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

const (
	storageClass = "standard"
	provisioner  = "volumes.sandbox.deckhand.dev"
)

func (s *Simulator) createStorageClass(ctx context.Context) error {
	_, err := s.client.StorageV1().StorageClasses().Create(ctx, &storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{Name: storageClass, Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}},
		Provisioner: provisioner,
	}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("create the storage class: %w", err)
	}
	return nil
}

// syncClaim makes a volume for a claim of the default class; Kubernetes binds
// the two. A claim of another class stays Pending.
func (s *Simulator) syncClaim(ctx context.Context, key cache.ObjectName) error {
	claim, err := s.claimLister.PersistentVolumeClaims(key.Namespace).Get(key.Name)
	if err != nil {
		return err
	}
	volumes, name := s.client.CoreV1().PersistentVolumes(), "pvc-"+string(claim.UID)
	if claim.DeletionTimestamp != nil {
		// A finalizer keeps the volume until the claim has gone.
		return volumes.Delete(ctx, name, metav1.DeleteOptions{})
	}
	if claim.Spec.VolumeName != "" || ptr.Deref(claim.Spec.StorageClassName, "") != storageClass {
		return nil
	}
	_, err = volumes.Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			StorageClassName:       storageClass,
			Capacity:               claim.Spec.Resources.Requests,
			AccessModes:            claim.Spec.AccessModes,
			VolumeMode:             claim.Spec.VolumeMode,
			ClaimRef:               &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: key.Namespace, Name: key.Name, UID: claim.UID},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: provisioner, VolumeHandle: name}},
		},
	}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
