package doctor

import "time"

// checkCredentials comes before the first call, so that it can explain why that is refused.
func (c *clusterCheck) checkCredentials() {
	const subject = "Credentials"
	fix := "Run deckhand kubeconfig again, and store what it prints. Without --duration, its token does not expire."
	if c.isHome {
		fix = "Put new ones in the kubeconfig, and restart the bot."
	}
	credentials, now := c.cluster.Credentials(), time.Now()
	end := credentials.Ends.UTC().Format(time.RFC3339)
	switch {
	case credentials.Ends.IsZero():
	case credentials.EndBefore(now):
		c.fail(subject, "they expired at "+end, fix)
	case credentials.Expiring(now):
		c.warn(subject, "they expire at "+end+", and nothing is put back after that. "+fix)
	default:
		c.pass(subject, "valid until "+end)
	}
}
