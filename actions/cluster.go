package actions

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/deckhand-bot/deckhand/actions/internal/kinds"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

const fieldManager = owners.ChangeManager

// Options are the optional parts of a [Cluster].
type Options struct {
	// Limiter bounds the lists in flight to this cluster, together with those of whoever shares it.
	Limiter *listwatch.Limiter
	// Autoscalers returns a namespace's autoscalers from a cache. Where it is nil or reports
	// false, they are listed live.
	Autoscalers func(namespace string) ([]*autoscalingv2.HorizontalPodAutoscaler, bool)
	// Unreferenced reports whether a cache is sure that no ScaledObject, or no Rollout, names the workload. Where it is nil or reports
	// false, that kind is listed live.
	Unreferenced func(workload Target, by Kind) bool
	// QuotaFree reports whether a cache is sure that a namespace has no quota. Where it is nil or reports false, they are listed live.
	QuotaFree func(namespace string) bool
	// OwnPod is the pod that the program runs in, if that is in this cluster. Its workload is never scaled to zero or deleted.
	OwnPod types.NamespacedName
	// Throttling returns the share, from 0 to 1, of CPU periods in which a container of these pods
	// was throttled during the window that ends at the given time. It may be nil.
	Throttling func(ctx context.Context, namespace string, pods []string, container string,
		end time.Time, window time.Duration) (float64, error)
	// Integrations are those that are on. The ones that read custom resources need Dynamic too.
	Integrations []Integration
	// AutoIntegrations adds those that stay inside the namespaces, wherever the cluster serves them and RBAC allows them.
	AutoIntegrations bool
	// Refused reports whether a cache has found that RBAC refuses an integration its objects. It then counts as off. It may be nil.
	Refused func(Integration) bool
	// RunnableCronJobs names the CronJobs that [Run] may run. If it is empty, that is all of them where Integrations names jobs, and else none.
	RunnableCronJobs []string
	// ScalableKinds are the custom resources, such as clusters.postgresql.cnpg.io, that [Scale] may set through their subresource scale.
	// They need Dynamic.
	ScalableKinds []schema.GroupResource
	// Dynamic is a client of the same cluster, with the same rights.
	Dynamic dynamic.Interface
	// ArgoCDNamespace is where Argo CD keeps its Applications. Empty means "argocd".
	ArgoCDNamespace string
	// ImageRollbackOnly says that admission opens no more of a pod template than the tag or digest of each image, sizes and the restart
	// stamp. A [Rollback] to a revision that differs in more then restores its images alone.
	ImageRollbackOnly bool
}

// Cluster plans, applies and follows changes in one Kubernetes cluster. It is safe for concurrent use.
type Cluster struct {
	name      string
	client    kubernetes.Interface
	options   Options
	discovery *kinds.Discovery
	// limiter bounds the lists in flight.
	limiter *listwatch.Limiter
	watches *watchPools
	// largeDiagnoses has one slot, since each holds all the pods of its workload.
	largeDiagnoses *semaphore.Weighted
	// plannedScales has a resource version for each scaleKey.
	plannedScales *cache.LRUExpireCache
}

// New returns a Cluster whose targets carry the given name. It does no I/O.
func New(name string, client kubernetes.Interface, options Options) *Cluster {
	limiter := options.Limiter
	return &Cluster{
		name: name, client: client, options: options, discovery: kinds.NewDiscovery(client),
		limiter: limiter, watches: &watchPools{limiter: limiter.Share(listwatch.MaxLists - 1)},
		plannedScales: cache.NewLRUExpireCache(maxPlannedScales), largeDiagnoses: semaphore.NewWeighted(1),
	}
}

// mayRefer reports whether it is worth listing a kind to find an object that names the workload.
func mayRefer(c *Cluster, kind Kind, workload Target) bool {
	return c.Uses(kind.Integration()) && (c.options.Unreferenced == nil || !c.options.Unreferenced(workload, kind))
}

// Plan reads the live target and says what the change would do. It writes nothing. The plan's
// target can differ from the one given: restarting a pod rolls its workload.
func (c *Cluster) Plan(ctx context.Context, change Change) (Plan, error) {
	if err := c.owns(change.Target); err != nil {
		return Plan{}, err
	}
	if change.Action == nil {
		return Plan{}, &Refusal{Reason: Invalid, Cause: "The change has no action.", Next: "Say what to do."}
	}
	change.Target.Cluster = c.name
	ctx = withFirstRead(ctx)
	if err := checkKind(ctx, c, change); err != nil {
		return Plan{}, explain(err, change.Target)
	}
	plan, err := change.Action.plan(ctx, c, change.Target)
	if err == nil {
		err = askOwners(ctx, c, &plan)
	}
	if err != nil {
		return Plan{}, explainWrite(ctx, c, err, change)
	}
	return plan, nil
}

