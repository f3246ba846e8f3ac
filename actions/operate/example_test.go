package operate_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/actions/operate"
	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// Plan a change, apply it, and follow it to its verdict.
func Example() {
	ctx := context.Background()
	client, web, cleanUp := exampleDeployment(ctx, "example-scale")
	defer cleanUp()

	prod := operate.New(kube.New("prod", client, kube.Options{}))
	plan, err := prod.Plan(ctx, actions.Change{Target: web, Action: actions.Scale{To: 5}})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(plan.Verb, web.Name, plan.Edits[0].From, "→", plan.Edits[0].To)

	receipt, err := prod.Apply(ctx, plan, nil)
	if err != nil {
		log.Panic(err)
	}
	watch := actions.Watch{Plan: &plan, Receipt: receipt, Deadline: time.Now().Add(5 * time.Minute)}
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

// A change that carries what the person saw is refused once that is out of date.
func Example_refusal() {
	ctx := context.Background()
	client, web, cleanUp := exampleDeployment(ctx, "example-refusal")
	defer cleanUp()

	yesterday := int32(1)
	_, err := operate.New(kube.New("prod", client, kube.Options{})).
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

// exampleDeployment makes a Deployment of three replicas on the tests' control plane.
func exampleDeployment(ctx context.Context, namespace string) (client kubernetes.Interface, web actions.Target, cleanUp func()) {
	env, err := kubetest.Shared()
	if err != nil {
		log.Panic(err)
	}
	if err := errors.Join(
		cluster.CreateNamespace(ctx, env.Client, namespace),
		cluster.Apply(ctx, env.Config, namespace, []byte(actionstest.WorkloadYAML(actions.KindDeployment, "web", "replicas: 3"))),
	); err != nil {
		log.Panic(err)
	}
	return env.Client, actions.Target{Namespace: namespace, Kind: actions.KindDeployment, Name: "web"}, func() {
		if err := env.Client.CoreV1().Namespaces().Delete(ctx, namespace, metav1.DeleteOptions{}); err != nil {
			log.Print(err)
		}
	}
}
