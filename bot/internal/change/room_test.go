package change_test

import (
	"testing"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
)

func TestWhatGoesBack(t *testing.T) {
	t.Parallel()
	goesBack := func(asked ...actions.Action) bool {
		var steps []change.Step
		for _, action := range asked {
			steps = append(steps, change.NewStep(actions.Plan{Change: actions.Change{Action: action}}, 0))
		}
		return change.New(change.Header{}, steps...).GoesBack()
	}
	for _, pair := range [][2]actions.Action{
		{actions.Hold{}, actions.Hold{Release: true}},
		{actions.Pause{Paused: true}, actions.Pause{}},
		{actions.Suspend{Suspended: true}, actions.Suspend{}},
		{actions.Cordon{Cordoned: true}, actions.Cordon{}},
		{actions.Scale{From: new(int32(3))}, actions.Scale{From: new(int32(0)), To: 3}},
		{actions.Restart{}, actions.Rollback{}},
		{actions.Retry{}, actions.Abort{}},
	} {
		there, back := pair[0], pair[1]
		if goesBack(there) || !goesBack(back) || !goesBack(actions.Hold{}, back) || goesBack(back, actions.Restart{}) {
			t.Errorf("%#v and %#v are misjudged", there, back)
		}
	}
}
