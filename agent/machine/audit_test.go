package machine_test

import (
	"reflect"
	"slices"
	"strings"

	. "errand/agent/machine"
	"errand/agent/plan"
	"errand/tools"
)

// audit holds the invariants. It keeps its own books from the events and from what the world did,
// so that a fault in the machine's state cannot hide itself.
type audit struct {
	fold    State
	request Request

	proposed, approved *Event
	// seenHash is that of the plan put to a person, and agreed says that they approved it.
	seenHash string
	agreed   bool

	open    map[string]*Event
	verdict map[Ref]Checked
	flying  map[Ref]*Event
	books
	wrote, stopping, over bool
}

// books are kept for one approved plan.
type books struct {
	ended   map[Ref]bool
	allowed map[Ref]bool
	// happened has the once calls that may have taken effect, until a person says to retry. unsure has those of no known outcome.
	happened, unsure map[Ref]bool
	failed           bool
}

func newBooks() books {
	return books{ended: map[Ref]bool{}, allowed: map[Ref]bool{}, happened: map[Ref]bool{}, unsure: map[Ref]bool{}}
}

func newAudit() audit {
	return audit{open: map[string]*Event{}, verdict: map[Ref]Checked{}, flying: map[Ref]*Event{}, books: newBooks()}
}

func (a *audit) checked(in Checked) { a.verdict[in.Ref] = in }

func (a *audit) returned(in Result) {
	if start := a.flying[in.Ref]; start != nil && start.Seq == in.Claim {
		a.happened[in.Ref] = a.happened[in.Ref] && !in.NeverBegan
		a.unsure[in.Ref] = a.happened[in.Ref] && (in.Transient || len(in.Stops) > 0)
	}
}

func (a *audit) commit(w *world, events []*Event, effects []Effect) {
	var starts []Effect
	for _, e := range events {
		require(e.Seq == a.fold.Seq+1 && !a.over, "%s is out of place", describe(e))
		a.fold.Apply(e)
		if !strings.HasSuffix(e.Type, Started) || e.Ref == (Ref{}) {
			a.event(e)
		} else if a.start(w, e); e.Tool != AgentTool {
			a.wrote = a.wrote || writes(e)
			a.flying[e.Ref], starts = e, append(starts, Effect{Ref: e.Ref, Claim: e.Seq})
		}
	}
	clear(a.verdict)
	require(slices.Equal(starts, slices.DeleteFunc(slices.Clone(effects), func(e Effect) bool { return e.Interrupt })), "the effects are not the calls that were journalled")
	require(reflect.DeepEqual(a.fold, w.Folded()), "the fold of the journal differs from the live state")
	require(w.Wrote == a.wrote, "the task misreports whether it changed anything")
	if w.Status() == Running || w.Status() == Planning {
		require(w.hold || w.Wake().After(w.now), "the task asks for a tick at %s, which has passed, so none will come", w.Wake())
	}
}

func (a *audit) event(e *Event) {
	if e.Kind != KindQuestion && !Passing(e.Type) {
		delete(a.flying, e.Ref)
	}
	switch e.Type {
	case TaskCreated:
		a.request = *e.Request
	case PlanProposed:
		require(len(a.flying) == 0, "a plan was proposed while calls were in flight")
		a.proposed, a.agreed = e, false
	case PlanApproved:
		a.approval(e)
	case DecisionOpened:
		require(!a.stopping, "a decision opened in a task that is stopping")
		if a.open[e.Decision] = e; e.Kind == KindPlan {
			a.seenHash = e.PlanHash
		}
	case DecisionClosed:
		a.closed(e)
	case TaskStopping:
		a.stopping = true
	case TaskFinished:
		a.finished(e)
	default:
		if strings.HasSuffix(e.Type, Finished) {
			require(!a.ended[e.Ref] || e.Step == "", "%s ended twice", name(e.Ref))
			require(e.Status == Succeeded || e.Error+e.Reason != "", "%s does not say why", describe(e))
			a.ended[e.Ref], a.failed = true, a.failed || e.OnError != ""
		}
		for ref, unsure := range a.unsure {
			if unsure && e.Type == StepFinished && ref.Step == e.Step {
				require(a.fold.Step(e.Step).MayHaveHappened, "%s may have happened, and its step does not say so", name(ref))
			}
		}
	}
}

