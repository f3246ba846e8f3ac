package form

import (
	"fmt"
	"strings"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

const (
	fieldNow  = "now"
	fieldName = "name"
)

type deletePodForm struct{ reviewForm }

func (f deletePodForm) draw(s *view.Sheet, data Data, draft *draft) (title, submit string, err error) {
	title, submit, err = f.reviewForm.draw(s, data, draft)
	if s.Can(rights.DeleteNow, data.Plan.Change.Target) {
		option := slack.NewOptionBlockObject(fieldNow, view.Plain("Delete without waiting", view.MaxLabel),
			view.Plain("The record goes at once, whatever the container is still doing.", view.MaxLabel))
		block := slack.NewInputBlock(fieldNow, view.Plain("Grace period", view.MaxLabel), nil,
			slack.NewCheckboxGroupsBlockElement("value", option))
		block.Optional = true
		s.Blocks = append(s.Blocks, block)
	}
	return title, submit, err
}

func (deletePodForm) read(a *answers, draft *draft) {
	deletion, _ := draft.Change.Action.(actions.DeletePod)
	deletion.Now = a.text(fieldNow) == fieldNow
	draft.Change.Action = deletion
}

type deleteForm struct{ reviewForm }

func (f deleteForm) draw(s *view.Sheet, data Data, draft *draft) (title, submit string, err error) {
	title, submit, err = f.reviewForm.draw(s, data, draft)
	drawInput(s, input{id: fieldName, label: "Name", focus: true, hint: fmt.Sprintf("Type “%s” to delete it.", data.Plan.Change.Target.Name)})
	return title, submit, err
}

func (deleteForm) read(a *answers, draft *draft) {
	// Phones capitalise the first letter.
	if name := draft.Change.Target.Name; !strings.EqualFold(a.text(fieldName), name) {
		a.fault(fieldName, fmt.Sprintf("That is not “%s”. Type the name to delete it.", name))
	}
}
