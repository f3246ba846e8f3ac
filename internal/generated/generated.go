// Package generated lets one test both write a generated file and catch its drift. Such tests are
// named TestGenerated…: "make generate" runs them to write, and any other run compares.
package generated

import (
	"flag"
	"os"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

var write = flag.Bool("generate", false, "write generated files in place of comparing them")

// File fails the test unless the file holds want. With -generate it writes want there.
func File(t *testing.T, path, want string) {
	t.Helper()
	if *write {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	got, err := os.ReadFile(path)
	if err != nil {
		t.Fatalf("%v; run make generate", err)
	}
	if string(got) != want {
		t.Errorf("%s is out of date; run make generate\n%s", path, udiff.Unified("committed", "generated", string(got), want))
	}
}
