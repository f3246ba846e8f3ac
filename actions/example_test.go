package actions_test

import (
	"fmt"

	"github.com/deckhand-bot/deckhand/actions"
)

// Two temporary changes, 3 → 5 and then 5 → 8, return to 3 in one write.
func ExampleStack() {
	web := actions.Target{Namespace: "shop", Kind: actions.KindDeployment, Name: "web"}
	first := actions.Change{Target: web, Action: actions.Scale{From: new(int32(5)), To: 3}}
	second := actions.Plan{
		Change:  actions.Change{Target: web, Action: actions.Scale{From: new(int32(5)), To: 8}},
		Inverse: &actions.Change{Target: web, Action: actions.Scale{From: new(int32(8)), To: 5}},
	}

	stacked, _ := actions.Stack(first, second)
	if scale, ok := stacked.Action.(actions.Scale); ok {
		fmt.Println(*scale.From, "→", scale.To)
	}
	// Output: 8 → 3
}
