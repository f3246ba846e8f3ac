package deploy

import "testing"

func TestLinksReachTheBot(t *testing.T) {
	t.Parallel()
	const dashboard, logs, runbook = "https://graphs.invalid/{name}", `https://logs.invalid/?q={app="{name}"} |= "error"`, "http://wiki/{kind}"
	manifests, err := template(t, "links.dashboard="+dashboard+",links.logs="+logs+",links.runbook="+runbook)
	must(t, err)
	for name, want := range map[string]string{
		"DECKHAND_DASHBOARD_URL": dashboard, "DECKHAND_LOGS_URL": logs, "DECKHAND_RUNBOOK_URL": runbook,
	} {
		if got := setting(t, manifests, name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}
