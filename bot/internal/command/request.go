// Package command turns what people type into requests. It is pure, and it describes each command
// once: help, the Slack manifest and the command reference all come from [Grammar].
package command

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/wallclock"
)

// Verb names what a request is for. Verbs are stored in buttons, so they never change.
type Verb string

// The verbs that the bot treats specially. A command that plans a change needs no constant.
const (
	Home        Verb = "home"
	Help        Verb = "help"
	Scale       Verb = "scale"
	Restart     Verb = "restart"
	List        Verb = "list"
	Show        Verb = "show"
	Autoscalers Verb = "autoscalers"
	Bounds      Verb = "hpa"
	Pods        Verb = "pods"
	Pod         Verb = "pod"
	Top         Verb = "top"
	Nodes       Verb = "nodes"
	Why         Verb = "why"
	Events      Verb = "events"
	Logs        Verb = "logs"
	Preview     Verb = "rollout preview"
	Revisions   Verb = "rollout history"
	History     Verb = "history"
	Active      Verb = "active"
	Quota       Verb = "quota"
	Timeline    Verb = "timeline"
	Handover    Verb = "handover"
	Whoami      Verb = "whoami"
	Clusters    Verb = "clusters"
	Versions    Verb = "versions"
	Freeze      Verb = "freeze"
	Unfreeze    Verb = "unfreeze"
	Hold        Verb = "hold"
	Release     Verb = "release"
)

// The verbs of the buttons on a change's card. They name a journal record, and cannot be typed.
const (
	Confirm   Verb = "confirm"
	Cancel    Verb = "cancel"
	Approve   Verb = "approve"
	Deny      Verb = "deny"
	GoAlone   Verb = "go-alone"
	Extend    Verb = "extend"
	Keep      Verb = "keep"
	RevertNow Verb = "revert-now"
	Stop      Verb = "stop"
	Undo      Verb = "undo"
	TakeOffer Verb = "offer"
	Review    Verb = "review"
	// Reveal shows a withheld card to the person who tapped, and ShareCard to the channel.
	Reveal    Verb = "reveal"
	ShareCard Verb = "share-card"

	// TakeOver is the button of a handover. It names several records, in a [Read]'s Rows.
	TakeOver Verb = "take-over"

	// HoldAndApply confirms a change with its holds first. HoldAndRepeat asks for that after an owner undid the change.
	HoldAndApply  Verb = "hold-and-apply"
	HoldAndRepeat Verb = "hold-and-repeat"
)

// Request is what a command, a mention, a button or a form asks for: a [Read], a [Write] or a [Click].
// It says what is wanted, and grants nothing.
type Request interface {
	// Subject returns the verb, and the object as far as it was named.
	Subject() (Verb, actions.Target)
	// At returns the request aimed at the object that its name turned out to mean.
	At(actions.Target) Request
	// Validate holds a request from a button to the limits that typed text has.
	Validate() error
}

// Read asks to be shown something.
type Read struct {
	Verb   Verb
	Target actions.Target

	// Filter and Page choose the rows of a listing.
	Filter string
	Page   int
	// Rows names those that the page had, so that a redraw keeps them in their places.
	Rows string
	// Container and Previous choose a log.
	Container string
	Previous  bool
	// Selector chooses pods by their labels, in place of a name.
	Selector string
	// Search asks for the logs of all pods, and not of the one that has most to tell.
	Search *Search
	// Surge and Unavailable are tried in a preview, in place of the workload's own.
	Surge, Unavailable *intstr.IntOrString

	// Period is the stretch that a timeline covers, and Markdown asks for that as text to copy.
	Period   Period
	Markdown bool

	// Redraw asks for the answer in place of the message that was clicked.
	Redraw bool
	// Share asks for the answer in the channel.
	Share bool
	// Warned is set once the person has been told that another company reads the channel.
	Warned bool
	// Seen is the private answer on which Share was tapped. Nothing else is posted.
	Seen Seen
	// Under is what a diagnosis is asked for under, if that may tell of a trouble which no diagnosis looks for.
	Under Under
}

// Under is a message that somebody else wrote. Its values are stored in buttons.
type Under string

const (
	// UnderAlert is a message on which Investigate was used.
	UnderAlert Under = "alert"
	// UnderThread is the start of a thread, which Slack does not let the bot read. It may well be an alert.
	UnderThread Under = "thread"
)

// Seen stands for what an answer quoted from the cluster. Its JSON is a stored format.
type Seen struct {
	Digest string `json:"digest"`
	// Until is the time of a log's last line.
	Until time.Time `json:"until,omitzero"`
}

// Search narrows the logs that a [Read] asks for, as the same fields of [actions.LogSearch] do. Its JSON is a stored format.
type Search struct {
	Grep          string        `json:"grep,omitempty"`
	Since         time.Duration `json:"since,omitempty"`
	Until         time.Time     `json:"until,omitzero"`
	Tail          int           `json:"tail,omitempty"`
	AllContainers bool          `json:"allContainers,omitempty"`
	Errors        bool          `json:"errors,omitempty"`
}

// SpansNamespace reports whether the request is about a whole namespace, and so needs no name.
func (r Read) SpansNamespace() bool {
	return r.Target.Name == "" && (r.Selector != "" || r.Verb == Top || r.Verb == Quota)
}

