package schedule

import (
	"fmt"
	"slices"

	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

// The most schedules that a cluster has, and that one person has there.
const (
	MaxInCluster = 100
	MaxPersonal  = 20
)

// CheckRoom refuses a new schedule, in words for its creator, if the cluster's others leave no room for it or include its twin.
func CheckRoom(wanted Schedule, all []Schedule) error {
	others := slices.DeleteFunc(slices.Clone(all), func(other Schedule) bool { return other.ID == wanted.ID || other.Over() })
	own := 0
	for _, other := range others {
		if other.Creator.ID == wanted.Creator.ID {
			own++
		}
	}
	const next = "“schedules” lists them, each with Cancel."
	switch {
	case slices.ContainsFunc(others, wanted.Twin):
		return problem.News("That is scheduled already, so I have added nothing.", "“schedules” shows by whom, and when it runs next.")
	case own >= MaxPersonal:
		return problem.New(fmt.Sprintf("You have %d schedules here, which is the most for one person, so I have added none.", own), next)
	case len(others) >= MaxInCluster:
		return problem.New(fmt.Sprintf("This cluster has %d schedules, which is the most that I keep, so I have added none.", len(others)), next)
	}
	return nil
}
