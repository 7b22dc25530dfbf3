package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"

	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"errand/tools"
)

// remoteTool is a server's tool under Errand's name for it.
type remoteTool struct {
	*tools.Tool
	server *server
	remote string
}

func (s *server) define(remote *sdk.Tool) (*tools.Tool, error) {
	input, err := decodeSchema(remote.InputSchema, "#")
	if err == nil {
		_, err = input.Resolve(nil)
	}
	if err != nil {
		return nil, fmt.Errorf("its input schema is faulty: %w", err)
	}
	t := &remoteTool{server: s, remote: remote.Name}
	t.Tool = tools.Define(tools.Spec[jsontext.Value, output]{
		Info: tools.Info{
			Name:        toolName(s.Name, remote.Name),
			Description: s.secrets.mask(cmp.Or(remote.Description, remote.Title, remote.Name)),
			// Only the admin can say that a call may repeat. A server's annotations are its own claims.
			Effect: cmp.Or(s.effects[remote.Name], tools.Once),
			Keeps:  s.perTask,
		},
		Input: input, Output: outputSchema(remote.OutputSchema), Assess: t.assess, Run: t.run,
	})
	return t.Tool, nil
}

// canonical sorts keys and normalises spelling, but keeps every digit of an integer.
func canonical(args jsontext.Value) (json.RawMessage, error) {
	args = args.Clone()
	err := args.Canonicalize(jsontext.CanonicalizeRawInts(false))
	return json.RawMessage(args), err
}

func (t *remoteTool) assess(_ context.Context, _ *tools.Env, args jsontext.Value) (tools.Assessment, error) {
	server := t.server.Name
	a := tools.Assessment{
		Needs:   []tools.Need{{Action: t.Name, Resource: server}},
		Targets: []string{server}, Sends: []string{server}, Private: tools.From(server), Outside: true,
	}
	target, err := canonical(args)
	if t.Effect.Writes() {
		a.Targets, a.Irreversible = []string{string(target)}, "Errand cannot undo what the MCP server "+server+" does"
	}
	return a, err
}

func (t *remoteTool) run(ctx context.Context, call *tools.Call, args jsontext.Value) (output, error) {
	s := t.server
	for _, secret := range s.secrets {
		call.Conceal(secret)
	}
	approved, err := canonical(args)
	if err != nil {
		return output{}, err
	}
	var c *session
	if s.perTask {
		c, err = s.ownSession(ctx, call.Task)
	} else {
		c, err = s.sharedSession(ctx)
	}
	if err != nil {
		return output{}, err
	}
	if !s.offers(t.Tool) {
		return output{}, fmt.Errorf("the MCP server %s has changed or withdrawn %s since this step was approved; plan it again", s.Name, t.Name)
	}
	result, err := c.call(ctx, call, t.remote, approved)
	if err != nil {
		return output{}, err
	}
	if s.perTask {
		if err := s.mark(call.Task); err != nil {
			slog.Warn("cannot note that a task has state on an MCP server", "server", s.Name, "error", err)
		}
	}
	return t.convert(call, result)
}
