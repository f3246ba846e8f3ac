package main

import (
	"flag"
	"io"
	"net/url"
	"strings"

	"github.com/deckhand-bot/deckhand/bot"
)

const defaultAppName = "Deckhand"

func printManifest(args []string, out io.Writer) error {
	// Only the prefix matters here, and the manifest checks that itself.
	s := readSettings(new(faults))
	flags := flag.NewFlagSet("slack-manifest", flag.ContinueOnError)
	name := flags.String("name", defaultAppName, "the app's `name` in Slack")
	prefix := flags.String("prefix", string(s.CommandPrefix), "the `text` before each slash command, if not DECKHAND_COMMAND_PREFIX")
	link := flags.Bool("link", false, "print a link that creates the app, in place of the manifest")
	if err := parseFlags(flags, args, out); err != nil {
		return err
	}
	manifest, err := bot.Manifest(*name, *prefix)
	if err != nil {
		return usageError(redact(err.Error()))
	}
	if *link {
		manifest = createAppLink(manifest) + "\n"
	}
	_, err = io.WriteString(out, manifest)
	return err
}

func createAppLink(manifest string) string {
	// %20 is a space to every decoder; a plus is one only to some.
	return "https://api.slack.com/apps?new_app=1&manifest_yaml=" + strings.ReplaceAll(url.QueryEscape(manifest), "+", "%20")
}
