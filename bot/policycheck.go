package bot

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
)

// CheckPolicy reads a policy file as the bot would. Its error gives one fault on each line.
func CheckPolicy(file string) error {
	_, err := access.ReadPolicy(file)
	return err
}

// PolicyQuestion asks whether a full member of the workspace may do something.
type PolicyQuestion struct {
	User string
	// Groups are the user groups that the person is in.
	Groups                     []string
	Channel, Namespace, Action string
	// ChannelName has no "#". With it, Channel may be empty.
	ChannelName string
	// Workload is the one that the action is used on, and Labels are its own. Without them, no grant that goes by them applies.
	Workload string
	Labels   map[string]string
	// For is how long the change lasts. Zero is for good.
	For time.Duration
	// Cluster is empty for the home cluster. HomeName is what the policy calls that, if anything.
	Cluster, HomeName string
	// Node takes the place of Namespace in a question about a node.
	Node string
	// Replicas, CPU and Memory are the values that the change would result in, if it sets any.
	Replicas    []int32
	CPU, Memory *resource.Quantity
}

// Ask puts the question to a policy file, and answers in a sentence. A change that needs a reason
// or approval is allowed, and the answer says so. Neither Slack nor Kubernetes is called.
func (q PolicyQuestion) Ask(file string) (answer string, allowed bool, err error) {
	rules, err := access.ReadPolicy(file)
	if err != nil {
		return "", false, err
	}
	terms, err := q.terms(rules.In(cmp.Or(q.Cluster, q.HomeName), q.Cluster == "" || q.Cluster == q.HomeName))
	if denial, refused := errors.AsType[*policy.Denial](err); refused {
		return "Refused. " + denial.Cause, false, nil
	}
	if err != nil {
		return "", false, err
	}
	return strings.Join(append([]string{"Allowed."}, terms...), " "), true, nil
}

// canBeTimed reports whether the right's usual change can be timed. That is the pause, and not the resume.
func canBeTimed(right actions.Right) bool {
	timed := func(spec command.Spec) bool { return spec.Timed && slices.Contains(spec.Rights(), right) }
	return right == rights.Freeze || right == actions.RightMakePermanent || slices.ContainsFunc(command.Grammar(), timed)
}

// ParseDuration reads a duration as a command or a policy would.
func ParseDuration(text string) (time.Duration, error) { return command.Duration(text) }

// terms returns the conditions on which the question's change is allowed.
func (q PolicyQuestion) terms(rules *policy.Policy) ([]string, error) {
	scope, err := rules.Admit(policy.Asker{
		User: q.User, Member: true, Groups: q.Groups, Channel: cmp.Or(q.Channel, "unknown"), ChannelName: q.ChannelName,
	})
	if err != nil {
		return nil, err
	}
	var terms []string
	ask := policy.Ask{Right: q.Action, Namespace: q.Namespace, Node: q.Node, Replicas: q.Replicas, CPU: q.CPU, Memory: q.Memory}
	ask.Workload, ask.For, ask.CanBeTimed = policy.Named(q.Workload, q.Labels), q.For, canBeTimed(actions.Right(q.Action))
	decision, err := scope.Authorize(ask)
	if denial, refused := errors.AsType[*policy.Denial](err); refused && denial.NeedsReason {
		terms = append(terms, "It needs a reason.")
		ask.Reason = "given"
		decision, err = scope.Authorize(ask)
	}
	if len(decision.Approvers) > 0 {
		terms = append(terms, "It needs approval from "+strings.Join(decision.Approvers, " or ")+".")
	}
	if len(decision.Channels) > 0 {
		terms = append(terms, "They are asked in "+strings.Join(decision.Channels, " and ")+".")
	}
	if access.TakesDeployBack(actions.Right(q.Action)) && scope.InEmergency(ask) {
		terms = append(terms, "With a reason, it goes through a freeze.")
	}
	if decision.Emergency {
		terms = append(terms, "In an emergency, this person may go ahead alone.")
	}
	if _, checked, _ := rules.KubernetesIdentity(q.User, ""); checked {
		terms = append(terms, "The person’s own Kubernetes rights must allow it too.")
	}
	return terms, err
}
