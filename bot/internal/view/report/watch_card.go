package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/watch"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// troubleRows is how many workloads a card of many names.
const troubleRows = 5

// WatchOpening is the post that an edit turns into a watch's card. It is what a notification shows, and it stays true.
func WatchOpening(s view.Scene, card watch.Card) view.Message {
	sheet := s.NewSheet()
	var text string
	switch subject, _ := card.Subject(); {
	case card.Many:
		text = "Trouble began in " + words.Count(len(card.Troubles), "workload") + ", such as " + card.Troubles[0].Target.Name
	case len(card.Troubles) > 0:
		text = "Trouble began in " + subject.Namespace + "/" + subject.Name + ": " + card.Troubles[0].Code.Phrase()
	default:
		text = "A deploy of " + subject.Namespace + "/" + subject.Name + " began"
	}
	sheet.Line(view.Escape(text))
	return sheet.Finish(text)
}

// WatchWithheld stands in for all that a watch would say where another company may read along.
func WatchWithheld(s view.Scene) view.Message {
	s.Cluster, s.Several = "", false
	spec, _ := command.Lookup(command.List)
	return s.ShortMessage("There is news of something that this channel watches. " + view.Outsiders + ", so “" +
		spec.Line(s.Prefix, "") + "” shows it to you alone.")
}

// WatchCard draws a card of a watch. Writes are the bot's own that bear on it, newest first.
func WatchCard(s view.Scene, card watch.Card, writes []PastWrite) view.Message {
	sheet := s.NewSheet()
	var summary string
	switch {
	case card.Many:
		summary = drawManyTroubles(sheet, card, writes)
	case len(card.Troubles) > 0:
		summary = drawOneTrouble(sheet, card, writes)
	default:
		summary = drawDeploy(sheet, *card.Deploy)
	}
	var muted view.Markup
	if card.Muted(s.Now) {
		muted = "muted by " + view.Byline(card.MutedBy) + " until " + view.When(card.MutedUntil)
	}
	if subject, isOne := card.Subject(); isOne {
		sheet.Footer(subject, muted)
	} else {
		sheet.Note(s.Where(), muted)
	}
	return sheet.Finish(summary)
}

// heading opens a card, and returns its summary.
func heading(s *view.Sheet, mark view.Markup, state string, target actions.Target) string {
	s.Line(mark + " " + view.Bold(state) + " · " + view.Code(target.Name) + " in " + view.Escape(target.Namespace))
	return state + " · " + target.Name + " in " + target.Namespace
}

func drawOneTrouble(s *view.Sheet, card watch.Card, writes []PastWrite) (summary string) {
	t, finding := card.Troubles[0], ptr.Deref(card.Finding, watch.Finding{})
	if t.Ending != "" || t.Mending {
		mark, state := troubleState(t)
		summary = heading(s, mark, state, t.Target)
		s.Aside("The trouble was: " + cmp.Or(finding.Cause, t.Code.Phrase()+"."))
		s.Note("Began "+view.When(t.Began), relapses(t.Relapses))
		drawDeeds(s, writes, t.Began, finding.Fix)
		s.Buttons(view.ReadButton("Show", command.Show, t.Target))
		return summary
	}
	state := "Trouble"
	if card.Deploy != nil {
		state = "Deploy failed"
	}
	summary = heading(s, view.MarkWarning, state, t.Target)
	if finding.Of != t.Phase() || finding.Cause == "" {
		finding = watch.Finding{Cause: "What I see so far: " + t.Code.Phrase() + "."}
	}
	s.Say(finding.Cause)
	if card.Deploy != nil {
		drawRelease(s, card.Deploy.What)
	}
	s.Note("First sign: "+view.When(t.Began), relapses(t.Relapses))
	s.Aside(finding.Evidence...)
	drawPastWrites(s, writes)
	row := remedyButtons(s, finding.Offers)
	s.Buttons(append(row, whyButton(t.Target), muteButton(s, card))...)
	view.DrawLinks(s, t.Target)
	return summary + ": " + t.Code.Phrase()
}

// troubleState words a trouble that has ended, or is about to.
func troubleState(t watch.Trouble) (mark view.Markup, state string) {
	switch t.Ending {
	case "":
		return view.MarkWorking, "Recovering"
	case watch.Recovered:
		return view.MarkGood, "Recovered after " + view.Span(t.Ended.Sub(t.Began))
	case watch.Deleted:
		return view.MarkOver, "Deleted after " + view.Span(t.Ended.Sub(t.Began))
	}
	return view.MarkOver, "No longer watched"
}

