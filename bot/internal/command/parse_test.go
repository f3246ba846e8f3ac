package command

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/deckhand-bot/deckhand/actions"
)

// parseLine parses a whole line as it is typed in Slack: "/scale web 5" or "@deckhand scale web 5".
func parseLine(typed string, clusters ...string) (Request, error) {
	head, text, _ := strings.Cut(typed, " ")
	line, err := ParseLine(strings.TrimPrefix(head, "/"), text)
	if head == "@deckhand" {
		line, err = ParseMentionLine("", text)
	}
	return placeAmong(clusters, line, err)
}

// Parse and ParseMention read for a person who has no clusters to choose from.
func Parse(slash, text string) (Request, error) {
	line, err := ParseLine(slash, text)
	return placeAmong(nil, line, err)
}

func ParseMention(prefix, text string) (Request, error) {
	line, err := ParseMentionLine(prefix, text)
	return placeAmong(nil, line, err)
}

func placeAmong(clusters []string, line Line, err error) (Request, error) {
	if err != nil {
		return nil, err
	}
	request, _, err := line.Place(clusters)
	return request, err
}

// explanation returns what a person is told, and fails on an error that is not written for people.
func explanation(t *testing.T, err error) string {
	t.Helper()
	var cause, next string
	if fault, ok := errors.AsType[*Error](err); ok {
		cause, next = fault.Cause, fault.Next
	} else if refusal, ok := errors.AsType[*actions.Refusal](err); ok {
		cause, next = refusal.Cause, refusal.Next
	}
	if cause == "" || next == "" {
		t.Fatalf("error %#v lacks a cause or a next step", err)
	}
	return cause + " " + next
}

func change(verb Verb, target actions.Target, action actions.Action) Write {
	return Write{Verb: verb, Change: actions.Change{Target: target, Action: action}}
}

func form(verb Verb, target actions.Target, action actions.Action) Write {
	return Write{Verb: verb, Change: actions.Change{Target: target, Action: action}, Form: true}
}

func (r Read) with(edit func(*Read)) Read {
	edit(&r)
	return r
}

func (w Write) with(edit func(*Write)) Write {
	edit(&w)
	return w
}

type spelling struct {
	want  Request
	lines []string
}

