package timedmodel

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/actions/operate"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/intake"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
	"github.com/deckhand-bot/deckhand/bot/internal/schedule"
	"github.com/deckhand-bot/deckhand/bot/internal/scheduler"
	"github.com/deckhand-bot/deckhand/bot/internal/shelf"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

const (
	creator = "U07ALICE001"
	channel = "C07OPS00001"
)

// due is one run, by the standard library's reading of the wall clock.
type due struct {
	schedule   string
	start, end time.Time
}

func TestSchedulesRunOnceAndGoBack(t *testing.T) {
	t.Parallel()
	for seed := range uint64(max(*seeds/4, 1)) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			zone, err := time.LoadLocation([]string{"Europe/Berlin", "Australia/Sydney", "America/Santiago", "Africa/Cairo"}[seed%4])
			if err != nil {
				t.Fatal(err)
			}
			// It begins at 13:00 on the Thursday before the clocks change, and ends on the Tuesday after.
			_, shift := time.Now().AddDate(0, 0, 8).In(zone).ZoneBounds()
			at := func(day, hour, minute int) time.Time {
				thursday := shift.Day() - int(shift.Weekday()+7-time.Thursday)%7
				return time.Date(shift.Year(), shift.Month(), thursday+day, hour, minute, 0, 0, zone)
			}
			m := &model{
				t: t, random: rand.New(rand.NewPCG(seed, 1)), clock: clocktesting.NewFakeClock(at(0, 13, 0)), shop: kubetest.New(t),
				hasSchedules: true,
			}
			m.node = m.shop.AddNode("1", "1Gi")
			m.shop.Apply(shop)
			m.shop.WaitReady("statefulset", "db")
			t.Cleanup(m.stop)
			before := m.objects()

			workload := func(name string) actions.Target {
				return actions.Target{Namespace: m.shop.Name, Kind: actions.KindDeployment, Name: name}
			}
			doubling := m.book("scale web,cart 2x from 08:30 until 12:00 daily "+zone.String(), intake.Group{
				Verb: command.Scale, Group: command.Group{Percent: 200}, Targets: []actions.Target{workload("web"), workload("cart")},
			})
			parking := m.book("park shop from 20:00 until 08:00 weekdays "+zone.String(),
				intake.Park{Namespace: actions.Target{Namespace: m.shop.Name}})
			var runs []due
			for day := range 5 {
				if weekday := at(day, 20, 0).Weekday(); weekday != time.Saturday && weekday != time.Sunday {
					runs = append(runs, due{parking, at(day, 20, 0), at(day+1, 8, 0)})
				}
				runs = append(runs, due{doubling, at(day+1, 8, 30), at(day+1, 12, 0)})
			}
			for _, run := range runs {
				m.liveThrough(run)
			}

			kubetest.Eventually(t, "the objects to end as they began", func() bool {
				m.settle()
				return cmp.Equal(before, m.objects())
			})
			m.checkRecords()
			m.checkRuns(runs)
		})
	}
}

// book asks for a schedule, with whatever holds it needs, and returns its ID.
func (m *model) book(text string, wanted intake.Change) string {
	m.replaceTheDead()
	ctx, at := m.t.Context(), m.live[0]
	kubetest.Eventually(m.t, "the schedules to be listed", at.schedules.Ready)
	line, err := command.ParseLine(command.Umbrella, text)
	m.must(err)
	person, err := people(m.t).Identify(ctx, creator, channel)
	m.must(err)
	asker, err := at.intake.Gate.Admit(ctx, person)
	m.must(err)
	record, err := at.intake.Submit(ctx, intake.Request{
		Asker: asker, Origin: intake.Origin{Channel: channel, Delivery: text}, Key: text, Change: wanted, Terms: command.TermsOf(line.Request),
	})
	m.must(err)
	holds, err := at.intake.PlanHolds(ctx, asker, record)
	m.must(err)
	_, err = at.engine.Amend(ctx, record, func(r *change.Record) error {
		if len(holds) > 0 {
			m.must(r.HoldFirst(m.clock.Now(), holds, ""))
		}
		return r.Confirm(m.clock.Now())
	})
	m.must(err)
	m.settle()
	_, err = at.schedules.Get(ctx, record.ID)
	m.must(err)
	return record.ID
}

// liveThrough moves the clock through one run. Replicas may die at any write, on its way out and on its way back.
func (m *model) liveThrough(run due) {
	lightFuses := func() {
		m.replaceTheDead()
		for _, r := range m.live {
			if m.random.IntN(2) == 0 {
				r.fuse.Store(1 + m.random.Int32N(20))
			}
		}
	}
	lightFuses()
	m.clock.SetTime(run.start.Add(-2 * time.Second))
	kubetest.Eventually(m.t, fmt.Sprint("the run of ", run.start), func() bool {
		m.settle()
		return slices.ContainsFunc(m.live[:], func(r *replica) bool {
			s, err := r.schedules.Get(m.t.Context(), run.schedule)
			return err == nil && !s.Settled.Before(run.start)
		})
	})
	m.settle()
	lightFuses()
	m.clock.SetTime(run.end)
	kubetest.Eventually(m.t, fmt.Sprint("the end of the run of ", run.start), func() bool {
		m.settle()
		return !slices.ContainsFunc(m.records(), change.Record.InForce)
	})
}

