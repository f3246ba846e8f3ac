package bot

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestPolicyQuestionsCoverEveryKey(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "policy.yaml")
	err := os.WriteFile(file, []byte(`
version: 1
grants:
  - people: U01BOB
    channels: "#inc-*"
    namespaces: "*"
    exceptNamespaces: kube-system
    workloads: web
    selector: "tier!=data"
    actions: [scale, restart, promote]
    maxDuration: 4h
    approval: {approvers: S01LEADS, emergency: U01BOB, channel: C01APPROVE}
`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	for want, edit := range map[string]func(*PolicyQuestion){
		"Allowed. It needs approval from S01LEADS. They are asked in C01APPROVE.": func(*PolicyQuestion) {},

		"Allowed. It needs approval":              func(q *PolicyQuestion) { q.Action, q.For = "restart", 0 },
		"With a reason, it goes through a freeze": func(q *PolicyQuestion) { q.Action, q.For = "abort", 0 },
		"go back within 4 h":                      func(q *PolicyQuestion) { q.For = 0 },
		"This is about “db”":                      func(q *PolicyQuestion) { q.Workload = "db" },
		"labels are not known":                    func(q *PolicyQuestion) { q.Labels = nil },
		"covers that namespace":                   func(q *PolicyQuestion) { q.Namespace = "kube-system" },
		"applies in this channel":                 func(q *PolicyQuestion) { q.ChannelName = "general" },
	} {
		question := PolicyQuestion{
			User: "U01BOB", ChannelName: "inc-42", Namespace: "shop", Workload: "web", Labels: map[string]string{},
			Action: "scale", For: time.Hour,
		}
		edit(&question)
		if answer, _, err := question.Ask(file); err != nil || !strings.Contains(answer, want) {
			t.Errorf("got %q and %v, want %q", answer, err, want)
		}
	}
}
