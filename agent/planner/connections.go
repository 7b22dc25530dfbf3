package planner

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"errand/agent/gate"
	"errand/permissions"
	"errand/tools/connection"
)

const maxConnections = 50

// connections lists those that the rules let this task use.
func (t *Turn) connections(ctx context.Context) ([]connection.Connection, error) {
	p := t.planner
	if p.Connections == nil || t.box != nil && !slices.ContainsFunc(t.box, t.takesConnection) {
		return nil, nil
	}
	list, err := p.Connections(ctx, t.who.User)
	return slices.DeleteFunc(list, func(c connection.Connection) bool {
		need := c.Need()
		return p.Gate.Policy.Decide(t.who, t.env.Workspace, need.Action, need.Resource).Effect == permissions.Deny
	}), err
}

// named tells a model of the connections, so that "my server" means something.
func named(list []connection.Connection) string {
	var names []string
	for _, c := range list {
		switch c.Kind {
		case connection.HTTP: // a call must give the address as well
			names = append(names, fmt.Sprintf("%s (http, %s)", c.Name, c.URL))
		case connection.SFTP:
			names = append(names, fmt.Sprintf("%s (sftp server, %s)", c.Name, c.Host))
		case connection.CalDAV:
			names = append(names, c.Name+" (calendar)")
		case connection.ICS:
			names = append(names, c.Name+" (read-only calendar)")
		case connection.Ntfy, connection.Webhook:
			names = append(names, c.Name+" (notifications)")
		}
	}
	if len(names) == 0 {
		return ""
	}
	if more := len(names) - maxConnections; more > 0 {
		names = append(names[:maxConnections], fmt.Sprintf("and %d more", more))
	}
	return "The user's connections: " + strings.Join(names, ", ") + ".\n"
}

func (t *Turn) takesConnection(name string) bool {
	tool := t.planner.Gate.Tools.Get(name)
	return tool != nil && slices.ContainsFunc([]string{"connection", "connections", "calendar"}, func(field string) bool {
		return tool.Input.Properties[field] != nil && !tool.External()
	})
}

// withoutIdle hides the optional arguments that name a kind of connection of which the user has none. Models make names up for them.
func withoutIdle(offers []gate.Offer, list []connection.Connection) []gate.Offer {
	has := func(kinds ...string) bool {
		return slices.ContainsFunc(list, func(c connection.Connection) bool { return slices.Contains(kinds, c.Kind) })
	}
	for i, offer := range offers {
		var idle string
		switch {
		case offer.Name == "http_request" && !has(connection.HTTP):
			idle = "connection"
		case !offer.External() && offer.Input.Properties["calendar"] != nil && !has(connection.CalDAV, connection.ICS):
			idle = "calendar"
		default:
			continue
		}
		tool, input := *offer.Tool, *offer.Input
		tool.Input, input.Properties = &input, maps.Clone(input.Properties)
		delete(input.Properties, idle)
		input.PropertyOrder = slices.DeleteFunc(slices.Clone(input.PropertyOrder), func(name string) bool { return name == idle })
		offers[i].Tool = &tool
	}
	return offers
}
