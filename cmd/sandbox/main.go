// Command sandbox is the demo: the real bot and a real Kubernetes control plane,
// with simulated nodes, a small shop to operate, and a stand-in for Slack to open
// in a browser. All of it runs on loopback, and ends with Ctrl-C.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/deckhand-bot/deckhand/internal/sandbox/addons"
	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

func main() { os.Exit(run()) }

func run() int {
	d := demo{out: os.Stdout}
	flag.StringVar(&d.listen, "listen", "127.0.0.1:0", "the chat page's loopback `address`; port 0 picks a free one")
	flag.BoolVar(&d.noBot, "no-bot", false, "start no bot, and print the environment for running your own")
	flag.BoolVar(&d.second, "second-cluster", false, "start a second cluster, "+secondCluster+", behind the same bot")
	fetch := flag.Bool("fetch", false, "only fetch or build the control plane's programs")
	controllers := flag.Bool("controllers", false, "only build the add-ons' controllers, which some tests run")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "sandbox: %q is not a flag. Run with -help to list them.\n", flag.Arg(0))
		return 2
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	var err error
	switch {
	case *fetch:
		_, err = cluster.Programs(ctx, "", d.out)
	case *controllers:
		err = addons.Build(ctx, d.out)
	default:
		err = d.run(ctx)
	}
	if err != nil && ctx.Err() == nil {
		fmt.Fprintln(os.Stderr, "sandbox:", err)
		return 1
	}
	return 0
}
