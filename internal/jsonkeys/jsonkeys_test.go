package jsonkeys

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

type (
	order struct {
		At    time.Time `json:"at"`
		Lines []*line   `json:"lines"`
		Gift  *line     `json:"gift,omitempty"`
		Draft bool      `json:"-"`
	}
	line struct {
		Item  string `json:"item"`
		Count int    `json:"count"`
	}
)

func TestUnused(t *testing.T) {
	t.Parallel()
	got := Unused(order{At: time.Now()}, order{Lines: []*line{{Item: "tea"}}})
	if diff := cmp.Diff([]string{`jsonkeys.line.Count ("count")`, `jsonkeys.order.Gift ("gift")`}, got); diff != "" {
		t.Error(diff)
	}
}
