// Package gate stands before every tool call. It reviews a plan before approval,
// and afterwards holds each call to what was approved and to the rules.
package gate

import (
	"context"
	"fmt"
	"sync"
	"time"

	"errand/agent/journal"
	"errand/permissions"
	"errand/store"
	"errand/tools"
)

// Limits bound plans and calls.
type Limits struct {
	Steps, ModelSteps, Items int
	Value                    int
	// Timeout is for a call whose step sets none, and LongTimeout for one of a slow tool.
	Timeout, LongTimeout time.Duration
}

// Gate is safe for concurrent use.
type Gate struct {
	DB     *store.DB
	Tools  *tools.Registry
	Policy *permissions.Policy
	Limits Limits
	// Await waits for a tool that may yet be registered, such as one of an MCP server that is starting.
	Await func(ctx context.Context, tool string) error
	// PrivateHost reports whether a host that a call was redirected to is a private one.
	PrivateHost func(host string) bool

	zones sync.Map
}

// Who is the task as the rules see it.
func Who(t *journal.Task) permissions.Who {
	return permissions.Who{User: t.Request.User, Token: t.Request.Token}
}

// Env says for whom and where a task runs, as of now.
func (g *Gate) Env(t *journal.Task) (*tools.Env, error) {
	r, view := &t.Request, g.Policy.Accounts.View()
	user, workspace := view.User(r.User), view.Workspace(r.Workspace)
	if user == nil || workspace == nil {
		return nil, fmt.Errorf("the user %s or the workspace %s no longer exists", r.User, r.Workspace)
	}
	zone, err := g.Zone(r.Zone)
	if err != nil {
		return nil, err
	}
	env := &tools.Env{
		Task: t.ID, User: r.User, Agent: r.Token, Workspace: r.Workspace, Dir: workspace.Dir, Zone: zone,
		WorkStart: user.WorkStart, WorkEnd: user.WorkEnd, WorkDays: user.Days, MaxValue: int64(g.Limits.Value),
	}
	if r.Routine != "" {
		env.Agent = "routine:" + r.Routine
	}
	return env, nil
}

// Zone is time.LoadLocation, which reads a file each time, remembered.
func (g *Gate) Zone(name string) (*time.Location, error) {
	if zone, ok := g.zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if err == nil {
		g.zones.Store(name, zone)
	}
	return zone, err
}

func (g *Gate) tool(ctx context.Context, name string) *tools.Tool {
	tool := g.Tools.Get(name)
	if tool != nil || g.Await == nil {
		return tool
	}
	patience, limited := ctx.Value(patienceKey{}).(*Patience)
	if limited {
		var stop context.CancelFunc
		ctx, stop = context.WithDeadline(ctx, patience.Until)
		defer stop()
	}
	if g.Await(ctx, name) != nil && limited {
		patience.RanOut = true
		return nil
	}
	return g.Tools.Get(name)
}

// Patience bounds the wait for tools that may yet be registered. Once it has run out, the gate's answer is void and must be asked for again.
type Patience struct {
	Until  time.Time
	RanOut bool
}

type patienceKey struct{}

// In makes the gate's work under ctx wait no longer than p allows.
func (p *Patience) In(ctx context.Context) context.Context {
	return context.WithValue(ctx, patienceKey{}, p)
}

func unavailable(ctx context.Context, tool *tools.Tool, env *tools.Env) string {
	if tool.Unavailable == nil {
		return ""
	}
	return tool.Unavailable(ctx, env)
}

// Offer is a tool, and why a user cannot have it, if so.
type Offer struct {
	*tools.Tool
	Why string
}

// Offers lists the tools as one user sees them. Those of MCP servers that the rules deny them are left out.
func (g *Gate) Offers(ctx context.Context, who permissions.Who, env *tools.Env) (offers []Offer) {
	for _, tool := range g.Tools.All() {
		if tool.External() {
			if a := unknownCall(ctx, tool, env); len(a.Needs) > 0 &&
				g.Policy.Decide(who, env.Workspace, a.Needs[0].Action, a.Needs[0].Resource).Effect == permissions.Deny {
				continue
			}
		}
		offers = append(offers, Offer{tool, unavailable(ctx, tool, env)})
	}
	return offers
}
