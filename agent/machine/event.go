// Package machine is the task state machine. It has no clock, I/O or goroutine:
// time, jitter and the gate's verdicts arrive as inputs, and it answers with events and effects.
package machine

import (
	"encoding/json"
	"time"

	"errand/agent/plan"
	"errand/tools"
)

// Event types. Those of a call are its subject (step, item, model, look or call) and a verb.
const (
	TaskCreated    = "task.created"
	TaskChanged    = "task.changed"
	TaskStarted    = "task.started"
	TaskWaiting    = "task.waiting"
	TaskResumed    = "task.resumed"
	TaskRestarted  = "task.restarted"
	TaskStopping   = "task.stopping"
	TaskClaimed    = "task.claimed"
	TaskRenewed    = "task.renewed"
	TaskReleased   = "task.released"
	TaskFinished   = "task.finished"
	PlanProposed   = "plan.proposed"
	PlanApproved   = "plan.approved"
	PlanOutdated   = "plan.outdated"
	ReviewStarted  = "review.started"
	DecisionOpened = "decision.opened"
	DecisionClosed = "decision.closed"
	StepExpanded   = "step.expanded"
	StepFinished   = "step.finished"
	StepOutput     = "step.output"
	ThoughtDelta   = "thought.delta"
	AnswerDelta    = "answer.delta"

	Started  = ".started"
	Retrying = ".retrying"
	Finished = ".finished"
)

// Passing reports whether events of this type are only for watching. The fold ignores them.
func Passing(eventType string) bool {
	return eventType == StepOutput || eventType == ThoughtDelta || eventType == AnswerDelta
}

// Ref names a call within a task. All numbers count from 1.
type Ref struct {
	Step string `json:"step,omitempty"`
	Item int    `json:"item,omitempty" doc:"Which item of a for_each, from 1"`
	Turn int    `json:"turn,omitempty" doc:"Which model turn of the task, from 1"`
	Call int    `json:"call,omitempty" doc:"Which call of that turn, from 1"`
}

// IsModel reports whether the call is a model's turn.
func (r Ref) IsModel() bool { return r.Turn > 0 && r.Call == 0 }

// Event is one line of a task's journal. Seq, Task and Type come first, so that a stream can frame a line unparsed.
type Event struct {
	Seq  int       `json:"seq"`
	Task string    `json:"task"`
	Type string    `json:"type"`
	Time time.Time `json:"time"`
	Ref

	Goal    string   `json:"goal,omitempty"`
	Request *Request `json:"request,omitempty"`
	Status  Status   `json:"status,omitempty"`
	Answer  string   `json:"answer,omitempty"`
	Error   string   `json:"error,omitempty"`
	Reason  string   `json:"reason,omitempty"`
	Text    string   `json:"text,omitempty"`

	Plan     *plan.Plan `json:"plan,omitempty"`
	PlanHash string     `json:"plan_hash,omitempty"`
	Terms    []Terms    `json:"terms,omitempty"`
	Author   Author     `json:"author,omitempty"`
	Previous string     `json:"previous,omitempty"`
	Revision *int       `json:"revision,omitempty"`

	Decision string `json:"decision,omitempty"`
	Kind     string `json:"kind,omitempty"`
	Stops    []Stop `json:"stops,omitempty"`
	Choice   string `json:"choice,omitempty"`
	By       string `json:"by,omitempty"`

	Attempt         int             `json:"attempt,omitempty"`
	Tool            string          `json:"tool,omitempty"`
	ToolHash        string          `json:"tool_hash,omitempty"`
	Effect          tools.Effect    `json:"effect,omitempty"`
	Args            json.RawMessage `json:"args,omitempty"`
	Fingerprint     string          `json:"fingerprint,omitempty"`
	Verdicts        []Verdict       `json:"verdicts,omitempty"`
	Private         []string        `json:"private,omitempty"`
	Outside         bool            `json:"outside,omitempty"`
	Links           bool            `json:"links,omitempty"`
	Output          json.RawMessage `json:"output,omitempty"`
	Reply           *Reply          `json:"reply,omitempty"`
	Usage           *Usage          `json:"usage,omitempty"`
	DelayMS         *int64          `json:"delay_ms,omitempty"`
	Items           int             `json:"items,omitempty"`
	LeftOut         int             `json:"left_out,omitempty"`
	OnError         string          `json:"on_error,omitempty"`
	MayHaveHappened bool            `json:"may_have_happened,omitempty"`

	Lease *Lease `json:"lease,omitempty"`

	Cut map[string]Cut `json:"cut,omitempty" doc:"The fields that hold only a preview, and where the whole is"`
}

// Cut says where the whole of a previewed field is stored.
type Cut struct {
	Hash  string `json:"hash"`
	Bytes int    `json:"bytes"`
}

// Value is a call's arguments or output. With a Hash, JSON is only a preview.
type Value struct {
	JSON json.RawMessage
	Cut
}

// Size is the length of the whole value.
func (v Value) Size() int { return max(len(v.JSON), v.Bytes) }

func (e *Event) setArgs(v Value) {
	e.Args = v.JSON
	e.cut("args", v.Cut)
}

func (e *Event) setOutput(v Value) {
	e.Output = v.JSON
	e.cut("output", v.Cut)
}

func (e *Event) cut(field string, c Cut) {
	if c.Hash == "" {
		return
	}
	if e.Cut == nil {
		e.Cut = map[string]Cut{}
	}
	e.Cut[field] = c
}

// Verdict is what the rules said of one need.
type Verdict struct {
	tools.Need
	Effect string `json:"effect"`
	Rule   string `json:"rule,omitempty"`
}

// Usage counts a model's tokens.
type Usage struct {
	Input  int `json:"input_tokens"`
	Output int `json:"output_tokens"`
}

// Total is input and output together.
func (u Usage) Total() int { return u.Input + u.Output }

// Reply is the whole of one model turn.
type Reply struct {
	Text      string          `json:"text,omitempty"`
	Reasoning string          `json:"reasoning,omitempty"`
	Calls     []Action        `json:"calls,omitempty"`
	Opaque    json.RawMessage `json:"opaque,omitempty" doc:"What the provider wants sent back"`
}

// Action is a call that a model asked for.
type Action struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Args string `json:"args"`
	// Reads lets it run beside the turn's other reads.
	Reads bool `json:"reads,omitempty"`
}
