package machine_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"errand/agent/journal"
	. "errand/agent/machine"
	"errand/tools"
)

// world stands in for a runner and the gate. Scenarios and the property test drive it with the same commands.
type world struct {
	State
	now  time.Time
	hold bool
	// full means that there is no place for a queued task.
	full bool
	// tired answers only one query for each input.
	tired bool
	// gate says how a call, or all of a step's, is to be answered. The default is to allow it.
	gate map[string]string
	// claims keeps the latest attempt of each call, also once it is stale.
	claims map[Ref]int

	lines []byte
	blobs journal.Blobs
	audit audit
	shown bytes.Buffer
}

func newWorld() *world {
	return &world{
		now: time.Date(2030, 1, 31, 9, 0, 0, 0, time.UTC), gate: map[string]string{}, claims: map[Ref]int{},
		blobs: journal.Blobs{}, audit: newAudit(),
	}
}

// advance does what a runner does with an input. A broken invariant panics.
func (w *world) advance(in Input) {
	var out Output
	at := Moment{Now: w.now, Jitter: 0.5, Hold: w.hold}
	apply := func(in Input) error {
		err := Next(&w.State, at, in, &out)
		for n := 0; err == nil && out.Query != nil && (n == 0 || !w.tired); n++ {
			require(n < 1000, "the machine keeps asking %+v", out.Query)
			must(0, Next(&w.State, at, w.answer(*out.Query), &out))
		}
		return err
	}
	if err := apply(in); err != nil {
		require(len(out.Events)+len(out.Effects) == 0, "a refused input had an outcome")
		fmt.Fprintln(&w.shown, "refused:", err)
	} else if w.Status() == Queued && !w.full && !w.hold {
		must(0, apply(Start{}))
	}
	lines := must(w.blobs.Encode(out.Events))
	w.lines = append(w.lines, lines...)
	w.audit.commit(w, w.decode(lines), out.Effects)
	for i := range out.Events {
		fmt.Fprintln(&w.shown, describe(&out.Events[i]))
	}
	for _, e := range out.Effects {
		verb := "interrupt"
		if !e.Interrupt {
			verb, w.claims[e.Ref] = "call", e.Claim
		}
		fmt.Fprintln(&w.shown, "effect", verb, name(e.Ref))
	}
}

func (w *world) decode(lines []byte) (events []*Event) {
	for line := range bytes.Lines(lines) {
		events = append(events, must(journal.Decode(line, func(hash string) ([]byte, error) { return w.blobs[hash], nil })))
	}
	return events
}

// restart keeps nothing but the journal.
func (w *world) restart(down time.Duration) {
	w.State, w.hold, w.now = State{}, false, w.now.Add(down)
	for _, e := range w.decode(w.lines) {
		w.Apply(e)
	}
	w.advance(Restart{})
}

// wait lets time pass, with a tick at each moment that the task asks for.
func (w *world) wait(d time.Duration) {
	until := w.now.Add(d)
	for at := w.Wake(); !at.IsZero() && !at.After(until) && at.After(w.now); at = w.Wake() {
		w.now = at
		w.advance(Tick{})
	}
	w.now = until
}

func (w *world) answer(q Query) Input {
	switch q.Kind {
	case Conclude:
		return Concluded{Answer: "the result"}
	case Reopen:
		var steps []string
		for _, st := range w.Unfinished() {
			steps = append(steps, st.Title)
		}
		return Proposed{Proposal: proposal(steps, Reopened)}
	}
	c, st := w.Call(q.Ref), w.Step(q.Step)
	if c.Turn > 0 && IsControl(c.Tool) {
		return control(c, w.Turn(c.Ref).Reply.Calls[c.Call-1].Args)
	}
	in := w.check(c, st)
	if q.Kind == Expand {
		return Expanded{Step: q.Step, Count: len(st.ForEach.([]any)), Items: Value{JSON: must(json.Marshal(st.ForEach))}, Skip: in.Skip, Error: in.Error}
	}
	w.audit.checked(in)
	return in
}

// check plays the gate. A tool is named after its effect.
func (w *world) check(c *Call, st *Step) Checked {
	in := Checked{Ref: c.Ref, Tool: c.Tool, Effect: tools.Effect(c.Tool), ToolHash: "v1", Args: Value{JSON: []byte("{}")}}
	if c.Turn == 0 {
		in.Tool, in.Effect = st.Tool, st.Effect
		if i := slices.IndexFunc(st.After, func(id string) bool { return w.Step(id).Status == Skipped }); i >= 0 {
			return Checked{Ref: c.Ref, Skip: "it needs step " + st.After[i]}
		}
	}
	key := name(c.Ref)
	if w.gate[key] == "" {
		key = c.Step
	}
	need := tools.Need{Action: in.Tool, Resource: "."}
	in.Verdicts = []Verdict{{Need: need, Effect: "allow"}}
	switch answer := w.gate[key]; {
	case in.Effect.Writes() && (st == nil || !st.Effect.Writes()):
		in.Error = "only reading was approved"
	case answer == "deny":
		in.Error, in.Verdicts[0].Effect = "a rule denies it", "deny"
	case answer == "ask":
		in.Stops, in.Verdicts[0].Effect = []Stop{{Kind: StopRule, Need: need, Message: "a rule says to ask"}}, "ask"
	case answer == "confirm":
		in.Stops = []Stop{{Kind: StopConfirm, Need: need, Message: "the plan says to confirm it"}}
	case answer == "skip" && c.Turn == 0:
		in.Skip = "its condition is false"
	case answer == "changed" && st != nil && st.Status == Pending && st.ForEach == nil:
		in.Outdated = "its tool has changed"
		delete(w.gate, key)
	}
	return in
}

func require(holds bool, format string, args ...any) {
	if !holds {
		panic(fmt.Sprintf(format, args...))
	}
}

func must[T any](v T, err error) T {
	require(err == nil, "%v", err)
	return v
}
