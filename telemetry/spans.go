package telemetry

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"errand/agent"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/model"
	"errand/tools"
)

const (
	operation    = attribute.Key("gen_ai.operation.name")
	inputTokens  = attribute.Key("gen_ai.usage.input_tokens")
	outputTokens = attribute.Key("gen_ai.usage.output_tokens")
)

// tracer holds no state for a task, which may wait for days and end on another node. The spans of a task and of
// an agent step are started afresh, with the same ids, whenever a child needs them, and are ended only once.
type tracer struct {
	provider *sdk.TracerProvider
	spans    trace.Tracer
}

func (tr *tracer) task(t *journal.Task) (context.Context, trace.Span) {
	ctx := propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{"traceparent": t.Request.Traceparent})
	return tr.spans.Start(seeded(ctx, t.ID), "invoke_agent errand", trace.WithTimestamp(t.Created),
		trace.WithAttributes(operation.String("invoke_agent"), attribute.String("gen_ai.agent.name", "errand")))
}

func (tr *tracer) agentStep(t *journal.Task, box *machine.Call) (context.Context, trace.Span) {
	ctx, _ := tr.task(t)
	return tr.spans.Start(seeded(ctx, fmt.Sprint(t.ID, "/", box.Step, "/", box.Item, "/", box.Seen)), "execute_tool "+box.Tool, trace.WithTimestamp(box.Started))
}

// observe ends the spans that outlast a call.
func (tr *tracer) observe(t *journal.Task, events []machine.Event) {
	for i := range events {
		var span trace.Span
		switch e, c := &events[i], endedCall(t, &events[i]); {
		case e.Type == machine.TaskFinished:
			_, span = tr.task(t)
			span.SetAttributes(append(ofTask(t), inputTokens.Int(t.Usage.Input), outputTokens.Int(t.Usage.Output),
				attribute.String("errand.task.status", string(e.Status)))...)
		case c != nil && c.Loop != nil:
			_, span = tr.agentStep(t, c)
			span.SetAttributes(append(ofTask(t), ofCall(t, c)...)...)
		default:
			continue
		}
		if events[i].Status == machine.Failed {
			fail(span, "failed")
		}
		span.End()
	}
}

// call implements agent.Tracer.
func (tr *tracer) call(t *journal.Task, c *machine.Call) agent.Span {
	var parent context.Context
	if box := t.Call(machine.Ref{Step: c.Step, Item: c.Item}); c.Turn > 0 && box != nil {
		parent, _ = tr.agentStep(t, box)
	} else {
		parent, _ = tr.task(t)
	}
	name := "execute_tool " + c.Tool
	if c.IsModel() {
		name = "plan"
	}
	above, attrs := trace.SpanContextFromContext(parent), append(ofTask(t), ofCall(t, c)...)
	return func(ctx context.Context) (context.Context, func(error)) {
		ctx, span := tr.spans.Start(trace.ContextWithSpanContext(ctx, above), name, trace.WithAttributes(attrs...))
		return context.WithValue(ctx, taskKey{}, attrs[:perTask]), func(err error) { end(ctx, span, err) }
	}
}

// taskKey carries a task's attributes from a call's span to those of its model requests.
type taskKey struct{}

// providerNames are the conventions' names, where they differ from ours.
var providerNames = map[string]string{"gemini": "gcp.gemini"}

func (tr *tracer) modelCall(ctx context.Context, fullName string) func(model.Reply, error) {
	provider, name, _ := strings.Cut(fullName, "/")
	attrs, _ := ctx.Value(taskKey{}).([]attribute.KeyValue)
	_, span := tr.spans.Start(ctx, "chat "+name, trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(attrs...), trace.WithAttributes(
		operation.String("chat"), attribute.String("gen_ai.provider.name", cmp.Or(providerNames[provider], provider)), attribute.String("gen_ai.request.model", name)))
	return func(reply model.Reply, err error) {
		span.SetAttributes(inputTokens.Int(reply.Usage.Input), outputTokens.Int(reply.Usage.Output))
		if reply.Finish != "" {
			span.SetAttributes(attribute.StringSlice("gen_ai.response.finish_reasons", []string{reply.Finish}))
		}
		end(ctx, span, err)
	}
}

// end gives an error's class and not its text, which can quote content.
func end(ctx context.Context, span trace.Span, err error) {
	switch _, transient := errors.AsType[*tools.TransientError](err); {
	case err == nil:
	case ctx.Err() != nil:
		fail(span, "interrupted")
	case transient:
		fail(span, "transient")
	default:
		fail(span, "failed")
	}
	span.End()
}

func fail(span trace.Span, class string) {
	span.SetAttributes(attribute.String("error.type", class))
	span.SetStatus(codes.Error, "")
}

// perTask is how many attributes ofTask gives.
const perTask = 4

func ofTask(t *journal.Task) []attribute.KeyValue {
	return []attribute.KeyValue{
		attribute.String("errand.task.id", t.ID), attribute.String("gen_ai.conversation.id", t.Request.Conversation),
		attribute.Int("errand.task.step_count", len(t.Steps)), attribute.String("errand.task.state_hash", stateHash(t)),
	}
}

func ofCall(t *journal.Task, c *machine.Call) []attribute.KeyValue {
	attrs := []attribute.KeyValue{attribute.Int("errand.attempt", c.Attempt)}
	if c.Step != "" {
		attrs = append(attrs, attribute.String("errand.step.id", c.Step))
	}
	if c.Item > 0 {
		attrs = append(attrs, attribute.Int("errand.step.item", c.Item))
	}
	if c.Turn > 0 {
		attrs = append(attrs, attribute.Int("errand.turn", c.Turn))
	}
	if c.IsModel() {
		return append(attrs, operation.String("plan"))
	}
	return append(attrs, operation.String("execute_tool"), attribute.String("gen_ai.tool.name", c.Tool),
		attribute.String("gen_ai.tool.call.id", fmt.Sprint(t.ID, "-", c.Seen)), attribute.String("errand.tool.effect", string(c.Effect)))
}

// stateHash covers the plan and how far it has come, so spans with one hash show a task that is making no progress.
func stateHash(t *journal.Task) string {
	state := append([]byte(t.ID), t.Status()...)
	if t.Latest != nil {
		state = append(state, t.Latest.Hash...)
	}
	for _, st := range t.Steps {
		state = append(state, st.Status[:2]...)
	}
	sum := sha256.Sum256(state)
	return hex.EncodeToString(sum[:8])
}
