package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

const usage = `Deckhand is a Slack bot that lets the person on call operate Kubernetes.

Usage:
  deckhand                    Run the bot.
  deckhand init               Look at a cluster, and print the chart's values for it.
  deckhand doctor             Check an installation, and say how to fix it.
  deckhand slack-manifest     Print the manifest of the Slack app.
  deckhand policy check FILE  Check a policy file, or ask it a question.
  deckhand kubeconfig         Print the Secret by which a hub reaches a cluster that has joined.
  deckhand version            Print the version.

Add --help to a command to list its flags.

Settings come from the environment. Separate the items of a list with commas.
`

func printHelp(out io.Writer) error {
	var text strings.Builder
	text.WriteString(usage)
	for _, v := range variables() {
		fmt.Fprintf(&text, "  %s\t%s", v.name, v.meaning)
		if v.fallback != "" {
			fmt.Fprintf(&text, " Default: %s.", v.fallback)
		}
		text.WriteString("\n")
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, text.String()); err != nil {
		return err
	}
	return table.Flush()
}
