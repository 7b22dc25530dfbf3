package machine

import "time"

// Approve is approval given in advance.
type Approve string

// What may be approved in advance.
const (
	ApproveNone  Approve = ""
	ApproveAll   Approve = "all"
	ApproveReads Approve = "reads"
)

// Request is all that was asked of a task, apart from its goal and plan.
type Request struct {
	User           string         `json:"user"`
	Token          string         `json:"token,omitempty" doc:"The named token whose rules apply"`
	Workspace      string         `json:"workspace"`
	Conversation   string         `json:"conversation"`
	Zone           string         `json:"zone"`
	Attachments    []string       `json:"attachments,omitempty"`
	Model          string         `json:"model,omitempty"`
	Inputs         map[string]any `json:"inputs,omitempty"`
	Approve        Approve        `json:"approve,omitempty"`
	Priority       int            `json:"priority"`
	BlockedBy      []string       `json:"blocked_by,omitempty"`
	DiscoveredFrom string         `json:"discovered_from,omitempty"`
	Depth          int            `json:"depth,omitempty" doc:"How many tasks led to this one"`
	Claimable      bool           `json:"claimable,omitempty"`
	Routine        string         `json:"routine,omitempty"`
	Undoes         string         `json:"undoes,omitempty"`
	Unattended     bool           `json:"unattended,omitempty" doc:"A program asked for it, so its owner is notified even while that follows it"`
	Traceparent    string         `json:"traceparent,omitempty" doc:"The W3C trace context that it was asked for in"`
	History        []Exchange     `json:"history,omitempty" doc:"What a chat app said came before the conversation's first task, oldest first"`
	// Private and Outside describe the goal, when a task rather than a person wrote it.
	Private []string `json:"private,omitempty"`
	Outside bool     `json:"outside,omitempty"`
	Limits  Limits   `json:"limits"`
}

// Exchange is a message and its reply.
type Exchange struct {
	Goal   string `json:"goal"`
	Answer string `json:"answer"`
}

// Limits are the bounds that the machine holds a task to. They are fixed when it is created.
type Limits struct {
	Tokens    int           `json:"tokens"`
	Time      time.Duration `json:"time_ns"`
	Revisions int           `json:"revisions"`
	Value     int           `json:"value_bytes"`
}

// Lease is an outside agent's hold on a claimable task.
type Lease struct {
	Agent string    `json:"agent"`
	User  string    `json:"user"`
	Until time.Time `json:"until"`
	// Proof is the hash of the claim. The claim itself is not journalled, as the whole workspace can read this.
	Proof string `json:"proof"`
}
