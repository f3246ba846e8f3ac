package actions

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/deckhand-bot/deckhand/actions/internal/jobs"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
)

// longestRun is how long a Job is followed, if that is later than [Watch.Deadline]. Hours are normal for one.
const longestRun = 24 * time.Hour

func init() { register[Run]() }

// Run starts one Job from a CronJob's template, as "kubectl create job --from" does. Planning fills in its fields.
type Run struct {
	// Job is the new Job's name. As it is fixed beforehand, a repeat of the write is refused.
	Job string `json:"job,omitempty"`
	// Template is a digest of the template that the person agreed to run.
	Template string `json:"template,omitempty"`
	// Beside is set if the person was told that another of its Jobs has not ended.
	Beside bool `json:"beside,omitempty"`
}

func (Run) name() string    { return "run" }
func (Run) rights() []Right { return []Right{rightRun} }

// RunsCronJobs reports whether there is any CronJob that [Run] may run.
func (o Options) RunsCronJobs() bool {
	return len(o.RunnableCronJobs) > 0 || slices.Contains(o.Integrations, IntegrationJobs)
}

// MayRun reports whether [Run] may run a CronJob of that name.
func (o Options) MayRun(cronJob string) bool {
	return o.RunsCronJobs() && (len(o.RunnableCronJobs) == 0 || slices.Contains(o.RunnableCronJobs, cronJob))
}

func (r Run) offer(label string, target Target) Offer {
	return Offer{Label: label, Change: Change{Target: target, Action: r}}
}

func (r Run) plan(ctx context.Context, c *Cluster, target Target) (Plan, error) {
	cronJob, running, err := r.look(ctx, c, target)
	if err != nil {
		return Plan{}, err
	}
	if !c.options.MayRun(cronJob.Name) {
		return Plan{}, &Refusal{
			Reason: Forbidden, Code: CodeNotRunnable,
			Cause: fmt.Sprintf("CronJob “%s” is not one that Deckhand may run.", cronJob.Name),
			Next:  "Ask whoever runs Deckhand to list it among the runnable CronJobs.",
		}
	}
	if r.Job == "" {
		r.Job = manualJobName(cronJob)
		r.Template, r.Beside = jobTemplateDigest(cronJob), len(running) > 0
	}
	if err := createJob(ctx, c.client, jobs.Instantiate(cronJob, r.Job), metav1.DryRunAll); err != nil {
		return Plan{}, err
	}
	plan := Plan{
		Change:  Change{Target: targetOf(c, KindCronJob, cronJob), Action: r},
		Verb:    "Run",
		Effects: []string{fmt.Sprintf("Starts Job “%s” now, once. The schedule stays as it is, and a run cannot be undone.", r.Job)},
		Confirm: true,
		Right:   rightRun,
		Needs:   []Permission{{Verb: "create", Group: batchv1.GroupName, Resource: "jobs"}},
	}
	if len(running) > 0 {
		plan.Warnings = append(plan.Warnings, phrase.WithDetail("It would run beside a Job that has not ended", phrase.ListSome(running)))
	}
	switch next := jobs.Next(cronJob, time.Now()); {
	case isSuspended(cronJob):
		plan.Warnings = append(plan.Warnings, "Someone has suspended the CronJob, which does not stop this run.")
	case cronJob.Spec.ConcurrencyPolicy != batchv1.AllowConcurrent && !jobs.Readable(cronJob):
		plan.Effects = append(plan.Effects, unreadableSchedule+". The next scheduled run starts even if this one has not ended.")
	case cronJob.Spec.ConcurrencyPolicy != batchv1.AllowConcurrent && !next.IsZero():
		const overlap = "The next scheduled run, on %s, starts even if this one has not ended: concurrencyPolicy does not count it."
		plan.Effects = append(plan.Effects, fmt.Sprintf(overlap, clockTime(next)))
	}
	return plan, nil
}

