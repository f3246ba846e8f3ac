package command

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/deckhand-bot/deckhand/actions"
)

// runbookLines maps lines as runbooks write them to the command that each means.
func runbookLines() map[string]string {
	return map[string]string{
		"kubectl get pods -n shop -o wide":                            "get po -n shop",
		"kubectl -n shop get pods --all-namespaces":                   "get pods",
		"kubectl get pods -nshop -w":                                  "get pods -n shop",
		"kubectl get pods --sort-by='.status.startTime' --no-headers": "get pods",
		"kubectl get pods -L app --show-labels":                       "get pods",
		`kubectl get pods -o=jsonpath='{range .items[*]}{"\n"}{end}'`: "get pods",
		"kubectl get pods -l app=web -n shop":                         "pods -l app=web -n shop",
		"kubectl get deploy | grep pay":                               "list deploy/pay",
		"kubectl logs deploy/web --since=5m | grep ERROR":             "logs deploy/web since=5m grep=ERROR",
		"kubectl logs db-0 |grep -i --color=auto 'Timed Out'":         `logs db-0 grep="timed out"`,
		"kubectl logs db-0 | grep -F 'a|b'":                           `logs db-0 grep="a|b"`,
		"kubectl create job --from=cronjob/nightly once -n shop":      "run shop/cj/nightly",
		"kubectl create job once-$(date +%s) --from cj/nightly":       "run cj/nightly",
		"kubectl delete job export":                                   "clear job/export",
		"kubectl delete pod pod/db-0":                                 "delete pod/db-0",
		"kubectl rollout restart deploy/a sts/b":                      "restart deploy/a,sts/b",
		"restart deploy/a deploy/b":                                   "restart deploy/a,deploy/b",
		"kubectl rollout restart deployment a b -n shop":              "restart deploy a,b -n shop",
		"kubectl scale deploy/a deploy/b --replicas=3":                "scale deploy/a,deploy/b 3",

		`kubectl patch hpa web -p '{"spec":{"minReplicas":3,"maxReplicas":12}}'`:                         "hpa hpa/web min=3 max=12",
		`kubectl patch hpa/web --type=json -p='[{"op":"replace","path":"/spec/maxReplicas","value":9}]'`: "hpa hpa/web max=9",
		`kubectl patch cronjob nightly --patch '{"spec":{"suspend":true}}'`:                              "suspend cj/nightly",
		`kubectl patch cronjob nightly -p 'spec: {suspend: false}'`:                                      "resume cj/nightly",
		`patch deploy web -p '{"spec":{"replicas":4}}' -n shop`:                                          "scale shop/deploy/web 4",

		"kubectl get all -n shop":                                          "list -n shop",
		"kubectl get deploy,sts -n shop":                                   "list -n shop",
		"kubectl get deployments.apps -owide":                              "list deploy",
		"kubectl describe statefulsets":                                    "list sts",
		"k get ds":                                                         "list ds",
		"get deploy web":                                                   "show deploy/web",
		"kubectl get deployment web -n shop -o yaml":                       "show shop/deploy/web",
		"kubectl get sts/db --namespace=shop":                              "show shop/sts/db",
		"kubectl describe deployment deployment":                           "show deploy/deployment",
		"kubectl -n shop describe pod db-0":                                "pod shop/pod/db-0",
		"kubectl describe po/web-7d9f8b6c5-x2x4z":                          "pod pod/web-7d9f8b6c5-x2x4z",
		"kubectl get pod 404":                                              "pod pod/404",
		"kubectl get hpa -n shop --watch":                                  "hpa -n shop",
		"kubectl get events -n shop --sort-by=.lastTimestamp":              "events -n shop",
		"kubectl events --for pod/db-0 -n shop":                            "events shop/pod/db-0",
		"kubectl logs db-0":                                                "logs db-0",
		"kubectl logs -f deploy/web -n shop --timestamps":                  "logs shop/deploy/web",
		"kubectl logs db-0 postgres":                                       "logs db-0 container=postgres",
		"kubectl logs -pc postgres db-0":                                   "logs db-0 previous container=postgres",
		"kubectl logs db-0 -cpostgres --previous=true":                     "logs db-0 previous container=postgres",
		"kubectl logs db-0 --previous=false":                               "logs db-0",
		"$ kubectl scale deployment web --replicas=5":                      "scale deploy/web 5",
		"kubectl scale --replicas 0 statefulset/db -n=shop":                "scale shop/sts/db 0",
		"kubectl scale deployment 404 --replicas=2":                        "scale deploy/404 2",
		"kubectl scale deploy/web --replicas=5 --timeout=60s":              "scale deploy/web 5",
		"kubectl scale deploy/web --replicas=5  # don't go over 10":        "scale deploy/web 5",
		"kubectl scale deploy/web --replicas=5 #sale":                      "scale deploy/web 5",
		"# Add room\nkubectl scale deploy/web \\\n  --replicas=5 -n shop":  "scale shop/deploy/web 5",
		"kubectl —namespace shop scale deploy/web —replicas=5":             "scale shop/deploy/web 5",
		"kubectl –n shop rollout restart deployment/web":                   "restart shop/deploy/web",
		"kubectl rollout restart daemonset 1234":                           "restart ds/1234",
		"kubectl rollout status deployment/web --timeout 5m --watch=false": "rollout deploy/web",
		"kubectl rollout history deployment.v1.apps/web":                   "rollout history deploy/web",
		"kubectl rollout undo deployment/web --to-revision=3":              "rollout undo deploy/web revision=3",
		"kubectl rollout pause deploy web":                                 "rollout pause deploy/web",
		"kubectl --request-timeout 10s rollout resume deploy/web":          "rollout resume deploy/web",
		"kubectl delete pod db-0 -n shop --wait=false":                     "delete shop/pod/db-0",
		"kubectl delete hpa checkout --ignore-not-found":                   "delete hpa/checkout",
		"kubectl rollout undo deploy/web --help":                           "help rollout undo",
	}
}

