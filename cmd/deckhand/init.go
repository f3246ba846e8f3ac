package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/deckhand-bot/deckhand/bot"
	"github.com/deckhand-bot/deckhand/internal/setup"
)

// initFlags are what a person asks of "deckhand init".
type initFlags struct {
	context, name       string
	namespaces          namespaces
	channels, operators []string
}

// printValues is "deckhand init". It prints either the whole file or none of it.
func printValues(ctx context.Context, args []string, out, notes io.Writer) error {
	asked, err := parseInit(args, out)
	if err != nil {
		return err
	}
	klog.SetSlogLogger(slog.New(slog.DiscardHandler)) // The notes say what went wrong.
	config, contextName, ownNamespace, err := ownCluster(asked.context)
	if err != nil {
		return err
	}
	values := setup.Values{ClusterName: cmp.Or(asked.name, setup.ClusterName(contextName))}
	if values.Channels, values.Operators, err = asked.slackIDs(ctx); err != nil {
		return err
	}
	if values.Survey, err = setup.Look(ctx, config, asked.namespaces, ownNamespace); err != nil {
		return err
	}
	fmt.Fprintf(notes, "Looked at the context %s, and changed nothing.\n", quote(contextName))
	for _, note := range values.Notes() {
		fmt.Fprintln(notes, note)
	}
	return values.Write(out)
}

func parseInit(args []string, out io.Writer) (initFlags, error) {
	var asked initFlags
	flags := flag.NewFlagSet("init", flag.ContinueOnError)
	list := func(name, usage string, items *[]string) {
		flags.Func(name, usage, func(text string) error {
			*items = splitList(strings.Join(append(*items, text), ","))
			return nil
		})
	}
	flags.StringVar(&asked.context, "context", "", "the `context` of your kubeconfig, if not the current one")
	flags.StringVar(&asked.name, "name", "", "the cluster's `name` in chat, if not the context's")
	list("namespaces", "the `names` of those that the bot may touch; without, it offers some", (*[]string)(&asked.namespaces))
	list("channels", "the `channels` where every full member may use the bot, as IDs or '#names'", &asked.channels)
	list("operators", "the `people` who may use it in any channel, as IDs or @groups", &asked.operators)
	if err := parseFlags(flags, args, out); err != nil {
		return asked, err
	}
	if slices.ContainsFunc(args, slackToken.MatchString) {
		return asked, usageError("an argument holds a Slack token. Name the bot token's file in SLACK_BOT_TOKEN_FILE instead.")
	}
	var f faults
	f.check("--namespaces", asked.namespaces.Decode(strings.Join(asked.namespaces, ",")))
	f.check("--channels", checkEach(slices.DeleteFunc(slices.Clone(asked.channels), isChannelName), checkChannelID))
	f.check("--operators", checkEach(slices.DeleteFunc(slices.Clone(asked.operators), isGroupName), checkPersonID))
	if asked.name != setup.ClusterName(asked.name) {
		f.add("--name", quote(asked.name)+" cannot name a cluster", "Use lower-case letters, digits and single dashes.")
	}
	if len(f) > 0 {
		return asked, usageError(strings.Join(f, "\n  "))
	}
	return asked, nil
}

func isChannelName(text string) bool { return strings.HasPrefix(text, "#") }
func isGroupName(text string) bool   { return strings.HasPrefix(text, "@") }

// slackIDs asks Slack only if the person gave a name.
func (asked initFlags) slackIDs(ctx context.Context) (channels, operators []setup.SlackID, err error) {
	names := slices.DeleteFunc(slices.Concat(asked.channels, asked.operators), func(text string) bool {
		return !isChannelName(text) && !isGroupName(text)
	})
	var found map[string]string
	if len(names) > 0 {
		var f faults
		var s settings
		for _, v := range variables() {
			if strings.HasPrefix(v.name, "SLACK_") {
				f.check(v.name, v.decodeInto(&s))
			}
		}
		token := f.token("SLACK_BOT_TOKEN", s.BotToken, s.BotTokenFile, botToken)
		if len(f) > 0 {
			return nil, nil, usageError("to look up " + names[0] + ", I need the bot token, in SLACK_BOT_TOKEN or in the file that " +
				"SLACK_BOT_TOKEN_FILE names. Or give IDs.\n  " + strings.Join(f, "\n  "))
		}
		if found, err = bot.SlackIDs(ctx, token, string(s.SlackURL), names); err != nil {
			return nil, nil, err
		}
	}
	ids := func(given []string) (all []setup.SlackID) {
		for _, text := range given {
			if id, named := found[text]; named {
				all = append(all, setup.SlackID{ID: id, Name: text})
			} else {
				all = append(all, setup.SlackID{ID: text})
			}
		}
		return all
	}
	return ids(asked.channels), ids(asked.operators), nil
}

// ownCluster opens a context of the person's kubeconfig, by default the current one, and never a pod's service account.
func ownCluster(context string) (config *rest.Config, name, namespace string, err error) {
	files, err := clientcmd.NewDefaultClientConfigLoadingRules().Load()
	if err != nil {
		return nil, "", "", err
	}
	name = cmp.Or(context, files.CurrentContext)
	switch {
	case name == "":
		return nil, "", "", usageError("your kubeconfig is missing, or has no current context. Set KUBECONFIG, or give --context.")
	case files.Contexts[name] == nil:
		return nil, "", "", usageError("your kubeconfig has no context " + quote(name) + ". kubectl config get-contexts lists them.")
	}
	if config, err = clientcmd.NewNonInteractiveClientConfig(*files, name, &clientcmd.ConfigOverrides{}, nil).ClientConfig(); err != nil {
		return nil, "", "", err
	}
	config.Timeout, config.QPS, config.Burst = 30*time.Second, 50, 100
	return config, name, cmp.Or(files.Contexts[name].Namespace, "default"), nil
}
