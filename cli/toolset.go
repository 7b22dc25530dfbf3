package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"errand/tools"
	"errand/tools/browser"
	"errand/tools/calculator"
	"errand/tools/calendar"
	"errand/tools/connection"
	"errand/tools/files"
	"errand/tools/guard"
	"errand/tools/mcp"
	"errand/tools/memory"
	"errand/tools/notify"
	"errand/tools/sandbox"
	"errand/tools/shell"
	"errand/tools/snapshot"
	"errand/tools/undo"
	"errand/tools/upload"
	"errand/tools/web"
)

// toolset is what stands behind the tools, as far as the rest of the program needs it.
type toolset struct {
	guard     *guard.Guard
	vault     *connection.Vault
	undo      *undo.Log
	box       *sandbox.Sandbox
	calendars *calendar.Service
	notifier  *notify.Notifier
	mcp       *mcp.Client
}

func (n *node) openTools(ctx context.Context, registry *tools.Registry, key *connection.Key) (err error) {
	t := &toolset{vault: connection.NewVault(n.db, key)}
	if t.guard, err = guard.New(n.allowHosts); err != nil {
		return misuse(err)
	}
	levels := []sandbox.Level{sandbox.Full, sandbox.Landlock, sandbox.Namespaces, sandbox.Seatbelt}
	if only := n.sandbox.Only; only != "" && !slices.Contains(levels, only) {
		return misuse(fmt.Errorf("--sandbox is %q: use one of %q", only, levels))
	}
	if t.undo, err = undo.New(n.db, n.data); err != nil {
		return err
	}
	t.undo.MaxAge, t.undo.MaxBytes = n.undoAge, n.undoSize
	var servers []mcp.Config
	if n.mcpConfig != "" {
		if servers, err = mcp.Load(n.mcpConfig); err != nil {
			return misuse(err)
		}
	}
	n.sandbox.Hide = n.hidden
	t.box, t.calendars, t.notifier = sandbox.New(n.sandbox), calendar.New(n.db, t.vault, t.guard, t.undo), notify.New(t.guard, t.vault)
	disk := files.New(n.db, t.undo)
	chromium := browser.New(t.guard, disk, n.browser)
	registry.OnRelease(chromium.Release)
	err = registry.Add(ctx, slices.Concat(
		web.Tools(t.guard, t.vault), chromium.Tools(), disk.Tools(), shell.New(t.box, t.guard, t.vault, snapshot.New(n.db, t.undo)).Tools(),
		t.calendars.Tools(), memory.Tools(n.db, t.undo), []*tools.Tool{calculator.Tool, upload.New(t.guard, t.vault), t.notifier.Tool()},
	)...)
	if err != nil {
		return err
	}
	t.mcp, n.toolset = mcp.Start(servers, registry, filepath.Join(n.data, "mcp")), t
	n.closers = append(n.closers, func() error { chromium.Close(); t.mcp.Close(); return nil })
	return nil
}

// hidden lists what no command may see. Both configuration files can hold secrets.
func (n *node) hidden(context.Context) ([]string, error) {
	paths := []string{n.data, n.config, n.mcpConfig, n.temporal.Key, n.workspace + "-users"}
	for _, w := range n.accounts.View().Workspaces() {
		paths = append(paths, w.Dir)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" }), nil
}
