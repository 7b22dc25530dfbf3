package web_test

import (
	"testing"

	"errand/tools"
	"errand/tools/connection"
	"errand/tools/connection/connectiontest"
	"errand/tools/guard/guardtest"
	"errand/tools/tooltest"
	"errand/tools/web"
)

type args = map[string]any

type world struct {
	*guardtest.Network
	t     *testing.T
	vault *connection.Vault
	tools map[string]*tools.Tool
	call  *tools.Call
	host  *tooltest.Host
}

func newWorld(t *testing.T) *world {
	w := &world{Network: guardtest.New(t), t: t, tools: map[string]*tools.Tool{}}
	w.vault, _ = connectiontest.NewVault(t)
	w.call, w.host = tooltest.NewCall(t)
	for _, tool := range web.Tools(w.Guard, w.vault) {
		w.tools[tool.Name] = tool
	}
	return w
}

func (w *world) run(tool string, in args) (map[string]any, error) {
	return tooltest.Run(w.t.Context(), w.tools[tool], w.call, in)
}

func (w *world) assess(tool, in string) (tools.Assessment, error) {
	bound, err := w.tools[tool].Sketch([]byte(in))
	if err != nil {
		w.t.Fatal(err)
	}
	return bound.Assess(w.t.Context(), w.call.Env)
}
