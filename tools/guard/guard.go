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
	"time"

	"code.dny.dev/ssrf"

	"errand/tools"
)

const (
	dialTimeout = 20 * time.Second
	// stagger is how long one address has before the next is tried too, so broken IPv6 costs little.
	stagger = 250 * time.Millisecond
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

// Dial opens a TCP connection. It looks the name up once and dials only addresses that it has checked.
// A failure that may pass is marked tools.NeverBegan.
func (g *Guard) Dial(ctx context.Context, _, address string) (net.Conn, error) {
	address, err := ParseAddress(address)
	if err != nil {
		return nil, err
	}
	if err := g.Check(ctx, address); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	host, port, _ := net.SplitHostPort(address)
	ips, err := g.resolve(ctx, host)
	if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound {
		return nil, fmt.Errorf("there is no host named %s; check the spelling", host)
	} else if err != nil {
		return nil, tools.NeverBegan(fmt.Errorf("cannot look up %s: %w", host, err))
	}
	var targets []netip.AddrPort
	for _, ip := range ips {
		if g.public(ip) || g.Private(ctx, address) {
			targets = append(targets, netip.MustParseAddrPort(net.JoinHostPort(ip.Unmap().String(), port)))
		}
	}
	if len(targets) == 0 {
		return nil, refusal(address)
	}
	conn, err := g.first(ctx, targets)
	if err != nil {
		return nil, tools.NeverBegan(fmt.Errorf("cannot connect to %s: %w", address, err))
	}
	return conn, nil
}

func (g *Guard) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if ip, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{ip}, nil
	}
	return g.Lookup(ctx, host)
}

// first returns the first connection that opens. The caller ends ctx, which closes the others.
func (g *Guard) first(ctx context.Context, targets []netip.AddrPort) (net.Conn, error) {
	opened, failed := make(chan net.Conn), make(chan error, len(targets))
	var err error
	for started, ended := 0, 0; ended < len(targets); {
		var next <-chan time.Time
		if started < len(targets) {
			go func(to netip.AddrPort) {
				conn, err := g.Connect(ctx, to)
				if err != nil {
					failed <- err
					return
				}
				select {
				case opened <- conn:
				case <-ctx.Done():
					conn.Close()
					failed <- ctx.Err()
				}
			}(targets[started])
			started, next = started+1, time.After(stagger)
		}
		select {
		case conn := <-opened:
			return conn, nil
		case err = <-failed:
			ended++
		case <-next:
		}
	}
	return nil, err
}
