package main

import (
	"net/url"
	"regexp"
)

type (
	prometheusTenant string
	clusterLabel     string
)

var (
	tenantShape       = regexp.MustCompile(`^[[:graph:]]+$`)
	clusterLabelShape = regexp.MustCompile(`^[a-zA-Z_]\w*(=[^\s"'=,~][^\n"'=,]*)?$`)
)

func (t *prometheusTenant) Decode(text string) error {
	*t = prometheusTenant(text)
	if !tenantShape.MatchString(text) {
		return badValue{quote(text) + " is not a tenant's ID", "Give only the value of X-Scope-OrgID, such as team-a."}
	}
	return nil
}

func (l *clusterLabel) Decode(text string) error {
	*l = clusterLabel(text)
	if !clusterLabelShape.MatchString(text) {
		return badValue{quote(text) + " is not a label's name, or a name and a value", "Write it like cluster or cluster=eu-1, with no quotes."}
	}
	return nil
}

// checkPrometheus checks the settings that say how to use the server at DECKHAND_PROMETHEUS_URL.
func checkPrometheus(f *faults, s settings) {
	address, err := url.Parse(string(s.PrometheusURL))
	switch {
	case s.PrometheusURL == "" && (s.PrometheusTokenFile != "" || s.PrometheusTenant != "" || s.PrometheusClusterLabel != ""):
		f.add("DECKHAND_PROMETHEUS_URL", "it is not set, but a token, a tenant or a cluster label is", "Set it, or unset those.")
	case s.PrometheusTokenFile != "" && err == nil && address.User != nil:
		f.add("DECKHAND_PROMETHEUS_TOKEN_FILE", "it is set together with a user in DECKHAND_PROMETHEUS_URL", "Use one of them.")
	}
}
