package e2e

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/deckhand-bot/deckhand/internal/sandbox/released"
)

// releasedFolder holds the scripts that run the released bot.
const releasedFolder = "released"

// runAfterEachRelease runs the scripts once for each release. The condition [versionN] holds if that writes records of version N.
func runAfterEachRelease(t *testing.T, params testscript.Params) {
	for _, release := range released.All {
		t.Run(release.Commit[:7], func(t *testing.T) {
			t.Parallel()
			release.Binary(t) // A first build may take longer than one line of a script may.
			params := params
			params.Condition = func(name string) (bool, error) { return name == fmt.Sprint("version", release.Records), nil }
			params.Setup = func(env *testscript.Env) error {
				err := setUp(env)
				if err == nil {
					env.Values[scriptKey{}].(*script).release = release
				}
				return err
			}
			testscript.Run(t, params)
		})
	}
}

func TestReleasedCommandsFlagsAndVariablesRemain(t *testing.T) {
	t.Parallel()
	before := released.Latest.Binary(t)
	now, err := botBinary()
	must(t, err)
	listed := regexp.MustCompile(`(?m)^  (deckhand [a-z-]+|-[a-z-]+|[A-Z_]+)\b`)
	for _, command := range []string{"", "slack-manifest", "policy check", "kubeconfig"} {
		names := func(binary string) []string {
			help, err := exec.CommandContext(t.Context(), binary, strings.Fields(command+" --help")...).Output()
			must(t, err)
			return listed.FindAllString(string(help), -1)
		}
		promised, offered := names(before), names(now)
		if len(promised) == 0 {
			t.Errorf("found no names in the released help of %q", command)
		}
		for _, name := range promised {
			if !slices.Contains(offered, name) {
				t.Errorf("deckhand %s --help no longer lists %s", command, strings.TrimSpace(name))
			}
		}
	}
}

func (s *script) CmdKeepsMetrics(c *call) {
	bots := s.named(c, c.parse(2, 2))
	c.eventually(func() error {
		offered, err := bots[0].Metrics(c.ctx)
		if err != nil {
			return err
		}
		promised, err := bots[1].Metrics(c.ctx)
		if err != nil {
			return err
		}
		for series := range promised {
			if strings.HasPrefix(series, "deckhand_") && !hasSeriesLike(offered, series) {
				return fmt.Errorf("bot %s has no series like %s", bots[0].name, series)
			}
		}
		return nil
	})
}

var labelName = regexp.MustCompile(`\w+="`)

// hasSeriesLike reports whether a sample has the series' name and at least its labels, whatever their values.
func hasSeriesLike(samples map[string]float64, series string) bool {
	name, labels, _ := strings.Cut(series, "{")
	for other := range samples {
		otherName, otherLabels, _ := strings.Cut(other, "{")
		lacks := func(label string) bool { return !slices.Contains(labelName.FindAllString(otherLabels, -1), label) }
		if otherName == name && !slices.ContainsFunc(labelName.FindAllString(labels, -1), lacks) {
			return true
		}
	}
	return false
}
