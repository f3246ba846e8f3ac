// Command bench measures the bot's speed and size beside two baselines, and prints a table.
// docs/performance.md gives the method.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

func main() {
	only := flag.String("only", "", "run only these parts, from: size,latency,typeahead,burst,slow")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *only)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, only string) error {
	l, err := openLab(ctx)
	if err != nil {
		return err
	}
	defer l.close()
	var rows []row
	for _, part := range []struct {
		name    string
		measure func(context.Context) ([]row, error)
	}{{"latency", l.latency}, {"slow", l.slowBurst}, {"burst", l.burst}, {"typeahead", l.typeAhead}, {"size", l.size}} {
		if only != "" && !slices.Contains(strings.Split(only, ","), part.name) {
			continue
		}
		progress("Measuring: " + part.name)
		measured, err := part.measure(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", part.name, err)
		}
		rows = append(rows, measured...)
	}
	fmt.Printf("\n%s\nSlack is the stand-in, with raised rates and warm identity caches: these figures are the bot's own share.\n\n", l.about)
	fmt.Println("| Measure | Result | Target | Met |\n|---|---|---|---|")
	for _, each := range rows {
		fmt.Println(each)
	}
	return nil
}

func progress(text string) { fmt.Fprintln(os.Stderr, text+"…") }