func spellings() []spelling {
	var (
		none      actions.Target
		web       = actions.Target{Name: "web"}
		shop      = actions.Target{Namespace: "shop"}
		shopWeb   = actions.Target{Namespace: "shop", Name: "web"}
		deployWeb = actions.Target{Kind: actions.KindDeployment, Name: "web"}
		wholeWeb  = actions.Target{Namespace: "shop", Kind: actions.KindDeployment, Name: "web"}
		pod       = actions.Target{Kind: actions.KindPod, Name: "db-0"}
		five      = actions.Scale{To: 5}
	)
	amount := func(text string) *resource.Quantity { return new(resource.MustParse(text)) }
	lasting := func(d time.Duration) func(*Write) { return func(r *Write) { r.For = d } }
	because := func(reason string) func(*Write) { return func(r *Write) { r.Reason = reason } }
	return []spelling{
		{change("scale", web, five), []string{
			"/scale web 5", "/kube scale web 5", "@deckhand scale web 5", "/kube SCALE Web 5", "/scale   web \t 5 ",
			"/scale web --replicas=5", "/scale web --replicas 5", "/scale --replicas=5 web", "/scale web replicas=5",
			"/scale web —replicas=5", "/scale web –replicas=5", "/scale web\u00a05", "@deckhand \u00a0scale we\u200bb 5",
			"/scale `web` 5", "/scale `web 5`", "/scale *web* _5_", "/scale *web 5*", "/scale *`web`* 5", "/scale “web” ‘5’",
			"/kube ```\nscale web 5\n```", "/scale web to 5", "/scale web to 5 replicas", "/scale web 5 # it's \"busy",
			"@deckhand hey  scale web 5", "@deckhand Hi, please /scale web to 5, thanks!",
		}},
		{change("scale", shopWeb, five), []string{
			"/scale shop/web 5", "/scale web 5 -n shop", "/scale -n Shop web 5", "/scale web 5 -n=shop",
			"/scale web 5 --namespace=shop", "/scale web 5 --namespace shop", "/scale shop/web 5 -n shop",
			"/scale web 5 in shop", "/scale web in Shop to 5",
		}},
		{change("scale", deployWeb, five), []string{
			"/scale deploy/web 5", "/scale deploy web 5", "/scale Deployment/web 5", "/scale deployments web 5",
			"/scale deployment.apps/web 5", "/scale deployments.v1.apps/web 5",
		}},
		{change("scale", wholeWeb, five), []string{
			"/scale shop/deploy/web 5", "/scale deploy shop/web 5",
			"/kube kubectl scale deployment web --replicas=5 -n shop", "/kube $ kubectl -n shop scale --replicas=5 deploy/web",
			"/scale kubectl scale deploy/web --replicas 5 --namespace shop",
		}},
		{change("scale", actions.Target{Kind: actions.KindStatefulSet, Name: "db"}, five), []string{
			"/scale sts db 5", "/scale statefulset.apps/db 5",
		}},
		{change("scale", actions.Target{Name: "deploy"}, five), []string{"/scale deploy 5", "/scale deploy to 5"}},
		{change("scale", actions.Target{Name: "404"}, five), []string{"/scale 404 5", "/scale 404 --replicas=5"}},
		{change("scale", actions.Target{Kind: actions.KindDeployment, Name: "404"}, five), []string{
			"/scale deploy 404 5", "/scale deploy 404 to 5", "/scale deploy 404 --replicas 5", "/scale deploy/404 5",
		}},
		{change("scale", actions.Target{Namespace: "ingress", Name: "service"}, five), []string{"/scale ingress/service 5"}},
		{About(Show, actions.Target{Name: "hello"}), []string{"@deckhand hello", "@deckhand hey hello"}},
		{change("scale", actions.Target{Name: "h"}, five), []string{"/scale h 5"}},
		{change("scale", actions.Target{Name: "api.example.com"}, actions.Scale{To: 4}), []string{
			"@deckhand scale <http://api.example.com|api.example.com> 4",
		}},
		{change("scale", web, actions.Scale{}), []string{"/scale web 0"}},
		{change("scale", web, actions.Scale{To: 1000}), []string{"/scale web 1000"}},
		{change("scale", web, actions.Scale{To: 5, From: new(int32(3))}), []string{"/kube kubectl scale web --current-replicas=3 --replicas=5"}},
		{change("scale", web, five).with(lasting(90 * time.Minute)), []string{
			"/scale web 5 for 90 min", "/scale web 5 FOR 1h30m", "/scale web 5 for=1.5h",
		}},
		{change("scale", web, five).with(because("It's <b> & *c*")), []string{
			`/scale web 5 reason="It's &lt;b&gt; &amp; *c*"`, "/scale web 5 “It’s &lt;b&gt;  &amp; *c*”",
			`/scale --reason "It's &lt;b&gt; &amp; *c*" web 5`,
		}},
		{change("scale", web, five).with(because("for 2h -n x")), []string{`/scale web 5 "for 2h -n x"`}},
		{form("scale", web, actions.Scale{}), []string{"/scale web"}},
		{form("scale", none, actions.Scale{}), []string{"/scale", "/kube scale"}},
		{form("scale", shop, actions.Scale{}), []string{"/scale -n shop"}},

		{form("restart", shopWeb, actions.Restart{}), []string{
			"/restart web —namespace=shop", "/restart web\u00a0-n\u00a0shop", "/rollout restart shop/web",
		}},
		{form("restart", actions.Target{Kind: actions.KindDaemonSet, Name: "log-agent"}, actions.Restart{}), []string{
			"/restart ds/log-agent", "/restart daemonset log‑agent",
		}},
		{form("restart", actions.Target{Name: "h"}, actions.Restart{}), []string{"/restart h"}},
		{form("restart", none, actions.Restart{}), []string{"/restart"}},
		{About(Pod, pod), []string{"/restart pod/db-0", "/kube pod/db-0", "/kube po db-0"}},
		{About(Pod, actions.Target{Name: "db-0"}), []string{"/kube pod db-0"}},

		{About(Autoscalers, none), []string{"/hpa", "/kube hpa"}},
		{About(Autoscalers, shop), []string{"/hpa -n shop"}},
		{form(Bounds, web, actions.Bounds{}), []string{"/hpa web"}},
		{change(Bounds, web, actions.Bounds{Max: new(int32(12))}), []string{"/hpa web max=12", "/hpa web --max 12"}},
		{change(Bounds, web, actions.Bounds{Min: new(int32(3)), Max: new(int32(12)), CPU: new(int32(70))}), []string{
			"/hpa web min=3 max=12 cpu=70", "/hpa web CPU=70% Max=12 min=3", "/hpa web --min=3 --max=12 --cpu-percent=70",
		}},

		{form("evict", actions.Target{Name: "db-0"}, actions.Evict{}), []string{"/evict db-0"}},
		{form("delete", pod, actions.DeletePod{}), []string{"/kube delete pod/db-0", "/kube kubectl delete pod db-0"}},
		{form("delete", deployWeb, actions.Delete{}), []string{"/kube delete deploy/web"}},
		{form("delete", actions.Target{Kind: actions.KindAutoscaler, Name: "web"}, actions.Delete{}), []string{
			"/kube delete hpa web", "/kube delete horizontalpodautoscaler.autoscaling/web",
		}},

		{change("rollout", web, actions.Observe{}), []string{"/rollout web", "/rollout status web"}},
		{change("rollout", actions.Target{Name: "cause"}, actions.Observe{}), []string{"/rollout cause"}},
		{change("rollout pause", web, actions.Pause{Paused: true}), []string{"/rollout pause web", "/kube pause web"}},
		{change("rollout pause", web, actions.Pause{Paused: true}).with(lasting(72 * time.Hour)), []string{"/rollout pause web for 3 days"}},
		{change("rollout resume", web, actions.Pause{}), []string{"/rollout resume web"}},
		{change("rollout undo", web, actions.Rollback{}), []string{"/rollout undo web", "/kube rollback web", "@deckhand roll back web"}},
		{About(Home, none), []string{"/kube status", "@deckhand Status"}},
		{About(Home, shop), []string{"/kube status -n shop"}},
		{About(Show, web), []string{"/kube status web"}},
		{About(Show, actions.Target{Name: "status"}), []string{"/kube show status"}},
		{About(Why, web), []string{"/kube diagnose web", "@deckhand investigate web"}},
		{About(Revisions, web), []string{"/kube revisions web"}},
		{form("restart", web, actions.Restart{}), []string{"/kube bounce web"}},
		{change("rollout undo", web, actions.Rollback{Revision: 2}), []string{
			"/rollout undo web revision=2", "/kube kubectl rollout undo web --to-revision=2",
		}},
		{About(Revisions, web), []string{"/rollout history web"}},
		{About(Preview, web), []string{"/rollout preview web"}},
		{About(Preview, web).with(func(r *Read) { r.Surge, r.Unavailable = new(intstr.FromString("25%")), new(intstr.FromInt32(0)) }),
			[]string{"/rollout preview web surge=25% unavailable=0"}},

		{form("resize", web, actions.Resize{}), []string{"/resize web"}},
		{change("resize", web, actions.Resize{CPU: actions.Size{Request: amount("2")}}).with(lasting(2 * time.Minute)), []string{
			"/resize web cpu=2 for 2m", "/resize web cpu=2000m for 120 seconds",
		}},
		{change("resize", web, actions.Resize{CPU: actions.Size{Request: amount("2"), Limit: amount("4")}}), []string{"/resize web cpu=2/4"}},
		{change("resize", web, actions.Resize{Container: "proxy", Pods: 1, Memory: actions.Size{Request: amount("1536Mi")}}), []string{
			"/resize web memory=1.5Gi container=proxy pods=1", "/resize web -c Proxy mem=1536Mi pods=1",
		}},

		{About(Show, web), []string{"/kube web", "/kube show web", "@deckhand Web"}},
		{About(Pods, web), []string{"/kube pods web"}},
		{About(Why, web), []string{"/kube why web"}},
		{About(Events, web), []string{"/kube events web"}},
		{About(Logs, web), []string{"/kube logs web"}},
		{About(Logs, web).with(func(r *Read) { r.Previous = true }), []string{
			"/kube logs web previous", "/kube logs web --previous", "/kube kubectl logs -p web",
		}},
		{About(Logs, web).with(func(r *Read) { r.Container = "proxy" }), []string{"/kube logs web -c proxy"}},
		{Read{Verb: List}, []string{"/kube list", "/kube ls"}},
		{Read{Verb: List, Filter: "pay"}, []string{"/kube list Pay"}},
		{Read{Verb: Active}, []string{"/kube active"}},
		{Read{Verb: Whoami}, []string{"/kube whoami"}},
		{About(History, web), []string{"/kube history web"}},
		{change(Freeze, shop, nil).with(lasting(2 * time.Hour)).with(because("database migration")), []string{
			`/kube freeze shop for 2h "database migration"`,
		}},
		{change(Unfreeze, shop, nil), []string{"/kube unfreeze shop", "/kube unfreeze -n shop"}},
		{Read{Verb: Home}, []string{"/kube", "@deckhand"}},
		{Read{Verb: Help}, []string{"/kube help", "/kube --help", "/kube -h"}},
		{Read{Verb: Help, Filter: "scale"}, []string{"/kube help scale", "/kube help /scale", "/scale help", "/scale —help", "/scale -h"}},
		{Read{Verb: Help, Filter: "rollout undo"}, []string{"/kube help rollout undo", "/kube help rollback", "/rollout undo --help"}},
	}
}