// PlanTemporary is Plan for a change that will be put back later. It refuses one that cannot be,
// and warns of what putting it back will cost.
//
// Owed are the inverses of the temporary changes in force, newest first. The way back is judged as
// [Stack] would join it to them; the plan's inverse is still the change's own.
func (c *Cluster) PlanTemporary(ctx context.Context, change Change, owed ...Change) (Plan, error) {
	plan, err := c.Plan(ctx, change)
	if err != nil || plan.Settled != "" {
		return plan, err
	}
	var back Change
	if plan.Inverse != nil {
		back = *plan.Inverse
		for _, earlier := range owed {
			back, _ = Stack(earlier, Plan{Change: plan.Change, Inverse: &back})
		}
	}
	if action, ok := plan.Change.Action.(revertChecker); ok {
		if err := action.checkRevert(ctx, c, &plan, back.Action); err != nil {
			return Plan{}, explain(err, plan.Change.Target)
		}
	}
	if plan.Inverse == nil {
		return Plan{}, &Refusal{
			Reason: Invalid,
			Cause:  "This change cannot be put back, so it cannot be temporary.",
			Next:   "Ask again without a duration.",
		}
	}
	return plan, nil
}

// revertChecker is an action whose inverse can be costly or impossible.
type revertChecker interface {
	// checkRevert refuses, or adds warnings to the plan and sets Confirm. Back is the action that
	// will put the change back, or nil.
	checkRevert(ctx context.Context, c *Cluster, plan *Plan, back Action) error
}

// Apply makes the planned write, if what the plan saw still holds. A change that writes in stages,
// such as a resize that restarts one pod after another, calls report on the way; report may be nil.
func (c *Cluster) Apply(ctx context.Context, plan Plan, report func(Progress)) (Receipt, error) {
	if err := c.owns(plan.Change.Target); err != nil {
		return Receipt{}, err
	}
	if report == nil {
		report = func(Progress) {}
	}
	started := time.Now()
	if plan.Settled != "" {
		return Receipt{At: started}, nil
	}
	receipt, err := plan.Change.Action.apply(ctx, c, plan, report)
	receipt.At = started
	if err == nil {
		receipt.Warning = giveUpFields(ctx, c, plan)
	}
	return receipt, explainWrite(ctx, c, err, plan.Change)
}

// Landed reads back whether the plan's write is in the cluster, for when Apply's answer was lost. If it is, Landed gives
// up its fields where Apply would have: see [Owner].
func (c *Cluster) Landed(ctx context.Context, plan Plan) (Receipt, bool, error) {
	receipt, landed, err := plan.Change.Action.landed(ctx, c, plan)
	if landed && err == nil {
		receipt.Warning = giveUpFields(ctx, c, plan)
	}
	return receipt, landed, explain(err, plan.Change.Target)
}

// Follow calls report whenever the change's progress differs from the last report, and returns
// when there is no more to say. Unless ctx ends first, the last report is never Working. Follow is
// driven by watches, and outlasts an API server that is away for a while.
//
// A watch that lingers at all does so for at least one interval of each owner that may undo the change.
func (c *Cluster) Follow(ctx context.Context, watch Watch, report func(Progress)) error {
	watch.Linger = lingerFor(watch)
	err := watch.Plan.Change.Action.follow(ctx, c, watch, func(progress Progress) {
		if warning := watch.Receipt.Warning; warning != "" && !slices.Contains(progress.Notes, warning) {
			progress.Notes = append(slices.Clip(progress.Notes), warning)
		}
		report(progress)
	})
	return explain(err, watch.Plan.Change.Target)
}

func (c *Cluster) owns(target Target) error {
	if target.Cluster == "" || target.Cluster == c.name {
		return nil
	}
	return &Refusal{
		Reason: Invalid,
		Cause:  "That is meant for the cluster " + target.Cluster + ", and this is " + c.name + ".",
		Next:   "Ask again from the start.",
	}
}