func relapses(count int) view.Markup {
	if count == 0 {
		return ""
	}
	return view.Escape("came back " + words.Count(count, "time"))
}

// drawDeeds says who did what after a trouble began. A deploy that was not the bot's own is known by its tool.
func drawDeeds(s *view.Sheet, writes []PastWrite, began time.Time, fix *watch.Release) {
	const mostDeeds = 4
	// A trouble's first sign is in whole seconds.
	writes = slices.DeleteFunc(slices.Clone(writes), func(write PastWrite) bool { return write.Step.Receipt.At.Before(began) })
	for _, write := range slices.Backward(writes[:min(len(writes), mostDeeds)]) {
		s.Note(view.Byline(write.By)+": "+view.Escape(words.Title(write.Step.Plan)), view.When(write.Step.Receipt.At))
	}
	rolled := slices.ContainsFunc(writes, func(write PastWrite) bool { return rights.RollsOut(write.Step.Plan.Right) })
	switch {
	case fix != nil && !rolled:
		s.Aside("It ended with a deploy that I did not make.")
		drawRelease(s, fix)
	case len(writes) == 0:
		s.Aside("I changed nothing.")
	}
}

// drawRelease says what a deploy changed, and by which tool.
func drawRelease(s *view.Sheet, release *watch.Release) {
	if release == nil {
		return
	}
	lines := words.EditLines(release.Edits)
	if release.Restart {
		lines = []string{"A restart, with the same images."}
	}
	s.Say(lines...)
	if release.Tool != "" {
		s.Aside("By " + release.Tool + ".")
	}
}

func muteButton(s *view.Sheet, card watch.Card) view.Button {
	if card.Muted(s.Now) {
		return view.Button{}
	}
	click := command.Click{Verb: command.Mute, Record: card.ID, Target: actions.Target{Cluster: s.Cluster}}
	return view.Button{Label: "Mute for " + view.Span(watch.MuteFor), Request: click}
}

func drawManyTroubles(s *view.Sheet, card watch.Card, writes []PastWrite) (summary string) {
	lasting, all := card.Lasting(), words.Count(len(card.Troubles), "workload")
	began := slices.MinFunc(card.Troubles, func(a, b watch.Trouble) int { return a.Began.Compare(b.Began) }).Began
	endings := map[watch.Ending]int{}
	for _, t := range card.Troubles {
		endings[t.Ending]++
	}
	mark, rows := view.Markup(view.MarkWarning), lasting
	switch {
	case len(lasting) > 0:
		summary = "Trouble in " + words.Count(len(lasting), "workload")
	case endings[watch.Recovered] > 0 && endings[watch.Unwatched] == 0:
		mark, summary, rows = view.MarkGood, "Recovered after "+view.Span(card.Ended().Sub(began))+" · "+all, card.Troubles
	default:
		mark, summary, rows = view.MarkOver, "No longer watched · "+all, card.Troubles
	}
	s.Line(mark + " " + view.Bold(summary))
	s.Say(sharedCause(rows))
	for _, t := range rows[:min(len(rows), troubleRows)] {
		rowMark, state, why := view.Markup(view.MarkWarning), t.Code.Phrase(), whyButton(t.Target)
		if t.Ending != "" || t.Mending {
			rowMark, state = troubleState(t)
			why = view.Button{}
		}
		s.Line(rowMark+" "+view.Code(t.Target.Name)+view.Escape(" in "+t.Target.Namespace+": "+state), why)
	}
	if more := len(rows) - troubleRows; more > 0 {
		s.Aside(fmt.Sprintf("And %d more.", more))
	}
	ended := ""
	for _, ending := range []watch.Ending{watch.Recovered, watch.Deleted, watch.Unwatched} {
		ended += some(endings[ending], string(ending))
	}
	s.Note("First sign: "+view.When(began), view.Escape(strings.TrimPrefix(ended, ", ")))
	if len(lasting) == 0 {
		drawDeeds(s, writes, began, nil)
		return summary
	}
	s.Buttons(view.ReadButton("List", command.List, actions.Target{Cluster: s.Cluster}), muteButton(s, card))
	return summary
}

