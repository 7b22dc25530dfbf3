package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxJunk bounds what a server may print between two messages.
const maxJunk = 1 << 20

// pipes is the stdio transport. The SDK's own gives up at the first stray line,
// and cannot cancel a write to a server that has stopped reading.
type pipes struct {
	session *session
	stdin   io.WriteCloser
	lines   *bufio.Scanner
	turn    chan struct{} // held while a message is written
	exited  chan struct{}
	exit    error // set before exited is closed
}

func newPipes(c *session, stdin io.WriteCloser, stdout io.Reader) *pipes {
	p := &pipes{
		session: c, stdin: stdin, lines: bufio.NewScanner(stdout),
		turn: make(chan struct{}, 1), exited: make(chan struct{}),
	}
	p.lines.Buffer(nil, maxReply)
	return p
}

func (p *pipes) Connect(context.Context) (sdk.Connection, error) { return p, nil }
func (p *pipes) SessionID() string                               { return "" }
func (p *pipes) Close() error                                    { return p.stdin.Close() }

func (p *pipes) Read(context.Context) (jsonrpc.Message, error) {
	message, err := p.next()
	if err != nil {
		p.session.end(err) // before the waiting calls fail, so that their retries do not pick this session
	}
	return message, err
}

func (p *pipes) next() (jsonrpc.Message, error) {
	for junk := 0; p.lines.Scan(); {
		line := p.lines.Bytes()
		if start := bytes.IndexByte(line, '{'); start >= 0 {
			if message, err := jsonrpc.DecodeMessage(line[start:]); err == nil {
				p.session.expectProgress(line)
				return message, nil
			}
		}
		fmt.Fprintf(&p.session.output, "%s\n", line)
		if junk += len(line) + 1; junk > maxJunk {
			return nil, fmt.Errorf("it printed over %d MB that is not MCP", maxJunk>>20)
		}
	}
	if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
		return nil, errTooLarge
	}
	return nil, p.broken()
}

// broken prefers the exit status, which says more than a closed pipe does.
func (p *pipes) broken() error {
	select {
	case <-p.exited:
		return p.exit
	case <-time.After(2 * exitGrace):
		return errors.New("it closed its input or output")
	}
}

func (p *pipes) Write(ctx context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	select {
	case p.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	case <-p.session.ctx.Done():
		return errClosed
	}
	f := flightOf(ctx)
	f.deliveries.Add(1)
	written := make(chan error, 1)
	go func() {
		defer func() { <-p.turn }()
		n, err := p.stdin.Write(append(data, '\n'))
		if n == 0 {
			f.deliveries.Add(-1)
		}
		written <- err
	}()
	select {
	case err := <-written:
		if err != nil {
			err = p.broken()
			p.session.end(err)
		}
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-p.session.ctx.Done():
		return errClosed
	}
}
