package mcp

import (
	"bytes"
	"context"
	"fmt"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// expectProgress counts reports as they come off the wire. The SDK handles them on the side,
// so a call's result would overtake its last ones.
func (c *session) expectProgress(data []byte) {
	if !bytes.Contains(data, []byte("progressToken")) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, f := range c.flights {
		f.unprinted.Add(int32(bytes.Count(data, []byte(f.token))))
	}
}

// awaitProgress gives up soon, as a server may also just have echoed the token.
func (f *flight) awaitProgress() {
	for i := 0; i < 200 && f.unprinted.Load() > 0; i++ {
		time.Sleep(time.Millisecond)
	}
}

func (c *session) progress(_ context.Context, req *sdk.ProgressNotificationClientRequest) {
	p := req.Params
	if p == nil {
		return
	}
	text := fmt.Sprint(p.Progress)
	if p.Total > 0 {
		text += fmt.Sprint("/", p.Total)
	}
	if p.Message != "" {
		text += " " + p.Message
	}
	// Printing under the lock keeps it from following the call's end.
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, f := range c.flights {
		if p.ProgressToken == f.token {
			f.Print(text + "\n")
			f.unprinted.Add(-1)
		}
	}
}
