package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// BlindSpot is a group of kinds that a cluster has, and that an answer could not look at.
type BlindSpot struct {
	Cluster     string
	Integration actions.Integration
	// Off is set if the bot is not set up for them there. Otherwise listing them failed.
	Off bool
}

// NotChecked says what an answer leaves out, in a line for each group of kinds and cause.
func NotChecked(s view.Scene, spots []BlindSpot) []string {
	const mostClusters = 3
	var lines []string
	for i, spot := range spots {
		alike := func(other BlindSpot) bool { return other.Integration == spot.Integration && other.Off == spot.Off }
		if slices.ContainsFunc(spots[:i], alike) {
			continue
		}
		var clusters []string
		for _, other := range spots {
			if alike(other) {
				clusters = append(clusters, other.Cluster)
			}
		}
		if len(clusters) > mostClusters {
			clusters = append(clusters[:mostClusters], fmt.Sprintf("and %d more", len(clusters)-mostClusters))
		}
		place, cause := "", "which I could not list"
		if s.Several {
			place = " in " + strings.Join(clusters, ", ")
		}
		if spot.Off {
			cause = "which take the chart value integrations." + string(spot.Integration)
		}
		lines = append(lines, fmt.Sprintf("Not checked%s: %s, %s.", place, blindKinds[spot.Integration], cause))
	}
	return lines
}

var blindKinds = map[actions.Integration]string{
	actions.IntegrationJobs: "Jobs and CronJobs", actions.IntegrationRollouts: "Argo Rollouts",
	actions.IntegrationKEDA: "KEDA’s ScaledObjects", actions.IntegrationNodes: "nodes",
	actions.IntegrationServices: "Services", actions.IntegrationVolumes: "volume claims",
}

// Noting adds to a listing what it leaves out, above its last line.
func Noting(s view.Scene, listing view.Message, spots []BlindSpot) view.Message {
	return insert(s, listing, len(listing.Blocks)-1, func(sheet *view.Sheet) { sheet.Aside(NotChecked(s, spots)...) })
}

// insert draws into a finished message, before the block at that index. The new blocks are numbered on from the old ones.
func insert(s view.Scene, message view.Message, at int, draw func(*view.Sheet)) view.Message {
	sheet := s.NewSheet()
	sheet.Blocks = slices.Clone(message.Blocks)
	draw(sheet)
	message.Blocks = view.Fit(slices.Concat(message.Blocks[:at], sheet.Blocks[len(message.Blocks):], message.Blocks[at:]))
	return message
}
