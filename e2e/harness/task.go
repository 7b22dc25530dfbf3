package harness

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"

	"errand/agent"
	"errand/agent/machine"
	"errand/agent/plan"
)

// Task is a task as it was last fetched. Its methods fetch it again, and return it for chaining.
type Task struct {
	agent.Task
	c *Client
}

// Plan reads a plan in YAML or JSON.
func (c *Client) Plan(text string) *plan.Plan {
	c.T.Helper()
	p, err := plan.Parse([]byte(text), 1<<30)
	if err != nil {
		c.T.Fatalf("the test's plan: %v", err)
	}
	return p
}

// TaskOf reads the task in a reply.
func (c *Client) TaskOf(r *Response) *Task {
	c.T.Helper()
	return (&Task{c: c}).take(r)
}

// Submit makes a task.
func (c *Client) Submit(body Object) *Task {
	c.T.Helper()
	return c.TaskOf(c.Call("POST /api/tasks", body).Want(http.StatusCreated))
}

// Ask makes a task from a goal, and waits until it waits or has ended.
func (c *Client) Ask(goal string) *Task {
	c.T.Helper()
	return c.Submit(Object{"goal": goal}).Wait()
}

// Run submits a plan that is approved in advance, and waits until it waits or has ended.
func (c *Client) Run(planText string) *Task {
	c.T.Helper()
	return c.Submit(Object{"plan": c.Plan(planText), "approve": true}).Wait()
}

// Task fetches a task.
func (c *Client) Task(id string) *Task {
	c.T.Helper()
	return c.TaskOf(c.Call("GET /api/tasks/"+id, nil).Want(http.StatusOK))
}

func (t *Task) take(r *Response) *Task {
	t.c.T.Helper()
	t.Task = agent.Task{}
	r.Into(&t.Task)
	return t
}

// Path is the task's place in the API.
func (t *Task) Path() string { return "/api/tasks/" + t.ID }

// Wait holds until the task is waiting or has ended.
func (t *Task) Wait() *Task {
	t.c.T.Helper()
	t.take(t.c.Call("GET "+t.Path()+"?wait=80s", nil).Want(http.StatusOK))
	if t.Status != machine.Waiting && !t.Status.Ended() {
		t.c.T.Fatalf("the task neither waits nor has ended: %s", t)
	}
	return t
}

// Is checks the task's status.
func (t *Task) Is(status machine.Status) *Task {
	t.c.T.Helper()
	if t.Status != status {
		t.c.T.Fatalf("the task is %s, want %s: %s", t.Status, status, t)
	}
	return t
}

// Decision returns the first open decision, which must be of this kind.
func (t *Task) Decision(kind string) agent.Decision {
	t.c.T.Helper()
	if len(t.Decisions) == 0 || t.Decisions[0].Kind != kind {
		t.c.T.Fatalf("the task has no open %s decision: %s", kind, t)
	}
	return t.Decisions[0]
}

// Decide answers the first open decision, which must be of this kind, and does not wait. more has its text or plan.
func (t *Task) Decide(kind, choice string, more ...Object) *Task {
	t.c.T.Helper()
	body := Object{"choice": choice}
	for _, fields := range more {
		maps.Copy(body, fields)
	}
	return t.take(t.c.Call("POST /api/decisions/"+t.Decision(kind).ID, body).Want(http.StatusOK))
}

// Approve approves the plan, and waits.
func (t *Task) Approve() *Task {
	t.c.T.Helper()
	return t.Decide("plan", "approve").Wait()
}

// Cancel cancels the task.
func (t *Task) Cancel() *Task {
	t.c.T.Helper()
	return t.take(t.c.Call("POST "+t.Path()+"/cancel", nil).Want(http.StatusOK))
}

// Step returns the latest step with this id.
func (t *Task) Step(id string) agent.Step {
	t.c.T.Helper()
	for _, step := range slices.Backward(t.Steps) {
		if step.ID == id {
			return step
		}
	}
	t.c.T.Fatalf("the task has no step %s: %s", id, t)
	return agent.Step{}
}

// Output fetches a step's whole output.
func (t *Task) Output(step string) *Response {
	t.c.T.Helper()
	return t.c.Call("GET "+t.Path()+"/steps/"+step+"/output", nil).Want(http.StatusOK)
}

func (t *Task) String() string {
	text, _ := json.Marshal(t.Task) // it came from JSON
	return string(text[:min(len(text), 6000)])
}
