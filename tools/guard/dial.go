package guard

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"errand/tools"
)

const (
	dialTimeout = 20 * time.Second
	// stagger is how long one address has before the next is tried too, so broken IPv6 costs little.
	stagger = 250 * time.Millisecond
)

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
