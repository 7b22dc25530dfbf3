// Package sandbox runs a command so that it can touch only its workspace, and leaves nothing running.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
)

// Level is a way to confine a command.
type Level string

// The levels. Each system tries its own, strongest first.
const (
	Full       Level = "namespaces+landlock"
	Landlock   Level = "landlock"
	Namespaces Level = "namespaces"
	Seatbelt   Level = "sandbox-exec"
)

// Options configure a Sandbox. The zero value is usable.
type Options struct {
	// Hide lists the folders and files that no command may see, wherever they lie: the data folder, the
	// configuration file and all workspaces. A command's own workspace is exempt; the home folder is implied.
	Hide func(context.Context) ([]string, error)
	// Programs are further folders that commands may read. Each one's bin folder is on PATH.
	Programs []string
	// Only limits the self-test to one level.
	Only Level
	// Memory, in bytes, and Processes limit all that one command starts. They default to 2 GB and 512.
	Memory, Processes int
}

// Sandbox runs commands at the strongest level that passes its self-test.
type Sandbox struct {
	options Options
	system  func() []entry
	report  func() Report
}

// New does no work: the self-test runs when it is first needed.
func New(options Options) *Sandbox {
	options.Memory = cmp.Or(options.Memory, 2<<30-1)
	options.Processes = cmp.Or(options.Processes, 512)
	if options.Hide == nil {
		options.Hide = func(context.Context) ([]string, error) { return nil, nil }
	}
	s := &Sandbox{options: options}
	s.system = sync.OnceValue(func() []entry { return findSystem(options.Programs) })
	s.report = sync.OnceValue(s.choose)
	return s
}

// Command is something to run.
type Command struct {
	// Argv starts with a program's absolute path, as from Find.
	Argv []string
	// Env holds NAME=value pairs beside PATH, HOME, TMPDIR and LANG.
	Env []string
	// Dir is the workspace.
	Dir      string
	ReadOnly bool
	// Hidden paths cannot be read or changed, and Frozen ones cannot be changed. They are relative to Dir and exist.
	Hidden, Frozen []string
	// Proxy serves the command's only way out, as an HTTP proxy, until the listener closes. Nil means no network.
	Proxy func(net.Listener)
	Stdin io.Reader
	// An error from Stdout or Stderr stops the command, and Run returns it. Nil discards.
	Stdout, Stderr io.Writer
}

// Errors that say whether the command did anything.
var (
	ErrNotStarted = errors.New("the command was not started")
	ErrLost       = errors.New("the sandbox was killed while the command ran")
)

// Run returns the command's exit code once all that it started has ended. A signal gives 128 plus its number.
func (s *Sandbox) Run(ctx context.Context, c Command) (int, error) {
	report := s.Report()
	if report.Level == "" {
		return 0, notStarted(errors.New(report.Unavailable()))
	}
	hide, err := s.options.Hide(ctx)
	if err != nil {
		return 0, notStarted(err)
	}
	return s.run(ctx, report.Level, c, hide)
}

func notStarted(err error) error { return fmt.Errorf("%w: %w", ErrNotStarted, err) }

// environment is built from nothing. Of two values for a name, the later one counts.
func (s *Sandbox) environment(c Command, temp, proxy string) []string {
	env := []string{"PATH=" + strings.Join(s.path(), ":"), "HOME=" + temp, "TMPDIR=" + temp, "LANG=" + language}
	if c.Proxy != nil {
		for _, name := range []string{"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"} {
			env = append(env, name+"=http://"+proxy)
		}
	}
	for _, pair := range c.Env {
		name, _, _ := strings.Cut(pair, "=")
		env = append(slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, name+"=") }), pair)
	}
	return env
}
