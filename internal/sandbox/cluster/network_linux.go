package cluster

import (
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// Network is a network namespace with nothing but a loopback of its own. It is for programs that listen on every address.
type Network struct{ namespace *os.File }

// NewNetwork fails with [ErrNoNetwork] unless the process may make a namespace, as root may.
func NewNetwork() (*Network, error) {
	network := new(Network)
	err := onOwnThread(func() (err error) {
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			return fmt.Errorf("%w: %w", ErrNoNetwork, err)
		}
		if err := raiseLoopback(); err != nil {
			return err
		}
		network.namespace, err = os.Open("/proc/thread-self/ns/net")
		return err
	})
	return network, err
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	request, err := unix.NewIfreq("lo")
	if err == nil {
		request.SetUint16(unix.IFF_UP)
		err = unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
	}
	return errors.Join(err, unix.Close(socket))
}

// within runs work in the namespace. The sockets that it opens and the programs that it starts stay there.
func (n *Network) within(work func() error) error {
	return onOwnThread(func() error {
		if err := unix.Setns(int(n.namespace.Fd()), unix.CLONE_NEWNET); err != nil {
			return err
		}
		return work()
	})
}

// onOwnThread never unlocks its thread, so Go discards that instead of using it for other work.
func onOwnThread(work func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		done <- work()
	}()
	return <-done
}

// Listen opens a port inside the namespace, which this process serves from outside.
func (n *Network) Listen(address string) (listener net.Listener, err error) {
	err = n.within(func() error {
		listener, err = net.Listen("tcp", address) //nolint:noctx // It is a loopback address, so there is nothing to wait for.
		return err
	})
	return listener, err
}

// Close lets the namespace end with the last program in it.
func (n *Network) Close() error { return n.namespace.Close() }
