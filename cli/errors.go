package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"errand/agent/plan"
	"errand/cli/client"
)

// Exit codes.
const (
	exitFailed      = 1
	exitMisuse      = 2
	exitWaiting     = 3
	exitCancelled   = 4
	exitNoServer    = 5
	exitInterrupted = 130
)

// exit is an error with its exit code. With no cause, all has been said already.
type exit struct {
	code  int
	cause error
}

func (e exit) Unwrap() error { return e.cause }

func (e exit) Error() string {
	if e.cause == nil {
		return ""
	}
	return e.cause.Error()
}

func misuse(err error) error {
	if err == nil {
		return nil
	}
	return exit{exitMisuse, err}
}

func exitCode(err error) int {
	if e, ok := errors.AsType[exit](err); ok {
		return e.code
	}
	switch status := client.Status(err); {
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	case status == http.StatusUnprocessableEntity, status == http.StatusRequestEntityTooLarge:
		return exitMisuse
	case status == http.StatusUnauthorized, errors.Is(err, client.ErrUnreachable):
		return exitNoServer
	}
	return exitFailed
}

// suggest ends a message about an unknown name, if one of the choices is near.
func suggest(name, prefix string, choices []string) string {
	near := plan.Nearest(name, choices)
	for _, choice := range choices { // as in address for addr, or data-dir for data
		if near == "" && len(name) > 2 && (strings.HasPrefix(name, choice) || strings.HasPrefix(choice, name)) {
			near = choice
		}
	}
	if near == "" {
		return ""
	}
	return "; did you mean " + prefix + near + "?"
}

func flagNames(flags *pflag.FlagSet) (names []string) {
	flags.VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	return names
}

func explainFlag(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		name := unknown.GetSpecifiedName()
		if letters := unknown.GetSpecifiedShortnames(); letters != "" { // as in -model
			name, _, _ = strings.Cut(letters, "=")
		}
		if _, secret := new(settings).secrets()[name]; secret {
			return misuse(fmt.Errorf("--%s is no flag, as others can read a command line; set %s", name, variableOf(name)))
		}
		err = fmt.Errorf("%w%s", err, suggest(name, "--", flagNames(cmd.Flags())))
	}
	return misuse(fmt.Errorf("%w\nSee %s --help", err, cmd.CommandPath()))
}

// noArguments takes a stray word for a mistyped command.
func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) == 0 || !cmd.HasSubCommands() {
		return arguments(0, 0)(cmd, args)
	}
	var names []string
	for _, sub := range cmd.Commands() {
		names = append(append(names, sub.Name()), sub.Aliases...)
	}
	hint := suggest(args[0], "", names)
	if !cmd.HasParent() && hint == "" && (len(args) > 1 || strings.Contains(args[0], " ") || isPlanFile(args[0])) {
		hint = "; to make a request or run a plan, use errand run"
	}
	return misuse(fmt.Errorf("%q is not a command%s\nSee %s --help", args[0], hint, cmd.CommandPath()))
}

// arguments wants from least to most of them. A negative most is any number.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most || slices.Contains(args, "") {
			return misuse(fmt.Errorf("usage: %s", cmd.UseLine()))
		}
		return nil
	}
}
