package rollout_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/deckhand-bot/deckhand/actions/rollout"
)

func amount(text string) *intstr.IntOrString {
	if text == "" {
		return nil
	}
	return new(intstr.Parse(text))
}

func describe(limits rollout.Limits, err error) string {
	if err != nil {
		return err.Error()
	}
	var waves []string
	for wave := range limits.Waves() {
		waves = append(waves, fmt.Sprintf("+%d −%d", wave.Start, wave.Stop))
	}
	return fmt.Sprintf("at most %d, at least %d: %s", limits.MostPods(), limits.LeastAvailable(), strings.Join(waves, ", "))
}

func TestLimits(t *testing.T) {
	t.Parallel()
	deployment := func(replicas int32, surge, unavailable string) string {
		return describe(rollout.ForDeployment(replicas, amount(surge), amount(unavailable)))
	}
	daemonSet := func(nodes int32, surge, unavailable string) string {
		return describe(rollout.ForDaemonSet(nodes, amount(surge), amount(unavailable)))
	}
	statefulSet := func(replicas, partition int32, unavailable string) string {
		return describe(rollout.ForStatefulSet(replicas, partition, amount(unavailable)))
	}
	for i, test := range []struct{ got, want string }{
		{deployment(10, "25%", "25%"), "at most 13, at least 8: +3 −5, +5 −5, +2 −0"},
		{deployment(10, "", ""), "at most 13, at least 8: +3 −5, +5 −5, +2 −0"},
		{deployment(4, "1", "0"), "at most 5, at least 4: +1 −1, +1 −1, +1 −1, +1 −1"},
		{deployment(2, "0", "25%"), "at most 2, at least 1: +0 −1, +1 −1, +1 −0"},
		{deployment(2, "0", "9"), "at most 2, at least 0: +0 −2, +2 −0"},
		{deployment(0, "1", "1"), "at most 0, at least 0: "},
		{deployment(500, "2147483647%", "0"), "at most 2147483647, at least 500: +500 −500"},
		{deployment(3, "0%", "0"), "surge and unavailable cannot both be 0"},
		{deployment(3, "1", "101%"), "unavailable cannot be more than 100%"},
		{deployment(3, "-1", ""), "surge must be a whole number of pods or a percentage, such as 1 or 25%"},
		{deployment(3, "", "half"), "unavailable must be a whole number of pods or a percentage, such as 1 or 25%"},
		{daemonSet(2, "", ""), "at most 2, at least 1: +0 −1, +1 −1, +1 −0"},
		{daemonSet(3, "", "40%"), "at most 3, at least 1: +0 −2, +2 −1, +1 −0"},
		{daemonSet(3, "40%", "0"), "at most 5, at least 3: +2 −2, +1 −1"},
		{daemonSet(3, "1", "1"), "a DaemonSet needs either surge or unavailable to be 0"},
		{statefulSet(3, 0, "70%"), "at most 3, at least 1: +0 −2, +2 −1, +1 −0"},
		{statefulSet(3, 2, "10%"), "at most 3, at least 2: +0 −1, +1 −0"},
		{statefulSet(3, 7, ""), "at most 3, at least 3: "},
		{statefulSet(3, 0, "0"), "a StatefulSet cannot surge, so unavailable must be at least 1"},
	} {
		if test.got != test.want {
			t.Errorf("row %d: got %q, want %q", i, test.got, test.want)
		}
	}
}

func TestWavesReplaceEveryPodWithinTheBounds(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	positive := func() *intstr.IntOrString {
		if random.IntN(2) == 0 {
			return new(intstr.FromInt32(1 + random.Int32N(20)))
		}
		return amount(fmt.Sprint(1+random.IntN(100), "%"))
	}
	for range 5000 {
		size, zero := random.Int32N(200), amount("0")
		for _, resolve := range []func() (rollout.Limits, error){
			func() (rollout.Limits, error) { return rollout.ForDeployment(size, positive(), positive()) },
			func() (rollout.Limits, error) { return rollout.ForDeployment(size, zero, positive()) },
			func() (rollout.Limits, error) { return rollout.ForDeployment(size, positive(), zero) },
			func() (rollout.Limits, error) { return rollout.ForDaemonSet(size, zero, positive()) },
			func() (rollout.Limits, error) { return rollout.ForDaemonSet(size, positive(), zero) },
			func() (rollout.Limits, error) { return rollout.ForStatefulSet(size, random.Int32N(50), positive()) },
		} {
			limits, err := resolve()
			if err != nil {
				t.Fatal(err)
			}
			checkWaves(t, limits)
		}
	}
}

func checkWaves(t *testing.T, limits rollout.Limits) {
	t.Helper()
	due := limits.Replicas - limits.Spared
	var started, stopped int32
	for wave := range limits.Waves() {
		started += wave.Start
		peak := limits.Replicas + started - stopped
		stopped += wave.Stop
		trough := limits.Replicas + started - stopped
		if wave.Start < 0 || wave.Stop < 0 || peak > limits.MostPods() || trough < max(0, limits.LeastAvailable()) {
			t.Fatalf("%+v: wave %+v crosses a bound", limits, wave)
		}
		if started < due && peak < limits.MostPods() || stopped < due && trough > limits.LeastAvailable() {
			t.Fatalf("%+v: wave %+v leaves room unused", limits, wave)
		}
	}
	if started != due || stopped != due {
		t.Fatalf("%+v: started %d and stopped %d of %d", limits, started, stopped, due)
	}
}

func TestPercentagesRoundAsInKubernetes(t *testing.T) {
	t.Parallel()
	for replicas := 1; replicas <= 120; replicas++ {
		for percent := 1; percent <= 100; percent++ {
			share := amount(fmt.Sprint(percent, "%"))
			exact := float64(replicas*percent) / 100
			limits, err := rollout.ForDeployment(int32(replicas), share, share)
			if err != nil || float64(limits.Surge) != math.Ceil(exact) || float64(limits.Unavailable) != math.Floor(exact) {
				t.Fatalf("%s of %d: got %+v, %v", share, replicas, limits, err)
			}
		}
	}
}

func ExampleForDeployment() {
	quarter := intstr.FromString("25%")
	limits, err := rollout.ForDeployment(10, &quarter, &quarter)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("at most %d pods, at least %d available\n", limits.MostPods(), limits.LeastAvailable())
	for wave := range limits.Waves() {
		fmt.Printf("+%d −%d\n", wave.Start, wave.Stop)
	}
	// Output:
	// at most 13 pods, at least 8 available
	// +3 −5
	// +5 −5
	// +2 −0
}
