package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/thlib/go-timezone-local/tzlocal"

	"errand/agent"
	"errand/agent/gate"
	"errand/permissions"
	"errand/permissions/accounts"
	"errand/store"
	"errand/telemetry"
	"errand/tools"
	"errand/tools/connection"
	"errand/tools/notify"
)

// node is one process's store, tools and agent, before it has a runner or a server.
type node struct {
	*settings
	*toolset
	db       *store.DB
	accounts *accounts.Directory
	agent    *agent.Agent
	watch    *telemetry.Telemetry
	closers  []func() error
}

func openNode(ctx context.Context, s *settings) (*node, error) {
	n := &node{settings: s}
	for _, step := range []func(context.Context) error{n.openTelemetry, n.openStore, n.openAccounts, n.openAgent} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, n.close())
		}
	}
	return n, nil
}

func (n *node) close() (err error) {
	for _, closer := range slices.Backward(n.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

func (n *node) openTelemetry(ctx context.Context) (err error) {
	if err := telemetry.LogTo(os.Stderr, n.logLevel, n.logFormat); err != nil {
		return misuse(err)
	}
	if n.watch, err = telemetry.New(ctx, Version); err == nil {
		n.calls.Watcher, n.closers = n.watch, append(n.closers, n.watch.Close)
	}
	return misuse(err)
}

func (n *node) openAccounts(ctx context.Context) (err error) {
	cfg := accounts.Config{Data: n.data, Workspace: n.workspace}
	if n.timezone != "" {
		if cfg.Zone, err = time.LoadLocation(n.timezone); err != nil {
			return misuse(fmt.Errorf("--timezone is %q: write an IANA zone such as Europe/Brussels", n.timezone))
		}
	} else if name, err := tzlocal.RuntimeTZ(); err == nil {
		// Go calls the machine's zone "Local", which means nothing to a model, a calendar or another node.
		cfg.Zone, _ = time.LoadLocation(name) // nil leaves it at that
	}
	n.accounts, err = accounts.Open(ctx, n.db, cfg)
	return err
}

func (n *node) openAgent(ctx context.Context) error {
	policy, err := permissions.New(ctx, n.db, n.accounts)
	if err != nil {
		return err
	}
	key, err := connection.LoadKey(n.data)
	if err != nil {
		return err
	}
	models, err := agent.NewModels(ctx, n.db, key, n.model, n.calls)
	if err != nil && models.Fixed {
		return misuse(err)
	} else if err != nil {
		return err
	}
	registry := tools.NewRegistry(n.db.RecordTool)
	if err := n.openTools(ctx, registry, key); err != nil {
		return err
	}
	g := &gate.Gate{DB: n.db, Tools: registry, Policy: policy, Await: n.mcp.Await, PrivateHost: n.guard.PrivateHost}
	if n.agent, err = agent.New(ctx, g, models, n.undo, n.limits); err != nil {
		return err
	}
	n.agent.Planner.AwaitTools, n.agent.Planner.Connections, n.agent.Tell = n.mcp.AwaitAll, n.vault.OfKind, n.tell
	n.watch.Watch(n.agent)
	return nil
}

func (n *node) tell(ctx context.Context, user, title, text, path string) {
	message := notify.Message{Title: title, Text: text, Link: strings.TrimRight(n.server.PublicURL, "/") + path}
	if err := n.notifier.Tell(ctx, user, message); err != nil && !errors.Is(err, notify.ErrNoConnection) {
		slog.Warn("a notification was not sent", "user", user, "error", err)
	}
}
