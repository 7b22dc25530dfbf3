package shell

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/netutil"

	"errand/tools"
	"errand/tools/connection"
	"errand/tools/guard"
)

// maxConnections bounds the server's descriptors that one command can tie up.
const maxConnections = 128

var notInName = lazy(`\W`)

// hosts lists each canonical host:port that a call may reach.
func (s *Shell) hosts(ctx context.Context, user string, in input) (hosts []string, err error) {
	for _, host := range in.Hosts {
		if host, err = guard.ParseAddress(host); err != nil {
			return nil, fmt.Errorf("hosts: %w", err)
		}
		hosts = append(hosts, host)
	}
	for _, name := range in.Connections {
		c, err := s.vault.Get(ctx, user, name)
		if err != nil {
			return nil, err
		}
		hosts = append(hosts, c.Address)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts), nil
}

// network is what one command may reach, and what it was refused.
type network struct {
	hosts, variables []string
	opened           []*connection.Access

	mu      sync.Mutex
	refused []string
}

// connect opens a call's connections. The context admits their hosts.
func (s *Shell) connect(ctx context.Context, call *tools.Call, in input) (_ context.Context, n *network, err error) {
	n = &network{}
	if n.hosts, err = s.hosts(ctx, call.User, input{Hosts: in.Hosts}); err != nil {
		return ctx, nil, err
	}
	owners := map[string]string{}
	for _, name := range in.Connections {
		var access *connection.Access
		if ctx, access, err = s.vault.Use(ctx, call, name); err != nil {
			return ctx, nil, err
		}
		variable := strings.ToUpper(notInName().ReplaceAllString(name, "_")) + "_SECRET"
		if other, taken := owners[variable]; taken && other != name {
			return ctx, nil, fmt.Errorf("connections %q and %q would both set %s; rename one", other, name, variable)
		}
		owners[variable] = name
		n.hosts, n.opened = append(n.hosts, access.Address), append(n.opened, access)
		n.variables = append(n.variables, variable+"="+access.Secret)
	}
	for _, host := range n.hosts {
		if err := s.guard.Check(ctx, host); err != nil {
			return ctx, nil, err
		}
	}
	return ctx, n, nil
}

// proxy returns what serves the command's proxy until ctx ends, or nil if it has no hosts.
func (n *network) proxy(ctx context.Context, g *guard.Guard) func(net.Listener) {
	if len(n.hosts) == 0 {
		return nil
	}
	p := &guard.Proxy{
		Guard: g,
		Allow: func(_, address string) error {
			if !slices.Contains(n.hosts, address) {
				return fmt.Errorf("%s is not among this step's hosts", address)
			}
			return nil
		},
		Failed: func(_ string, err error) {
			n.mu.Lock()
			defer n.mu.Unlock()
			if why := fmt.Sprintf("%.300s", err); len(n.refused) < 3 && !slices.Contains(n.refused, why) {
				n.refused = append(n.refused, why)
			}
		},
	}
	return func(l net.Listener) { p.Serve(ctx, netutil.LimitListener(l, maxConnections)) }
}

// refusals explains a failure: programs seldom show what a proxy told them.
func (n *network) refusals() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.refused) == 0 {
		return ""
	}
	return " (" + strings.Join(n.refused, "; ") + ")"
}

func (n *network) mask(text string) string {
	for _, access := range n.opened {
		text = access.Mask(text)
	}
	return text
}
