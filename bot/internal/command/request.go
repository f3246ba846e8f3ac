// Package command turns what people type into requests. It is pure, and it describes each command
// once: help, the Slack manifest and the command reference all come from [Grammar].
package command

import (
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/deckhand-bot/deckhand/actions"
)

// Verb names what a request is for. Verbs are stored in buttons, so they never change.
type Verb string

// The verbs that the bot treats specially. A command that plans a change needs no constant.
const (
	Help        Verb = "help"
	List        Verb = "list"
	Show        Verb = "show"
	Autoscalers Verb = "autoscalers"
	Bounds      Verb = "hpa"
	Pods        Verb = "pods"
	Pod         Verb = "pod"
	Why         Verb = "why"
	Events      Verb = "events"
	Logs        Verb = "logs"
	Preview     Verb = "rollout preview"
	Revisions   Verb = "rollout history"
	History     Verb = "history"
	Active      Verb = "active"
	Whoami      Verb = "whoami"
	Freeze      Verb = "freeze"
	Unfreeze    Verb = "unfreeze"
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
	Undo      Verb = "undo"
	TakeOffer Verb = "offer"
)

// Request is what a command, a mention, a button or a form asks for. It says what is wanted and
// grants nothing. Its JSON is stored in buttons and modals: fields are only added.
type Request struct {
	Verb Verb `json:"verb,omitempty"`
	// Change has an action if the request would change something. Its target may be partial.
	Change actions.Change `json:"change,omitzero"`
	// Form asks for the action's modal before anything is changed.
	Form bool `json:"form,omitempty"`
	// AskReason asks for a modal that takes a reason, and then goes on with the request.
	AskReason bool          `json:"askReason,omitempty"`
	For       time.Duration `json:"for,omitempty"`
	Reason    string        `json:"reason,omitempty"`

	// Step marks a tap on a stepper. From is the private view that held it, to be drawn again.
	Step bool     `json:"step,omitempty"`
	From *Request `json:"from,omitempty"`

	// Record is the journal record that a card's button belongs to.
	Record string `json:"record,omitempty"`
	// Offer is the label of one of that record's offers.
	Offer string `json:"offer,omitempty"`
	// Deadline is the one the card showed, so that two taps on Extend extend once.
	Deadline time.Time `json:"deadline,omitzero"`

	Filter      string              `json:"filter,omitempty"`
	Page        int                 `json:"page,omitempty"`
	Container   string              `json:"container,omitempty"`
	Previous    bool                `json:"previous,omitempty"`
	Surge       *intstr.IntOrString `json:"surge,omitempty"`
	Unavailable *intstr.IntOrString `json:"unavailable,omitempty"`
	// Redraw asks for the answer in place of the message that was clicked.
	Redraw bool `json:"redraw,omitempty"`
	// Share asks for the answer in the channel.
	Share bool `json:"share,omitempty"`
}

// About returns a request that reads the target.
func About(verb Verb, target actions.Target) Request {
	return Request{Verb: verb, Change: actions.Change{Target: target}}
}

// At returns the request aimed at the object that its name turned out to mean.
func (r Request) At(target actions.Target) Request {
	r.Change.Target = target
	if spec, ok := Lookup(r.Verb); ok && spec.onPod != nil && target.Kind == actions.KindPod {
		spec.onPod(&r)
	}
	return r
}

// Error is input that makes no sense, with what to do about it. Both parts are plain text.
type Error struct {
	Cause, Next string
}

func (e *Error) Error() string { return e.Cause }

// Validate holds a request from a button to the limits that typed text has.
func (r Request) Validate() error {
	if r.For != 0 && (r.For < time.Second || r.For > MaxDuration) {
		return &Error{"That duration is out of range.", "Use 1 second to 7 days."}
	}
	if name := r.Change.Target.Name; name != "" && len(validation.IsDNS1123Subdomain(name)) > 0 {
		return badName(name)
	}
	if _, err := Reason(r.Reason); err != nil {
		return err
	}
	return setNamespace(&actions.Target{}, r.Change.Target.Namespace)
}
