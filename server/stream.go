package server

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"errand/store"
)

const (
	eventStream = "text/event-stream"
	heartbeat   = 15 * time.Second
	// A reader that takes nothing for this long is dropped. It can resume where it was.
	stalled = 30 * time.Second
)

// frames appends a commit's events to out as they go on the wire, and says whether the stream ends with them.
type frames func(out []byte, e *store.Entry) (_ []byte, last bool)

// buffers are borrowed for one write, so that an idle stream holds none.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Streams is how many event streams are open.
func (s *Server) Streams() int { return int(s.streams.Load()) }

func (s *Server) roomForStream() error {
	if s.Streams() >= s.cfg.MaxStreams {
		return huma.Error503ServiceUnavailable(fmt.Sprintf("%d event streams are open, which is the limit (--max-streams)", s.cfg.MaxStreams))
	}
	return nil
}

// stream sends first, and then whatever lies past the cursor, until the frames end or the request does. It closes the cursor.
// A failure just ends the reply: the client resumes, which is the normal path.
func (s *Server) stream(c echo.Context, status int, cursor *store.Cursor, first []byte, frame frames) {
	defer cursor.Close()
	s.streams.Add(1)
	defer s.streams.Add(-1)

	ctx, w := c.Request().Context(), c.Response()
	h, control := w.Header(), http.NewResponseController(w.Writer)
	h["Content-Type"], h["Cache-Control"], h["X-Accel-Buffering"] = []string{eventStream}, []string{"no-store, no-transform"}, []string{"no"}
	w.WriteHeader(status)

	var renewed time.Time
	send := func(out []byte, flush bool) bool {
		// Moving the deadline costs a timer, so it is not moved for every write.
		if now := time.Now(); now.Sub(renewed) > time.Second {
			renewed = now
			_ = control.SetWriteDeadline(now.Add(stalled)) // without deadlines, only a test's recorder is left
		}
		_, err := w.Write(out)
		return err == nil && (!flush || control.Flush() == nil)
	}
	if first != nil && !send(first, true) {
		return
	}
	quiet := time.NewTicker(heartbeat)
	defer quiet.Stop()
	for {
		entries, err := cursor.Read(ctx)
		if err != nil || ctx.Err() != nil {
			return
		}
		if len(entries) > 0 {
			buffer, last := buffers.Get().(*[]byte), false
			out := (*buffer)[:0]
			for _, e := range entries {
				out, last = frame(out, e)
			}
			// The last write is left to go out with the end of the reply.
			sent := send(out, !last)
			*buffer = out
			if buffers.Put(buffer); last || !sent {
				return
			}
			continue
		}
		select {
		case <-cursor.Wake():
		case <-ctx.Done():
		case <-quiet.C:
			if !send([]byte(": still here\n\n"), true) {
				return
			}
		}
	}
}
