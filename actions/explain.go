package actions

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

// explain turns the API's definite answers into refusals, and leaves other errors as they are.
func explain(err error, target Target) error {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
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

// refusedByTransport reports whether the client's own transport refused to send the request. Such a refusal is about the
// writer, so it would meet the next write too.
func refusedByTransport(err error) bool {
	failure, ok := errors.AsType[*url.Error](err)
	return ok && isRefusal(failure)
}

func isRefusal(err error) bool {
	_, ok := errors.AsType[*Refusal](err)
	return ok
}

// refusalFor returns nil for an answer that leaves open whether the write happened.
func refusalFor(status metav1.Status, target Target) *Refusal {
	said := phrase.Shorten(status.Message, phrase.MaxQuote)
	refused := "Kubernetes refused: " + said
	if match := policyDenial.FindStringSubmatch(status.Message); match != nil {
		if strings.Contains(match[1], "deckhand") {
			return &Refusal{
				Reason: Denied,
				Code:   CodeTemplatesLocked,
				Cause:  refused,
				Next:   "Deckhand’s own policy keeps it from changing templates.",
			}
		}
		return &Refusal{Reason: Denied, Cause: refused, Next: "Ask whoever runs the cluster about that policy."}
	}
	// A webhook can deny with any status code.
	if webhookDenial.MatchString(status.Message) {
		return &Refusal{Reason: Denied, Cause: refused, Next: "Change the request to satisfy that webhook, or ask whoever runs it."}
	}
	if webhookFailure.MatchString(status.Message) {
		return &Refusal{Reason: Denied, Cause: refused, Next: "An admission webhook is not answering. Try again, or tell whoever runs it."}
	}
	switch status.Code {
	case http.StatusUnauthorized:
		return &Refusal{
			Reason: Forbidden,
			Cause:  "Kubernetes does not accept Deckhand’s credentials.",
			Next:   "Check its service account token or kubeconfig.",
		}
	case http.StatusForbidden:
		if match := rbacDenial.FindStringSubmatch(status.Message); match != nil {
			return missingRule(match[1], match[2], match[3], match[4])
		}
		return &Refusal{Reason: Denied, Cause: refused, Next: "Ask for something within that limit, or ask whoever runs the cluster."}
	case http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusRequestEntityTooLarge:
		if status.Details != nil && len(status.Details.Causes) > 0 {
			return &Refusal{Reason: Invalid, Cause: refused, Next: "Correct that and ask again."}
		}
		return &Refusal{Reason: Denied, Cause: refused, Next: "Correct that and ask again."}
	case http.StatusNotFound:
		return &Refusal{Reason: Gone, Cause: target.String() + " does not exist.", Next: "Check the name and the namespace."}
	case http.StatusConflict:
		return &Refusal{Reason: Conflict, Cause: target.String() + " changed in the meantime.", Next: "Look at it again, then ask again."}
	case http.StatusTooManyRequests:
		return &Refusal{Reason: Busy, Cause: "Kubernetes turned the request away for now: " + said, Next: "Try again in a moment."}
	}
	return nil
}

func missingRule(verb, resource, group, namespace string) *Refusal {
	where, role := "in the namespace "+namespace, "Role"
	if namespace == "" {
		where, role = "across the cluster", "ClusterRole"
	}
	rule := fmt.Sprintf("the verb “%s” on the resource “%s”", verb, resource)
	if group != "" {
		rule += " of the API group “" + group + "”"
	}
	return &Refusal{
		Reason: Forbidden,
		Cause:  fmt.Sprintf("Kubernetes does not allow Deckhand to %s %s %s.", verb, resource, where),
		Next:   "Add " + rule + " to its " + role + ".",
	}
}

// namesake refuses a target whose name now belongs to another object.
func namesake(target Target) *Refusal {
	return &Refusal{
		Reason: Gone,
		Cause:  target.String() + " was deleted, and the one that has its name now is a different object.",
		Next:   "Look at the new one, then ask again.",
	}
}
