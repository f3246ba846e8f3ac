package e2e

import (
	"context"
	"flag"
	"io"
	"regexp"
	"strconv"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// many is the upper bound of a command that takes any number of arguments.
const many = 1 << 10

// call is one line of a script. Its methods fail the script when they cannot do their job.
type call struct {
	*flag.FlagSet
	// ctx ends when the line has timed out.
	ctx context.Context
	ts  *testscript.TestScript

	words             []string
	bang, acceptsBang bool
}

func newCall(ctx context.Context, ts *testscript.TestScript, name string, negated bool, words []string) *call {
	flags := flag.NewFlagSet(name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return &call{FlagSet: flags, ctx: ctx, ts: ts, words: words, bang: negated}
}

// negated reports whether the line starts with !. Only a command that asks before parse accepts one.
func (c *call) negated() bool {
	c.acceptsBang = true
	return c.bang
}

// parse reads the flags, and returns the arguments after them.
func (c *call) parse(least, most int) []string {
	c.check(c.Parse(c.words))
	if c.bang && !c.acceptsBang {
		c.fatalf("%s cannot be negated", c.Name())
	}
	if c.NArg() < least || c.NArg() > most {
		c.fatalf("%s does not take %d arguments: see the package comment", c.Name(), c.NArg())
	}
	return c.Args()
}

func (c *call) check(err error) { c.ts.Check(err) }

func (c *call) fatalf(format string, args ...any) { c.ts.Fatalf(format, args...) }

func (c *call) number(text string) int {
	n, err := strconv.Atoi(text)
	c.check(err)
	return n
}

func (c *call) regexp(pattern string) *regexp.Regexp {
	re, err := regexp.Compile("(?ms)" + pattern)
	c.check(err)
	return re
}

func (c *call) regexps(patterns []string) []*regexp.Regexp {
	all := make([]*regexp.Regexp, len(patterns))
	for i, pattern := range patterns {
		all[i] = c.regexp(pattern)
	}
	return all
}

// eventually polls until holds returns nil, and fails with its last word if it never does.
func (c *call) eventually(holds func() error) {
	var last error
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		err := holds()
		if err == nil {
			return
		}
		if last == nil || c.ctx.Err() == nil {
			last = err
		}
		select {
		case <-time.After(pause):
		case <-c.ctx.Done():
			c.fatalf("timed out: %v", last)
		}
	}
}

func matchesAll(text string, patterns []*regexp.Regexp) bool {
	for _, pattern := range patterns {
		if !pattern.MatchString(text) {
			return false
		}
	}
	return true
}
