package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot"
)

// checkPolicy is "deckhand policy check". A refusal exits with 1. So does a faulty file, unless a
// question was asked: then it is 2, so that a script never takes a fault for a "no".
func checkPolicy(args []string, out io.Writer) error {
	const misuse = usageError("name one policy file, as in: deckhand policy check policy.yaml")
	if len(args) == 0 || args[0] != "check" {
		return misuse
	}
	var question bot.PolicyQuestion
	flags := questionFlags(&question)
	// The file may stand before the flags or after them.
	file, rest := "", args[1:]
	if len(rest) > 0 && !strings.HasPrefix(rest[0], "-") {
		file, rest = rest[0], rest[1:]
	} else if flags.Parse(rest) == nil && flags.NArg() > 0 {
		file, rest = flags.Arg(0), flags.Args()[1:]
	}
	if err := parseFlags(flags, rest, out); err != nil {
		return err
	}
	if file == "" {
		return misuse
	}

	if flags.NFlag() == 0 {
		if err := bot.CheckPolicy(file); err != nil {
			return err
		}
		_, err := fmt.Fprintln(out, file, "is valid.")
		return err
	}
	if err := checkQuestion(question); err != nil {
		return err
	}
	answer, allowed, err := question.Ask(file)
	if err != nil {
		return usageError(err.Error())
	}
	if !allowed {
		return errors.New(answer)
	}
	_, err = fmt.Fprintln(out, answer)
	return err
}

func questionFlags(q *bot.PolicyQuestion) *flag.FlagSet {
	flags := flag.NewFlagSet("policy check", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&q.User, "user", "", "the Slack `ID` of the person, who is taken to be a full member")
	flags.Func("groups", "the `IDs` of their user groups, with commas between", func(text string) error {
		q.Groups = append(q.Groups, splitList(text)...)
		return nil
	})
	flags.StringVar(&q.Channel, "channel", "", "the `ID` of the channel where they ask")
	flags.Func("channel-name", "the `name` of that channel, for a grant with a pattern", func(text string) error {
		q.ChannelName = strings.ToLower(strings.TrimPrefix(text, "#"))
		return nil
	})
	flags.StringVar(&q.Cluster, "cluster", "", "the `name` of the cluster, if not the home cluster")
	flags.StringVar(&q.HomeName, "home", "", "the `name` of the home cluster, if the policy uses it")
	flags.StringVar(&q.Namespace, "namespace", "", "the `name` of the namespace")
	flags.StringVar(&q.Node, "node", "", "the `name` of a node, in place of a namespace")
	flags.StringVar(&q.Workload, "workload", "", "the `name` of the workload")
	flags.Func("labels", "the workload's `labels`, as in team=shop,tier=web", func(text string) (err error) {
		q.Labels, err = labels.ConvertSelectorToLabelsMap(text)
		return err
	})
	flags.Func("for", "the `duration` of a timed change", func(text string) (err error) {
		q.For, err = bot.ParseDuration(text)
		return err
	})
	flags.StringVar(&q.Action, "action", "", "the `name` of the action: "+strings.Join(bot.Actions(), ", "))
	flags.Func("replicas", "the resulting `count`; repeat it for an autoscaler's minimum and maximum", func(text string) error {
		count, err := strconv.ParseInt(text, 10, 32)
		if err != nil || count < 0 {
			return errors.New("use a whole number")
		}
		q.Replicas = append(q.Replicas, int32(count))
		return nil
	})
	flags.Func("cpu", "the highest resulting CPU `quantity`", quantityFlag(corev1.ResourceCPU, &q.CPU))
	flags.Func("memory", "the highest resulting memory `quantity`", quantityFlag(corev1.ResourceMemory, &q.Memory))
	return flags
}

func quantityFlag(name corev1.ResourceName, into **resource.Quantity) func(string) error {
	return func(text string) error {
		quantity, err := actions.ParseQuantity(name, text)
		*into = &quantity
		return err
	}
}

// checkQuestion stops a mistyped question, which the policy would answer with a misleading "no".
func checkQuestion(q bot.PolicyQuestion) error {
	if slices.Contains([]string{q.User, q.Channel + q.ChannelName, q.Namespace + q.Node, q.Action}, "") {
		return usageError("a question needs --user, --channel, --namespace and --action.")
	}
	var f faults
	f.check("--user", checkPersonID(q.User))
	f.check("--groups", checkEach(q.Groups, checkPersonID))
	if q.Channel != "" {
		f.check("--channel", checkChannelID(q.Channel))
	}
	if q.Workload != "" && len(validation.IsDNS1123Subdomain(q.Workload)) > 0 {
		f.add("--workload", quote(q.Workload)+" is not a workload's name", "Give the name alone, with no kind or namespace.")
	} else if q.Workload == "" && q.Labels != nil {
		f.add("--labels", "it is given without --workload", "Name the workload that has them.")
	}
	if q.Node == "" {
		f.check("--namespace", checkNamespace(q.Namespace))
	} else if q.Namespace != "" {
		f.add("--node", "it is given together with --namespace", "A node is in no namespace, so leave one out.")
	}
	if !slices.Contains(bot.Actions(), q.Action) {
		f.add("--action", quote(q.Action)+" is not an action", "Choose from "+strings.Join(bot.Actions(), ", ")+".")
	}
	if len(f) > 0 {
		return usageError(strings.Join(f, "\n"))
	}
	return nil
}