func TestSpellings(t *testing.T) {
	t.Parallel()
	for _, tt := range spellings() {
		for _, line := range tt.lines {
			got, err := parseLine(line)
			if err != nil {
				t.Errorf("%q: %v", line, err)
			} else if diff := cmp.Diff(tt.want, got); diff != "" {
				t.Errorf("%q (-want +got):\n%s", line, diff)
			}
		}
	}
}

// mistakes maps a part of each explanation to the lines that must get it.
func mistakes() map[string][]string {
	return map[string][]string{
		"Use a whole number from 0 to 1000.": {
			"/scale web -1", "/scale web −1", "/scale web 2.5", "/scale web 1001", "/scale web five", "/scale web 99999999999",
			"/scale web +2", "/scale web 1e2", "/scale web 0x5", "/scale web ５", "/scale web --replicas=", "/scale web 5 --current-replicas=x",
			"/scale web * 5",
		},
		"“sacle” is not a command. Did you mean “scale ": {
			"/kube sacle web 5", "@deckhand Sacle web 5", "/kube sacle web 5 for 2h", "/kube sacle deploy/web --replicas=5",
		},
		"“sacle” is not a rollout command. Did you mean “scale ":            {"/rollout sacle web"},
		"“scale” is not a rollout command. Did you mean “scale ":            {"/rollout scale web 5"},
		"“puase” is not a rollout command. Did you mean “rollout pause ":    {"/rollout puase web", "/kube rollout puase web for 30m"},
		"“histroy” is not a rollout command. Did you mean “rollout history": {"/rollout histroy web"},
		"“histroy” is not a command. Did you mean “history":                 {"/kube histroy web"},
		"“rollbak” is not a command. Did you mean “rollout undo":            {"/kube rollbak web"},
		"“/scale” is not a command. Did you mean “scale":                    {"/kube /scale web 5"},
		"“lgos” is not a command. Did you mean “logs":                       {"/kube lgos web"},
		"“web” is not a command, and I don’t understand “5”":                {"/kube web 5"},
		"“exec” is not a command":                                           {"/kube exec web", "/kube kubectl exec web"},
		"I don’t understand “now” here. Usage:": {
			"/scale web 5 now", "/restart web now", "/rollout web now", "/kube show web now", "/kube deploy web now", "/kube active now",
			"/kube list a now", "/kube logs web now", "/kube freeze shop now", "/hpa web max=3 now", "/kube help scale now",
		},
		"“--context prod” is no cluster":      {"/kube kubectl scale deploy/web --replicas=5 --context=prod"},
		"I don’t understand “--dry-run”":      {"/scale web 5 --dry-run=client"},
		"I don’t understand “6” here":         {"/scale web --replicas=5 6"},
		"I don’t understand “maximum=3” here": {"/hpa web maximum=3"},
		"I don’t understand “*”":              {"/restart web *", "/restart *web"},
		"is not a Kubernetes name": {
			"/scale web* 0", "/restart *", "/restart web_", "/scale a/b/c/web 5", "/scale /web 5", "/scale shop/ 5", `/scale "" 5`,
			"/restart <!channel>", "/restart &lt;http://web|web&gt;", "/restart " + strings.Repeat("a", 254),
		},
		"is not a namespace":       {"/scale web 5 -n a.b", "/scale sh_op/web 5", "/kube freeze *"},
		"The namespace is empty":   {"/scale web 5 --namespace="},
		"Two namespaces are named": {"/scale shop/web 5 -n blog"},
		"“-n” needs a value":       {"/scale web 5 -n"},
		"is given twice":           {"/scale web 5 -n a --namespace=b", "/resize web mem=1Gi memory=2Gi"},
		"quotation mark":           {`/scale web 5 reason="sale`},
		"does not work on a":       {"/scale pod/db-0 2", "/evict deploy/web", "/restart hpa/web"},
		"The name is missing": {
			"/scale --replicas=5", "/scale for 2h", "/hpa max=3", "/resize pods=1", "/rollout undo revision=2", "/rollout preview surge=1",
		},
		"cannot be put back":     {"/restart web for 2h", "/evict db-0 for 2h", "/rollout undo web for 2h"},
		"Use 1 second to 7 days": {"/scale web 5 for", "/scale web 5 for 8 days", "/scale web 5 for 2", "/scale web 5 for 2h please"},
		BoundsRule:               {"/hpa web min=two", "/hpa web max=2.5", "/hpa web min=-1", "/hpa web max="},
		"is not a CPU target":    {"/hpa web cpu=0", "/hpa web cpu=500m", "/hpa web cpu="},
		"Did you mean 512Mi?": {
			"/resize web memory=512m", "/resize web memory=512MB", "/resize web memory=512mi", "/resize web memory=512",
			"/resize web memory=256Mi/512",
		},
		"is not an amount of CPU":   {"/resize web cpu=two", "/resize web cpu=2/", "/resize web cpu=1/2/3", "/resize web cpu=1e999999999"},
		"GPUs cannot be resized":    {"/resize web gpu=1", "/resize web cpu=2 nvidia.com/gpu=1"},
		"Ephemeral storage cannot":  {"/resize web ephemeral-storage=1Gi"},
		"is not a number of pods":   {"/resize web cpu=2 pods=0", "/rollout preview web surge=-1", "/rollout preview web unavailable=x%"},
		"is not a container’s name": {"/resize web cpu=2 container=", "/kube logs web -c a/b"},
		"I don’t understand “#2”":   {"/rollout undo web #2"},
		"“ing” is not a kind":       {"/kube logs ing/web -n shop", "/kube delete ing web"},
		"not work on a Service":     {"/kube logs svc/web -n shop", "/kube delete svc web"},
		"Did you mean 20Gi?":        {"/kube expand data 20", "/kube expand data to 20GB"},
		"is not a revision":         {"/rollout undo web revision=last"},
		"The reason is too long":    {`/scale web 5 "` + strings.Repeat("é", MaxReason+1) + `"`},
		"too long for a command":    {"/scale " + strings.Repeat(" ", MaxText) + "w"},
		"That filter is too long":   {"/kube list " + strings.Repeat("a", 64)},
	}
}

