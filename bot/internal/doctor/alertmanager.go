package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/deckhand-bot/deckhand/actions/alertmanager"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
	"github.com/deckhand-bot/deckhand/internal/credentials"
)

// checkAlertmanager reads alerts and silences as the bot would. It writes nothing, so it cannot tell whether the token may.
func checkAlertmanager(ctx context.Context, r *report, server *alertmanager.Client) {
	const subject = "Alertmanager"
	if server == nil {
		return
	}
	alerts, err := server.Alerts(ctx, nil)
	if err == nil {
		_, err = server.Silences(ctx, server.Place("default"))
	}
	ofCluster := func(alert alertmanager.Alert) bool { return alert.Labels[server.ClusterLabel] == server.Cluster }
	labelled := func(alert alertmanager.Alert) bool { return alert.Labels[server.ClusterLabel] != "" }
	switch {
	case errors.Is(err, credentials.ErrTokenFile):
		r.fail(subject, err.Error(), "Set DECKHAND_ALERTMANAGER_TOKEN_FILE to a readable file that holds the bearer token.")
	case err != nil:
		r.fail(subject, err.Error(), "Check the address, which is what stands before /api/v2. "+
			"For 401 or 403, check DECKHAND_ALERTMANAGER_TOKEN_FILE and DECKHAND_ALERTMANAGER_TENANT.")
	case server.ClusterLabel == "":
		r.pass(subject, "answers, and has "+words.Count(len(alerts), "alert"))
	case slices.ContainsFunc(alerts, ofCluster):
		r.pass(subject, fmt.Sprintf("answers, and has alerts with %s=%q", server.ClusterLabel, server.Cluster))
	case len(alerts) > 0 && !slices.ContainsFunc(alerts, labelled):
		r.fail(subject, fmt.Sprintf("none of its alerts has the label %q, so a silence would cover nothing", server.ClusterLabel),
			"Give Prometheus that external label, or correct DECKHAND_ALERTMANAGER_CLUSTER_LABEL.")
	default:
		r.pass(subject, fmt.Sprintf("answers; no alert has %s=%q now, so that value is not checked", server.ClusterLabel, server.Cluster))
	}
}
