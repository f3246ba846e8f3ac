package inspect

import (
	"cmp"
	"context"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/ownership"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// commitAnnotation is OCI's key for the commit that an image was built from, which pipelines also put on what they deploy.
const commitAnnotation = "org.opencontainers.image.revision"

// Version says what a workload runs, since when, and from which commit.
func Version(ctx context.Context, c *kube.Client, target actions.Target) (actions.Version, error) {
	ctx = kube.WithFirstRead(ctx)
	w, err := c.ReadTemplated(ctx, target)
	if err != nil {
		return actions.Version{}, err
	}
	revisions, err := c.RevisionsOf(ctx, w)
	if err != nil {
		return actions.Version{}, kube.Explain(err, target)
	}
	version := versionOf(w)
	version.Stage, _ = w.DescribeStage()
	version.Commit, version.CommitFrom = commitOf(ctx, c, w)

	// A restart or a new setting makes a revision too, so the images date from the first of the latest revisions that all have them.
	run := slices.IndexFunc(revisions, func(r kube.Revision) bool { return !slices.Equal(imagesOf(r.Template), version.Images) })
	if run < 0 {
		run = len(revisions)
	}
	// A revision that is restored keeps its date, so after a rollback only the pods tell.
	restored := run > 0 && run < len(revisions) && revisions[run-1].Predates(revisions[run])
	if run > 0 && !restored {
		first := revisions[run-1]
		version.Since, version.AtLeast = first.Created, run == len(revisions) && first.Number > 1
	}
	if !restored && version.Old == 0 {
		return version, nil
	}
	pods, err := c.PodsOf(ctx, w)
	for _, pod := range pods {
		made := slices.IndexFunc(revisions, func(r kube.Revision) bool { return r.Made(pod) })
		if made < 0 || pod.DeletionTimestamp != nil {
			continue
		}
		if created := pod.CreationTimestamp.Time; restored && made < run && (version.Since.IsZero() || created.Before(version.Since)) {
			version.Since, version.AtLeast = created, true
		}
		for _, image := range imagesOf(revisions[made].Template) {
			if !slices.Contains(version.Images, image) && !slices.Contains(version.OldImages, image) {
				version.OldImages = append(version.OldImages, image)
			}
		}
	}
	return version, kube.Explain(err, target)
}

func versionOf(w *kube.Workload) actions.Version {
	return actions.Version{
		Target: w.Target, Images: imagesOf(w.Template), Replicas: w.Replicas, Updated: w.Updated, Old: max(w.Existing-w.Updated, 0),
		Paused: w.Paused,
	}
}

func imagesOf(template *corev1.PodTemplateSpec) (images []string) {
	for _, container := range slices.Concat(template.Spec.Containers, template.Spec.InitContainers) {
		images = append(images, container.Image)
	}
	return images
}

// commitOf prefers the commit that the workload itself names, which is its program's, to that of the repository that deploys it.
func commitOf(ctx context.Context, c *kube.Client, w *kube.Workload) (commit, from string) {
	if commit := cmp.Or(w.Template.Annotations[commitAnnotation], w.GetAnnotations()[commitAnnotation]); commit != "" {
		return phrase.Shorten(commit, phrase.MaxQuote), "its annotation"
	}
	object, err := c.PlannedObject(ctx, w.Target)
	if err != nil {
		return "", ""
	}
	ctx, cancel := context.WithTimeout(ctx, kube.AdviceTimeout)
	defer cancel()
	for _, owner := range ownership.OwnersOf(ctx, c, object, []owners.Field{owners.Usual("spec", "template")}) {
		if owner.UID == "" || owner.Orphaned {
			continue // It was not read, or has let go of the workload.
		}
		if config, err := ownership.GetOwner(ctx, c, owner.Tool, owner.Ref); err == nil && owners.AppliedCommit(config) != "" {
			from = owner.Tool.Product()
			if owner.Stance == owners.Held || owner.Stance == owners.HeldByOthers {
				from += ", which is held off"
			}
			return owners.AppliedCommit(config), from
		}
	}
	return "", ""
}

// Versions lists the images of a namespace's workloads, with one list for each kind.
func Versions(ctx context.Context, c *kube.Client, namespace string) ([]actions.Version, error) {
	apps, limiter, all := c.API.AppsV1(), c.Options.Limiter, metav1.ListOptions{}
	deployments, errDeployments := listVersions[*appsv1.Deployment](ctx, c, listwatch.From(limiter, apps.Deployments(namespace), all))
	sets, errSets := listVersions[*appsv1.StatefulSet](ctx, c, listwatch.From(limiter, apps.StatefulSets(namespace), all))
	daemons, errDaemons := listVersions[*appsv1.DaemonSet](ctx, c, listwatch.From(limiter, apps.DaemonSets(namespace), all))
	rollouts, errRollouts := listRolloutVersions(ctx, c, namespace)
	err := errors.Join(errDeployments, errSets, errDaemons, errRollouts)
	return slices.Concat(deployments, sets, daemons, rollouts), kube.Explain(err, actions.Target{Namespace: namespace})
}

func listVersions[T kube.Object](ctx context.Context, c *kube.Client, source listwatch.Source) ([]actions.Version, error) {
	return listwatch.List(ctx, source, func(object T) actions.Version { return versionOf(c.ViewOf(object)) })
}

// listRolloutVersions leaves out a Rollout that takes its template from a Deployment, which is listed itself.
func listRolloutVersions(ctx context.Context, c *kube.Client, namespace string) ([]actions.Version, error) {
	if !c.Uses(actions.IntegrationRollouts) {
		return nil, nil
	}
	source := listwatch.From(c.Options.Limiter, c.Locator(actions.KindRollout, namespace), metav1.ListOptions{})
	versions, err := listwatch.List(ctx, source, func(object *unstructured.Unstructured) (version actions.Version) {
		if rollout := c.ViewOf(object); rollout != nil {
			version = versionOf(rollout)
		}
		return version
	})
	if kube.IsUnavailable(err) {
		return nil, nil
	}
	return slices.DeleteFunc(versions, func(version actions.Version) bool { return len(version.Images) == 0 }), err
}
