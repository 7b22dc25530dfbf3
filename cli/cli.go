// Package cli is the errand program: its settings, its wiring and its commands.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"errand/cli/terminal"
)

// Version is set by the release build. Without it, it is what Go recorded of the checkout.
var Version = "dev"

// Main runs the command that the arguments name, and returns its exit code.
func Main() int {
	if build, ok := debug.ReadBuildInfo(); ok && Version == "dev" && strings.HasPrefix(build.Main.Version, "v") {
		Version = build.Main.Version
	}
	err := rootCommand().ExecuteContext(context.Background())
	if err == nil {
		return 0
	}
	if text := strings.TrimSpace(err.Error()); text != "" && !errors.Is(err, context.Canceled) {
		if _, placed := errors.AsType[faultsIn](err); !placed {
			text = "errand: " + text
		}
		fmt.Fprintln(os.Stderr, terminal.Text(text))
	}
	return exitCode(err)
}

func rootCommand() *cobra.Command {
	root := serveCommand()
	root.Use, root.Short, root.Version = "errand", "An assistant that plans multi-step work, and runs what you approve", Version
	root.Long = root.Short + ".\nAlone, it is errand serve, whose help lists the settings."
	root.SilenceUsage, root.SilenceErrors, root.Args = true, true, noArguments
	root.Flags().VisitAll(func(f *pflag.Flag) { f.Hidden = true })
	root.SetFlagErrorFunc(explainFlag)
	root.SetVersionTemplate(versionLine())
	cobra.EnableCommandSorting, cobra.MousetrapHelpText = false, "" // on Windows, a double click may start the server
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Tasks:", runCommand(), checkCommand(), tasksCommand(), showCommand(), watchCommand(),
		approveCommand(), decideCommand(), cancelCommand(), undoCommand(), exportCommand())
	group("Access:", usersCommand(), tokensCommand(), rulesCommand())
	group("The server:", serveCommand(), workerCommand(), doctorCommand(), backupCommand(), restoreCommand(), migrateCommand(), compactCommand(), copyDatabaseCommand())
	root.AddCommand(&cobra.Command{
		Use: "version", Short: "Print the version", Args: noArguments,
		Run: func(*cobra.Command, []string) { fmt.Print(versionLine()) },
	})
	// Left alone, an unknown shell would get the help as its script.
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"}) // it has just been added
	completion.Args, completion.RunE = noArguments, func(*cobra.Command, []string) error {
		return misuse(errors.New("usage: errand completion bash|zsh|fish|powershell"))
	}
	return root
}

func versionLine() string {
	return fmt.Sprintf("errand %s (%s, %s/%s)\n", Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// untilSignal returns a context that Ctrl-C or SIGTERM ends. A second signal ends the process at once.
func untilSignal(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(parent, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