func (a *audit) approval(e *Event) {
	p := a.proposed
	writes := slices.ContainsFunc(p.Terms, func(t Terms) bool { return t.Effect.Writes() })
	onlyLooks := a.approved != nil && !slices.ContainsFunc(p.Terms, func(t Terms) bool { return !t.Harmless })
	inAdvance := a.request.Approve == ApproveAll || a.request.Approve == ApproveReads && !writes
	require(e.PlanHash == p.PlanHash, "another plan was approved than the one proposed")
	require(a.agreed && a.seenHash == e.PlanHash || (inAdvance || onlyLooks) && (p.Author == Supplied || p.Author == Planner), "nobody approved plan %s", e.PlanHash)
	ended := a.ended
	a.approved, a.books = p, newBooks()
	for ref := range ended {
		a.ended[ref] = a.index(ref.Step) < 0
	}
}

func (a *audit) index(id string) int {
	return slices.IndexFunc(a.approved.Plan.Steps, func(s plan.Step) bool { return s.ID == id })
}

func (a *audit) closed(e *Event) {
	require(a.open[e.Decision] != nil, "decision %s closed twice", e.Decision)
	delete(a.open, e.Decision)
	switch e.Choice {
	case "approve":
		a.agreed = true
	case "allow", "always":
		a.allowed[e.Ref] = true
	case "allow_step":
		a.allowed[Ref{Step: e.Step}] = true
	case "retry":
		a.happened[e.Ref], a.unsure[e.Ref] = false, false
	case "done":
		a.unsure[e.Ref] = false
	}
}

func (a *audit) start(w *world, e *Event) {
	who := name(e.Ref)
	require(len(a.open) == 0 && !a.stopping && !w.hold, "%s started while the task was held", who)
	require(a.flying[e.Ref] == nil && !a.ended[e.Ref] && !a.ended[Ref{Step: e.Step}], "%s started again", who)
	require(len(a.flying) < 8, "%s is the ninth call at once", who)
	if !e.IsModel() {
		v, asked := a.verdict[e.Ref]
		require(asked && v.Error+v.Skip+v.Outdated == "" && len(e.Verdicts) > 0, "%s started without a verdict", who)
		require(len(v.Stops) == 0 || a.allowed[e.Ref] || a.allowed[Ref{Step: e.Step}], "%s started without permission", who)
		delete(a.verdict, e.Ref)
	}
	if e.Effect == tools.Once && e.Tool != AgentTool {
		require(!a.happened[e.Ref], "the once call %s started twice, and no person said so", who)
		a.happened[e.Ref], a.unsure[e.Ref] = true, true
	}
	for _, other := range a.flying {
		clash := writes(e) && other.Effect != tools.Pure || writes(other) && e.Effect != tools.Pure
		require(!clash, "%s started while %s was in flight", who, name(other.Ref))
	}
	if e.Step != "" {
		require(a.approved != nil && a.approved == a.proposed && a.index(e.Step) >= 0, "%s is in no approved plan", who)
		require(!a.failed, "%s started after a failure", who)
		a.order(e)
	}
}

func writes(start *Event) bool { return !start.IsModel() && start.Effect.Writes() }

func (a *audit) order(e *Event) {
	i := a.index(e.Step)
	own := a.approved.Terms[i]
	waits := slices.Clone(own.After)
	for j, earlier := range a.approved.Terms[:i] {
		if own.Effect.Writes() || own.Effect == tools.Read && earlier.Effect.Writes() {
			waits = append(waits, a.approved.Plan.Steps[j].ID)
		}
	}
	for _, id := range waits {
		require(a.ended[Ref{Step: id}], "%s started before step %s had ended", name(e.Ref), id)
	}
	require(!own.Effect.Writes() || e.Item <= 1 || a.ended[Ref{Step: e.Step, Item: e.Item - 1}], "%s started before the item ahead of it had ended", name(e.Ref))
}

func (a *audit) finished(e *Event) {
	a.over = true
	require(len(a.open)+len(a.flying) == 0, "the task ended with a decision open or a call in flight")
	require(e.Status != Failed || e.Error != "", "the task failed without saying why")
	require(e.Status != Succeeded || !a.failed && !a.stopping, "the task succeeded after a failure or a stop")
	if a.approved == nil {
		return
	}
	for _, step := range a.approved.Plan.Steps {
		require(a.ended[Ref{Step: step.ID}], "the task ended before step %s", step.ID)
		notRun := strings.HasPrefix(a.fold.Step(step.ID).Reason, "not run")
		require(e.Status != Succeeded || !notRun || a.approved.Plan.Schedule != "", "the task succeeded without step %s", step.ID)
	}
}
