package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// read is a command, with a text that only its right answer has.
type read struct{ command, answer string }

var topOfAll = read{"/kube top -n " + hundred, "3000 pods, nearest to a limit first"}

// mixedReads are each about all of the 3,000 pods, or about their namespace.
var mixedReads = []read{
	topOfAll,
	{"/kube get pods -n " + hundred, "3000 pods"},
	{"/kube why crowded", "/3000"},
	{"/kube events crowded", "Back-off restarting"},
	{"/kube logs crowded grep=upstream", "upstream timed out"},
	{"/kube list", " workloads"},
	{"/kube timeline " + hundred, "Timeline of"},
	{"/kube pods crowded", "has 3000 pods"},
}

// crowd has twenty people read 3,000 pods at once.
func (l *lab) crowd(ctx context.Context) ([]row, error) {
	if err := l.adopt(ctx, "crowded", 0, podSets...); err != nil {
		return nil, err
	}
	if err := l.createEvents(ctx); err != nil {
		return nil, err
	}
	withLogs := strings.Replace(policy, "actions: [", "actions: [logs, ", 1)
	var rows []row
	for _, each := range []struct {
		measure string
		reads   []read
	}{
		{"Memory, `top -n` on 3,000 pods, 20 people at once", []read{topOfAll}},
		{"The same, with eight kinds of read among them", mixedReads},
	} {
		in, err := l.prepare(ctx, setup{namespaces: []string{hundred}, quickCards: true, policy: withLogs})
		if err != nil {
			return nil, err
		}
		if err := l.addNodeFront(in); err != nil {
			return nil, err
		}
		if err := l.start(ctx, in); err != nil {
			return nil, err
		}
		peak, err := in.peakAfter(ctx, 20, each.reads...)
		if err != nil {
			return nil, err
		}
		in.Kill()
		rows = append(rows, under(each.measure, peak, 120))
	}
	return rows, nil
}

// peakAfter has so many people ask at once, with the reads dealt out among them. It returns the peak of memory once all have their answer.
func (in *installation) peakAfter(ctx context.Context, askers int, reads ...read) (float64, error) {
	began := time.Now()
	err := inParallel(ctx, askers, askers, func(ctx context.Context, i int) error {
		asked := reads[i%len(reads)]
		// Person 0 has been asking whether the bot is ready.
		_, err := in.ask(ctx, 1+i, asked.command, asked.answer)
		return err
	})
	if err != nil {
		return 0, err
	}
	progress(fmt.Sprintf("All %d had their answer after %.1f s", askers, time.Since(began).Seconds()))
	return in.peak()
}

// createEvents gives a thousand of the pods an event each.
func (l *lab) createEvents(ctx context.Context) error {
	selection := metav1.ListOptions{LabelSelector: "set=" + unwell.name, Limit: 1000}
	list, err := l.admin.CoreV1().Pods(hundred).List(ctx, selection)
	if err != nil {
		return err
	}
	pods := list.Items
	return inParallel(ctx, len(pods), 8, func(ctx context.Context, i int) error {
		_, err := l.admin.CoreV1().Events(hundred).Create(ctx, &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{GenerateName: pods[i].Name + "."},
			InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: hundred, Name: pods[i].Name, UID: pods[i].UID},
			Type:           corev1.EventTypeWarning, Reason: "BackOff", Message: "Back-off restarting failed container app in pod " + pods[i].Name,
			Source: corev1.EventSource{Component: "kubelet"}, Count: 7, FirstTimestamp: pods[i].CreationTimestamp, LastTimestamp: metav1.Now(),
		}, metav1.CreateOptions{})
		return err
	})
}
