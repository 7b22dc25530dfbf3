package agent

import (
	"cmp"
	"context"
	"slices"
	"time"

	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/plan"
	"errand/tools"
	"errand/tools/undo"
)

// Task is a task as clients see it.
type Task struct {
	ID           string         `json:"id"`
	Goal         string         `json:"goal"`
	Status       machine.Status `json:"status" enum:"queued,planning,waiting,running,succeeded,failed,cancelled"`
	Conversation string         `json:"conversation"`
	Workspace    string         `json:"workspace"`
	Owner        string         `json:"owner"`
	Created      time.Time      `json:"created"`
	Finished     time.Time      `json:"finished,omitzero"`
	Today        string         `json:"today,omitempty" doc:"The day that its plan calls today"`
	Seq          int            `json:"seq" doc:"The last event that this reflects"`

	Plan      *plan.Plan  `json:"plan" doc:"The latest plan, with the finished steps of earlier ones"`
	PlanHash  string      `json:"plan_hash"`
	Revision  int         `json:"revision"`
	Replaces  []plan.Step `json:"replaces,omitempty" doc:"The steps that a waiting revision would replace"`
	Steps     []Step      `json:"steps" nullable:"false"`
	Decisions []Decision  `json:"decisions" nullable:"false" doc:"The open ones"`

	Answer     string        `json:"answer"`
	AnswerHTML string        `json:"answer_html,omitempty" doc:"The answer, rendered and sanitised"`
	Error      string        `json:"error"`
	Reason     string        `json:"reason,omitempty"`
	Notes      []string      `json:"notes,omitempty" doc:"What was left out of the model's prompts"`
	Reasoned   bool          `json:"reasoned,omitempty" doc:"Whether its events hold a model's thoughts or looks"`
	Changed    bool          `json:"changed" doc:"Whether any call that writes was made. If not, nothing was changed, whatever the answer says"`
	Files      []undo.File   `json:"files" nullable:"false"`
	Usage      machine.Usage `json:"usage"`

	Attachments    []string       `json:"attachments,omitempty"`
	Inputs         map[string]any `json:"inputs,omitempty"`
	Priority       int            `json:"priority"`
	BlockedBy      []string       `json:"blocked_by,omitempty"`
	DiscoveredFrom string         `json:"discovered_from,omitempty"`
	Routine        string         `json:"routine,omitempty"`
	Undoes         string         `json:"undoes,omitempty"`
	Claimable      bool           `json:"claimable,omitempty"`
	Agent          string         `json:"agent,omitempty" doc:"The outside agent that claimed it"`
	LeaseUntil     time.Time      `json:"lease_until,omitzero"`
	Claim          string         `json:"claim,omitempty" doc:"Given once, to the agent that claims the task"`
}

// Step is a step as clients see it.
type Step struct {
	ID       string         `json:"id"`
	Title    string         `json:"title,omitempty"`
	Tool     string         `json:"tool"`
	Status   machine.Status `json:"status" enum:"pending,running,waiting,succeeded,failed,skipped,cancelled"`
	Attempts int            `json:"attempts" doc:"The most that any of its calls took"`
	Error    string         `json:"error"`
	Reason   string         `json:"reason"`
	machine.Terms
	Stage           int       `json:"stage" doc:"Steps of one stage can run together"`
	Items           *Items    `json:"items,omitempty"`
	Started         time.Time `json:"started,omitzero"`
	Ended           time.Time `json:"ended,omitzero"`
	RetryAt         time.Time `json:"retry_at,omitzero"`
	MayHaveHappened bool      `json:"may_have_happened,omitempty"`
	Replaced        bool      `json:"replaced,omitempty" doc:"It failed, and a revision made up for it"`
	Kept            bool      `json:"kept,omitempty" doc:"It ended before the latest plan was proposed"`
}

// Items counts those of a for_each.
type Items struct {
	Total  int `json:"total"`
	Done   int `json:"done"`
	Failed int `json:"failed"`
}

