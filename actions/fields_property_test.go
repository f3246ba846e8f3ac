package actions_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
)

// numbers stands for a cluster: every value by its object, path and name. One that is missing is 1.
type numbers map[[3]string]string

func (n numbers) at(object string, path actions.Path, name string) int32 {
	number, err := strconv.ParseInt(n[[3]string{object, string(path), name}], 10, 32)
	if err != nil {
		return 1
	}
	return int32(number)
}

// apply sets a change's fields, and reports whether it found what it expected.
func (n numbers) apply(change actions.Change) bool {
	expected := true
	for _, field := range change.Fields() {
		for name, value := range field.To {
			expected = expected && field.From[name] == strconv.Itoa(int(n.at(field.Object.Name, field.Path, name)))
			n[[3]string{field.Object.Name, string(field.Path), name}] = value
		}
	}
	maps.DeleteFunc(n, func(_ [3]string, value string) bool { return value == "1" })
	return expected
}

// anyPlan plans a scale, or new values for some of an autoscaler's bounds, or for some sizes of some pods.
func (n numbers) anyPlan(random *rand.Rand) actions.Plan {
	web := actions.Target{Kind: actions.KindDeployment, Name: "web", UID: "web"}
	plan := func(forth, back actions.Action) actions.Plan {
		return actions.Plan{Change: actions.Change{Target: web, Action: forth}, Inverse: &actions.Change{Target: web, Action: back}}
	}
	switch random.IntN(3) {
	case 0:
		from, to := n.at("web", "replicas", ""), random.Int32N(5)
		return plan(actions.Scale{From: &from, To: to}, actions.Scale{From: &to, To: from})
	case 1:
		var from, to [3]*int32
		for _, i := range random.Perm(3)[:1+random.IntN(3)] {
			from[i], to[i] = new(n.at("web", []actions.Path{"minReplicas", "maxReplicas", "metrics"}[i], "")), new(random.Int32N(5))
		}
		between := func(from, to [3]*int32) actions.Bounds {
			return actions.Bounds{Min: to[0], Max: to[1], CPU: to[2], From: &actions.BoundValues{Min: from[0], Max: from[1], CPU: from[2]}}
		}
		return plan(between(from, to), between(to, from))
	}
	forth, back := actions.Resize{Container: "app"}, actions.Resize{Container: "app", Back: true}
	for _, pod := range random.Perm(2)[:1+random.IntN(2)] {
		name, from, to := strconv.Itoa(pod), corev1.ResourceList{}, corev1.ResourceList{}
		for _, i := range random.Perm(4)[:1+random.IntN(3)] {
			what := []string{"cpu", "memory"}[i%2]
			key := []string{"requests.", "limits."}[i/2] + what
			from[corev1.ResourceName(key)] = *resource.NewQuantity(int64(n.at(name, actions.Path("size/app/"+what), key)), resource.DecimalSI)
			to[corev1.ResourceName(key)] = *resource.NewQuantity(1+random.Int64N(5), resource.DecimalSI)
		}
		forth.Each = append(forth.Each, actions.PodResize{Name: name, UID: types.UID(name), From: from, To: to})
		back.Each = append(back.Each, actions.PodResize{Name: name, UID: types.UID(name), From: to, To: from})
	}
	return plan(forth, back)
}

func TestStackedInversesRestoreEveryFieldInAnyOrder(t *testing.T) {
	t.Parallel()
	for seed := range uint64(300) {
		random, cluster := rand.New(rand.NewPCG(seed, 0)), numbers{}
		var owed []actions.Change
		revertOne := func() {
			i := random.IntN(len(owed))
			if !cluster.apply(owed[i]) {
				t.Fatalf("seed %d: an inverse does not find the values that it expects: %+v", seed, owed[i].Fields())
			}
			owed = slices.Delete(owed, i, i+1)
		}
		for range 12 {
			plan := cluster.anyPlan(random)
			cluster.apply(plan.Change)
			var left []actions.Change
			for _, earlier := range owed {
				stacked, _ := actions.Stack(earlier, plan)
				plan.Inverse = &stacked
				if rest := earlier.Without(plan.Change.Fields()); rest != nil {
					left = append(left, *rest)
				}
			}
			if slices.ContainsFunc(left, func(rest actions.Change) bool { return rest.Fields().Overlap(plan.Inverse.Fields()) }) {
				t.Fatalf("seed %d: two inverses have one field", seed)
			}
			owed = slices.Concat(left, []actions.Change{*plan.Inverse})
			if random.IntN(3) == 0 {
				revertOne()
			}
		}
		for len(owed) > 0 {
			revertOne()
		}
		if len(cluster) > 0 {
			t.Fatalf("seed %d: these values did not go back: %v", seed, cluster)
		}
	}
}
