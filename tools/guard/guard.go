// Package guard is the one way from tools to the network. It keeps them off private addresses.
package guard

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"code.dny.dev/ssrf"
)

// ErrPrivate is wrapped by every refusal of an address.
var ErrPrivate = errors.New("it is a private address")

// Guard dials public addresses, and the private ones that it was given by name and port.
type Guard struct {
	// Lookup and Connect are the network. Only tests replace them.
	Lookup  func(ctx context.Context, host string) ([]netip.Addr, error)
	Connect func(ctx context.Context, to netip.AddrPort) (net.Conn, error)

	allowed []string
	ranges  *ssrf.Guardian
	// See RoundTrip for which requests share connections.
	pooled, fresh *http.Transport
}

// New returns a guard that also admits the given private host:ports.
func New(allowHosts []string) (*Guard, error) {
	g := &Guard{
		Lookup: func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		},
		Connect: func(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", to.String())
		},
		ranges: ssrf.New(),
	}
	for _, entry := range allowHosts {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		address, err := ParseAddress(entry)
		if err != nil {
			return nil, fmt.Errorf("--allow-hosts: %w", err)
		}
		g.allowed = append(g.allowed, address)
	}
	g.pooled, g.fresh = g.transport(true), g.transport(false)
	return g, nil
}

type admittedKey struct{}

// Admit returns a context in which one more canonical host:port may be private.
func Admit(ctx context.Context, address string) context.Context {
	return context.WithValue(ctx, admittedKey{}, append(slices.Clip(admitted(ctx)), address))
}

func admitted(ctx context.Context) []string {
	list, _ := ctx.Value(admittedKey{}).([]string)
	return list
}

// Private reports whether a canonical host:port may lead to a private address.
// It goes by name alone: another name for the same machine would escape that name's rules.
func (g *Guard) Private(ctx context.Context, address string) bool {
	return slices.Contains(g.allowed, address) || slices.Contains(admitted(ctx), address)
}

// PrivateHost is Private for a name as Host gives it, which lacks a default port.
func (g *Guard) PrivateHost(host string) bool {
	return slices.ContainsFunc(g.allowed, func(address string) bool { return address == host || address == host+":80" || address == host+":443" })
}

// Check refuses a canonical host:port that Dial is sure to refuse. It looks nothing up.
func (g *Guard) Check(ctx context.Context, address string) error {
	host, _, _ := net.SplitHostPort(address)
	ip, err := netip.ParseAddr(host)
	local := strings.HasSuffix("."+host, ".localhost") || err == nil && !g.public(ip)
	if local && !g.Private(ctx, address) {
		return refusal(address)
	}
	return nil
}

func (g *Guard) public(ip netip.Addr) bool { return g.ranges.SafeAddr(ip.Unmap()) == nil }

func refusal(address string) error {
	return fmt.Errorf("cannot reach %s: %w; to allow it, add it to --allow-hosts", address, ErrPrivate)
}
