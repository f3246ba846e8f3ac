package main

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEveryCommandIsMeasured(t *testing.T) {
	t.Parallel()
	reference, err := os.ReadFile("../../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	table, _, _ := bytes.Cut(reference, []byte("\n## "))
	// A row starts with the command's words, and goes on to its arguments, which are in capitals or brackets.
	rows := regexp.MustCompile("(?m)^\\| `(/[a-z]+(?: [a-z]+)?)[ `]").FindAllSubmatch(table, -1)
	if len(rows) < len(commands)/2 {
		t.Fatalf("found only %d commands in the reference", len(rows))
	}
	for _, found := range rows {
		words := string(found[1])
		if !slices.ContainsFunc(commands, func(each command) bool { return strings.HasPrefix(each.chat+" ", words+" ") }) {
			t.Errorf("%s is not in the benchmark's table", words)
		}
	}
}
