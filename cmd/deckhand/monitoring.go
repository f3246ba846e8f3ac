package main

import (
	"net/url"
	"regexp"
)

type (
	tenantID        string
	clusterLabel    string
	alertmanagerURL string
)

var (
	tenantShape       = regexp.MustCompile(`^[[:graph:]]+$`)
	clusterLabelShape = regexp.MustCompile(`^[a-zA-Z_]\w*(=[^\s"'=,~][^\n"'=,]*)?$`)
)

func (t *tenantID) Decode(text string) error {
	*t = tenantID(text)
	if !tenantShape.MatchString(text) {
		return badValue{quote(text) + " is not a tenant's ID", "Give only the value of X-Scope-OrgID, such as team-a."}
	}
	return nil
}

func (u *alertmanagerURL) Decode(text string) error {
	*u = alertmanagerURL(text)
	return checkURL(text, "http://alertmanager.monitoring:9093")
}

func (l *clusterLabel) Decode(text string) error {
	*l = clusterLabel(text)
	if !clusterLabelShape.MatchString(text) {
		return badValue{quote(text) + " is not a label's name, or a name and a value", "Write it like cluster or cluster=eu-1, with no quotes."}
	}
	return nil
}

// checkMonitoring checks the settings that say how to use Prometheus and Alertmanager.
func checkMonitoring(f *faults, s settings) {
	checkServer(f, "DECKHAND_PROMETHEUS", string(s.PrometheusURL), s.PrometheusTokenFile, s.PrometheusTenant, s.PrometheusClusterLabel)
	checkServer(f, "DECKHAND_ALERTMANAGER", string(s.AlertmanagerURL), s.AlertmanagerTokenFile,
		s.AlertmanagerTenant, s.AlertmanagerClusterLabel)
}

func checkServer(f *faults, prefix, server, tokenFile string, tenant tenantID, label clusterLabel) {
	address, err := url.Parse(server)
	switch {
	case server == "" && (tokenFile != "" || tenant != "" || label != ""):
		f.add(prefix+"_URL", "it is not set, but a token, a tenant or a cluster label is", "Set it, or unset those.")
	case tokenFile != "" && err == nil && address.User != nil:
		f.add(prefix+"_TOKEN_FILE", "it is set together with a user in "+prefix+"_URL", "Use one of them.")
	}
}
