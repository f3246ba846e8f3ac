// Deckhand is a Slack bot that lets the person on call operate Kubernetes.
//
// With no arguments it runs the bot, configured by the environment. Run
// "deckhand --help" for the settings and the other commands.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"k8s.io/klog/v2"

	"github.com/deckhand-bot/deckhand/bot"
)

// version is set by the linker: -X main.version=….
var version string

// Exit codes. They let a script tell "no" from "I could not understand you".
const (
	exitFailed = 1
	exitUsage  = 2
)

// usageError is a fault in the command line or the settings.
type usageError string

func (e usageError) Error() string { return string(e) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal then ends the process without waiting for a graceful stop.
	context.AfterFunc(ctx, stop)

	err := run(ctx, os.Args[1:], os.Stdout)
	if err == nil || errors.Is(err, flag.ErrHelp) {
		return
	}
	fmt.Fprintln(os.Stderr, "deckhand:", err)
	if _, misused := errors.AsType[usageError](err); misused {
		os.Exit(exitUsage)
	}
	os.Exit(exitFailed)
}

func run(ctx context.Context, args []string, out io.Writer) error {
	if len(args) == 0 {
		return serve(ctx, out)
	}
	switch name, rest := args[0], args[1:]; name {
	case "help", "--help", "-help", "-h":
		return printHelp(out)
	case "version", "--version", "-version":
		return printVersion(rest, out)
	case "init":
		return printValues(ctx, rest, out, os.Stderr)
	case "slack-manifest":
		return printManifest(rest, out)
	case "policy":
		return checkPolicy(rest, out)
	case "kubeconfig":
		return printKubeconfig(ctx, rest, out, os.Stderr)
	case "doctor":
		return doctor(ctx, rest, out)
	default:
		return usageError(quote(name) + " is not a command. Settings come from the environment; run deckhand --help to list both.")
	}
}

func serve(ctx context.Context, out io.Writer) error {
	cfg, err := loadConfig(out)
	if err != nil {
		return err
	}
	slog.SetDefault(cfg.Log)
	klog.SetSlogLogger(cfg.Log)
	cfg.Log.Info("starting", "version", buildVersion(), "cluster", cfg.Home.Name, "stateNamespace", cfg.Home.StateNamespace)
	return bot.Run(ctx, cfg)
}

func doctor(ctx context.Context, args []string, out io.Writer) error {
	if err := parseFlags(flag.NewFlagSet("doctor", flag.ContinueOnError), args, out); err != nil {
		return err
	}
	// The report says everything; log lines would only break it up.
	cfg, err := loadConfig(io.Discard)
	if err != nil {
		return err
	}
	klog.SetSlogLogger(cfg.Log)
	return bot.Doctor(ctx, cfg, out)
}

func printVersion(args []string, out io.Writer) error {
	if err := parseFlags(flag.NewFlagSet("version", flag.ContinueOnError), args, out); err != nil {
		return err
	}
	_, err := fmt.Fprintln(out, "deckhand", buildVersion())
	return err
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// parseFlags reads a command's flags and allows nothing after them. Asked for
// help, it prints it and returns [flag.ErrHelp].
func parseFlags(flags *flag.FlagSet, args []string, out io.Writer) error {
	flags.SetOutput(io.Discard)
	err := flags.Parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		flags.SetOutput(out)
		flags.Usage()
		return err
	case err == nil && flags.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case err == nil:
		return nil
	}
	return usageError(fmt.Sprintf("%s; run deckhand %s --help", redact(err.Error()), flags.Name()))
}