// Terms are what a person says of a change beside its values. Every button on the way to the change carries them on.
type Terms struct {
	// For is how long the change should last. Zero is for good.
	For    time.Duration
	Reason string
	// AskReason asks for a modal that takes the reason, and then goes on with the request.
	AskReason bool
	// Replaces is the ID of the question that offered the change, and is closed once that is on record.
	Replaces string
	// When has its start, and its end where that is a time of day.
	When wallclock.When
}

// Write asks for a change.
type Write struct {
	// Verb is empty in a button, where the action says it all.
	Verb Verb
	// Change has no action in a freeze or an unfreeze. Its target may be partial.
	Change actions.Change
	// Group is set if it is about several workloads.
	Group *Group
	// Selector narrows a park.
	Selector string
	Terms
	// Form asks for the action's modal before anything is changed.
	Form bool
	// Stepper marks a tap on − or +. From is the private view that held it, to be drawn again.
	Stepper bool
	From    *Read
	// Watching is set in a watch or an unwatch, which have no action either.
	Watching Watching
}

// Click is a tap on a button of a change's card.
type Click struct {
	Verb Verb
	// Record is the ID of the change's record.
	Record string
	Terms
	// Offer is the key of one of the record's offers, and Form asks for that offer's modal.
	Offer string
	Form  bool
	// Label is how releases that knew no keys name the offer.
	Label string
	// Deadline is the one that the card showed, so that two taps on Extend extend once.
	Deadline time.Time
	// Target is the namespace of a freeze that is to be lifted.
	Target actions.Target
}

// About returns a request that reads the target.
func About(verb Verb, target actions.Target) Read { return Read{Verb: verb, Target: target} }

// IsListing reports whether a request reads without naming one object.
func IsListing(request Request) bool {
	read, isRead := request.(Read)
	spec, _ := Lookup(read.Verb)
	return isRead && len(spec.Kinds) == 0
}

// InCluster returns the request with its target in the named cluster.
func InCluster(request Request, cluster string) Request {
	stored := Store(request)
	stored.Change.Target.Cluster = cluster
	return stored.Request()
}

// TermsOf returns a request's terms. A read has none.
func TermsOf(request Request) Terms {
	switch request := request.(type) {
	case Write:
		return request.Terms
	case Click:
		return request.Terms
	}
	return Terms{}
}

// WithTerms returns the request with other terms.
func WithTerms(request Request, terms Terms) Request {
	switch request := request.(type) {
	case Write:
		request.Terms = terms
		return request
	case Click:
		request.Terms = terms
		return request
	}
	return request
}

// Subject implements [Request].
func (r Read) Subject() (Verb, actions.Target) { return r.Verb, r.Target }

// Subject implements [Request].
func (w Write) Subject() (Verb, actions.Target) { return w.Verb, w.Change.Target }

// Subject implements [Request].
func (c Click) Subject() (Verb, actions.Target) { return c.Verb, c.Target }

// At implements [Request].
func (r Read) At(target actions.Target) Request {
	r.Target = target
	return suitToKind(r)
}

// At implements [Request].
func (w Write) At(target actions.Target) Request {
	w.Change.Target = target
	return suitToKind(w)
}

// At implements [Request]. A click is about its record, whatever is named.
func (c Click) At(actions.Target) Request { return c }

// suitToKind returns what the command means for its target, where that is a pod, a CronJob or a Job.
func suitToKind(request Request) Request {
	verb, target := request.Subject()
	switch spec, _ := Lookup(verb); {
	case spec.onPod != nil && target.Kind == actions.KindPod:
		return spec.onPod(request)
	case spec.onCronJob != nil && target.Kind.Can(actions.Scheduled):
		return spec.onCronJob(request)
	case spec.onJob != nil && target.Kind == actions.KindJob:
		return spec.onJob(request)
	}
	return request
}

// Error is input that makes no sense, with what to do about it. Both parts are plain text.
type Error struct {
	Cause, Next string
}

func (e *Error) Error() string { return e.Cause }

// Validate implements [Request].
func (r Read) Validate() error {
	// The policy would be asked about the name, and the selector would choose the pods.
	if r.Verb == Logs && r.Selector != "" && r.Target.Name != "" {
		return errNameAndSelector
	}
	return validateTarget(r.Target)
}

// Validate implements [Request].
func (w Write) Validate() error {
	// Anything else would be drawn without the checks and the audit line of a request of its own.
	if w.From != nil && (w.From.Verb != List && w.From.Verb != Show || w.From.Share) {
		return &Error{"This button asks for a view that has no steppers.", "Type the command again."}
	}
	return cmp.Or(w.validate(), validateTarget(w.Change.Target), w.Group.validate(w), w.Watching.validate(w))
}

// Validate implements [Request].
func (c Click) Validate() error { return cmp.Or(c.validate(), validateTarget(c.Target)) }

func (t Terms) validate() error {
	if t.For != 0 && (t.For < time.Second || t.For > MaxDuration) {
		return &Error{"That duration is out of range.", "Use 1 second to 7 days."}
	}
	_, err := Reason(t.Reason)
	return cmp.Or(err, t.validateWhen())
}

func validateTarget(target actions.Target) error {
	if target.Name != "" && len(validation.IsDNS1123Subdomain(target.Name)) > 0 {
		return badName(target.Name)
	}
	return setNamespace(&actions.Target{}, target.Namespace)
}
