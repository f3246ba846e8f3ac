package e2e

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/blockkit"
)

// seat is in the shared channel, which is the one that an outsider can be in.
func (w *matrix) seat(person string) slack.Seat { return w.slack.As(person, slack.Shared) }

// say sends a command, or with a leading @ a mention.
func (w *matrix) say(t *testing.T, person, text string) {
	t.Helper()
	var err error
	if rest, isMention := strings.CutPrefix(text, "@"); isMention {
		_, err = w.seat(person).Mention(t.Context(), rest)
	} else {
		// Slack keeps an outsider's command from the app, and the bot must not rely on that.
		_, err = w.seat(person).Command(t.Context(), "/kube "+text, slack.Raw())
	}
	must(t, err)
}

// press sends a value as if a button in the channel held it.
func (w *matrix) press(t *testing.T, person, value string) {
	t.Helper()
	_, err := w.seat(person).Click(t.Context(), w.board, "Undo", slack.WithValue(value))
	must(t, err)
}

func (w *matrix) await(t *testing.T, person, what string, done func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for !done() {
		select {
		case <-time.After(5 * time.Millisecond):
		case <-ctx.Done():
			screen := w.seat(person).Screen()
			t.Fatalf("timed out waiting for %s; the screen ends:\n%s", what, screen[max(0, len(screen)-1500):])
		}
	}
}

func buttonValue(on slack.Surface, label string) string {
	button, _ := findElement(on, "", func(e blockkit.Element) bool { return e.Label == label || e.AccessibilityLabel == label })
	return button.Value
}

// withButton finds the newest message about an object that has the button, skipping the first few.
func (w *matrix) withButton(person, object, label string, skip int) (slack.Message, bool) {
	for _, message := range slices.Backward(w.seat(person).Messages()[skip:]) {
		if buttonValue(message, label) != "" && strings.Contains(message.String(), object) {
			return message, true
		}
	}
	return slack.Message{}, false
}

func (w *matrix) awaitButton(t *testing.T, person, object, label string) slack.Message {
	t.Helper()
	return w.awaitLaterButton(t, person, object, label, 0)
}

// awaitLaterButton passes over the first messages, as withButton does.
func (w *matrix) awaitLaterButton(t *testing.T, person, object, label string, skip int) (message slack.Message) {
	t.Helper()
	w.await(t, person, "the button "+label+" for "+object, func() (found bool) {
		message, found = w.withButton(person, object, label, skip)
		return found
	})
	return message
}

func (w *matrix) closeModal(t *testing.T, person string) {
	t.Helper()
	if _, open := w.seat(person).Modal(); open {
		_, err := w.seat(person).CloseModal(t.Context())
		must(t, err)
	}
}

// prepare has the bot draw the cell's button or form, while the owner still has their grant.
func (w *matrix) prepare(t *testing.T, c *cell) {
	t.Helper()
	seat := w.seat(owner)
	if c.fixture == frozenNamespace {
		w.say(t, owner, "freeze "+c.object)
		w.awaitButton(t, owner, c.object, "Unfreeze")
	}
	if c.fixture == watchedDeployment {
		began := time.Now()
		w.say(t, owner, "watch "+c.object)
		w.await(t, owner, "the watch of "+c.object, func() bool { return strings.Contains(w.answers(owner, began), "/"+c.object) })
	}
	if c.way == byButton || c.way == byForm && c.askReason {
		if c.shownBy != "" {
			w.say(t, cmp.Or(c.asker, owner), c.text(c.shownBy))
		}
		for i, label := range c.taps {
			c.message = w.awaitButton(t, owner, c.object, label)
			if i < len(c.taps)-1 {
				_, err := seat.Click(t.Context(), c.message, label)
				must(t, err)
			}
		}
	}
	if c.way != byForm {
		return
	}
	if c.askReason {
		w.press(t, owner, strings.Replace(buttonValue(c.message, c.label()), `"r":{`, `"r":{"askReason":true,`, 1))
		c.fields = map[string]string{"Reason": "outage"}
	} else {
		w.say(t, owner, c.text(c.form))
	}
	w.await(t, owner, "the form of "+c.String(), func() bool { return w.fillForm(t, c) })
	c.modal, _ = seat.Modal()
	w.closeModal(t, owner)
}

// fillForm reports false if the owner has no form open.
func (w *matrix) fillForm(t *testing.T, c *cell) bool {
	t.Helper()
	if modal, _ := w.seat(owner).Modal(); modal.Submit == "" {
		return false
	}
	for label, value := range c.fields {
		must(t, w.seat(owner).Fill(t.Context(), label, c.text(value)))
	}
	return true
}

