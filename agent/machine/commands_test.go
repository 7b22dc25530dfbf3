package machine_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	. "errand/agent/machine"
	"errand/tools"
)

// do runs a command of a scenario and returns what came of it. testdata/README lists the commands.
func (w *world) do(command string) string {
	w.shown.Reset()
	first, rest, _ := strings.Cut(command, "\n")
	steps, c := slices.Collect(strings.Lines(rest)), parse(first)
	switch c.word(0) {
	case "create":
		w.create(c, steps)
	case "gate":
		w.gate[c.word(1)] = c.word(2)
		return ""
	case "full":
		w.full = true
		return ""
	case "room":
		w.full = false
		w.advance(Tick{})
	case "tired":
		w.tired = true
		return ""
	case "hold":
		w.hold = true
		return ""
	case "wait":
		w.wait(must(time.ParseDuration(c.word(1))))
	case "restart":
		w.restart(c.duration("down", 0))
	case "succeed", "fail", "reply":
		w.finish(c, steps)
	case "decide":
		w.decide(c, steps)
	default:
		w.advance(w.input(c))
	}
	fmt.Fprint(&w.shown, "status ", w.Status())
	if in := w.Wake().Sub(w.now); in > 0 && in < time.Hour {
		fmt.Fprint(&w.shown, " wake=", in)
	}
	return w.shown.String() + "\n"
}

func (w *world) input(c words) Input {
	switch c.word(0) {
	case "cancel":
		return Cancel{By: "ann"}
	case "doom":
		return Fail{Error: "its blocker failed"}
	case "amend":
		return Amend{Priority: c.number("priority", 1)}
	case "print":
		ref := parseRef(c.word(1))
		return Printed{Ref: ref, Claim: w.claims[ref], Type: StepOutput, Text: "text"}
	case "ask":
		ref := parseRef(c.word(1))
		return Asked{Ref: ref, Claim: w.claims[ref], Text: "Which one?"}
	case "claim":
		return Claim{Lease{Agent: c.word(1), Proof: c.word(1), Until: w.now.Add(time.Minute)}}
	case "renew":
		return Renew{Proof: c.word(1), Until: w.now.Add(time.Minute)}
	case "complete":
		return Complete{Proof: c.word(1), Status: Status(c.word(2)), Answer: "a report"}
	}
	panic("there is no command " + c.word(0))
}

func (w *world) create(c words, steps []string) {
	in := Create{ID: "t", Request: Request{
		Approve: Approve(c.value("approve")), Routine: c.value("routine"), Claimable: c.has("claimable"),
		Limits: Limits{Time: c.duration("time", 2*time.Hour), Tokens: c.number("tokens", 500_000), Revisions: c.number("revisions", 3), Value: c.number("value", 1<<20)},
	}}
	if len(steps) > 0 {
		in.Proposal = proposal(steps, Supplied)
		in.Proposal.Plan.Schedule = c.value("schedule")
	}
	w.advance(in)
}

func (w *world) finish(c words, steps []string) {
	ref := parseRef(c.word(1))
	in := Result{Ref: ref, Claim: c.number("claim", w.claims[ref])}
	switch c.word(0) {
	case "succeed":
		in.Output.JSON = []byte(`{"ok":true}`)
	case "fail":
		in.Error, in.NeverBegan, in.RetryAfter = "it broke", c.has("never-began"), c.duration("retry-after", 0)
		in.Transient = c.has("transient") || in.NeverBegan || in.RetryAfter > 0
		if c.has("redirect") {
			in.Stops = []Stop{{Kind: StopTarget, Need: tools.Need{Action: "read", Resource: "elsewhere"}, Message: "the plan did not name elsewhere"}}
		}
	case "reply":
		in.Reply, in.Usage = &Reply{Text: "an answer"}, &Usage{Input: 90, Output: 10}
		for _, call := range c[2:] {
			tool, args, _ := strings.Cut(call, ":")
			in.Reply.Calls = append(in.Reply.Calls, Action{Name: tool, Args: cmp.Or(args, strings.Join(steps, "")), Reads: tool == "read"})
		}
	}
	w.audit.returned(in)
	w.advance(in)
}

// decide answers the decision about a call or, with none named, the oldest.
func (w *world) decide(c words, steps []string) {
	in := Decide{ID: "t-1", Choice: c.word(1), Text: c.value("text"), By: "ann"}
	if i := slices.IndexFunc(w.Decisions, func(d *Decision) bool { return cmp.Or(c.value("of"), name(d.Ref)) == name(d.Ref) }); i >= 0 {
		in.ID = w.Decisions[i].ID
	}
	if len(steps) > 0 || c.has("empty") {
		in.Proposal = proposal(steps, Edited)
	}
	if c.has("changed") {
		in.Outdated, in.Proposal.Author = "a tool has changed", Reopened
	}
	w.advance(in)
}

// control reads a model's call of a function that steers its loop.
func control(c *Call, args string) Checked {
	in := Checked{Ref: c.Ref, Tool: c.Tool}
	switch {
	case args == "invalid":
		in.Error = "its arguments are invalid"
	case c.Tool == AskUser:
		in.Question = "Which one?"
	case c.Tool == ProposePlan:
		in.Proposal = proposal(slices.Collect(strings.Lines(args)), Planner)
	default:
		in.Ending = &Ending{Success: args != "false", Text: "a summary"}
	}
	return in
}