// View describes a task.
func (a *Agent) View(ctx context.Context, t *journal.Task) (v Task, err error) {
	r := &t.Request
	v = Task{
		ID: t.ID, Goal: t.Goal, Status: t.Status(), Conversation: r.Conversation, Workspace: r.Workspace, Owner: r.User, Created: t.Created,
		Seq: t.Seq, Steps: []Step{}, Changed: t.Wrote, Files: []undo.File{}, Usage: t.Usage, Notes: notes(t), Attachments: r.Attachments,
		Inputs: r.Inputs, Priority: r.Priority, BlockedBy: r.BlockedBy, DiscoveredFrom: r.DiscoveredFrom, Routine: r.Routine, Undoes: r.Undoes,
		Claimable: r.Claimable, Reasoned: reasoned(t),
	}
	if end := t.Result; end != nil {
		v.Finished, v.Answer, v.Error, v.Reason = end.Time, end.Answer, end.Error, end.Reason
	}
	if zone, err := a.Gate.Zone(r.Zone); err == nil && !t.Began.IsZero() {
		v.Today = t.Now(zone).Format(time.DateOnly)
	}
	if t.Lease != nil {
		v.Agent, v.LeaseUntil = t.Lease.Agent, t.Lease.Until
	}
	if p, steps := shownPlan(t); p != nil {
		v.Plan, v.PlanHash, v.Revision, v.Steps = wholePlan(p, steps), p.Hash, p.Revision, viewSteps(t, p, steps)
		if p == t.Pending {
			v.Replaces = replaced(t)
		}
	}
	if t.Wrote {
		files, err := a.Undo.Files(ctx, t.ID)
		if err != nil {
			return v, err
		}
		v.Files = append(v.Files, files...)
	}
	v.Decisions, err = a.Decisions(ctx, t)
	return v, err
}

// shownPlan is the plan that waits, or else the one that ran, or else the last that was proposed.
func shownPlan(t *journal.Task) (*machine.Proposal, []*machine.Step) {
	if t.Latest == nil || t.Approved != nil && (t.Pending == nil || t.Result != nil) {
		return t.Approved, t.Steps
	}
	return t.Latest, t.Merged(t.Latest)
}

// wholePlan is a plan that could be run again: it leaves out the failed steps that were replaced.
func wholePlan(p *machine.Proposal, steps []*machine.Step) *plan.Plan {
	whole := *p.Plan
	whole.Steps = make([]plan.Step, 0, len(steps))
	for _, st := range steps {
		if st.Proposal == p || st.Stays() {
			whole.Steps = append(whole.Steps, *st.Step)
		}
	}
	return &whole
}

func replaced(t *journal.Task) (steps []plan.Step) {
	if t.Approved == nil && t.Earlier != nil {
		return t.Earlier.Plan.Steps
	}
	for _, st := range t.Unfinished() {
		steps = append(steps, *st.Step)
	}
	return steps
}

func viewSteps(t *journal.Task, p *machine.Proposal, steps []*machine.Step) []Step {
	views, stages := make([]Step, len(steps)), make(map[string]int, len(steps))
	last, lastWrite := 0, 0
	for i, st := range steps {
		v := &views[i]
		*v = Step{
			ID: st.ID, Title: st.Title, Tool: st.Tool, Status: st.Status, Error: st.Error, Reason: st.Reason, Terms: *st.Terms, Stage: 1,
			Started: st.Started, Ended: st.Ended, MayHaveHappened: st.MayHaveHappened, Replaced: st.Replaced, Kept: st.Proposal != p,
		}
		for _, id := range st.After {
			v.Stage = max(v.Stage, stages[id]+1)
		}
		if st.Effect.Writes() {
			v.Stage, lastWrite = last+1, last+1
		} else if st.Effect == tools.Read {
			v.Stage = max(v.Stage, lastWrite+1)
		}
		stages[st.ID], last = v.Stage, max(last, v.Stage)
		v.progress(t, st)
	}
	return views
}

func (v *Step) progress(t *journal.Task, st *machine.Step) {
	for _, c := range st.Calls {
		if v.Attempts = max(v.Attempts, c.Attempt); !st.Status.Ended() && !c.Status.Ended() && c.Error != "" {
			v.Error, v.RetryAt = c.Error, c.RetryAt
		}
	}
	if st.Expanded {
		failed := st.Count(machine.Failed)
		v.Items = &Items{Total: len(st.Calls), Done: st.Count(machine.Succeeded) + st.Count(machine.Skipped) + failed, Failed: failed}
	}
	switch {
	case st.Status.Ended():
	case t.Result != nil: // its plan was never approved
		v.Status, v.Reason = machine.Cancelled, "not run: "+cmp.Or(t.Result.Reason, "the task ended before its plan was approved")
	case slices.ContainsFunc(t.Decisions, func(d *machine.Decision) bool { return d.Step == st.ID }):
		v.Status = machine.Waiting
	}
}

func notes(t *journal.Task) (notes []string) {
	for turn := range t.AllTurns() {
		if turn.Note != "" {
			notes = machine.Union(notes, []string{turn.Note})
		}
	}
	return notes
}

func reasoned(t *journal.Task) bool {
	for turn := range t.AllTurns() {
		looks := slices.ContainsFunc(turn.Calls, func(c *machine.Call) bool { return !machine.IsControl(c.Tool) })
		if r := turn.Reply; looks || r != nil && (r.Reasoning != "" || r.Text != "" && len(r.Calls) > 0) {
			return true
		}
	}
	return false
}
