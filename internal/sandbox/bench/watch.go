package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/node"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// The namespaces of this part. One channel watches all of the first two, and each workload of the last has a channel of its own.
const (
	dormant = "dormant"
	running = "running"
	singles = "singles"

	// liveWorkloads is how many there are in each namespace that has pods.
	liveWorkloads = 100
	allWorkloads  = 10_000
	// quiet is how long a channel is listened to after the last thing that could make a message.
	quiet = 10 * time.Second
)

var watchPolicy = `{version: 1, grants: [{people: [` + personID(0) + `], channels: [any], namespaces: ["*"], actions: [watch]}]}`

// watching needs controllers and nodes, so it has a control plane of its own.
func (l *lab) watching(ctx context.Context) ([]row, error) {
	own, err := l.withControllers(ctx)
	if err != nil {
		return nil, err
	}
	if err := own.fillToWatch(ctx); err != nil {
		return nil, err
	}
	in, err := own.install(ctx, setup{namespaces: []string{dormant, running, singles}, proxied: true, quickCards: true, policy: watchPolicy})
	if err != nil {
		return nil, err
	}
	var rows []row
	type measure = func(context.Context, *installation) (row, error)
	for _, measure := range []measure{own.callsWhileWell, own.soundWork, own.storm, own.crashToCard} {
		measured, err := measure(ctx, in)
		if err != nil {
			return nil, err
		}
		rows = append(rows, measured)
	}
	return rows, nil
}

// withControllers returns a lab whose workloads get pods. It lasts until the end of the part.
func (l *lab) withControllers(ctx context.Context) (_ *lab, err error) {
	l.sites++
	own := &lab{dir: l.dir, binary: l.binary, sites: l.sites - 1, filled: map[string]bool{dormant: true, running: true, singles: true}}
	l.closers = append(l.closers, own.close)
	if own.kube, err = cluster.Start(ctx, cluster.Options{Progress: os.Stderr}); err != nil {
		return nil, err
	}
	own.closers = append(own.closers, own.kube.Stop)
	if own.admin, err = unthrottled(own.kube.Config); err != nil {
		return nil, err
	}
	nodes, err := node.Start(ctx, own.kube.Config, node.Options{ReadyDelay: time.Second, StopDelay: time.Second})
	if err == nil {
		own.closers = append(own.closers, nodes.Stop)
	}
	return own, err
}

// fillToWatch makes the workloads. The dormant ones are paused at zero, so that they cost the control plane no ReplicaSet and no pod.
func (l *lab) fillToWatch(ctx context.Context) error {
	progress(fmt.Sprintf("Creating %d workloads", allWorkloads))
	for _, each := range []struct {
		namespace       string
		count, replicas int
	}{{dormant, allWorkloads - 2*liveWorkloads, 0}, {running, liveWorkloads, 2}, {singles, liveWorkloads, 1}} {
		if err := cluster.CreateNamespace(ctx, l.kube.Client, each.namespace); err != nil {
			return err
		}
		err := inParallel(ctx, each.count, 8, func(ctx context.Context, i int) error {
			object, err := deployment(workloadName(each.namespace, i))
			if err != nil {
				return err
			}
			object.Spec.Replicas, object.Spec.Paused = new(int32(each.replicas)), each.replicas == 0
			for i := range object.Spec.Template.Spec.Containers {
				object.Spec.Template.Spec.Containers[i].Resources = corev1.ResourceRequirements{}
			}
			_, err = l.admin.AppsV1().Deployments(each.namespace).Create(ctx, object, metav1.CreateOptions{})
			return err
		})
		if err != nil {
			return err
		}
	}
	return errors.Join(l.awaitLive(ctx, running), l.awaitLive(ctx, singles))
}

// awaitLive waits until every rollout of a namespace is complete.
func (l *lab) awaitLive(ctx context.Context, namespace string) error {
	return inParallel(ctx, liveWorkloads, 2, func(ctx context.Context, i int) error {
		return cluster.WaitReady(ctx, l.admin, namespace, "Deployment", workloadName(namespace, i))
	})
}

func singleChannel(i int) string { return fmt.Sprintf("C07BENCH%03d", i) }

// callsWhileWell makes the watches, and then counts what the bot sends while nothing happens.
func (l *lab) callsWhileWell(ctx context.Context, in *installation) (row, error) {
	for _, namespace := range []string{dormant, running} {
		if _, err := in.ask(ctx, 0, "/kube watch -n "+namespace, "Watching "+namespace); err != nil {
			return row{}, err
		}
	}
	for i := range liveWorkloads {
		in.slack.SetChannel(slack.Channel{ID: singleChannel(i), Name: fmt.Sprint("single-", i), HasBot: true})
		seat := in.slack.As(personID(0), singleChannel(i))
		if _, err := seat.Command(ctx, "/kube watch "+workloadName(singles, i)); err != nil {
			return row{}, err
		}
		if _, err := seat.WaitMessage(ctx, "Watching"); err != nil {
			return row{}, err
		}
	}
	if err := in.slack.WaitConnected(ctx, 2); err != nil {
		return row{}, err
	}
	time.Sleep(settling)
	heard, others, err := in.listen(func() error { return nil })
	return row{"Calls while all is well, with 102 watches", heard, "watches and renewals only", others == 0}, err
}

