package node

import (
	"context"
	"fmt"
	"time"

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

	// A kubelet backs off to two minutes. A second lets a test see the cure.
	mountRetry = time.Second
)

// mountFailure names, in the kubelet's words, the first Secret or ConfigMap that keeps a pod
// from starting. It is empty if there is none. Once mounted, a volume outlives its source.
func (s *Simulator) mountFailure(ctx context.Context, key cache.ObjectName, object *corev1.Pod) (string, error) {
	s.mu.Lock()
	p := s.pods[key]
	settled := s.machines[object.Spec.NodeName] == nil || (p != nil && p.object.UID == object.UID && p.mounted)
	s.mu.Unlock()
	if settled {
		return "", nil
	}
	for _, volume := range object.Spec.Volumes {
		var kind, name string
		switch {
		case volume.Secret != nil && !ptr.Deref(volume.Secret.Optional, false):
			kind, name = "secret", volume.Secret.SecretName
		case volume.ConfigMap != nil && !ptr.Deref(volume.ConfigMap.Optional, false):
			kind, name = "configmap", volume.ConfigMap.Name
		default:
			continue
		}
		err := s.client.CoreV1().RESTClient().Get().Namespace(key.Namespace).Resource(kind + "s").Name(name).Do(ctx).Error()
		if apierrors.IsNotFound(err) {
			return fmt.Sprintf("MountVolume.SetUp failed for volume %q : %s %q not found", volume.Name, kind, name), nil
		}
		if err != nil {
			return "", err
		}
	}
	return "", nil
}

func (s *Simulator) createStorageClass(ctx context.Context) error {
	_, err := s.client.StorageV1().StorageClasses().Create(ctx, &storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{Name: storageClass, Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}},
		Provisioner: provisioner, AllowVolumeExpansion: new(true),
	}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("create the storage class: %w", err)
	}
	return nil
}

// syncClaim makes a volume for a claim of the default class; Kubernetes binds
// the two. It also grows the volume when the claim asks for more. A claim of another class is left alone.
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
	if ptr.Deref(claim.Spec.StorageClassName, "") != storageClass {
		return nil
	}
	if claim.Spec.VolumeName != "" {
		return s.expand(ctx, claim)
	}
	_, err = volumes.Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			StorageClassName: storageClass,
			Capacity:         claim.Spec.Resources.Requests,
			AccessModes:      claim.Spec.AccessModes,
			VolumeMode:       claim.Spec.VolumeMode,
			ClaimRef: &corev1.ObjectReference{
				APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: key.Namespace, Name: key.Name, UID: claim.UID,
			},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: provisioner, VolumeHandle: name}},
		},
	}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// expand does at once what a driver's resizer and a kubelet do between them.
func (s *Simulator) expand(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	if claim.Status.Phase != corev1.ClaimBound || claim.Status.Capacity.Storage().Cmp(*claim.Spec.Resources.Requests.Storage()) >= 0 {
		return nil
	}
	grown := claim.DeepCopy()
	grown.Status.Capacity = claim.Spec.Resources.Requests
	_, err := s.client.CoreV1().PersistentVolumeClaims(claim.Namespace).UpdateStatus(ctx, grown, metav1.UpdateOptions{})
	return err
}
