// Command bench measures the bot's speed and size, and prints a table. It fails if a target is missed.
// docs/performance.md gives the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

// part measures one row, or a few that share their set-up.
type part struct {
	name    string
	measure func(*lab, context.Context) ([]row, error)
}

// parts are in the order of the table. Idle comes before the others that have pods, since it measures their creation.
var parts = []part{
	{"latency", (*lab).latency},
	{"remote", (*lab).remote},
	{"slow", (*lab).slowBurst},
	{"burst", (*lab).burst},
	{"audit", (*lab).audit},
	{"typeahead", (*lab).typeAhead},
	{"workloads", (*lab).manyWorkloads},
	{"idle", (*lab).idle},
	{"why", (*lab).whys},
	{"followed", (*lab).followed},
	{"timers", (*lab).timers},
	{"startup", (*lab).startUp},
	{"fleet", (*lab).fleet},
	{"watch", (*lab).watching},
	{"crowd", (*lab).crowd},
	{"namespaces", (*lab).manyNamespaces},
	{"nodes", (*lab).manyNodes},
	{"binary", (*lab).binarySize},
	{"commands", (*lab).everyCommand},
}

func main() {
	only := flag.String("only", "", "measure only these, with commas between: "+partNames())
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *only)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func partNames() string {
	var names []string
	for _, each := range parts {
		names = append(names, each.name)
	}
	return strings.Join(names, ", ")
}

// choose returns the named parts, in the table's order. No name means all.
func choose(only string) ([]part, error) {
	names := strings.FieldsFunc(only, func(r rune) bool { return r == ',' || r == ' ' })
	for _, name := range names {
		if !slices.ContainsFunc(parts, func(each part) bool { return each.name == name }) {
			return nil, fmt.Errorf("nothing is named %q: choose from %s", name, partNames())
		}
	}
	return slices.DeleteFunc(slices.Clone(parts), func(each part) bool { return len(names) > 0 && !slices.Contains(names, each.name) }), nil
}

func run(ctx context.Context, only string) error {
	chosen, err := choose(only)
	if err != nil {
		return err
	}
	l, err := openLab(ctx)
	if err != nil {
		return err
	}
	defer l.close()
	var table strings.Builder
	var faults []error
	for _, each := range chosen {
		if ctx.Err() != nil {
			break
		}
		progress("Measuring: " + each.name)
		rows, err := l.measure(ctx, each)
		if err != nil {
			progress("Failed: " + err.Error())
			faults = append(faults, errors.New("not measured: "+each.name))
			continue
		}
		for _, measured := range rows {
			progress(measured.measure + ": " + measured.result)
			fmt.Fprintf(&table, "| `%s` %s\n", each.name, measured)
			if !measured.met {
				faults = append(faults, errors.New("target missed: "+measured.measure))
			}
		}
	}
	fmt.Printf("\n%s\nSlack is the stand-in, with raised rates and warm identity caches: these figures are the bot's own share.\n\n", l.about)
	fmt.Print("| Part | Measure | Result | Target | Met |\n|---|---|---|---|---|\n", table.String())
	return errors.Join(append(faults, ctx.Err())...)
}

var started = time.Now()

func progress(text string) {
	fmt.Fprintf(os.Stderr, "%4.0f s  %s\n", time.Since(started).Seconds(), text)
}
