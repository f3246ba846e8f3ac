package deploy

import (
	"os"
	"path/filepath"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/deckhand-bot/deckhand/internal/sandbox/released"
)

func TestReleasedValuesRemain(t *testing.T) {
	t.Parallel()
	before := []byte(released.Latest.File(t, "deploy/chart/values.yaml"))
	now, err := os.ReadFile("chart/values.yaml")
	must(t, err)
	var promised, offered map[string]any
	must(t, yaml.Unmarshal(before, &promised))
	must(t, yaml.Unmarshal(now, &offered))
	expectKeys(t, "", promised, offered)

	// People keep a copy of the whole file, and pass it to the upgrade.
	copied := filepath.Join(t.TempDir(), "values.yaml")
	must(t, os.WriteFile(copied, before, 0o600))
	_, err = helm(t, "template", "deckhand", "chart", "--values", copied, "--set", requiredValues)
	must(t, err)
}

func expectKeys(t *testing.T, prefix string, promised, offered map[string]any) {
	t.Helper()
	// The keys below these are Kubernetes' own, and the chart passes on whichever it is given.
	if prefix == "resources." || prefix == "podSecurityContext." {
		return
	}
	for key, value := range promised {
		if _, ok := offered[key]; !ok {
			t.Errorf("the chart no longer has the value %s%s", prefix, key)
		}
		promisedBelow, _ := value.(map[string]any)
		offeredBelow, _ := offered[key].(map[string]any)
		expectKeys(t, prefix+key+".", promisedBelow, offeredBelow)
	}
}
