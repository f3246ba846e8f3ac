package actions_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// Plan a change, apply it, and follow it to its verdict.
func Example() {
	ctx := context.Background()
	client, web, cleanUp := exampleDeployment(ctx, "example-scale")
	defer cleanUp()

	prod := actions.New("prod", client, actions.Options{})
	plan, err := prod.Plan(ctx, actions.Change{Target: web, Action: actions.Scale{To: 5}})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(plan.Verb, web.Name, plan.Edits[0].From, "→", plan.Edits[0].To)

	receipt, err := prod.Apply(ctx, plan, nil)
	if err != nil {
		log.Panic(err)
	}
	watch := actions.Watch{Plan: plan, Receipt: receipt, Deadline: time.Now().Add(5 * time.Minute)}
	err = prod.Follow(ctx, watch, func(progress actions.Progress) {
		if progress.State != actions.Working {
			fmt.Println(progress.State, progress.Summary)
		}
	})
	if err != nil {
		log.Panic(err)
	}
	// Output:
	// Scale web 3 → 5
	// done 5/5 ready
}

// A change that holds what the person saw is refused once that is out of date.
func ExampleRefusal() {
	ctx := context.Background()
	client, web, cleanUp := exampleDeployment(ctx, "example-refusal")
	defer cleanUp()

	yesterday := int32(1)
	_, err := actions.New("prod", client, actions.Options{}).
		Plan(ctx, actions.Change{Target: web, Action: actions.Scale{From: &yesterday, To: 2}})
	var refusal *actions.Refusal
	if errors.As(err, &refusal) {
		fmt.Println(refusal.Reason)
		fmt.Println(refusal.Cause)
	}
	// Output:
	// conflict
	// Deployment example-refusal/web was scaled in the meantime: expected 1, found 3.
}

// Two temporary changes, 3 → 5 and then 5 → 8, return to 3 in one step.
func ExampleStack() {
	web := actions.Target{Namespace: "shop", Kind: actions.KindDeployment, Name: "web"}
	first := actions.Change{Target: web, Action: actions.Scale{From: new(int32(5)), To: 3}}
	second := actions.Plan{
		Change:  actions.Change{Target: web, Action: actions.Scale{From: new(int32(5)), To: 8}},
		Inverse: &actions.Change{Target: web, Action: actions.Scale{From: new(int32(8)), To: 5}},
	}

	stacked, _ := actions.Stack(first, second)
	if scale, ok := stacked.Action.(actions.Scale); ok {
		fmt.Println(*scale.From, "→", scale.To)
	}
	// Output: 8 → 3
}

// exampleDeployment makes a Deployment of three replicas on the tests' control plane.
func exampleDeployment(ctx context.Context, namespace string) (client kubernetes.Interface, web actions.Target, cleanUp func()) {
	env, err := kubetest.Shared()
	if err != nil {
		log.Panic(err)
	}
	if err := errors.Join(
		cluster.CreateNamespace(ctx, env.Client, namespace),
		cluster.Apply(ctx, env.Config, namespace, []byte(workloadYAML(actions.KindDeployment, "web", "replicas: 3"))),
	); err != nil {
		log.Panic(err)
	}
	return env.Client, actions.Target{Namespace: namespace, Kind: actions.KindDeployment, Name: "web"}, func() {
		if err := env.Client.CoreV1().Namespaces().Delete(ctx, namespace, metav1.DeleteOptions{}); err != nil {
			log.Print(err)
		}
	}
}
