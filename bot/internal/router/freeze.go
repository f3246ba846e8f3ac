package router

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/intake"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// frozenPlace returns the namespace that was named, or the only one that could be meant. It picks the call's cluster.
func frozenPlace(c *call, verb command.Verb, named string) (intake.Freeze, error) {
	could := slices.DeleteFunc(slices.Clone(c.sites.admitted), func(at *site) bool { return named != "" && !at.who.Sees(named) })
	switch {
	case len(could) == 0 && len(c.sites.silent) == 0:
		return intake.Freeze{}, access.ErrHidden
	case len(could) > 1 || len(c.sites.silent) > 0:
		names := slices.Concat(sites{admitted: could}.names(), c.sites.silent)
		return intake.Freeze{}, problem.New("That could be in "+strings.Join(names, " or ")+".",
			fmt.Sprintf("Name the cluster, as in “%s”.", words.Join(" ", string(verb), named, command.InClusterText(names[0]))))
	}
	c.site = could[0]
	namespace, ok := onlyNamespace(c.site, named)
	if !ok {
		example := []string{string(verb), slices.Concat(c.site.who.Namespaces(), []string{"NAMESPACE"})[0]}
		if c.router.Fleet.Several() {
			example = append(example, command.InClusterText(c.site.Name))
		}
		return intake.Freeze{}, problem.New("The namespace is missing.", fmt.Sprintf("Name it, as in “%s”.", words.Join(" ", example...)))
	}
	return intake.Freeze{Cluster: c.site.Name, Namespace: namespace}, nil
}

func freeze(ctx context.Context, c *call, write command.Write) error {
	wanted, err := frozenPlace(c, write.Verb, write.Change.Target.Namespace)
	if err == nil {
		_, err = submit(ctx, c, wanted, write.Terms)
	}
	return err
}

func unfreezeAll(ctx context.Context, c *call, write command.Write) error {
	return unfreeze(ctx, c, write.Change.Target.Namespace, "")
}

// unfreeze lifts the freeze with the given ID, or with none every freeze of the namespace. So a card's button never lifts a later one.
func unfreeze(ctx context.Context, c *call, namespace, id string) error {
	frozen, err := frozenPlace(c, command.Unfreeze, namespace)
	if err := cmp.Or(err, checkFresh(c)); err != nil {
		return err
	}
	plan, namespace := frozen.Plan(), frozen.Namespace
	all := c.site.Gate.Freezes(namespace)
	meant := slices.DeleteFunc(slices.Clone(all), func(each change.Record) bool { return id != "" && id != each.ID })
	if _, err := c.authorize(ctx, access.Lift{Plan: plan, Reason: command.TermsOf(c.line.Request).Reason, Freezes: meant}); err != nil {
		return err
	}
	if !c.site.Journal.Ready() {
		return problem.NoJournal(nil)
	}
	outlasted := len(all) > len(meant)
	for _, record := range meant {
		err := amend(ctx, c, record, audit.Revert, "lifted", func(r *change.Record) error {
			return r.Lift(c.router.Clock.Now(), c.person.Signature(), outlasted)
		})
		if err != nil {
			return err
		}
	}
	switch lifted := len(meant) > 0; {
	case lifted && outlasted:
		c.say(ctx, "That freeze is lifted, but another keeps "+namespace+" frozen.")
	case lifted && id == "":
		c.say(ctx, namespace+" is no longer frozen.")
	case outlasted:
		c.say(ctx, "That freeze is over, but a later one is in force.")
	case !lifted:
		c.say(ctx, namespace+" is not frozen.")
	}
	return nil
}
