package inspect

import (
	"cmp"
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/argo"
	"github.com/deckhand-bot/deckhand/actions/internal/jobs"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// User is an object whose pods read a Secret or a ConfigMap.
type User struct {
	Target   actions.Target
	Obstacle Obstacle
}

// Obstacle is why a [User] is not to be restarted.
type Obstacle int

// The obstacles.
const (
	NoObstacle Obstacle = iota
	// RunsToEnd is that of a CronJob, and of a Job that has not ended.
	RunsToEnd
	// LendsTemplate is that of a Deployment with pods of its own, whose restart would start the update of a Rollout.
	LendsTemplate
	// OutOfReach is that of a ReplicaSet that no workload controls, and of a Rollout that Deckhand may not read.
	OutOfReach
	// JobsUnread stands for the CronJobs and Jobs that Deckhand may not list. Its target has no name.
	JobsUnread
)

// UsersOf returns the namespace's objects whose pod templates read the source, from their environment or from a volume. It never reads
// the source itself, which need not exist.
func UsersOf(ctx context.Context, c *kube.Client, namespace string, source actions.Source) ([]User, error) {
	search := &userSearch{client: c, namespace: namespace, source: source, lenders: map[string]actions.Target{}}
	// Each part goes by what those before it found.
	for _, part := range []func(context.Context) error{search.rollouts, search.workloads, search.replicaSets, search.jobs} {
		if err := part(ctx); err != nil {
			return nil, kube.Explain(err, actions.Target{Namespace: namespace})
		}
	}
	return search.users, nil
}

// userSearch is the state of one call to [UsersOf].
type userSearch struct {
	client    *kube.Client
	namespace string
	source    actions.Source
	users     []User
	// readable are all of the Rollouts, and lenders has them by the Deployment that they take their template from.
	readable []actions.Target
	lenders  map[string]actions.Target
}

func (s *userSearch) isReadBy(template *corev1.PodTemplateSpec) bool {
	secrets, configMaps := podspec.Sources(&template.Spec)
	return s.source.Secret != "" && slices.Contains(secrets, s.source.Secret) ||
		s.source.ConfigMap != "" && slices.Contains(configMaps, s.source.ConfigMap)
}

func (s *userSearch) add(users ...User) {
	for _, user := range users {
		if user != (User{}) && !slices.Contains(s.users, user) {
			s.users = append(s.users, user)
		}
	}
}

func (s *userSearch) rollouts(ctx context.Context) error {
	c := s.client
	if !c.Uses(actions.IntegrationRollouts) {
		return nil
	}
	source := listwatch.From(c.Options.Limiter, c.Locator(actions.KindRollout, s.namespace), metav1.ListOptions{})
	all, err := listwatch.List(ctx, source, func(object *unstructured.Unstructured) *argo.Rollout {
		rollout, _ := argo.Decode(object) // Its ReplicaSets then speak for it.
		return rollout
	})
	if kube.IsUnavailable(err) || apierrors.IsForbidden(err) {
		return nil
	}
	for _, rollout := range all {
		if rollout == nil {
			continue
		}
		target := c.TargetOf(actions.KindRollout, rollout)
		s.readable = append(s.readable, target)
		if ref := rollout.Spec.WorkloadRef; ref != nil && actions.KindOf(ref.APIVersion, ref.Kind) == actions.KindDeployment {
			s.lenders[ref.Name] = target
		}
		if s.isReadBy(&rollout.Spec.Template) {
			s.add(User{Target: target})
		}
	}
	return err
}

func (s *userSearch) workloads(ctx context.Context) error {
	apps, limiter, all := s.client.API.AppsV1(), s.client.Options.Limiter, metav1.ListOptions{}
	for _, workloads := range []listwatch.Source{
		listwatch.From(limiter, apps.Deployments(s.namespace), all),
		listwatch.From(limiter, apps.StatefulSets(s.namespace), all),
		listwatch.From(limiter, apps.DaemonSets(s.namespace), all),
	} {
		found, err := listwatch.List(ctx, workloads, func(object kube.Object) []User {
			w := s.client.ViewOf(object)
			switch rollout, lends := s.lenders[w.Target.Name]; {
			case !s.isReadBy(w.Template):
				return nil
			case !lends || w.Target.Kind != actions.KindDeployment:
				return []User{{Target: w.Target}}
			case w.Replicas == 0:
				return []User{{Target: rollout}}
			default:
				return []User{{Target: rollout}, {Target: w.Target, Obstacle: LendsTemplate}}
			}
		})
		if err != nil {
			return err
		}
		s.add(slices.Concat(found...)...)
	}
	return nil
}

// replicaSets finds those that no Deployment controls. They also lead to a Rollout whose template cannot be read.
func (s *userSearch) replicaSets(ctx context.Context) error {
	c := s.client
	source := listwatch.From(c.Options.Limiter, c.API.AppsV1().ReplicaSets(s.namespace), metav1.ListOptions{})
	found, err := listwatch.List(ctx, source, func(set *appsv1.ReplicaSet) User {
		if set.Status.Replicas == 0 || !s.isReadBy(&set.Spec.Template) {
			return User{}
		}
		ref := cmp.Or(metav1.GetControllerOf(set), &metav1.OwnerReference{})
		controller := actions.Target{
			Cluster: c.Name, Namespace: s.namespace, Kind: actions.KindOf(ref.APIVersion, ref.Kind), Name: ref.Name, UID: ref.UID,
		}
		switch {
		case controller.Kind == actions.KindDeployment:
			return User{}
		case slices.Contains(s.readable, controller):
			return User{Target: controller}
		case controller.Kind == actions.KindRollout:
			return User{Target: controller, Obstacle: OutOfReach}
		}
		return User{Target: c.TargetOf("ReplicaSet", set), Obstacle: OutOfReach}
	})
	s.add(found...)
	return err
}

func (s *userSearch) jobs(ctx context.Context) error {
	c, batch, all := s.client, s.client.API.BatchV1(), metav1.ListOptions{}
	unread := User{Target: actions.Target{Cluster: c.Name, Namespace: s.namespace, Kind: actions.KindCronJob}, Obstacle: JobsUnread}
	if !c.Uses(actions.IntegrationJobs) {
		s.add(unread)
		return nil
	}
	for _, source := range []listwatch.Source{
		listwatch.From(c.Options.Limiter, batch.CronJobs(s.namespace), all),
		listwatch.From(c.Options.Limiter, batch.Jobs(s.namespace), all),
	} {
		found, err := listwatch.List(ctx, source, func(object kube.Object) User {
			if cronJob, ok := object.(*batchv1.CronJob); ok && s.isReadBy(&cronJob.Spec.JobTemplate.Spec.Template) {
				return User{Target: c.TargetOf(actions.KindCronJob, cronJob), Obstacle: RunsToEnd}
			}
			if job, ok := object.(*batchv1.Job); ok && jobs.Ending(job) == nil && s.isReadBy(&job.Spec.Template) {
				return User{Target: c.TargetOf(actions.KindJob, job), Obstacle: RunsToEnd}
			}
			return User{}
		})
		if apierrors.IsForbidden(err) {
			s.add(unread)
		} else if err != nil {
			return err
		}
		s.add(found...)
	}
	return nil
}
