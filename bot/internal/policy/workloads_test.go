package policy

import (
	"errors"
	"strings"
	"testing"
	"time"
)

const narrowed = `
version: 1
grants:
  - people: [S01SHOPDEV]
    channels: [C012AB3CD, "#inc-*"]
    namespaces: ["*"]
    exceptNamespaces: [kube-system]
    workloads: ["web", "cart-*"]
    selector: "team=shop,tier!=data"
    actions: [restart, scale, logs, promote]
    maxDuration: 4h
    approval: {approvers: [S01LEADS], channel: C01APPROVE}
  - {people: U01OTHER, channels: C012AB3CD, namespaces: shop, selector: "tier!=data", actions: "*"}
  - {people: U01ABORT, channels: C012AB3CD, namespaces: shop, actions: abort}
`

var narrowRights = strings.Fields("view logs scale restart freeze promote abort cordon")

func TestNarrowedGrants(t *testing.T) {
	t.Parallel()
	rules, err := Parse([]byte(narrowed), narrowRights)
	if err != nil {
		t.Fatal(err)
	}
	dev := Asker{User: "U01DEV", Member: true, Groups: []string{"S01SHOPDEV"}, Channel: "C012AB3CD"}
	in := func(name string) Asker {
		asker := dev
		asker.Channel, asker.ChannelName = "C09OTHER", name
		return asker
	}
	other, aborter := Asker{User: "U01OTHER", Member: true, Channel: dev.Channel}, Asker{User: "U01ABORT", Member: true, Channel: dev.Channel}
	shop := map[string]string{"team": "shop"}
	on := func(right, name string, labels map[string]string) Ask {
		return Ask{Right: right, Namespace: "shop", Workload: Named(name, labels)}
	}
	lasting := func(duration time.Duration) Ask {
		ask := on("scale", "web", shop)
		ask.CanBeTimed, ask.For = true, duration
		return ask
	}
	for name, test := range map[string]struct {
		asker Asker
		ask   Ask
		// refusal is empty if it is allowed.
		refusal string
	}{
		"both match":               {dev, on("restart", "cart-eu", shop), ""},
		"only the labels":          {dev, on("restart", "db", shop), "or cart-*, and labelled team=shop,tier!=data. This is about “db”"},
		"only the name":            {dev, on("restart", "web", map[string]string{"team": "shop", "tier": "data"}), "limits restart"},
		"logs are narrowed":        {dev, on("logs", "db", shop), "limits logs"},
		"logs by a selector":       {dev, on("logs", "", nil), "not about one workload"},
		"seeing is not":            {dev, on("view", "db", nil), ""},
		"an excepted namespace":    {dev, Ask{Right: "view", Namespace: "kube-system"}, "covers that namespace"},
		"no labels":                {other, on("restart", "web", map[string]string{}), ""},
		"labels that are unknown":  {other, on("restart", "web", nil), "labels are not known"},
		"a freeze under *":         {other, on("freeze", "web", shop), "limits freeze"},
		"as long as allowed":       {dev, lasting(4 * time.Hour), ""},
		"longer":                   {dev, lasting(4*time.Hour + time.Second), "go back within 4 h"},
		"for good":                 {dev, lasting(0), "go back within 4 h"},
		"promote includes abort":   {dev, on("abort", "web", shop), ""},
		"abort alone":              {aborter, on("abort", "", nil), ""},
		"abort includes no more":   {aborter, on("promote", "", nil), "has the action promote"},
		"a name that matches":      {in("inc-42"), on("restart", "web", shop), ""},
		"a name that does not":     {in("my-inc-42"), on("restart", "web", shop), "applies in this channel"},
		"a name that is not known": {in(""), on("restart", "web", shop), "applies in this channel"},
	} {
		scope, err := rules.Admit(test.asker)
		if err == nil {
			_, err = scope.Authorize(test.ask)
		}
		denial, _ := errors.AsType[*Denial](err)
		if (err == nil) != (test.refusal == "") || denial != nil && !strings.Contains(denial.Cause, test.refusal) {
			t.Errorf("%s: got %v, want %q", name, err, test.refusal)
		}
	}
}

func TestFaultsOfNarrowedGrants(t *testing.T) {
	t.Parallel()
	for keys, want := range map[string]string{
		`people: members, channels: "#inc-*", namespaces: shop, actions: scale`:                                      "for named people only",
		`people: U0001, channels: "#Inc 1", namespaces: shop, actions: scale`:                                        "not a channel's name",
		`people: U0001, channels: inc-1, namespaces: shop, actions: scale`:                                           `"#inc-*"`,
		`people: U0001, channels: any, namespaces: shop, actions: scale, workloads: deploy/web`:                      "with no kind",
		`people: U0001, channels: any, namespaces: shop, actions: scale, workloads: []`:                              "empty list",
		`people: U0001, channels: any, namespaces: shop, actions: scale, selector: ""`:                               "empty value",
		`people: U0001, channels: any, namespaces: shop, actions: scale, selector: " "`:                              "not a label selector",
		`people: U0001, channels: any, namespaces: shop, actions: scale, selector: "team: shop"`:                     "not a label selector",
		`people: U0001, channels: any, namespaces: shop, actions: scale, selector: {team: shop}`:                     "one line of text",
		`people: U0001, channels: any, namespaces: shop, actions: scale, selector: team=shop,tier!=data`:             "is not a key",
		`people: U0001, channels: any, namespaces: shop, actions: scale, selector: ! canary`:                         "YAML drops a !",
		`people: U0001, channels: any, namespaces: shop, actions: scale, selector: !canary a=b`:                      `as in "!canary"`,
		`people: U0001, channels: any, namespaces: shop, actions: view, workloads: web`:                              "only views",
		`people: U0001, channels: any, namespaces: shop, actions: freeze, workloads: web`:                            "cannot narrow freeze",
		`people: U0001, channels: any, nodes: "*", actions: cordon, workloads: web`:                                  "names none",
		`people: U0001, channels: any, namespaces: shop, actions: scale, maxDuration: 4`:                             "not a duration",
		`people: U0001, channels: any, namespaces: shop, actions: scale, maxDuration: 0s`:                            "not a duration",
		`people: U0001, channels: any, namespaces: shop, actions: scale, maxDuration: 1M`:                            "not a duration",
		`people: U0001, channels: any, namespaces: shop, actions: logs, maxDuration: 1h`:                             "only reads",
		`people: U0001, channels: any, namespaces: a, actions: scale, approval: {channel: C0001}`:                    `no "approvers"`,
		`people: U0001, channels: any, namespaces: a, actions: "*", approval: {approvers: U0002, channel: "#leads"}`: "not a channel ID",
	} {
		if _, err := Parse([]byte("{version: 1, grants: [{"+keys+"}]}"), narrowRights); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}
