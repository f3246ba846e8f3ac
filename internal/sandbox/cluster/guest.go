package cluster

import (
	"crypto/rand"
	"path/filepath"
)

// Guest is a program that runs against a control plane without being part of it, such as an add-on's controller.
type Guest struct{ process *process }

// StartGuest runs a program with every right in the cluster. Its environment is KUBECONFIG and env, and nothing of the user's.
// It ends with this process at the latest. Network is nil for a program that listens on nothing but loopback.
func (c *Cluster) StartGuest(network *Network, program string, args, env []string) (*Guest, error) {
	logPath := c.workspace.path(filepath.Base(program) + "-" + rand.Text() + ".log")
	p, err := startProcess(network, program, args, logPath, append(env, "KUBECONFIG="+c.Kubeconfig)...)
	if err != nil {
		return nil, err
	}
	return &Guest{process: p}, nil
}

// LogTail returns the last lines that the program wrote.
func (g *Guest) LogTail() string { return g.process.logTail() }

// Failure is nil while the program runs. Then it says how it ended, and quotes its output.
func (g *Guest) Failure() error { return g.process.failure() }

// Stop kills the program. It returns an error if the program had ended by itself.
func (g *Guest) Stop() error {
	err := g.process.failure()
	g.process.kill()
	return err
}
