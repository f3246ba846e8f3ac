//go:build !linux

package cluster

import "net"

// Network is a network namespace, which only Linux has.
type Network struct{}

// NewNetwork fails with [ErrNoNetwork].
func NewNetwork() (*Network, error) { return nil, ErrNoNetwork }

func (*Network) within(func() error) error { return ErrNoNetwork }

// Listen fails with [ErrNoNetwork].
func (*Network) Listen(string) (net.Listener, error) { return nil, ErrNoNetwork }

// Close does nothing.
func (*Network) Close() error { return nil }