// attempt takes the cell's first step.
func (w *matrix) attempt(t *testing.T, c *cell, person string) {
	t.Helper()
	var err error
	switch {
	case c.way == byCommand:
		w.say(t, person, c.text(c.typed))
	case c.way == byMention:
		w.say(t, person, "@"+c.text(c.typed))
	case c.way == byForm:
		_, err = w.seat(person).SubmitAgain(t.Context(), c.modal)
	case c.message.Ephemeral() && person != owner:
		w.press(t, person, buttonValue(c.message, c.label()))
	default:
		_, err = w.seat(person).Click(t.Context(), c.message, c.label())
	}
	must(t, err)
	// The form for a reason opens for anyone, and it is its submission that is judged.
	if c.way == byButton && c.fields["Reason"] != "" {
		w.await(t, person, "the form for a reason", func() bool { _, open := w.seat(person).Modal(); return open })
		must(t, w.seat(person).Fill(t.Context(), "Reason", c.fields["Reason"]))
		_, err = w.seat(person).Submit(t.Context())
		must(t, err)
	}
}

// answers returns all that the bot has shown a person since then, the values of its buttons included.
func (w *matrix) answers(person string, since time.Time) string {
	var text strings.Builder
	for _, surface := range (filter{seat: w.seat(person), since: since, modals: true}).surfaces(w.slack) {
		// Cards that were posted earlier go on being edited, and anyone in the channel reads those.
		if message, ok := surface.(slack.Message); ok && !message.Ephemeral() && w.slack.Versions(message)[0].At.Before(since) {
			continue
		}
		text.WriteString(surface.String())
		for _, block := range blocksOf(surface) {
			for _, element := range block.Elements {
				text.WriteString("\n" + element.Value)
			}
		}
	}
	return text.String()
}

// expectRefusal checks that a step is refused for the right cause, writes nothing and reveals nothing.
func (w *matrix) expectRefusal(t *testing.T, what, person, cause string, hidden []string, step func()) {
	t.Helper()
	lines, writes, began := len(w.auditLines(t)), len(w.writes(t)), time.Now()
	silences := w.silences(t)
	step()
	var answer string
	wanted := regexp.MustCompile(cause)
	w.await(t, person, "a refusal of "+what, func() bool {
		logged := false
		for _, line := range w.auditLines(t)[lines:] {
			switch {
			case line.User != person || line.Step == "result": // of a change that was asked for earlier
			case line.Step != "refusal":
				t.Fatalf("%s went ahead: %+v", what, line)
			case !wanted.MatchString(line.Detail):
				t.Fatalf("%s was refused with %q, want %q", what, line.Detail, cause)
			default:
				logged = true
			}
		}
		answer = w.answers(person, began)
		return logged && wanted.MatchString(answer)
	})
	for _, name := range append([]string{hiddenCluster}, hidden...) {
		if strings.Contains(answer, name) {
			t.Errorf("%s reveals %s:\n%s", what, name, answer)
		}
	}
	if made := w.writes(t)[writes:]; len(made) > 0 {
		t.Errorf("%s wrote: %v", what, made)
	}
	if now := w.silences(t); now != silences {
		t.Errorf("%s changed the silences from %s to %s", what, silences, now)
	}
	w.closeModal(t, person)
}

// expectSuccess takes the cell's first step as the owner, and says yes to whatever follows.
func (w *matrix) expectSuccess(t *testing.T, c *cell) {
	t.Helper()
	seat := w.seat(owner)
	lines, writes, messages := len(w.auditLines(t)), len(w.writes(t)), len(seat.Messages())
	began := time.Now()
	w.attempt(t, c, owner)
	unpressed := []string{"Open the form", "Restart", "Evict", "Confirm"}
	w.await(t, owner, c.String()+" to succeed", func() bool {
		if w.fillForm(t, c) {
			_, err := seat.Submit(t.Context())
			must(t, err)
		}
		unpressed = slices.DeleteFunc(unpressed, func(label string) bool {
			message, found := w.withButton(owner, c.object, label, messages)
			if found {
				_, err := seat.Click(t.Context(), message, label)
				must(t, err)
			}
			return found
		})
		logged := slices.ContainsFunc(w.auditLines(t)[lines:], func(line auditLine) bool {
			return line.Action+" "+line.Outcome == c.line && strings.HasPrefix(cmp.Or(line.Target.Name, line.Target.Namespace), c.object)
		})
		written := c.write == ""
		for _, write := range w.writes(t)[writes:] {
			written = written || write.Landed() && strings.HasPrefix(write.String(), c.write+" "+w.shop+"/"+c.object)
		}
		return logged && written || c.answer != "" && strings.Contains(w.answers(owner, began), c.answer)
	})
	w.closeModal(t, owner)
}
