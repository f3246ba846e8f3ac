package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/install"
)

// fleetSize counts the home cluster too. All are the one API server, each with its own name, account, journal and connection.
const fleetSize = 20

// member is a cluster other than home.
type member struct {
	state  string
	config *rest.Config
}

// fleet compares two bots of twenty clusters, one of which has lost touch with a cluster.
func (l *lab) fleet(ctx context.Context) ([]row, error) {
	if err := l.fill(ctx, thousand); err != nil {
		return nil, err
	}
	members, err := l.join(ctx, fleetSize-1, thousand)
	if err != nil {
		return nil, err
	}
	whole, err := l.installHub(ctx, members)
	if err != nil {
		return nil, err
	}
	doomed := &members[len(members)-1]
	proxy, err := sandbox.StartProxy(doomed.config, filepath.Join(l.dir, "doomed"))
	if err != nil {
		return nil, err
	}
	l.closers = append(l.closers, proxy.Close)
	doomed.config = proxy.Config
	maimed, err := l.installHub(ctx, members)
	if err != nil {
		return nil, err
	}
	// A cluster that never answers costs more than one that refuses.
	proxy.Inject(sandbox.Fault{Hold: true})
	proxy.CutWatches()
	if err := maimed.awaitClusters(ctx, "does not answer", 1); err != nil {
		return nil, err
	}

	medians, err := l.race(ctx, 60, whole.scaleAtHome, maimed.scaleAtHome)
	if err != nil {
		return nil, err
	}
	peak, err := whole.peak()
	return []row{
		under("Memory, 20 clusters of 1,000 workloads", peak, 150),
		within("`/scale` with one of those dead, against all alive", medians[1], medians[0], 1.1),
	}, err
}

func (l *lab) join(ctx context.Context, count int, namespaces ...string) ([]member, error) {
	var members []member
	for range count {
		state := l.newStateNamespace()
		config, err := install.Integrations.Apply(ctx, l.kube.Config, state, namespaces...)
		if err != nil {
			return nil, err
		}
		// A real API server would hold the policies of one installation, and not of twenty.
		if err := l.removeAdmissionPolicies(ctx, state); err != nil {
			return nil, err
		}
		members = append(members, member{state, config})
	}
	return members, nil
}

// installHub returns a bot that has listed the workloads of every cluster.
func (l *lab) installHub(ctx context.Context, members []member) (*installation, error) {
	in, err := l.startHub(ctx, members, thousand)
	if err != nil {
		return nil, err
	}
	return in, in.awaitClusters(ctx, "of 1000 workloads", fleetSize)
}

// startHub returns a bot that has these namespaces in its own cluster, and in each of the others.
func (l *lab) startHub(ctx context.Context, members []member, namespaces ...string) (*installation, error) {
	in, err := l.prepare(ctx, setup{namespaces: namespaces})
	if err != nil {
		return nil, err
	}
	dir, text := filepath.Join(l.dir, in.state), "version: 1\nclusters:\n"
	for i, each := range members {
		name, config := fmt.Sprint("cluster-", i), rest.CopyConfig(each.config)
		// client-go shares a connection between clients whose certificates are the same bytes.
		config.CAData = append([]byte(strings.Repeat("\n", 1+i)), config.CAData...)
		if err := cluster.WriteKubeconfig(config, filepath.Join(dir, name)); err != nil {
			return nil, err
		}
		listed := strings.Join(namespaces, ", ")
		text += fmt.Sprintf("  - {name: %s, kubeconfig: %[1]s, namespaces: [%s], stateNamespace: %s}\n", name, listed, each.state)
	}
	in.settings["DECKHAND_CLUSTERS"] = filepath.Join(dir, "clusters.yaml")
	if err := os.WriteFile(in.settings["DECKHAND_CLUSTERS"], []byte(text), 0o600); err != nil {
		return nil, err
	}
	return in, l.start(ctx, in)
}

// awaitClusters waits until so many lines of the bot's own list of clusters have the text.
func (in *installation) awaitClusters(ctx context.Context, text string, lines int) error {
	return in.askUntil(ctx, 0, "/kube clusters", func(answer string) bool { return strings.Count(answer, text) == lines })
}

func (in *installation) scaleAtHome(ctx context.Context, person int, name string, replicas int32) error {
	_, err := in.seat(person).Command(ctx, fmt.Sprintf("/scale %s %d in %s", name, replicas, in.settings["DECKHAND_CLUSTER_NAME"]))
	return err
}