func TestMistakes(t *testing.T) {
	t.Parallel()
	for want, lines := range mistakes() {
		for _, line := range lines {
			if request, err := parseLine(line); err == nil {
				t.Errorf("%q was read as %+v, want %q", line, request, want)
			} else if got := explanation(t, err); !strings.Contains(got, want) {
				t.Errorf("%q: got %q, want %q", line, got, want)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, tt := range spellings() {
		for _, line := range tt.lines {
			f.Add(line)
		}
	}
	for _, lines := range mistakes() {
		f.Add(lines[0])
	}
	f.Fuzz(func(t *testing.T, line string) {
		request, err := parseLine(line)
		if err != nil {
			explanation(t, err)
			return
		}
		verb, target := request.Subject()
		if _, ok := Lookup(verb); !ok && verb != Autoscalers && verb != Home {
			t.Errorf("the verb %q cannot be typed", verb)
		}
		if target.Name != "" && len(validation.IsDNS1123Subdomain(target.Name)) > 0 ||
			target.Namespace != "" && len(validation.IsDNS1123Label(target.Namespace)) > 0 {
			t.Errorf("%+v is no Kubernetes name", target)
		}
		write, _ := request.(Write)
		if scale, ok := write.Change.Action.(actions.Scale); ok && (scale.To < 0 || scale.To > actions.MaxReplicas) {
			t.Errorf("%d replicas are out of range", scale.To)
		}
		if write.For < 0 || write.For > MaxDuration {
			t.Errorf("%v is out of range", write.For)
		}

		// A request travels in buttons, and must come back the same.
		data, err := json.Marshal(Store(request))
		if err != nil {
			t.Fatal(err)
		}
		var stored Stored
		if err := json.Unmarshal(data, &stored); err != nil {
			t.Fatal(err)
		}
		back := stored.Request()
		if diff := cmp.Diff(request, back); diff != "" {
			t.Errorf("after JSON (-sent +back):\n%s", diff)
		}
	})
}

func TestMentionTakesItsOwnSlashCommands(t *testing.T) {
	want, _ := Parse("scale", "web 5")
	for _, text := range []string{": scale web 5", "/prod-scale web 5", ", /Prod-Kube\u00a0scale web 5", "`/prod-scale web 5`"} {
		if got, err := ParseMention("prod-", text); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%q = %+v, %v; want %+v", text, got, err, want)
		}
	}
	// These are meant for another installation.
	for _, text := range []string{"/scale web 5", "/test-scale web 5"} {
		if got, err := ParseMention("prod-", text); err == nil {
			t.Errorf("%q = %+v, want an error", text, got)
		}
	}
}