// sharedCause names what more than half of some troubles have in common: a node that is lost, or else the kind of trouble.
func sharedCause(troubles []watch.Trouble) string {
	type cause struct {
		code health.Code
		node string
	}
	counts := map[cause]int{}
	for _, t := range troubles {
		if t.Code == health.NodeLost || t.Code == health.StuckTerminating {
			counts[cause{health.NodeLost, t.Node}]++
		} else {
			counts[cause{code: t.Code}]++
		}
	}
	for shared, count := range counts {
		share := fmt.Sprintf("%d of them", count)
		if count == len(troubles) {
			share = "All of them"
		}
		switch {
		case count < 2 || 2*count <= len(troubles):
		case shared.node != "":
			return fmt.Sprintf("%s lost a pod on node “%s”.", share, shared.node)
		default:
			return share + " have the same trouble: " + shared.code.Phrase() + "."
		}
	}
	return ""
}

func drawDeploy(s *view.Sheet, deploy watch.Deploy) (summary string) {
	mark, state := deployState(deploy)
	summary = heading(s, mark, state, deploy.Target)
	drawRelease(s, deploy.What)
	var ready view.Markup
	if deploy.Ending == watch.Recovered {
		ready = view.Escape(view.Readiness(deploy.Ready, deploy.Wanted, false))
	}
	s.Note("Began "+view.When(deploy.At), ready)
	s.Buttons(view.ReadButton("Show", command.Show, deploy.Target))
	return summary
}

func deployState(deploy watch.Deploy) (mark view.Markup, state string) {
	switch {
	case deploy.Waits:
		return view.MarkPaused, "Deploy waits"
	case deploy.Ending == "":
		return view.MarkWorking, "Deploying"
	case deploy.Ending == watch.Recovered:
		return view.MarkGood, "Deployed in " + view.Span(deploy.Ended.Sub(deploy.At))
	case deploy.Ending == watch.Replaced:
		return view.MarkBack, "Replaced by a later deploy"
	case deploy.Ending == watch.Deleted:
		return view.MarkOver, "Deleted during its deploy"
	}
	return view.MarkOver, "No longer watched"
}

// WatchNotice is a line in a card's thread. It notifies whoever waits for the card's deploy.
func WatchNotice(s view.Scene, card watch.Card, notice watch.Notice) view.Message {
	name := words.Count(len(card.Lasting()), "workload")
	if subject, isOne := card.Subject(); isOne {
		name = subject.Name
	}
	var text string
	var waiting []string
	switch notice {
	case watch.BrokenAgain:
		text = "The trouble is back in " + name + ". The card follows it, and I will not say this again."
	case watch.StillBroken:
		text = "The mute has ended, and the trouble goes on in " + name + "."
	case watch.DeployFailed:
		text, waiting = "The deploy of "+name+" has failed: "+card.Troubles[0].Code.Phrase()+".", card.Deploy.Awaiters()
	case watch.DeployEnded:
		text, waiting = "The deploy of "+name+" has landed.", card.Deploy.Awaiters()
		if _, state := deployState(*card.Deploy); card.Deploy.Ending != watch.Recovered {
			text = "The deploy of " + name + " did not land. " + state + "."
		}
	}
	sheet := s.NewSheet()
	sheet.Line(words.Join(" ", view.Mentions(waiting), view.Escape(text)))
	message := sheet.Finish(text)
	message.Text = string(words.Join(" ", view.Mentions(waiting), view.Markup(message.Text)))
	return message
}

// ClusterAway tells a watching channel that it will hear nothing. It stays true, should nobody be left to edit it.
func ClusterAway(s view.Scene, since time.Time) view.Message {
	s.Several = false // It names the cluster itself.
	sheet, text := s.NewSheet(), "Cluster "+s.Cluster+" stopped answering me"
	sheet.Line(view.MarkUnknown + " " + view.Bold(text) + " " + view.When(since))
	sheet.Say("While it is away, I cannot see trouble there, and this channel’s watches say nothing.")
	return sheet.Finish(text)
}

// ClusterBack takes the place of [ClusterAway].
func ClusterBack(s view.Scene, at time.Time, lasted time.Duration) view.Message {
	s.Several = false
	sheet, text := s.NewSheet(), "Cluster "+s.Cluster+" answers again after "+view.Span(lasted)
	sheet.Line(view.MarkGood + " " + view.Bold(text))
	sheet.Note("since " + view.When(at))
	return sheet.Finish(text)
}
