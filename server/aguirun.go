package server

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"errand/agent"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/server/chattext"
)

// run words a task as AG-UI events. A run must close whatever it opens, even if the task is only interrupted.
type run struct {
	chat
	ctx        context.Context
	task       *journal.Task
	thread, id string
	steps      []string // that are open
	reasoning  string   // the open message's id
}

func appendEventOf(out []byte, kind string, fields object) []byte {
	fields["type"] = kind
	return appendData(out, fields)
}

func (r *run) start() []byte {
	return appendEventOf(nil, "RUN_STARTED", object{"threadId": r.thread, "runId": r.id})
}

// name is the id of a message or a call that stems from one event.
func (r *run) name(kind string, seq int) string { return fmt.Sprint(r.task.ID, "-", seq, "-", kind) }

func (r *run) event(out []byte, e *machine.Event) []byte {
	switch e.Type {
	case machine.ThoughtDelta, machine.AnswerDelta:
		return r.reason(out, e)
	case machine.StepOutput:
		return out
	}
	out = r.closeReasoning(out)
	if open := slices.Contains(r.steps, e.Step); !open && (e.Type == "step"+machine.Started || e.Type == machine.StepFinished) {
		r.steps = append(r.steps, e.Step)
		out = appendEventOf(out, "STEP_STARTED", object{"stepName": e.Step})
	}
	// A call is told once it has ended. An app would take one without a result as its own to make.
	if c := r.task.Call(e.Ref); c != nil && c.Attempt > 0 && e.Status.Ended() && !c.IsModel() && !machine.IsControl(c.Tool) {
		id := r.name("call", e.Seq)
		result, _ := journal.Marshal(object{"status": e.Status, "output": e.Output, "error": e.Error}) // they have been journalled
		out = appendEventOf(out, "TOOL_CALL_START", object{"toolCallId": id, "toolCallName": c.Tool})
		out = appendEventOf(out, "TOOL_CALL_ARGS", object{"toolCallId": id, "delta": cmp.Or(string(c.Args.JSON), "{}")})
		out = appendEventOf(out, "TOOL_CALL_END", object{"toolCallId": id})
		out = appendEventOf(out, "TOOL_CALL_RESULT", object{"toolCallId": id, "messageId": r.name("result", e.Seq), "role": "tool", "content": string(result)})
	}
	if e.Type == machine.StepFinished {
		r.steps = slices.DeleteFunc(r.steps, func(step string) bool { return step == e.Step })
		out = appendEventOf(out, "STEP_FINISHED", object{"stepName": e.Step})
	}
	return out
}

func (r *run) reason(out []byte, e *machine.Event) []byte {
	text := progress(e)
	if r.reasoning == "" {
		r.reasoning, text = r.name("reasoning", e.Seq), chattext.LiveOpen+text
		out = appendEventOf(out, "REASONING_START", object{"messageId": r.reasoning})
		out = appendEventOf(out, "REASONING_MESSAGE_START", object{"messageId": r.reasoning, "role": "reasoning"})
	}
	return appendEventOf(out, "REASONING_MESSAGE_CONTENT", object{"messageId": r.reasoning, "delta": text})
}

func (r *run) closeReasoning(out []byte) []byte {
	if r.reasoning == "" {
		return out
	}
	out = appendEventOf(out, "REASONING_MESSAGE_CONTENT", object{"messageId": r.reasoning, "delta": chattext.LiveClose})
	out = appendEventOf(out, "REASONING_MESSAGE_END", object{"messageId": r.reasoning})
	out, r.reasoning = appendEventOf(out, "REASONING_END", object{"messageId": r.reasoning}), ""
	return out
}

func (r *run) say(out []byte, id, text string) []byte {
	out = appendEventOf(out, "TEXT_MESSAGE_START", object{"messageId": id, "role": "assistant"})
	out = appendEventOf(out, "TEXT_MESSAGE_CONTENT", object{"messageId": id, "delta": text})
	return appendEventOf(out, "TEXT_MESSAGE_END", object{"messageId": id})
}

func (r *run) end(out []byte, err error) []byte {
	out = r.closeReasoning(out)
	for _, step := range r.steps {
		out = appendEventOf(out, "STEP_FINISHED", object{"stepName": step})
	}
	var view agent.Task
	if err == nil {
		view, err = show(r.ctx, r.agent, r.task)
	}
	if err != nil {
		return appendEventOf(out, "RUN_ERROR", object{"message": problem(err).Error()})
	}
	out = appendEventOf(out, "STATE_SNAPSHOT", object{"snapshot": object{"task": view}})
	outcome := object{"type": "success"}
	if r.task.Result == nil {
		outcome = object{"type": "interrupt", "interrupts": r.interrupts(view.Decisions)}
	} else {
		out = r.say(out, r.name("answer", view.Seq)+"-"+r.id, r.ending(r.ctx, r.task))
	}
	switch view.Status {
	case machine.Failed:
		return appendEventOf(out, "RUN_ERROR", object{"message": "the task failed", "code": "task_failed"})
	case machine.Cancelled:
		outcome = object{"type": "cancelled"}
	}
	return appendEventOf(out, "RUN_FINISHED", object{"threadId": r.thread, "runId": r.id, "outcome": outcome})
}

func (r *run) interrupts(open []agent.Decision) (interrupts []object) {
	for i, d := range open {
		reason := "confirmation"
		if d.Kind == machine.KindQuestion {
			reason = "input_required"
		}
		text, _ := chattext.Describe(&open[i], r.link(d.Task))
		fields := object{"choice": object{"type": "string", "enum": d.Choices}, "text": object{"type": "string"}, "plan": object{"type": "object"}}
		interrupts = append(interrupts, object{
			"id": d.ID, "reason": reason, "message": text, "metadata": object{"decision": d, "link": r.link(d.Task)},
			"responseSchema": object{"type": "object", "required": []string{"choice"}, "properties": fields},
		})
	}
	return interrupts
}
