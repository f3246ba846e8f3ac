package intake

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/schedule"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

const (
	// maxParked is the most workloads and CronJobs that one park takes.
	maxParked = 200
	// plansAtOnce bounds the requests that a park's plan has in flight.
	plansAtOnce = 8
)

// Park asks to take a namespace to zero and to suspend its CronJobs, for a time.
type Park struct {
	// Namespace has no kind and no name. Selector, if set, picks objects by their own labels.
	Namespace actions.Target
	Selector  string
}

func (k Park) wish() (change.Wish, bool) {
	return change.Wish{Change: actions.Change{Target: schedule.Named(k.Namespace)}, Park: &change.Park{Selector: k.Selector}}, true
}

// parking is what a park does about one object: its holds and then its own step, or nothing. Refusal is why it is left.
type parking struct {
	steps   []change.Step
	refusal error
}

// plan leaves what it cannot park, and says why. It is refused only if that is everything, or if the cluster fails.
func (k Park) plan(ctx context.Context, p planner) (proposal, error) {
	if p.terms.For == 0 {
		return proposal{}, problem.New("A park needs an end.", "Add one, as in “until 08:00” or “for 12h”.")
	}
	members, left, err := k.members(ctx, p)
	if err != nil {
		return proposal{}, err
	}
	parkings, now := make([]parking, len(members)), p
	now.later = false
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(plansAtOnce)
	for i, member := range members {
		group.Go(func() (err error) {
			if parkings[i].steps, err = planParking(ctx, now, member); problem.IsLasting(err) {
				parkings[i].refusal, err = err, nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return proposal{}, err
	}
	planned := proposal{park: &change.Park{Selector: k.Selector}}
	var refusal error
	for i, each := range parkings {
		if each.refusal != nil {
			// That one is idle by an earlier timer explains the most.
			if refusal == nil || problem.From(each.refusal).Harmless {
				refusal = each.refusal
			}
			planned.left = append(planned.left, change.LeftAsFound{Name: members[i].Name, Cause: problem.From(each.refusal).Cause})
		}
		for _, step := range each.steps {
			shared := func(other change.Step) bool {
				return other.Hold && change.SameHold(other.Plan.Change, step.Plan.Change)
			}
			if p.later {
				step = forLater(step)
			}
			if !step.Hold || !slices.ContainsFunc(planned.steps, shared) {
				planned.steps = append(planned.steps, step)
			}
		}
	}
	planned.left = append(planned.left, left...)
	if len(planned.steps) == 0 {
		return proposal{}, k.nothingToPark(p, planned.left, refusal)
	}
	planned.outline = k.outline(planned.steps)
	for i := range planned.steps {
		planned.steps[i].Plan = change.Brief(planned.steps[i].Plan)
	}
	return planned, nil
}

// members lists what can be parked, in the order in which to park it, and what plainly cannot.
func (k Park) members(ctx context.Context, p planner) (members []actions.Target, left []change.LeftAsFound, err error) {
	if !p.who.Sees(k.Namespace.Namespace) {
		return nil, nil, access.ErrHidden
	}
	found, unlisted, err := p.Cluster.Residents(ctx, k.Namespace.Namespace, k.Selector)
	if err != nil {
		return nil, nil, err
	}
	leaveAll := func(kind actions.Kind, cause string) {
		if all := (change.LeftAsFound{Name: "any " + words.KindName(kind), Cause: cause}); !slices.Contains(left, all) {
			left = append(left, all)
		}
	}
	for _, kind := range unlisted {
		leaveAll(kind, "I am not set up to list them here.")
	}
	for _, target := range found {
		switch {
		case !p.who.SeesKind(ctx, target):
			leaveAll(target.Kind, "Kubernetes does not let you list them.")
		case target.Kind.Can(actions.PodPerNode):
			left = append(left, change.LeftAsFound{Name: target.Name, Cause: "A DaemonSet does not scale."})
		default:
			members = append(members, target)
		}
	}
	if len(members) > maxParked {
		return nil, nil, problem.New(
			fmt.Sprintf("That is %d workloads, and I park at most %d at once. Nothing was changed.", len(members), maxParked),
			"Park them in parts, with a label selector such as -l team=shop.")
	}
	// What stops last comes back first.
	turn := func(target actions.Target) int {
		switch {
		case target.Kind.Can(actions.Scheduled):
			return 0
		case target.Kind.Can(actions.StableIdentity):
			return 2
		}
		return 1
	}
	slices.SortFunc(members, func(a, b actions.Target) int { return cmp.Or(turn(a)-turn(b), strings.Compare(a.Name, b.Name)) })
	return members, left, nil
}

// planParking returns no step for an object that is idle already, and would stay so.
func planParking(ctx context.Context, p planner, target actions.Target) ([]change.Step, error) {
	wanted := actions.Change{Target: target, Action: actions.Scale{Park: true}}
	if target.Kind.Can(actions.Scheduled) {
		wanted.Action = actions.Suspend{Suspended: true}
	}
	step, err := p.step(ctx, wanted, p.terms.For)
	switch {
	case err != nil:
		return nil, err
	case step.Plan.NoOp && len(change.Overlapping(p.owed(), step.Plan)) > 0:
		return nil, problem.News("It is "+step.Plan.Found+", until an earlier change goes back.", "")
	case step.Plan.NoOp && step.Plan.Hold != nil: // KEDA would wake it.
		hold, err := p.step(ctx, *step.Plan.Hold, p.terms.For)
		if err != nil || hold.Plan.NoOp {
			return nil, err
		}
		return []change.Step{hold}, nil
	case step.Plan.NoOp:
		return nil, nil
	}
	holds, err := p.holdsFor(ctx, []change.Step{step})
	if err != nil {
		return nil, err
	}
	switch hold, doubtful, err := holdInDoubt(ctx, p, step.Plan); {
	case err != nil && !problem.IsLasting(err):
		return nil, err
	case doubtful:
		holds, step.Plan.Hold = []change.Step{hold}, &hold.Plan.Change
	}
	steps := []change.Step{step}
	if len(holds) > 0 {
		steps = change.Held(holds, steps)
	}
	plan := steps[len(steps)-1].Plan
	if i := slices.IndexFunc(plan.Owners, func(owner actions.Owner) bool { return owner.Undoes }); i >= 0 {
		cause := plan.Owners[i].Name + " would put it back, and I cannot hold that off."
		if takes := plan.Owners[i].HoldTakes; takes != "" {
			cause += fmt.Sprintf(" It takes the chart value integrations.%s.", takes)
		}
		return nil, problem.New(cause, "")
	}
	if plan.Contested {
		return nil, problem.New(strings.Join(plan.AllWarnings(), " "), "")
	}
	return steps, nil
}

// holdInDoubt plans the hold on a workload's GitOps tool, where the object does not tell whether Git declares its count. It never does
// once it has been at zero, so without this only the first park would stick. Under an autoscaler, the count is taken not to be in Git.
func holdInDoubt(ctx context.Context, p planner, scale actions.Plan) (change.Step, bool, error) {
	if scale.HoldInDoubt == nil {
		return change.Step{}, false, nil
	}
	if workload, err := p.Cluster.Workload(ctx, scale.Change.Target); err == nil && workload.Autoscaler != nil {
		return change.Step{}, false, nil
	}
	hold, err := p.step(ctx, *scale.HoldInDoubt, p.terms.For)
	return hold, err == nil && !hold.Plan.NoOp, err
}

// outline heads the card. It has what a hold does beyond its own target, since that reaches what is not parked.
func (k Park) outline(steps []change.Step) *actions.Plan {
	outline := actions.Plan{Verb: "Park", Right: actions.RightScale, Confirm: true, Change: actions.Change{Target: k.Namespace}}
	if k.Selector != "" {
		outline.Edits = []actions.Edit{{To: "-l " + k.Selector}}
	}
	for _, step := range steps {
		if change.HoldsWidely(step.Plan) {
			outline.Effects = append(outline.Effects, step.Plan.Effects...)
		}
	}
	return &outline
}

func (k Park) nothingToPark(p planner, left []change.LeftAsFound, refusal error) error {
	namespace, idle := k.Namespace.Namespace, refusal != nil && problem.From(refusal).Harmless
	for _, record := range p.Journal.Open() {
		if idle && record.Parks() && record.Target().Namespace == namespace && p.who.SeesRecord(record) {
			next := "Its card has Extend. “active” leads to it."
			if p.later {
				next = "I cannot tell what parking takes while it is parked. Ask again once it is back."
			}
			return problem.News(namespace+" is parked already, so nothing was changed.", next)
		}
	}
	if len(p.Gate.Freezes(namespace)) > 0 && refusal != nil {
		return refusal
	}
	const mostNamed = 3
	var causes []string
	for _, each := range left[:min(len(left), mostNamed)] {
		causes = append(causes, each.Name+": "+each.Cause)
	}
	if refusal == nil {
		return problem.News("I found nothing in "+namespace+" that is running and can be parked.", strings.Join(causes, "\n"))
	}
	worded := problem.From(refusal)
	worded.Cause = "I can park nothing in " + namespace + ", so nothing was changed."
	worded.Next, worded.Offers = strings.Join(causes, "\n"), nil
	return worded
}