func TestRunbookLinesMeanWhatTheySay(t *testing.T) {
	t.Parallel()
	force := form("delete", actions.Target{Kind: actions.KindPod, Name: "db-0"}, actions.DeletePod{Now: true})
	wants := map[string]Request{
		"kubectl delete pod db-0 --force --grace-period=0": force,
		"kubectl delete --grace-period 0 --force pod/db-0": force,
		"delete db-0 --force":                              force,
		"kubectl get pods -A | grep Crash":                 Read{Verb: PodList, Filter: "crash"},
		"kubectl describe hpa checkout":                    Read{Verb: Autoscalers, Filter: "checkout"},
		// kubectl would restart them all. With no name, the bot asks which.
		"kubectl rollout restart deployment": form("restart", actions.Target{Kind: actions.KindDeployment}, actions.Restart{}),
	}
	for line, meaning := range runbookLines() {
		want, err := Parse(Umbrella, meaning)
		if err != nil {
			t.Fatalf("%q: %v", meaning, err)
		}
		wants[line] = want
	}
	for line, want := range wants {
		got, err := Parse(Umbrella, line)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q: %v (-want +got):\n%s", line, err, diff)
		}
	}
}

// The value may be a secret, and a refusal is audited.
func TestAnUnknownFlagIsRefusedByItsNameWhateverItsValue(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"scale web 3", "resize web cpu=1", "kubectl get pods", "kubectl rollout restart deploy/a", "logs"} {
		for _, value := range []string{
			"", "=", "=5", " 5", "=a/b", `="x y"`, `={"a":1}`, "=$(cat t)", " $(cat t)", "=a;", ` "open`, "=x --token=y",
		} {
			_, err := Parse(Umbrella, line+" --token"+value)
			if err == nil || err.Error() != "I don’t understand “--token” here." {
				t.Errorf("%s --token%s: got %v", line, value, err)
			}
		}
	}
}

