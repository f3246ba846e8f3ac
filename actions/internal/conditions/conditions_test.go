package conditions

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestTheWorstConditionComesFirst(t *testing.T) {
	t.Parallel()
	for status, want := range map[string]Outcome{
		`conditions: [{type: Ready, status: "True"}]`:                                                   Passing,
		`conditions: [{type: Ready, status: "False"}]`:                                                  Failing,
		`conditions: [{type: Ready, status: Unknown}]`:                                                  Undecided,
		`conditions: [{type: NotReady, status: "True"}]`:                                                Failing,
		`conditions: [{type: Unavailable, status: "False"}]`:                                            Passing,
		`conditions: [{type: Degraded, status: "False", reason: NothingFailed}]`:                        Passing,
		`conditions: [{type: Available, status: "True"}, {type: Degraded, status: "True"}]`:             Failing,
		`conditions: [{type: LastBackupSucceeded, status: "False"}]`:                                    Failing,
		`conditions: [{type: Ready, status: "True"}, {type: Issuing, status: "False", reason: Failed}]`: Failing,
		`conditions: [{type: Ready, status: "True"}, {type: Progressing, status: "False"}]`:             Passing,
		`conditions: [{type: Paused, status: "False"}, 7, {status: "False"}]`:                           Neutral,
		`{observedGeneration: 1, conditions: [{type: Ready, status: "True"}]}`:                          Undecided,
		`{observedGeneration: 1, conditions: [{type: Ready, status: "False"}]}`:                         Failing,
		`{observedGeneration: 2, conditions: [{type: Ready, status: "True", observedGeneration: 1}]}`:   Passing,
	} {
		data, err := yaml.YAMLToJSON([]byte("kind: Thing\nmetadata: {generation: 2}\nstatus:\n  " + status))
		object := new(unstructured.Unstructured)
		if err != nil || object.UnmarshalJSON(data) != nil {
			t.Fatal(status, err)
		}
		if got := Of(object); got[0].Outcome != want {
			t.Errorf("%s: got %+v, want the outcome %d first", status, got, want)
		}
	}
}
