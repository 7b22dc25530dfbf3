// Package guardtest gives a guard a make-believe network. Whatever the guard decides,
// packets go only to the test's own servers.
package guardtest

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"sync"
	"testing"

	"errand/tools/guard"
)

// Network is a guard and the hosts that exist for it.
type Network struct {
	*guard.Guard

	t       testing.TB
	mu      sync.Mutex
	names   map[string][]netip.Addr
	servers map[netip.Addr]string
	dialled []string
}

// New returns a network with no hosts.
func New(t testing.TB, allowHosts ...string) *Network {
	t.Helper()
	g, err := guard.New(allowHosts)
	if err != nil {
		t.Fatal(err)
	}
	n := &Network{Guard: g, t: t, names: map[string][]netip.Addr{}, servers: map[netip.Addr]string{}}
	g.Lookup, g.Connect = n.lookup, n.connect
	return n
}

// Public serves plain HTTP on every port of a name with a public address.
func (n *Network) Public(name string, handler http.HandlerFunc) {
	n.mu.Lock()
	ip := netip.AddrFrom4([4]byte{11, 0, 0, byte(len(n.servers) + 1)})
	n.mu.Unlock()
	n.At(name, ip.String(), handler)
}

// At adds an address to a name. With a handler it serves plain HTTP on every port; without, it refuses connections.
func (n *Network) At(name, address string, handler http.HandlerFunc) {
	n.mu.Lock()
	defer n.mu.Unlock()
	ip := netip.MustParseAddr(address)
	n.names[name] = append(n.names[name], ip)
	if handler != nil {
		server := httptest.NewServer(handler)
		n.t.Cleanup(server.Close)
		n.servers[ip.Unmap()] = server.Listener.Addr().String()
	}
}

// Dialled lists the addresses that the guard has tried.
func (n *Network) Dialled() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.dialled)
}

func (n *Network) lookup(_ context.Context, host string) ([]netip.Addr, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if ips, ok := n.names[host]; ok {
		return ips, nil
	}
	return nil, &net.DNSError{Name: host, Err: "no such host", IsNotFound: true}
}

func (n *Network) connect(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
	n.mu.Lock()
	n.dialled = append(n.dialled, to.String())
	own, ok := n.servers[to.Addr()]
	n.mu.Unlock()
	if !ok {
		return nil, errors.New("connection refused")
	}
	return new(net.Dialer).DialContext(ctx, "tcp", own)
}
