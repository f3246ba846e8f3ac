package cluster

import (
	"os/exec"
	"syscall"
)

// tieToParent has the kernel kill the child when this process ends, however it
// ends. A process group of its own keeps Ctrl-C from the child, so that the
// control plane is still there while its clients shut down.
func tieToParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
	if cmd.Cancel != nil {
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	}
}