func (m *model) checkRuns(runs []due) {
	made := slices.DeleteFunc(m.records(), func(record change.Record) bool { return record.Timing.Run == nil })
	slices.SortFunc(made, func(a, b change.Record) int { return a.Created.Compare(b.Created) })
	if len(made) != len(runs) {
		m.t.Fatalf("%d runs are on record, want %d", len(made), len(runs))
	}
	for i, record := range made {
		// The clock runs a second for each look at the records.
		late := record.Created.Sub(runs[i].start)
		if record.Timing.Run.Schedule != runs[i].schedule || late < 0 || late > 10*time.Minute || !record.Timing.Until.Equal(runs[i].end) {
			m.t.Errorf("the run of %s began at %s, to last until %s", runs[i].start, record.Created, record.Timing.Until)
		}
		// Only a step that a death caught between its turn and its write may come to nothing.
		if first := record.Steps[0]; record.WroteNothing() && !record.Trail[0].At.After(record.Created) {
			m.t.Errorf("the run of %s was declined: %s", runs[i].start, first.Failure.Cause)
		}
		var back []actions.Kind
		for _, entry := range record.Trail {
			if step := record.Steps[entry.Step]; entry.Kind == change.EntryReverted && !step.Hold {
				back = append(back, step.Target().Kind)
			}
		}
		if slices.Index(back, actions.KindStatefulSet) > 0 {
			m.t.Errorf("the run of %s went back in the order %v", runs[i].start, back)
		}
	}
}

// keepSchedules gives a replica the real intake, gate and scheduler. Every replica takes itself for the first, so that they race.
func (m *model) keepSchedules(ctx context.Context, r *replica, keeper *scheduler.Scheduler, reader *kube.Client) {
	log, always := slog.New(slog.DiscardHandler), func() bool { return true }
	trail := &audit.Writer{Log: log, Endings: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "endings"}, []string{"action", "outcome"})}
	r.schedules = shelf.New(reader.API.CoreV1().ConfigMaps(m.shop.Name), scheduler.Format("model"), log)
	r.intake = &intake.Intake{
		Cluster: planning{r.cluster, reader}, Journal: r.journal, Engine: starting{r}, Audit: trail, Schedules: r.schedules,
		Gate: access.New(access.Config{
			Cluster: "model", IsHome: true, Namespaces: []string{m.shop.Name}, People: people(m.t), Client: reader.API, Journal: r.journal,
			Audit: trail.Write, Clock: m.clock,
		}),
		AccessWarning: func(time.Time) string { return "" }, ConfirmTimeout: time.Hour, Clock: m.clock, Log: log,
	}
	keeper.Shelf, keeper.Intake, keeper.People, keeper.Cards = r.schedules, r.intake, people(m.t), unseen{}
	keeper.InChannel = func(context.Context, string) (bool, error) { return true, nil }
	keeper.Ready, keeper.IsFirst, keeper.Clock, keeper.Log = r.journal.Ready, always, m.clock, log
	keeper.OnPanic = func(cause any, _ ...any) { m.t.Error(cause) }
	m.running.Go(func() { r.schedules.Run(ctx, nil) })
	m.running.Go(func() { keeper.Run(ctx) })
}

func people(t *testing.T) access.People {
	const file = `{version: 1, grants: [{people: ` + creator + `, channels: any, namespaces: "*", actions: "*"}]}`
	rules, err := policy.Parse([]byte(file), rights.Names())
	if err != nil {
		t.Fatal(err)
	}
	return access.People{Directory: unseen{}, Policies: access.FixedPolicy(rules)}
}

// unseen is a Slack in which everybody is a member, and nobody reads a card.
type unseen struct{}

func (unseen) Person(_ context.Context, id string) (chat.Person, error) {
	return chat.Person{ID: id, Member: true}, nil
}
func (unseen) GroupMembers(context.Context, string) ([]string, error) { return nil, nil }
func (unseen) ShowSchedule(context.Context, schedule.Schedule) error  { return nil }
func (unseen) RemindOfEnd(context.Context, schedule.Schedule) error   { return nil }

type starting struct{ *replica }

func (s starting) Start(ctx context.Context, record change.Record, tell func(context.Context, error)) (intake.Job, error) {
	return s.engine.Start(ctx, record, tell)
}

func (s starting) Amend(ctx context.Context, record change.Record, transition change.Transition) (change.Record, error) {
	return s.engine.Amend(ctx, record, transition)
}

type planning struct {
	*operate.Cluster
	reader *kube.Client
}

func (p planning) Workload(ctx context.Context, target actions.Target) (actions.Workload, error) {
	return inspect.Workload(ctx, p.reader, target)
}

func (p planning) Autoscaler(ctx context.Context, target actions.Target) (actions.Autoscaler, error) {
	return inspect.Autoscaler(ctx, p.reader, target)
}

func (p planning) Residents(ctx context.Context, namespace, selector string) ([]actions.Target, []actions.Kind, error) {
	return inspect.Residents(ctx, p.reader, namespace, selector, nil)
}
