package actions

// Reason sorts refusals for programs. People read the refusal's sentences.
type Reason string

// The reasons for a refusal.
const (
	// Conflict means that what the person saw has changed.
	Conflict Reason = "conflict"
	// Gone means that the target does not exist, or that a namesake has taken its place.
	Gone Reason = "gone"
	// Invalid means that the change makes no sense for this target.
	Invalid Reason = "invalid"
	// Forbidden means that RBAC lacks a rule.
	Forbidden Reason = "forbidden"
	// Denied means that admission, a quota or a budget said no.
	Denied Reason = "denied"
	// Busy means that the server turned the request away for now.
	Busy Reason = "busy"
)

// Code marks a refusal whose remedy a front end can put better, in terms of its own syntax or settings.
type Code string

// The codes of refusals. Most refusals have none.
const (
	// CodeTemplatesLocked means that Deckhand's own admission policy keeps it from changing pod templates.
	CodeTemplatesLocked Code = "templates-locked"
	// CodeImagesOnly means that this policy opens images and sizes, and a rollback needs more.
	CodeImagesOnly Code = "images-only"
	// CodeOwnRelease means that this policy keeps Deckhand from rolling itself back.
	CodeOwnRelease Code = "own-release"
	// CodeBudget means that a PodDisruptionBudget has no room for an eviction now.
	CodeBudget Code = "budget"
	// CodeMutated means that this policy refused an edit that was not Deckhand's.
	CodeMutated Code = "mutated"
	// CodeNoApplication means that Argo CD's Application is not where [kube.Options] says to look.
	CodeNoApplication Code = "no-application"
	// CodeWhichContainer means that a resize has to name a container. There is an example for each.
	CodeWhichContainer Code = "which-container"
	// CodeTooManyPods means that a resize reaches too many pods. The example has the most that it may.
	CodeTooManyPods Code = "too-many-pods"
	// CodeRequestAboveLimit means that a request is above its limit. The example has the two the other way round.
	CodeRequestAboveLimit Code = "request-above-limit"
	// CodeIntegrationOff means that the refusal's Integration would have to be on.
	CodeIntegrationOff Code = "integration-off"
	// CodeNotRunnable means that the CronJob would have to be among the RunnableCronJobs of [kube.Options].
	CodeNotRunnable Code = "not-runnable"
	// CodeKindNotListed means that the target's kind would have to be among the ScalableKinds of [kube.Options].
	CodeKindNotListed Code = "kind-not-listed"
	// CodeNotInstalled means that the refusal's Integration is on, and the cluster does not have its add-on.
	CodeNotInstalled Code = "not-installed"
)

// Refusal is an error after which it is certain that nothing was written. After any other error
// from [operate.Cluster.Apply] the outcome is unknown, and [operate.Cluster.Landed] can tell.
//
// The client's transport may fail a write with a Refusal of its own, as long as it has not sent the request.
type Refusal struct {
	Reason Reason
	Code   Code
	// Cause says what stands in the way, and Next what to do about it.
	Cause, Next string
	// Offers are the nearest changes that would work.
	Offers []Offer
	// Examples have just the values that the refused resize would have to give. The Code says which there are.
	Examples []Resize
	// Integration is the one that the Code speaks of, if it speaks of one.
	Integration Integration
	// Err is the API's own error, if there was one.
	Err error
}

func (r *Refusal) Error() string { return r.Cause }

// Unwrap returns the API's own error.
func (r *Refusal) Unwrap() error { return r.Err }
