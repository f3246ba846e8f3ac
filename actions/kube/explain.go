package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

// The API has no field that tells RBAC from admission, only its wording. The patterns are anchored,
// because a webhook or a policy chooses the rest of the message.
var (
	rbacDenial = regexp.MustCompile(`^(?:\S+ (?:"[^"]*" )?is )?forbidden: User "[^"]*" ` +
		`cannot (\S+) resource "([^"]*)" in API group "([^"]*)" (?:in the namespace "([^"]*)"|at the cluster scope)`)
	policyDenial   = regexp.MustCompile(`^\S+ (?:"[^"]*" )?is forbidden: ValidatingAdmissionPolicy '([^']*)'`)
	webhookDenial  = regexp.MustCompile(`^admission webhook "[^"]*" denied the request`)
	webhookFailure = regexp.MustCompile(`^Internal error occurred: failed calling webhook "`)
)

// Explain turns the API's definite answers into refusals, and leaves other errors as they are.
func Explain(err error, target actions.Target) error {
	if refusal, ok := errors.AsType[*actions.Refusal](err); ok {
		return refusal
	}
	var answer apierrors.APIStatus
	if !errors.As(err, &answer) {
		return err
	}
	refusal := refusalFor(answer.Status(), target)
	if refusal == nil {
		return err
	}
	refusal.Err = err
	return refusal
}

// RefusedByTransport reports whether the client's own transport refused to send the request. Such a refusal is about the
// writer, so it would meet the next write too.
func RefusedByTransport(err error) bool {
	failure, ok := errors.AsType[*url.Error](err)
	return ok && IsRefusal(failure)
}

// IsRefusal reports whether err is, or wraps, an [actions.Refusal].
func IsRefusal(err error) bool {
	_, ok := errors.AsType[*actions.Refusal](err)
	return ok
}

// refusalFor returns nil for an answer that leaves open whether the write happened.
func refusalFor(status metav1.Status, target actions.Target) *actions.Refusal {
	said := phrase.Shorten(status.Message, phrase.MaxQuote)
	refused := "Kubernetes refused: " + said
	if match := policyDenial.FindStringSubmatch(status.Message); match != nil {
		if strings.Contains(match[1], "deckhand") {
			return &actions.Refusal{
				Reason: actions.Denied,
				Code:   actions.CodeTemplatesLocked,
				Cause:  refused,
				Next:   "Deckhand’s own policy keeps it from changing templates.",
			}
		}
		return &actions.Refusal{Reason: actions.Denied, Cause: refused, Next: "Ask whoever runs the cluster about that policy."}
	}
	// A webhook can deny with any status code.
	if webhookDenial.MatchString(status.Message) {
		return &actions.Refusal{
			Reason: actions.Denied, Cause: refused, Next: "Change the request to satisfy that webhook, or ask whoever runs it.",
		}
	}
	if webhookFailure.MatchString(status.Message) {
		return &actions.Refusal{
			Reason: actions.Denied, Cause: refused, Next: "An admission webhook is not answering. Try again, or tell whoever runs it.",
		}
	}
	switch status.Code {
	case http.StatusUnauthorized:
		return &actions.Refusal{
			Reason: actions.Forbidden,
			Cause:  "Kubernetes does not accept Deckhand’s credentials.",
			Next:   "Check its service account token or kubeconfig.",
		}
	case http.StatusForbidden:
		if match := rbacDenial.FindStringSubmatch(status.Message); match != nil {
			return MissingRule(match[1], match[2], match[3], match[4])
		}
		return &actions.Refusal{
			Reason: actions.Denied, Cause: refused, Next: "Ask for something within that limit, or ask whoever runs the cluster.",
		}
	case http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusRequestEntityTooLarge:
		if status.Details != nil && len(status.Details.Causes) > 0 {
			return &actions.Refusal{Reason: actions.Invalid, Cause: refused, Next: "Correct that and ask again."}
		}
		return &actions.Refusal{Reason: actions.Denied, Cause: refused, Next: "Correct that and ask again."}
	case http.StatusNotFound:
		return &actions.Refusal{Reason: actions.Gone, Cause: target.String() + " does not exist.", Next: "Check the name and the namespace."}
	case http.StatusConflict:
		return &actions.Refusal{
			Reason: actions.Conflict, Cause: target.String() + " changed in the meantime.", Next: "Look at it again, then ask again.",
		}
	case http.StatusTooManyRequests:
		return &actions.Refusal{
			Reason: actions.Busy, Cause: "Kubernetes turned the request away for now: " + said, Next: "Try again in a moment.",
		}
	}
	return nil
}

