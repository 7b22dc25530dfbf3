// Package shell holds the tools that run programs in the sandbox.
package shell

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	"errand/tools"
	"errand/tools/connection"
	"errand/tools/guard"
	"errand/tools/sandbox"
	"errand/tools/snapshot"
)

//go:embed shell.md
var shellDoc string

// Shell is the family of tools that need the sandbox.
type Shell struct {
	box       *sandbox.Sandbox
	guard     *guard.Guard
	vault     *connection.Vault
	snapshots *snapshot.Recorder
}

// New returns the family. It starts nothing.
func New(box *sandbox.Sandbox, guard *guard.Guard, vault *connection.Vault, snapshots *snapshot.Recorder) *Shell {
	return &Shell{box, guard, vault, snapshots}
}

// Tools returns shell and repository.
func (s *Shell) Tools() []*tools.Tool { return []*tools.Tool{s.shellTool(), s.repositoryTool()} }

type input struct {
	Command     string          `json:"command"`
	Env         map[string]text `json:"env,omitempty" jsonschema:"variables, by name"`
	Stdin       text            `json:"stdin,omitempty"`
	Hosts       []string        `json:"hosts,omitempty" jsonschema:"each host:port it may reach"`
	Connections []string        `json:"connections,omitempty" jsonschema:"each opens its host and sets $NAME_SECRET"`
	ReadOnly    bool            `json:"read_only,omitempty"`
	OKCodes     []int           `json:"ok_codes,omitempty" jsonschema:"exit codes that mean success; default [0]"`
}

type output struct {
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	ExitCode int    `json:"exit_code"`
}

func (s *Shell) shellTool() *tools.Tool {
	return tools.Define(tools.Spec[input, output]{
		Info: tools.Info{
			Name: "shell", Version: 1, Description: shellDoc, Effect: tools.Once, Slow: true, Data: []string{"env", "stdin"},
			Unavailable: func(context.Context, *tools.Env) string { return s.box.Report().Unavailable() },
		},
		Refine: func(schema *jsonschema.Schema) {
			schema.Properties["env"].AdditionalProperties = nil
			schema.Properties["stdin"] = &jsonschema.Schema{Description: "text for standard input"}
		},
		Assess: s.assess, Run: s.run,
	})
}

func (s *Shell) assess(ctx context.Context, env *tools.Env, in input) (tools.Assessment, error) {
	a := tools.Assessment{
		Needs: []tools.Need{{Action: "shell", Resource: "."}}, Targets: []string{in.Command}, Private: tools.Shell, Outside: true,
	}
	if _, err := in.variables(); err != nil {
		return a, err
	}
	hosts, err := s.hosts(ctx, env.User, in)
	for _, host := range hosts {
		a.Needs = append(a.Needs, tools.Need{Action: "shell", Resource: host})
	}
	a.Targets, a.Sends = append(a.Targets, hosts...), hosts
	switch {
	case len(hosts) > 0:
		a.Carries, a.Irreversible = tools.Files, "what it does on "+strings.Join(hosts, ", ")+" cannot be taken back"
	case in.ReadOnly:
		a.Effect = tools.Read
	default:
		a.Irreversible = s.snapshots.Irreversible(env)
	}
	return a, err
}

func (s *Shell) run(ctx context.Context, call *tools.Call, in input) (output, error) {
	variables, err := in.variables()
	if err != nil {
		return output{}, err
	}
	ctx, network, err := s.connect(ctx, call, in)
	if err != nil {
		return output{}, err
	}
	// Whatever the proxy still holds open ends with the command.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	streams := newCapture(call.MaxValue, call.Print)
	command := sandbox.Command{
		// Not bash, whose arithmetic runs any command that it finds in a variable's value.
		Argv: []string{"/bin/sh", "-c", in.Command}, Dir: call.Dir, ReadOnly: in.ReadOnly,
		Env:   slices.Concat([]string{"TZ=" + call.Zone.String()}, variables, network.variables),
		Stdin: strings.NewReader(string(in.Stdin)), Stdout: &streams.stdout, Stderr: &streams.stderr,
		Proxy: network.proxy(ctx, s.guard),
	}
	before, err := s.survey(ctx, call, !in.ReadOnly)
	if err == nil {
		err = s.protect(ctx, before, &command)
	}
	if errors.Is(err, sandbox.ErrNotStarted) {
		return output{}, classify(err)
	} else if err != nil {
		return output{}, classify(fmt.Errorf("%w: %w", sandbox.ErrNotStarted, err))
	}

	var out output
	if command.ReadOnly {
		out.ExitCode, err = s.box.Run(ctx, command)
	} else {
		err = s.snapshots.Wrap(ctx, call, func() (err error) {
			if out.ExitCode, err = s.box.Run(ctx, command); errors.Is(err, sandbox.ErrNotStarted) {
				return err
			}
			return errors.Join(err, s.inspect(context.WithoutCancel(ctx), call, before))
		})
	}
	if err != nil {
		return output{}, classify(err)
	}
	out.Stdout, out.Stderr = streams.stdout.String(), strings.ToValidUTF8(streams.stderr.String(), "\uFFFD")
	if !slices.Contains(in.OKCodes, out.ExitCode) && (len(in.OKCodes) > 0 || out.ExitCode != 0) {
		// Masked before it is cut: half a secret would not be recognised later.
		return output{}, fmt.Errorf("the command failed with exit code %d%s%s", out.ExitCode, tail(network.mask(out.Stderr)), network.refusals())
	}
	if !utf8.ValidString(out.Stdout) {
		return output{}, errors.New("the command ran, but its output is not UTF-8 text; send it to a file, or pipe it through iconv or base64")
	}
	return out, nil
}

// classify says whether a failure of the sandbox may pass, and whether the command may have had an effect.
func classify(err error) error {
	passing := func(cause error) bool { return errors.Is(err, cause) }
	switch {
	case errors.Is(err, sandbox.ErrLost):
		return tools.Transient(err)
	case errors.Is(err, sandbox.ErrNotStarted) && slices.ContainsFunc([]error{
		context.Canceled, context.DeadlineExceeded, syscall.EAGAIN, syscall.ENOMEM, syscall.EMFILE, syscall.ENOSPC,
	}, passing):
		return tools.NeverBegan(err)
	}
	return err
}
