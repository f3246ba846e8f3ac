package chaos

import (
	"fmt"
	"regexp"
	"strings"
)

// watched is a channel that has nothing but watches: of one workload that colleagues break and mend, and of one that it must not hear of.
type watched struct {
	workload, secret string
	// breaks counts the bad releases that were tried. Broken is how the workload stands at the end, and inForce whether the watch does.
	breaks          int
	broken, inForce bool
	// cards are the texts of the bot's messages at the top of the channel, as they stand at the end.
	cards []string
}

var (
	liveTrouble  = regexp.MustCompile(`\A\S+ (Trouble|Recovering) · `)
	endedTrouble = regexp.MustCompile(`\A\S+ Recovered after `)
)

// falseWatchCards wants one live card for a workload that is broken, none for one that is well, and no more cards than troubles.
func falseWatchCards(l *ledger) (breaches []string) {
	for _, w := range l.watched {
		live, ended, due := 0, 0, 0
		for _, text := range w.cards {
			switch {
			case strings.Contains(text, w.secret):
				breaches = append(breaches, "a watch that was refused has told of "+w.secret+":\n"+text)
			case liveTrouble.MatchString(text):
				live++
			case endedTrouble.MatchString(text):
				ended++
			}
		}
		if w.broken && w.inForce {
			due = 1
		}
		if live != due || live+ended > w.breaks {
			breaches = append(breaches, fmt.Sprintf("%s has %d live cards and %d that have ended, after %d bad releases; want %d live:\n%s",
				w.workload, live, ended, w.breaks, due, strings.Join(w.cards, "\n--\n")))
		}
	}
	return breaches
}