// MissingRule is the refusal that names an RBAC rule which Deckhand lacks. An empty namespace stands for the whole cluster.
func MissingRule(verb, resource, group, namespace string) *actions.Refusal {
	where, role := "in the namespace "+namespace, "Role"
	if namespace == "" {
		where, role = "across the cluster", "ClusterRole"
	}
	rule := fmt.Sprintf("the verb “%s” on the resource “%s”", verb, resource)
	if group != "" {
		rule += " of the API group “" + group + "”"
	}
	return &actions.Refusal{
		Reason: actions.Forbidden,
		Cause:  fmt.Sprintf("Kubernetes does not allow Deckhand to %s %s %s.", verb, resource, where),
		Next:   "Add " + rule + " to its " + role + ".",
	}
}

// RefuseNamesake refuses a target whose name now belongs to another object, its namesake.
func RefuseNamesake(target actions.Target) *actions.Refusal {
	return &actions.Refusal{
		Reason: actions.Gone,
		Cause:  target.String() + " was deleted, and the one that has its name now is a different object.",
		Next:   "Look at the new one, then ask again.",
	}
}

// RefuseTemplateChange refuses to write sizes to the pod template of a custom resource.
func RefuseTemplateChange(target actions.Target) *actions.Refusal {
	return &actions.Refusal{
		Reason: actions.Invalid,
		Cause:  fmt.Sprintf("Deckhand never writes sizes to the template of a %s.", target.Kind.Noun()),
		Next:   "A lasting change belongs where it is declared.",
	}
}

// IsTemplateLocked reports whether err is a refusal by Deckhand's own admission policy.
func IsTemplateLocked(err error) bool {
	refusal, ok := errors.AsType[*actions.Refusal](err)
	return ok && refusal.Code == actions.CodeTemplatesLocked
}

// RefusesEmptyWrite reports whether the policy refuses even a dry run that changes nothing, which proves that a webhook adds to it.
func (c *Client) RefusesEmptyWrite(ctx context.Context, target actions.Target) bool {
	resource := target.Kind.Resource()
	if resource.Group == "" {
		return false
	}
	options := metav1.PatchOptions{FieldManager: FieldManager, DryRun: []string{metav1.DryRunAll}}
	_, err := c.PatchCustomWith(ctx, resource, target.Key(), struct{}{}, options)
	return IsTemplateLocked(Explain(err, target))
}

// BlameWebhook rewords the policy's refusal of a write that stays within it. Mutating webhooks edit an object before any policy sees it,
// and their edits count as the writer's.
func BlameWebhook(err error) error {
	refusal, ok := errors.AsType[*actions.Refusal](err)
	if !ok || !IsTemplateLocked(err) {
		return err
	}
	return &actions.Refusal{
		Reason: actions.Denied, Code: actions.CodeMutated, Err: refusal.Err,
		Cause: "The write came with an edit that Deckhand did not ask for, most likely a mutating webhook’s. " + refusal.Cause,
		Next:  "Find what the webhook changes. If that is an annotation, have the policy ignore its prefix.",
	}
}

// IsGone reports whether err says that the target does not exist, or that a namesake has taken its place.
func IsGone(err error, target actions.Target) bool {
	var refusal *actions.Refusal
	return errors.As(Explain(err, target), &refusal) && refusal.Reason == actions.Gone
}

// FailedPrecondition reports whether the server turned a write down for its resource version or its UID. A webhook may deny a write
// with the same status code.
func FailedPrecondition(err error) bool {
	return apierrors.IsConflict(err) && !IsRefusal(err) && !webhookDenial.MatchString(err.Error())
}
