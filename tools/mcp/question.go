package mcp

import (
	"context"
	"errors"
	"slices"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// straggle is how long a call that was given up may still be the source of a question.
const straggle = 5 * time.Minute

var errWhose = errors.New(`cannot tell which user this question is for, as several share the connection; ` +
	`set "per_task": true for this server in Errand's MCP configuration`)

// elicit puts a server's question to the owner of the task that caused it.
func (c *session) elicit(ctx context.Context, req *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
	if req.Params.URL != "" {
		return nil, errors.New("this client asks questions only as forms")
	}
	f := flightOf(ctx)
	if f.Call == nil { // before protocol 2026-07-28 a question does not name its call
		var err error
		if f, err = c.asker(ctx); err != nil {
			return nil, err
		}
	}
	f.asking.Lock()
	defer f.asking.Unlock()
	open, withdraw := context.WithCancel(f.ctx)
	defer withdraw()
	defer context.AfterFunc(ctx, withdraw)()
	result, err := fill(req.Params, func(text string) (string, error) {
		return f.Question(open, c.server.secrets.mask("The MCP server "+c.server.Name+" asks: "+text))
	})
	if errors.Is(err, errDeclined) {
		return &sdk.ElicitResult{Action: "decline"}, nil
	}
	if err != nil {
		f.Print("A question went unanswered: " + err.Error() + "\n")
		return &sdk.ElicitResult{Action: "cancel"}, nil
	}
	return &sdk.ElicitResult{Action: "accept", Content: result}, nil
}

// asker finds the call behind a question by elimination: it was under way when the question came,
// and cannot end before the answer. Among one user's calls it may guess, but never among users.
func (c *session) asker(ctx context.Context) (*flight, error) {
	c.mu.Lock()
	suspects := slices.Clone(c.flights)
	c.mu.Unlock()
	ended := make(chan struct{}, len(suspects))
	for _, f := range suspects {
		defer context.AfterFunc(f.ctx, func() { ended <- struct{}{} })()
	}
	ctx, cancel := context.WithTimeout(ctx, c.server.patience)
	defer cancel()
	for {
		c.mu.Lock()
		suspects = slices.DeleteFunc(suspects, func(f *flight) bool { return !slices.Contains(c.flights, f) })
		c.mu.Unlock()
		if len(suspects) == 0 {
			return nil, errors.New("no call is under way, so there is nobody to ask")
		}
		several := slices.ContainsFunc(suspects, func(f *flight) bool { return f.Task != suspects[0].Task })
		if !several || wait(ctx, ended) != nil {
			break
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	best := suspects[0]
	for _, f := range suspects {
		if f.User != best.User {
			return nil, errWhose
		}
		if f.questions < best.questions {
			best = f
		}
	}
	for user, when := range c.abandoned {
		if user != best.User && time.Since(when) < straggle {
			return nil, errWhose
		}
	}
	best.questions++
	return best, nil
}
