package telemetry

import (
	"context"
	"fmt"
	"io"
	"log/slog"

	"errand/agent/journal"
	"errand/agent/machine"
)

// LogTo sets up the process's log.
func LogTo(w io.Writer, level, format string) error {
	var least slog.Level
	if least.UnmarshalText([]byte(level)) != nil {
		return fmt.Errorf("--log-level is %q: use debug, info, warn or error", level)
	}
	switch options := (&slog.HandlerOptions{Level: least}); format {
	case "text":
		slog.SetDefault(slog.New(slog.NewTextHandler(w, options)))
	case "json":
		slog.SetDefault(slog.New(slog.NewJSONHandler(w, options)))
	default:
		return fmt.Errorf("--log-format is %q: use text or json", format)
	}
	return nil
}

// logEvents leaves out errors and reasons, which can quote content. The journal has them, under the same task and seq.
func logEvents(t *journal.Task, events []machine.Event) {
	ctx, log := context.Background(), slog.Default()
	for i := range events {
		e := &events[i]
		if level := levelOf(e); log.Enabled(ctx, level) && !machine.Passing(e.Type) {
			log.LogAttrs(ctx, level, e.Type, describe(t, e)...)
		}
	}
}

func levelOf(e *machine.Event) slog.Level {
	switch {
	case e.Type == machine.TaskFinished && e.Status == machine.Failed, e.Type == machine.DecisionOpened && e.Kind == machine.KindUnknown:
		return slog.LevelWarn
	case e.Type == machine.TaskFinished, e.Type == machine.TaskRestarted:
		return slog.LevelInfo
	}
	return slog.LevelDebug
}

func describe(t *journal.Task, e *machine.Event) []slog.Attr {
	attrs := append(make([]slog.Attr, 0, 10), slog.String("task", t.ID), slog.Int("seq", e.Seq))
	text := func(key, value string) {
		if value != "" {
			attrs = append(attrs, slog.String(key, value))
		}
	}
	count := func(key string, value int) {
		if value != 0 {
			attrs = append(attrs, slog.Int(key, value))
		}
	}
	text("step", e.Step)
	count("item", e.Item)
	count("turn", e.Turn)
	count("attempt", e.Attempt)
	if c := t.Call(e.Ref); c != nil && c.Attempt > 0 {
		text("tool", c.Tool)
	}
	text("status", string(e.Status))
	text("kind", e.Kind)
	text("choice", e.Choice)
	text("by", e.By)
	if e.Type == machine.TaskFinished {
		if t.Failure != nil {
			text("step", t.Failure.ID)
		}
		text("user", t.Request.User)
		count("steps", len(t.Steps))
		count("tokens", t.Usage.Total())
		count("running_ms", int(t.Used.Milliseconds()))
	}
	return attrs
}
