//go:build !linux

package sandbox

import "syscall"

// tiedToParent leaves the bot in this process group, where Ctrl-C reaches it.
// Only Linux has a signal for the death of a parent.
func tiedToParent() *syscall.SysProcAttr { return nil }