// look reads the CronJob and names its Jobs that have not ended. It refuses a pinned run if what the person saw no longer holds.
func (r Run) look(ctx context.Context, c *Cluster, target Target) (cronJob *batchv1.CronJob, running []string, err error) {
	cronJob, own, err := getCronJobWithJobs(ctx, c, target)
	if err != nil {
		return nil, nil, err
	}
	for _, job := range own {
		if jobs.Ending(job) == nil {
			running = append(running, job.Name)
		}
	}
	conflict := &Refusal{Reason: Conflict, Next: "Nothing was started. Look at the CronJob, then ask again."}
	switch {
	case r.Job == "":
	case slices.ContainsFunc(own, func(job *batchv1.Job) bool { return job.Name == r.Job }):
		conflict.Cause = fmt.Sprintf("Job “%s” has been started already.", r.Job)
	case r.Template != jobTemplateDigest(cronJob):
		conflict.Cause = fmt.Sprintf("Someone changed what %s runs in the meantime.", target)
	case len(running) > 0 && !r.Beside:
		conflict.Cause = fmt.Sprintf("Job “%s” has started in the meantime, and is still running.", running[0])
	}
	if conflict.Cause != "" {
		return nil, nil, conflict
	}
	return cronJob, running, nil
}

// TryRun sends the Job that [Run] would create, as a dry run, and returns the API server's own error.
func TryRun(ctx context.Context, client kubernetes.Interface, cronJob *batchv1.CronJob) error {
	return createJob(ctx, client, jobs.Instantiate(cronJob, manualJobName(cronJob)), metav1.DryRunAll)
}

// manualJobName fits a label's value, which has at most 63 characters.
func manualJobName(cronJob *batchv1.CronJob) string {
	return strings.TrimRight(fmt.Sprintf("%.50s", cronJob.Name), ".-") + "-manual-" + rand.String(5)
}

func jobTemplateDigest(cronJob *batchv1.CronJob) string {
	encoded, _ := cronJob.Spec.JobTemplate.Marshal() // Protobuf with sorted maps: it is stable, and cannot fail.
	return fmt.Sprintf("%.8x", sha256.Sum256(encoded))
}

func createJob(ctx context.Context, client kubernetes.Interface, job *batchv1.Job, dryRun ...string) error {
	return sendOnce(client.BatchV1().RESTClient().Post()).Namespace(job.Namespace).Resource("jobs").
		VersionedParams(&metav1.CreateOptions{FieldManager: fieldManager, DryRun: dryRun}, scheme.ParameterCodec).
		Body(job).Do(ctx).Error()
}

func (r Run) apply(ctx context.Context, c *Cluster, plan Plan, _ func(Progress)) (Receipt, error) {
	cronJob, _, err := r.look(ctx, c, plan.Change.Target)
	if err != nil {
		return Receipt{}, err
	}
	return Receipt{}, createJob(ctx, c.client, jobs.Instantiate(cronJob, r.Job))
}

func (r Run) jobTarget(plan Plan) Target {
	return Target{Cluster: plan.Change.Target.Cluster, Namespace: plan.Change.Target.Namespace, Kind: KindJob, Name: r.Job}
}

func (r Run) landed(ctx context.Context, c *Cluster, plan Plan) (Receipt, bool, error) {
	_, err := getJob(ctx, c, r.jobTarget(plan))
	if apierrors.IsNotFound(err) {
		return Receipt{}, false, nil
	}
	return Receipt{}, err == nil, err
}

func (r Run) follow(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	if end := watch.Receipt.At.Add(longestRun); !watch.Deadline.IsZero() && end.After(watch.Deadline) {
		watch.Deadline = end
	}
	what := watched{target: r.jobTarget(watch.Plan), podSelector: batchv1.JobNameLabel + "=" + r.Job}
	return watchUntil(ctx, c, watch, what, report, func(now snapshot) (Progress, bool) {
		job, exists := now.object.(*batchv1.Job)
		if !exists {
			return Progress{State: Deleted, Summary: "Job " + r.Job + " was deleted before it was seen to end"}, true
		}
		state, summary := jobState(job)
		progress := Progress{State: state, Summary: "Job " + r.Job + " " + summary}
		progress.Cause, _ = jobTrouble(job, attemptsOf(job, now.pods), now.now)
		started := slices.ContainsFunc(now.pods, func(pod *corev1.Pod) bool { return podhealth.Live(pod) || pod.Status.StartTime != nil })
		switch {
		case state == Failed:
			progress.Offers = []Offer{Run{}.offer("Run again", watch.Plan.Change.Target)}
		// A queue such as Kueue suspends a new Job until there is room for it.
		case state == Paused:
			progress.State = Working
		case state == Working && progress.Cause != "":
			progress.State = Stalled
		case state == Working && !started:
			progress.Summary = "Job " + r.Job + " has no pod yet"
		}
		return progress, false
	})
}
