package command

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/deckhand-bot/deckhand/actions"
)

func TestLinesAboutLogsJobsAndNodes(t *testing.T) {
	t.Parallel()
	web, shop := actions.Target{Name: "web"}, actions.Target{Namespace: "shop"}
	node, nightly := actions.Target{Kind: actions.KindNode, Name: "n1"}, actions.Target{Kind: actions.KindCronJob, Name: "nightly"}
	writes := func(verb Verb, target actions.Target, action actions.Action) Write {
		return Write{Verb: verb, Change: actions.Change{Target: target, Action: action}}
	}
	for line, want := range map[string]Request{
		`logs web since=10m grep="Timed out" tail=100`: Read{
			Verb: Logs, Target: web, Search: &Search{Since: 10 * time.Minute, Grep: "Timed out", Tail: 100},
		},
		"kubectl logs web --since 1h --all-containers=true": Read{
			Verb: Logs, Target: web, Search: &Search{Since: time.Hour, AllContainers: true},
		},
		"kubectl logs web --tail=-1": Read{Verb: Logs, Target: web},
		"kubectl logs -l app=web -n shop -c app": Read{
			Verb: Logs, Target: shop, Selector: "app=web", Container: "app", Search: &Search{},
		},
		"kubectl top pods -n shop --sort-by=cpu": Read{Verb: Top, Target: shop},
		"kubectl top nodes":                      Read{Verb: Nodes},
		"cordon":                                 Read{Verb: Nodes},
		"top pods":                               Read{Verb: Top},
		"kubectl top pod db-0":                   Read{Verb: Pod, Target: actions.Target{Kind: actions.KindPod, Name: "db-0"}},
		"kubectl describe node n1":               Read{Verb: Show, Target: node},
		"resume cj/nightly":                      writes("rollout resume", nightly, actions.Suspend{}),
		"kubectl uncordon node/n1":               writes("uncordon", node, actions.Cordon{}),
		"kubectl drain no/n1 --ignore-daemonsets --delete-emptydir-data --timeout=5m": writes("drain", node, actions.Drain{LocalData: true}),
	} {
		got, err := Parse(Umbrella, line)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", line, err, diff)
		}
		if diff := cmp.Diff(got, Store(got).Request()); diff != "" {
			t.Errorf("%s is not stored whole:\n%s", line, diff)
		}
	}
	for line, want := range map[string]string{
		"logs web since=yesterday":            "is not a time",
		"logs web tail=0":                     "is not a number of lines",
		`logs web grep=""`:                    "no text to look for",
		"logs web -l app=web":                 "both a name and a label selector",
		"logs -l app=(":                       "is not a label selector",
		"logs since=10m":                      "The name is missing",
		"kubectl drain n1 --force":            "no “--force”",
		"kubectl drain n1 --disable-eviction": "“--disable-eviction”",
		"run job/x":                           "does not work on a Job",
	} {
		if _, err := Parse(Umbrella, line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestAButtonCannotNameOneWorkloadAndSelectAnothersLogs(t *testing.T) {
	t.Parallel()
	read := Read{Verb: Logs, Selector: "app=db", Search: new(Search)}
	if err := read.Validate(); err != nil {
		t.Errorf("a selector alone: %v", err)
	}
	if read.Target.Name = "web"; read.Validate() == nil {
		t.Error("a name and a selector pass")
	}
}
