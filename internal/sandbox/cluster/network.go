package cluster

import (
	"errors"
	"io"
	"net"
	"strings"

	"k8s.io/client-go/rest"
)

// ErrNoNetwork means that this process cannot make a network namespace.
var ErrNoNetwork = errors.New("a network namespace takes root on Linux")

// Admit lets the programs in the namespace reach a control plane at its usual address, until the result is closed.
func (n *Network) Admit(config *rest.Config) (io.Closer, error) {
	address := strings.TrimPrefix(config.Host, "https://")
	listener, err := n.Listen(address)
	if err != nil {
		return nil, err
	}
	go func() {
		for inner, err := listener.Accept(); err == nil; inner, err = listener.Accept() {
			go relay(inner, address)
		}
	}()
	return listener, nil
}

// relay copies both ways until either side ends.
func relay(inner net.Conn, address string) {
	defer func() { _ = inner.Close() }()
	outer, err := net.Dial("tcp", address) //nolint:noctx // It is a loopback address, which answers at once.
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(outer, inner)
		_ = outer.Close()
	}()
	_, _ = io.Copy(inner, outer)
}
