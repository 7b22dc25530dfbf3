package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"errand/cli/client"
	"errand/cli/terminal"
)

// session is one command's use of a server.
type session struct {
	*settings
	api    client.Client
	screen *terminal.Screen
	json   bool
	// given are the server's settings that were on the command line.
	given []string
	// own is the server that this process runs for the command, if it does.
	own *notice
	// busy says that the command needs its server to run tasks.
	busy bool
	// inCluster, if set, is what the command does in place of calling a node, when it has a cluster's settings and no --url flag.
	inCluster action
}

// action is what a command does once it has a server.
type action func(ctx context.Context, c *session, args []string) error

// reading makes a command that is a client of the API, and resumes no task.
func reading(cmd *cobra.Command, run action) *cobra.Command { return asClient(cmd, &session{}, run) }

// working makes one that needs its server to run tasks.
func working(cmd *cobra.Command, run action) *cobra.Command {
	return asClient(cmd, &session{busy: true}, run)
}

func asClient(cmd *cobra.Command, c *session, run action) *cobra.Command {
	c.settings = &settings{}
	cmd.Flags().BoolVar(&c.json, "json", false, "print JSON")
	flags := c.attach(cmd)
	flags.StringVar(&c.url, "url", "", "the server's `address`, with ERRAND_TOKEN (default the one on this machine)")
	cmd.Flags().AddFlagSet(flags)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		flags.VisitAll(func(f *pflag.Flag) {
			if f.Changed && f.Hidden {
				c.given = append(c.given, f.Name)
			}
		})
		named := flags.Changed("url")
		if err := c.resolve(flags); err != nil {
			return err
		}
		ctx, stop := untilSignal(cmd.Context())
		defer stop()
		if c.inCluster != nil && c.clustered() && c.database != "" && !named {
			return c.inCluster(ctx, c, args)
		}
		if err := c.address(); err != nil {
			return err
		}
		c.screen = terminal.NewScreen(os.Stderr)
		if c.url == "" {
			giveBack, failed := c.borrow(ctx, c.busy)
			if failed != nil {
				return failed
			}
			defer func() { err = errors.Join(err, giveBack()) }()
		}
		if err = c.checkGiven(); err == nil {
			err = run(ctx, c, args)
		}
		return c.explain(err)
	}
	return cmd
}

// attach gives a command the settings. Help shows only those that say where the data is.
func (s *settings) attach(cmd *cobra.Command) *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	s.define(flags)
	flags.VisitAll(func(f *pflag.Flag) { f.Hidden = f.Name != "config" && f.Name != "data" })
	cmd.Flags().SortFlags = false
	cmd.Flags().AddFlagSet(flags)
	return flags
}

// address points the client at the server: the one that was named, or else the data folder's.
func (c *session) address() error {
	c.api.Locate = func() (client.Address, error) {
		if c.url != "" {
			return client.Address{URL: strings.TrimRight(c.url, "/"), Token: c.token}, nil
		}
		found, err := c.local()
		return client.Address{URL: found.URL, Token: cmp.Or(c.token, found.Token)}, err
	}
	switch u, err := url.Parse(c.url); {
	case c.url == "":
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return misuse(fmt.Errorf("the server's address is %q: write it in full, as in https://errand.example.org", c.url))
	case c.token == "":
		return misuse(fmt.Errorf("set ERRAND_TOKEN to a token for %s; errand tokens add makes one there", c.url))
	}
	return nil
}

func (c *session) local() (notice, error) {
	if c.own != nil {
		return *c.own, nil
	}
	return findServer(c.data)
}

// checkGiven refuses a setting that a running server would not heed: a task could go to the wrong folder, or past a limit.
func (c *session) checkGiven() (err error) {
	var running notice
	if c.url == "" {
		running, err = c.local()
	}
	for _, name := range c.given {
		// A task can name its own model.
		if err == nil && name != "model" && running.Settings[name] != c.values[name] {
			err = misuse(fmt.Errorf("a server is already running, and --%s cannot change it; leave the flag out, or restart the server with it", name))
		}
	}
	return err
}

// chosenModel is the model on the command line, unless the server was started with it.
func (c *session) chosenModel() string {
	if c.own != nil || !slices.Contains(c.given, "model") {
		return ""
	}
	return c.model.Model
}

func (c *session) explain(err error) error {
	switch {
	case client.Status(err) != http.StatusUnauthorized:
		return err
	case c.token == "":
		return fmt.Errorf("%w; restarting the server gives commands on its machine a new one", err)
	}
	return fmt.Errorf("%w; check ERRAND_TOKEN, which the server's own machine does not need", err)
}

// print writes a result to standard output: as JSON if that was asked for, and else as rows.
func (c *session) print(value any, rows ...[]string) error {
	if c.json {
		return terminal.JSON(os.Stdout, value)
	}
	return terminal.Table(os.Stdout, rows)
}

// openInput opens a file, or with - standard input.
func openInput(path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(os.Stdin), nil
	}
	f, err := os.Open(path)
	return f, misuse(err)
}