func TestRunbookLinesAreRefusedByName(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"kubectl exec -it db-0 -- psql":                         "“exec” is not a command",
		"kubectl apply -f web.yaml":                             "“apply” is not a command",
		"kubectl -n shop edit deploy web":                       "“edit” is not a command",
		"kubectl set image deploy/web app=web:2":                "“set” is not a command",
		"kubectl port-forward svc/web 8080:80":                  "“port-forward” is not a command",
		"kubectl version":                                       "“version” is not a command",
		"kubectl sacle deploy/web --replicas=2":                 "Did you mean “scale",
		"kubectl get ing -n shop":                               "“ing” is not a kind",
		"kubectl get svc -n shop":                               "cannot list “svc”",
		"kubectl get deploy,ingress":                            "“ingress” is not a kind",
		"kubectl describe certificate shop-tls":                 "“certificate” is not a kind",
		"kubectl delete ingress/storefront":                     "“ingress” is not a kind",
		"kubectl delete ingress storefront":                     "“ingress” is not a kind",
		"kubectl delete secrets":                                "“secrets” is not a kind",
		"kubectl logs svc/web -n shop":                          "does not work on a Service",
		"kubectl scale rs/web-7d9f8b6c5 --replicas=0":           "“rs” is not a kind",
		"kubectl scale kafka.strimzi.io/main --replicas=3":      "“kafka.strimzi.io” is not a kind",
		"kubectl --kubeconfig prod rollout restart deploy/web":  "“--kubeconfig”",
		"kubectl —cluster prod logs db-0":                       "“--cluster”",
		"kubectl --as admin delete pod db-0":                    "“--as”",
		"kubectl delete pods --all -n shop":                     "“--all”",
		"kubectl delete pod -l app=web":                         "“-l”",
		"kubectl delete pod -lapp=web":                          "“-l”",
		"kubectl delete -f ./web.yaml":                          "“-f”",
		"kubectl delete pod db-0 -A":                            "“-A”",
		"kubectl delete deploy web --force":                     "“--force”",
		"kubectl delete deploy web --cascade=orphan":            "“--cascade”",
		"kubectl delete pod db-0 --grace-period=0":              "“--grace-period”",
		"kubectl delete pod db-0 --force --grace-period=30":     "“--grace-period”",
		"kubectl delete pod db-0 db-1":                          "“db-1”",
		"kubectl scale deploy/web --replicas=2 --dry-run":       "“--dry-run”",
		"kubectl scale deployment --replicas=2":                 "The name is missing",
		"kubectl get pods --field-selector status.phase=Failed": "“--field-selector”",
		"kubectl get":                                                     "The kind is missing",
		"kubectl get pods | grep -v Running":                              "“grep -v”",
		"kubectl get pods | wc -l":                                        "“|” is for a shell",
		"kubectl logs db-0 | grep x | tail":                               "“|” is for a shell",
		"kubectl logs db-0 | grep -E 'a|b'":                               "“a|b” is a pattern",
		"kubectl describe pod db-0 | grep Image":                          "“grep”",
		"kubectl get deploy -l app=web":                                   "“-l” here. Labels choose only pods",
		"kubectl delete pod deploy/web":                                   "Two kinds are named",
		"kubectl rollout restart deploy/a ingress/b":                      "“ingress” is not a kind",
		"kubectl create job once --image=busybox":                         "“--image” here. The nearest that I have: run",
		"kubectl create job x --from=cj/a --dry-run=client":               "“--dry-run”",
		"kubectl edit hpa web":                                            "The nearest that I have: hpa",
		"kubectl set resources deploy/web --limits=cpu=1":                 "The nearest that I have: resize",
		"kubectl patch hpa web -p 'spec: {maxReplicas: 9, behavior: {}}'": "The nearest that I have: hpa",
		"kubectl patch deploy web -p 'spec: {replicas: 2, paused: true}'": "I apply no patches",
		"kubectl patch deploy web -p 'spec: {maxReplicas: 2}'":            "I apply no patches",
		"kubectl patch deploy web -p 'spec: {replicas: 2.5}'":             "“2.5” is not a replica count",
		"kubectl logs db-0 > db.log":                                      "“>” is for a shell",
		"kubectl delete pod $(kubectl get pods -o name)":                  "“$(” is for a shell",
		"kubectl rollout restart deploy/web && echo done":                 "“&&” is for a shell",
		"kubectl get pods # first\nkubectl delete pod db-0":               "more than one kubectl line",
		"kubectl logs &lt;pod-name&gt;":                                   "“<pod-name>” is not a Kubernetes name",
		"kubectl get pods -n $NAMESPACE":                                  "“$namespace” is not a namespace",
	} {
		if request, err := Parse(Umbrella, line); err == nil {
			t.Errorf("%q was read as %+v, want %q", line, request, want)
		} else if got := explanation(t, err); !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}