func (l *lab) setImage(ctx context.Context, name, tag string) error {
	patch := fmt.Appendf(nil, `{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"registry.example.com/shop/app:%s"}]}}}}`, tag)
	_, err := l.admin.AppsV1().Deployments(running).Patch(ctx, name, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
	return err
}

// firstPod returns the name of one of a workload's pods.
func (l *lab) firstPod(ctx context.Context, namespace, workload string) (string, error) {
	pods, err := l.admin.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: "app=" + workload})
	if err != nil || len(pods.Items) == 0 {
		return "", errors.Join(fmt.Errorf("find a pod of %s", workload), err)
	}
	return pods.Items[0].Name, nil
}

// soundWork gives each running workload two of a deploy, a scale and an eviction, five a second and behind the bot's back.
func (l *lab) soundWork(ctx context.Context, in *installation) (row, error) {
	before := len(in.slack.Messages(slack.Ops))
	for n := range 2 * liveWorkloads {
		name := workloadName(running, n%liveWorkloads)
		var err error
		switch n % 3 {
		case 0:
			err = l.setImage(ctx, name, fmt.Sprint("2.", n))
		case 1:
			patch := fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, 1+2*(n%2))
			_, err = l.admin.AppsV1().Deployments(running).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		default:
			var pod string
			if pod, err = l.firstPod(ctx, running, name); err == nil {
				err = l.admin.CoreV1().Pods(running).EvictV1(ctx, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod}})
			}
		}
		if err != nil {
			return row{}, err
		}
		time.Sleep(time.Second / 5)
	}
	err := l.awaitLive(ctx, running)
	time.Sleep(quiet)
	posted := len(in.slack.Messages(slack.Ops)) - before
	return row{"Messages for 200 sound deploys, scales and evictions", fmt.Sprint(posted), "0", posted == 0}, err
}

// storm deploys a release that crashes to all the running workloads, and waits until the channel's cards account for each.
func (l *lab) storm(ctx context.Context, in *installation) (row, error) {
	before := len(in.slack.Messages(slack.Ops))
	err := inParallel(ctx, liveWorkloads, 8, func(ctx context.Context, i int) error {
		return l.setImage(ctx, workloadName(running, i), "3-crash")
	})
	if err != nil {
		return row{}, err
	}
	heading := regexp.MustCompile(`\A\S+ Trouble (?:· |in (\d+) workload)`)
	err = until(ctx, "cards that tell of every workload", func(context.Context) (bool, error) {
		told := 0
		for _, message := range in.slack.Messages(slack.Ops)[before:] {
			if found := heading.FindStringSubmatch(message.String()); found != nil {
				count, _ := strconv.Atoi(found[1]) // A card of one workload has no count.
				told += max(count, 1)
			}
		}
		return told == liveWorkloads, nil
	})
	time.Sleep(quiet)
	posted := len(in.slack.Messages(slack.Ops)) - before
	return row{"Messages when 100 workloads break at once", fmt.Sprint(posted), "at most 3", posted <= 3}, err
}

// crashToCard makes a pod of each single workload crash, two a second, while the storm's workloads still do. The time runs from the write
// that causes the first crash, so it is never less than that from the second.
func (l *lab) crashToCard(ctx context.Context, in *installation) (row, error) {
	took := make(samples, liveWorkloads)
	err := inParallel(ctx, liveWorkloads, liveWorkloads, func(ctx context.Context, i int) error {
		time.Sleep(time.Duration(i) * time.Second / 2)
		name := workloadName(singles, i)
		pod, err := l.firstPod(ctx, singles, name)
		if err != nil {
			return err
		}
		began, patch := time.Now(), fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"3"}}}`, node.ExitCode)
		if _, err := l.admin.CoreV1().Pods(singles).Patch(ctx, pod, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, answerTimeout)
		defer cancel()
		card, err := in.slack.As(personID(0), singleChannel(i)).WaitMessage(ctx, "Trouble · "+name, "exit code 3")
		took[i] = card.At.Sub(began)
		return err
	})
	p99 := took.percentile(99)
	result := fmt.Sprintf("median %.1f s, p99 %.1f s", took.median().Seconds(), p99.Seconds())
	return row{"From a crash to the card, among 10,000 workloads", result, "p99 under 10 s", p99 < 10*time.Second}, err
}
