package server

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"

	"errand/agent"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/permissions/accounts"
	"errand/store"
)

// Resume is the input that says where a stream starts.
type Resume struct {
	After string `header:"Last-Event-ID" doc:"The id of the last event that was received"`
}

func (r Resume) unknown() error {
	return accounts.Invalid("Last-Event-ID is %q, which is not the id of an event on this stream", r.After)
}

// appendEvent frames a journal line after its id. It returns the line's type too.
func appendEvent(out, line []byte) (_, kind []byte) {
	kind = journal.Type(line)
	out = append(append(out, "\nevent: "...), kind...)
	return append(append(append(out, "\ndata: "...), line...), '\n'), kind
}

// taskStream numbers a task's events by their seq, and leaves out those up to after.
type taskStream struct{ after int }

func (s taskStream) frames(out []byte, e *store.Entry) ([]byte, bool) {
	var kind []byte
	seq := e.Seq
	for line := range bytes.Lines(e.Events) {
		if seq > s.after {
			out, kind = appendEvent(strconv.AppendInt(append(out, "id: "...), int64(seq), 10), line)
		}
		seq++
	}
	return out, string(kind) == machine.TaskFinished
}

// ownerStream gives the id POS to a commit's last event and POS.N to the Nth before that, so that a client can resume within one.
type ownerStream struct {
	pos  int64
	seen int
}

func (s ownerStream) frames(out []byte, e *store.Entry) ([]byte, bool) {
	n, last := 0, e.End()-e.Seq+1
	for line := range bytes.Lines(e.Events) {
		if n++; e.Pos == s.pos && n <= s.seen {
			continue
		}
		if out = strconv.AppendInt(append(out, "id: "...), e.Pos, 10); n < last {
			out = strconv.AppendInt(append(out, '.'), int64(n), 10)
		}
		out, _ = appendEvent(out, line)
	}
	return out, false
}

// reachable leaves out the commits of tasks that a confined token may not see.
func reachable(ctx context.Context, a *agent.Agent, frame frames) frames {
	if agent.Confined(ctx) == "" {
		return frame
	}
	return func(out []byte, e *store.Entry) ([]byte, bool) {
		var first struct{ Task string }
		err := json.NewDecoder(bytes.NewReader(e.Events)).Decode(&first)
		if err == nil {
			_, err = a.Visible(ctx, caller(ctx).Name, first.Task)
		}
		if err != nil {
			return out, false
		}
		return frame(out, e)
	}
}

func (s *Server) eventContent() map[string]*huma.MediaType {
	text := &huma.Schema{Type: huma.TypeString}
	data := &huma.Schema{Type: huma.TypeString, Extensions: map[string]any{
		"contentMediaType": "application/json", "contentSchema": jsonOf[machine.Event](s.api).Schema,
	}}
	item := &huma.Schema{Type: huma.TypeObject, Properties: map[string]*huma.Schema{"id": text, "event": text, "data": data}}
	return map[string]*huma.MediaType{eventStream: {Schema: &huma.Schema{Type: huma.TypeArray, Items: item}}}
}

func (s *Server) eventRoutes(a *agent.Agent) {
	streamed := func(op *huma.Operation) {
		op.Responses = map[string]*huma.Response{"200": {Description: "Server-sent events", Content: s.eventContent()}}
	}

	handle(s.api, "GET /api/tasks/{id}/events", "Follow a task", func(ctx context.Context, in *struct {
		ByID
		Resume
	}) (*huma.StreamResponse, error) {
		row, err := a.Visible(ctx, caller(ctx).Name, in.ID)
		if err != nil {
			return nil, err
		}
		after := 0
		if in.After != "" {
			last, err := a.DB.LastEntry(ctx, row.N)
			if err != nil {
				return nil, err
			}
			_, ended := taskStream{}.frames(nil, &last)
			if after, err = strconv.Atoi(in.After); err != nil || after < 0 || after > last.End() && !ended {
				return nil, in.unknown()
			} else if ended && after >= last.End() {
				return &huma.StreamResponse{Body: func(c huma.Context) { c.SetStatus(http.StatusNoContent) }}, nil
			}
		}
		return &huma.StreamResponse{Body: func(c huma.Context) {
			s.stream(humaecho.UnwrapV4(c), http.StatusOK, a.DB.FollowTask(row.ID, after), []byte{}, taskStream{after}.frames)
		}}, s.roomForStream()
	}, streamed, func(op *huma.Operation) {
		op.Responses["204"] = &huma.Response{Description: "The task has ended, and nothing follows that id"}
	})

	handle(s.api, "GET /api/events", "Follow all my tasks", func(ctx context.Context, in *Resume) (*huma.StreamResponse, error) {
		latest, err := a.DB.Position(ctx)
		if err != nil {
			return nil, err
		}
		// A client that is given no event must still have a place to resume from.
		pos, seen, first := latest, 0, fmt.Appendf(nil, "id: %d\n\n", latest)
		if in.After != "" {
			commit, within, partly := strings.Cut(in.After, ".")
			if pos, err = strconv.ParseInt(commit, 10, 64); err == nil && partly {
				seen, err = strconv.Atoi(within)
			}
			if first = first[:0]; err != nil || pos < 0 || pos > latest || partly && seen < 1 {
				return nil, in.unknown()
			}
		}
		return &huma.StreamResponse{Body: func(c huma.Context) {
			cursor := a.DB.FollowOwner(caller(ctx).Name, pos-int64(min(seen, 1)))
			// A limited token sees few of its owner's tasks, and must not keep them from being told of the rest.
			cursor.Unattended.Store(agent.Confined(ctx) != "")
			s.stream(humaecho.UnwrapV4(c), http.StatusOK, cursor, first, reachable(ctx, a, ownerStream{pos, seen}.frames))
		}}, s.roomForStream()
	}, streamed, func(op *huma.Operation) { op.Description = "Starts from now, unless it is given an id." })
}
