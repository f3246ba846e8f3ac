package command

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func place(text string) (Request, []string, error) {
	line, err := ParseLine(Umbrella, text)
	if err != nil {
		return nil, nil, err
	}
	return line.Place([]string{"prod-eu", "prod-us"})
}

func TestPlaceTellsClustersFromNamespaces(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct{ text, means, clusters string }{
		{"scale web 5 in prod-eu for 1h", "scale web 5 for 1h", "prod-eu"},
		{"scale web 5 for 1h in Prod-EU", "scale web 5 for 1h", "prod-eu"},
		{"scale web 5 in prod-us,prod-eu,prod-us", "scale web 5", "prod-us prod-eu"},
		{"scale web 5 in prod-eu, prod-us in shop", "scale shop/web 5", "prod-eu prod-us"},
		{"scale web 5 in staging", "scale staging/web 5", ""},
		{"scale web 5 in prod-eu -n prod-eu", "scale prod-eu/web 5", "prod-eu"},
		{"scale in to 5 in prod-eu", `scale "in" 5`, "prod-eu"},
		{`scale web 5 "sale in prod-eu"`, `scale web 5 reason="sale in prod-eu"`, ""},
		{"list in prod-eu", "list", "prod-eu"},
		{"freeze shop in prod-us for 2h", "freeze shop for 2h", "prod-us"},
		{"kubectl --context prod-eu rollout restart deployment/web", "restart deploy/web", "prod-eu"},
		{"kubectl get all --context=prod-us -nshop", "list -n shop", "prod-us"},
	} {
		want, err := Parse(Umbrella, tt.means)
		if err != nil {
			t.Fatalf("%q: %v", tt.means, err)
		}
		got, clusters, err := place(tt.text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" || strings.Join(clusters, " ") != tt.clusters {
			t.Errorf("%q is in %q, want %q: %v (-want +got):\n%s", tt.text, clusters, tt.clusters, err, diff)
		}
	}
}

func TestPlaceRefusesWhatItCannotTell(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"scale web 5 --context shop":               "“--context shop” is no cluster that I know. You can name prod-eu, prod-us.",
		"scale web 5 --context=":                   "“--context” is empty",
		"scale web 5 in prod-eu,staging":           "“staging” is no cluster",
		"scale web 5 in prod-eu,":                  "“in prod-eu,” names no",
		"scale web 5 in prod-*":                    "“in prod-*” names no",
		"scale web 5 in prod-eu in prod-us":        "Clusters are named twice",
		"scale web 5 in prod-eu --context prod-us": "Clusters are named twice",
		"scale blog/web 5 in shop":                 "Two namespaces are named",
	} {
		if request, _, err := place(text); err == nil {
			t.Errorf("%q was read as %+v, want %q", text, request, want)
		} else if got := explanation(t, err); !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
