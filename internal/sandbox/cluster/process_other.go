//go:build !linux

package cluster

import "os/exec"

// tieToParent leaves the child in this process group, where Ctrl-C reaches it.
// Only Linux has a signal for the death of a parent.
func tieToParent(*exec.Cmd) {}
