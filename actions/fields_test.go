package actions_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
)

func TestWhatALaterWriteLeavesOfAnInverse(t *testing.T) {
	t.Parallel()
	web := actions.Target{Cluster: "old", Namespace: "shop", Kind: actions.KindDeployment, Name: "web", UID: "web"}
	pod := actions.Target{Namespace: "shop", Kind: actions.KindPod, Name: "a", UID: "a"}
	renamed, namesake := web, web
	renamed.Cluster, namesake.UID = "new", "another"
	on := func(target actions.Target, action actions.Action) *actions.Change {
		return &actions.Change{Target: target, Action: action}
	}
	writes := func(target actions.Target, action actions.Action) actions.Plan {
		return actions.Plan{Change: *on(target, action)}
	}
	noOp := func(target actions.Target, action actions.Action) actions.Plan {
		return actions.Plan{Change: *on(target, action), NoOp: true}
	}
	part := func(uid types.UID, keys ...corev1.ResourceName) actions.PodResize {
		part := actions.PodResize{Name: string(uid), UID: uid, From: corev1.ResourceList{}, To: corev1.ResourceList{}}
		for _, key := range keys {
			part.From[key], part.To[key] = resource.MustParse("2"), resource.MustParse("1")
		}
		return part
	}
	back := func(parts ...actions.PodResize) actions.Resize {
		return actions.Resize{Container: "app", Back: true, Each: parts}
	}

	scale := on(web, actions.Scale{From: new(int32(6)), To: 4})
	bounds := on(web, actions.Bounds{
		Max: new(int32(6)), CPU: new(int32(60)), From: &actions.BoundValues{Max: new(int32(10)), CPU: new(int32(50))},
	})
	maxOnly := on(web, actions.Bounds{Max: new(int32(6)), From: &actions.BoundValues{Max: new(int32(10))}})
	cpuOnly := on(web, actions.Bounds{CPU: new(int32(60)), From: &actions.BoundValues{CPU: new(int32(50))}})
	seen := &actions.SeenAutoscaler{Min: 2, Max: 10, CPU: 50}
	manifest := "{minReplicas: 2, maxReplicas: 12, metrics: [" + strings.Replace(actionstest.CPUMetric, "60", "50", 1) + "]}"
	ofManifest := func(bounds actions.Change) *actions.Change {
		return on(web, actions.EditAutoscaler{YAML: manifest, Seen: seen, Back: &actions.ManifestBack{Bounds: bounds.Action.(actions.Bounds)}})
	}
	resize := on(web, back(part("a", "requests.cpu", "limits.cpu", "limits.memory"), part("b", "limits.cpu")))
	ofPod := back(part("a", "limits.cpu"))
	ofPod.Workload = web.UID
	permanent := actions.MakePermanent{Container: "app"}
	permanent.Resources.Limits = corev1.ResourceList{"cpu": resource.MustParse("2")}
	memoryOnly := on(web, back(part("a", "limits.memory")))

	for name, c := range map[string]struct {
		earlier *actions.Change
		later   actions.Plan
		rest    *actions.Change
	}{
		"scale, in a renamed cluster": {scale, writes(renamed, actions.Scale{To: 7}), nil},
		"scale of a namesake":         {scale, writes(namesake, actions.Scale{To: 7}), scale},
		"restart":                     {scale, writes(web, actions.Restart{}), scale},
		"pause again":                 {on(web, actions.Pause{}), noOp(web, actions.Pause{Paused: true}), nil},
		"a form that changes one":     {bounds, writes(web, actions.Bounds{Max: new(int32(10)), CPU: new(int32(70)), Seen: seen}), maxOnly},
		"another bound":               {bounds, writes(web, actions.Bounds{Min: new(int32(3)), Seen: seen}), bounds},
		"a bound that holds":          {bounds, noOp(web, actions.Bounds{Max: new(int32(10)), Seen: seen}), cpuOnly},
		"a manifest":                  {bounds, writes(web, actions.EditAutoscaler{YAML: manifest, Seen: seen}), cpuOnly},
		"bounds after a manifest":     {ofManifest(*bounds), writes(web, actions.Bounds{CPU: new(int32(70)), Seen: seen}), ofManifest(*maxOnly)},
		"other rules after one":       {ofManifest(*bounds), writes(web, actions.EditAutoscaler{}), bounds},
		"one pod's request": {
			resize, writes(pod, back(part("a", "requests.cpu"))), on(web, back(part("a", "limits.memory"), part("b", "limits.cpu"))),
		},
		"a size that holds":        {resize, noOp(web, actions.Resize{Container: "app", CPU: actionstest.Sized("2")}), memoryOnly},
		"another container":        {resize, noOp(web, actions.Resize{Container: "proxy", CPU: actionstest.Sized("2")}), resize},
		"made permanent":           {resize, writes(web, permanent), memoryOnly},
		"a pod's, made permanent":  {on(pod, ofPod), writes(web, permanent), nil},
		"made permanent elsewhere": {resize, writes(namesake, permanent), resize},
	} {
		rest, overlaps := c.earlier.Without(c.later.Change.Fields()), c.earlier.Fields().Overlap(c.later.Change.Fields())
		if diff := cmp.Diff(c.rest, rest); diff != "" || overlaps != (c.rest != c.earlier) {
			t.Errorf("%s: overlaps is %v\n%s", name, overlaps, diff)
		}
	}
}
