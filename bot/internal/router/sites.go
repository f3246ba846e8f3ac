package router

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/fleet"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/ticket"
)

// spanTimeout is how long a request that spans clusters waits for any one of them.
const spanTimeout = 2 * time.Second

// site is a cluster, with the caller as its gate sees them.
type site struct {
	*fleet.Cluster
	who access.Caller
}

// sites are the clusters that a request may be about.
type sites struct {
	admitted []*site
	// silent names those that the caller may see, and that did not answer.
	silent []string
}

func (s sites) named(name string) *site {
	if i := slices.IndexFunc(s.admitted, func(each *site) bool { return each.Name == name }); i >= 0 {
		return s.admitted[i]
	}
	return nil
}

// only returns the one cluster that the request can be about, or nil if there are several.
func (s sites) only() *site {
	if len(s.admitted) == 1 && len(s.silent) == 0 {
		return s.admitted[0]
	}
	return nil
}

// hasNamespace reports whether the caller has a namespace of that name in any of the clusters.
func (s sites) hasNamespace(name string) bool {
	return slices.ContainsFunc(s.admitted, func(at *site) bool { return slices.Contains(at.who.Namespaces(), name) })
}

func (s sites) names() []string {
	var names []string
	for _, each := range s.admitted {
		names = append(names, each.Name)
	}
	return names
}

// knownClusters lists those in which some grant applies to the caller. With none, it returns the home cluster's refusal.
func knownClusters(c *call) ([]*fleet.Cluster, error) {
	known := slices.DeleteFunc(slices.Clone(c.router.Fleet.All()), func(each *fleet.Cluster) bool { return each.Gate.Knows(c.person) != nil })
	if len(known) == 0 {
		return nil, c.router.Fleet.Home().Gate.Knows(c.person)
	}
	return known, nil
}

// placeAtHome reads a line for a bot with one cluster, where "in" always names a namespace.
func placeAtHome(c *call) error {
	if strings.EqualFold(c.line.Context, c.router.Fleet.Home().Name) {
		c.line.Context = ""
	}
	request, _, err := c.line.Place(nil)
	if err == nil {
		c.line = command.Line{Request: request}
	}
	return err
}

// place narrows the known clusters to those that the request names, and leaves it with their present names.
func place(c *call, known []*fleet.Cluster) ([]*fleet.Cluster, error) {
	if c.ticket != nil && c.picked == "" {
		return placeTicket(c, known)
	}
	var visible []string
	for _, each := range known {
		visible = append(visible, each.Name)
	}
	request, names, err := c.line.Place(visible)
	if err != nil {
		return nil, err
	}
	c.line.Request = request
	if usual := c.person.DefaultCluster(); len(names) == 0 && slices.Contains(visible, usual) && needsOneCluster(c) {
		names = []string{usual}
	}
	if len(names) == 0 {
		return known, nil
	}
	named := slices.DeleteFunc(slices.Clone(known), func(each *fleet.Cluster) bool { return !slices.Contains(names, each.Name) })
	if read, ok := request.(command.Read); ok && len(named) == 1 {
		read.Target.Cluster = named[0].Name // so that the next page is of the same cluster
		c.line.Request = read
	}
	return named, nil
}

// checkPlaces answers a mistyped cluster as one. Until the person is admitted, it cannot be told from a namespace.
func checkPlaces(c *call, known []*fleet.Cluster) error {
	if len(c.line.In) == 0 {
		return nil
	}
	var visible []string
	for _, each := range known {
		visible = append(visible, each.Name)
	}
	mayHave := func(namespace string) bool {
		return len(c.sites.silent) > 0 || slices.ContainsFunc(c.sites.admitted, func(at *site) bool { return at.who.Sees(namespace) })
	}
	return c.line.CheckPlaces(visible, c.sites.hasNamespace, mayHave)
}

// needsOneCluster reports whether the request is about one object or namespace. Listings and pickers span the clusters instead.
func needsOneCluster(c *call) bool {
	verb, _ := c.line.Request.Subject()
	spec, _ := command.Lookup(verb)
	return c.picked == "" && !command.IsListing(c.line.Request) && (isNamed(c) || len(spec.Kinds) == 0)
}

// checkOutage spares a person the wait for a timeout, when the one cluster that they named of several is known to be away.
func checkOutage(c *call, candidates []*fleet.Cluster) error {
	if len(candidates) > 1 || !c.router.Fleet.Several() || command.IsListing(c.line.Request) {
		return nil
	}
	outage := candidates[0].Outage()
	if outage == nil {
		return nil
	}
	silent := errSilent(candidates[0].Name)
	silent.Fault = outage
	return silent
}

func errSilent(cluster string) *problem.Problem {
	return problem.New("The cluster "+cluster+" does not answer me, so nothing was changed there.",
		"Try again in a moment. If it lasts, “deckhand doctor” says why.")
}

// placeTicket finds the cluster of a button. A cluster that is gone and one that the person may not use get the same answer.
func placeTicket(c *call, known []*fleet.Cluster) ([]*fleet.Cluster, error) {
	request := c.line.Request
	if _, target := request.Subject(); c.ticket.Cluster == "" && target.Cluster == "" && command.IsListing(request) {
		return known, nil
	}
	if agreed := c.ticket.Agreed; len(agreed) > 0 {
		named := slices.DeleteFunc(slices.Clone(known), func(each *fleet.Cluster) bool {
			return !slices.ContainsFunc(agreed, func(one ticket.Agreement) bool { return one.Cluster == each.Name })
		})
		if len(named) != len(agreed) {
			return nil, errNoCluster
		}
		return named, nil
	}
	cluster := ticketCluster(c)
	if !slices.Contains(known, cluster) {
		return nil, errNoCluster
	}
	c.line.Request = command.InCluster(request, cluster.Name)
	return []*fleet.Cluster{cluster}, nil
}

var errNoCluster = problem.New("That is not in a cluster that you may use here.", "Ask me “whoami” to see what you may do.")

// ticketCluster returns nil if the button is of a cluster that the bot no longer has.
func ticketCluster(c *call) *fleet.Cluster {
	for i, each := range c.router.Fleet.All() {
		if c.ticket.Cluster == each.Name || c.ticket.Cluster == "" && i == 0 {
			return each
		}
	}
	return nil
}

// enter admits the person to each cluster. A lone cluster's fault is the request's; of several, one that does not answer is left out.
func enter(ctx context.Context, person access.Person, clusters []*fleet.Cluster) (sites, error) {
	if len(clusters) == 1 {
		clusters[0].AwaitStart(ctx)
		who, err := clusters[0].Gate.Admit(ctx, person)
		return sites{admitted: []*site{{clusters[0], who}}}, err
	}
	ctx, cancel := context.WithTimeout(ctx, spanTimeout)
	defer cancel()
	entered, errs := make([]*site, len(clusters)), make([]error, len(clusters))
	var group sync.WaitGroup
	for i, cluster := range clusters {
		group.Go(func() {
			if cluster.AwaitStart(ctx); !cluster.Reachable() {
				return
			}
			var who access.Caller
			if who, errs[i] = cluster.Gate.Admit(ctx, person); errs[i] == nil {
				entered[i] = &site{cluster, who}
			}
		})
	}
	group.Wait()
	var result sites
	for i, cluster := range clusters {
		switch {
		case entered[i] != nil:
			result.admitted = append(result.admitted, entered[i])
		case problem.IsExpected(errs[i]):
			return result, errs[i]
		default:
			result.silent = append(result.silent, cluster.Name)
		}
	}
	return result, nil
}
