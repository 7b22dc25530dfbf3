package cli

import (
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/spf13/pflag"

	"errand/agent"
	"errand/agent/model"
	"errand/agent/temporal"
	"errand/server"
	"errand/tools/sandbox"
	"errand/tools/undo"
)

// settings are all that can be set by flag, variable or configuration file.
type settings struct {
	config, addr, data, workspace, timezone string
	mcpConfig, browser                      string
	allowHosts                              []string
	token, logLevel, logFormat              string
	url                                     string
	grace, undoAge                          time.Duration
	undoSize                                int64
	// values are the settings that have flags, as text, once they are resolved.
	values map[string]string

	database, workerMetrics string
	workerSlots             int
	temporal                temporal.Config

	server  server.Config
	model   agent.ModelSettings
	calls   model.Config
	limits  agent.Limits
	sandbox sandbox.Options
}

// secrets have no flag, because every user of a machine can read a command line.
func (s *settings) secrets() map[string]*string {
	return map[string]*string{"model-key": &s.model.Key, "token": &s.token, "temporal-api-key": &s.temporal.APIKey}
}

func (s *settings) define(f *pflag.FlagSet) {
	f.SortFlags = false
	f.StringVar(&s.config, "config", "", "a YAML `file` with any of these settings")
	f.StringVar(&s.addr, "addr", "127.0.0.1:8420", "where to listen")
	f.StringVar(&s.server.PublicURL, "public-url", "", "the `address` to put in links, such as a reverse proxy's")
	f.StringVar(&s.data, "data", defaultData(), "the `folder` for the database, snapshots and keys")
	f.StringVar(&s.workspace, "workspace", "~/Errand", "the `folder` of the admin's own workspace")
	f.StringVar(&s.timezone, "timezone", "", "the IANA `zone` of users who have set none (default the machine's)")
	f.StringSliceVar(&s.allowHosts, "allow-hosts", nil, "private or loopback `host:port`s that tools may reach")
	f.StringVar(&s.mcpConfig, "mcp-config", "", "a JSON `file` of mcpServers")
	f.StringVar(&s.browser, "browser", "", "the Chromium `program` for the browser tools (default one on PATH)")
	f.StringVar(&s.logLevel, "log-level", "info", "the least `level` to log: debug, info, warn or error")
	f.StringVar(&s.logFormat, "log-format", "text", "the log's `format`: text or json")

	f.StringVar(&s.model.Model, "model", "", "the model, as `PROVIDER/NAME` (default chosen in the page)")
	f.StringVar(&s.model.Planner, "planner-model", "", "another model for planning and review, as `PROVIDER/NAME`")
	f.StringVar(&s.model.URL, "model-url", "", "the model's base `address` (default the provider's)")
	f.Var(counted(&s.model.Context, 0), "model-context", "the model's window in tokens (default the provider's)")
	f.BoolVar(&s.model.Structured, "model-structured", false, "use schema-constrained output, for a model that cannot call tools")
	f.Var(timed(&s.calls.FirstToken, 0), "model-first-token", "how long a model may stay silent (default by provider)")
	f.Var(timed(&s.calls.Total, 0), "model-timeout", "how long one reply may take (default by provider)")
	f.Var(counted(&s.calls.Concurrency, 0), "model-calls", "calls at once to one model (default by provider)")

	l, d := &s.limits, agent.DefaultLimits()
	f.Var(sized(&s.server.MaxRequest, server.DefaultMaxRequest), "max-request", "the largest request")
	f.Var(sized(&s.server.MaxUpload, server.DefaultMaxUpload), "max-upload", "the largest uploaded file")
	f.Var(sized(&l.Value, d.Value), "max-value", "the largest argument or output")
	f.Var(counted(&l.Steps, d.Steps), "max-steps", "steps in a supplied plan")
	f.Var(counted(&l.ModelSteps, d.ModelSteps), "max-model-steps", "steps in a model's plan")
	f.Var(counted(&l.Items, d.Items), "max-items", "items in a for_each")
	f.Var(counted(&l.Revisions, d.Revisions), "max-revisions", "revisions of one task's plan")
	f.Var(counted(&l.Tokens, d.Tokens), "max-tokens", "model tokens per task")
	f.Var(timed(&l.Time, d.Time), "max-time", "running time per task")
	f.Var(counted(&l.Running, d.Running), "max-running", "tasks that run at once")
	f.Var(counted(&l.PerHost, d.PerHost), "max-per-host", "calls at once to one host")
	f.Var(counted(&s.server.MaxStreams, server.DefaultMaxStreams), "max-streams", "event streams that are open at once")
	f.Var(timed(&l.Timeout, d.Timeout), "timeout", "for a call whose step sets none")
	f.Var(timed(&l.LongTimeout, d.LongTimeout), "long-timeout", "the same for shell, upload, think and agent")
	f.Var(timed(&s.grace, 20*time.Second), "grace", "how long running calls may go on after SIGTERM")
	f.Var(timed(&s.undoAge, undo.DefaultMaxAge), "undo-age", "how long a task can be undone")
	f.Var(sized(&s.undoSize, undo.DefaultMaxBytes), "undo-size", "how much undo keeps; the oldest goes first")

	f.Var(sized(&s.sandbox.Memory, 0), "shell-memory", "memory for one command (default 2 GiB)")
	f.Var(counted(&s.sandbox.Processes, 0), "shell-processes", "processes for one command (default 512)")
	f.StringSliceVar(&s.sandbox.Programs, "shell-programs", nil, "more `folders` that commands may read; each one's bin is on PATH")
	f.StringVar((*string)(&s.sandbox.Only), "sandbox", "", "use only this sandbox `level` (default the strongest that works)")

	s.defineCluster(f)
}

// defaultData is the user's data folder. On Linux that is not the one for configuration, which people sync and share.
func defaultData() string {
	dir := os.Getenv("XDG_DATA_HOME")
	if dir == "" && runtime.GOOS == "linux" {
		dir = "~/.local/share"
	} else if dir == "" {
		dir, _ = os.UserConfigDir() // without a home folder, the data goes below the working folder
	}
	return filepath.Join(dir, "errand")
}
