package tools

import "strings"

// Unknown stands for the value of a reference when a step is assessed before approval.
// It is valid in a host name and in a path, so most tools need not look for it: a target
// that contains it is computed. A tool that parses or looks up an argument checks IsUnknown first.
const Unknown = "xunknownx"

// IsUnknown reports whether a reference will fill in some of s.
func IsUnknown(s string) bool { return strings.Contains(s, Unknown) }

// Need is a pair that the rules must allow, such as (file_write, notes/a.md).
type Need struct {
	Action   string `json:"action"`
	Resource string `json:"resource"`
}

// Labels of private data. A private host or a connection is labelled by its host, with From.
const (
	Files    = "files"
	Calendar = "calendar data"
	Memory   = "memory"
	Shell    = "command output"
)

// From labels the replies of a private host or an MCP server. They may go back to it, and nowhere else, unasked.
func From(destination string) string { return "data from " + destination }

// Assessment is what a tool declares about one call. The gate decides; the tool does not.
// Making one is quick, changes nothing and contacts no host. All names in it are canonical.
type Assessment struct {
	// Effect defaults to the tool's.
	Effect Effect
	// Needs defaults to the tool's name on ".".
	Needs []Need
	// Targets are what approval binds the call to: hosts, paths, a calendar, an event, a command.
	// A read of the user's own data has targets too.
	Targets []string
	// Sends lists the hosts or servers that see the call's arguments.
	Sends []string
	// Opens is the host that the call leaves the task's browser on.
	Opens string
	// Carries labels private data that goes to Sends whatever the arguments are.
	Carries string
	// Private labels the output, if it is private.
	Private string
	// Outside says that strangers may have written the output.
	Outside bool
	// Links says that the output came from the web, so URLs in it may be shown as live links.
	Links bool
	// Irreversible says why undo cannot reverse this write. It is empty if undo can.
	Irreversible string
}
