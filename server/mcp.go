package server

import (
	"context"
	"net/http"
	"sync"

	"github.com/labstack/echo/v4"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const mcpInstructions = `Errand plans and runs multi-step work for its user. A plan runs only after that person approves it in Errand.
No tool here can approve or answer for them. When a task is waiting, give them its link, and follow it with get_task.`

// requestKey holds the HTTP request's context. The SDK passes on its values, but not always its end.
type requestKey struct{}

// mcpHandler keeps no session, so any node can serve any request. The server is built when it is first used.
func (c chat) mcpHandler() echo.HandlerFunc {
	handler := sync.OnceValue(func() http.Handler {
		server := mcp.NewServer(&mcp.Implementation{Name: "errand", Version: c.cfg.Version}, &mcp.ServerOptions{Instructions: mcpInstructions})
		c.addMCPTools(server)
		// admit has checked the host's name, by rules that know of --public-url, and limits the size.
		options := &mcp.StreamableHTTPOptions{Stateless: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: -1}
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options)
	})
	return func(e echo.Context) error {
		r := e.Request()
		e.Response().Header().Set("X-Accel-Buffering", "no")
		handler().ServeHTTP(e.Response(), r.WithContext(context.WithValue(r.Context(), requestKey{}, r.Context())))
		return nil
	}
}

// addTool serves a function under the request's own context, and shows no more of an error than the API would.
func addTool[In, Out any](server *mcp.Server, tool *mcp.Tool, serve func(context.Context, *mcp.CallToolRequest, In) (Out, error)) {
	mcp.AddTool(server, tool, func(ctx context.Context, call *mcp.CallToolRequest, in In) (*mcp.CallToolResult, Out, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(ctx.Value(requestKey{}).(context.Context), cancel)()
		out, err := serve(ctx, call, in)
		if err != nil {
			return nil, out, problem(err)
		}
		return nil, out, nil
	})
}
