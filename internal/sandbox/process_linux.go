package sandbox

import "syscall"

// tiedToParent has the kernel kill the bot when this process ends, however it
// ends. A process group of its own keeps Ctrl-C from the bot.
func tiedToParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
