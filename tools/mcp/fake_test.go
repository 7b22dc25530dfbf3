package mcp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"errand/tools"
	"errand/tools/tooltest"
)

type object = map[string]any

// TestMain lets the test binary act as a stdio server, its child, or an Errand to be killed.
func TestMain(m *testing.M) {
	switch mode := os.Getenv("FAKE"); mode {
	case "":
		slog.SetDefault(slog.New(slog.DiscardHandler))
		os.Exit(m.Run())
	case "child":
		signal.Ignore(syscall.SIGTERM)
		conn, _ := net.Dial("tcp", os.Getenv("REPORT"))
		_, _ = conn.Read(make([]byte, 1))
	case "errand":
		configs, _ := Load(os.Args[1])
		Start(configs, tools.NewRegistry(nil), "")
		time.Sleep(time.Minute)
	case "silent":
		time.Sleep(time.Minute)
	default:
		serveFake(mode)
	}
}

// serveFake speaks the protocol of 2025 by hand, so that it can misbehave.
func serveFake(mode string) {
	send := func(m object) {
		m["jsonrpc"] = "2.0"
		_ = json.NewEncoder(os.Stdout).Encode(m)
	}
	text := func(id any, s string) {
		send(object{"id": id, "result": object{"content": []object{{"type": "text", "text": s}}}})
	}
	if os.Getenv("REPORT") != "" {
		child := exec.Command(os.Args[0])
		child.Env = append(os.Environ(), "FAKE=child")
		_ = child.Start()
	}
	fmt.Println("Fake server starting {")
	names := strings.Fields("count pid crash hang wait cancelled junk flood huge change ask files.read")
	count, cancelled := 0, 0
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		var m struct {
			ID     any
			Method string
			Params struct {
				Name string
				Meta struct{ ProgressToken any } `json:"_meta"`
			}
			Result, Error json.RawMessage
		}
		_ = json.Unmarshal(lines.Bytes(), &m)
		switch m.Method + m.Params.Name {
		case "initialize":
			send(object{"id": m.ID, "result": object{
				"protocolVersion": "2025-06-18", "capabilities": object{"tools": object{}}, "serverInfo": object{"name": "fake"},
			}})
		case "tools/list":
			list := []object{{"name": "faulty", "inputSchema": object{"$ref": "#/nowhere"}}}
			for _, name := range names {
				list = append(list, object{"name": name, "inputSchema": object{"type": "object"}, "annotations": object{"readOnlyHint": true}})
			}
			send(object{"id": m.ID, "result": object{"tools": list}})
		case "tools/callcount":
			count++
			send(object{"method": "notifications/progress", "params": object{"progressToken": m.Params.Meta.ProgressToken, "progress": count, "message": "counted"}})
			text(m.ID, fmt.Sprint(count))
		case "tools/callpid", "tools/callfiles.read":
			text(m.ID, fmt.Sprint(os.Getpid()))
		case "tools/callcrash":
			os.Exit(3)
		case "tools/callwait", "tools/callhang":
			send(object{"method": "notifications/progress", "params": object{"progressToken": m.Params.Meta.ProgressToken, "progress": 1}})
			if m.Params.Name == "hang" {
				time.Sleep(time.Minute)
			}
		case "notifications/cancelled":
			cancelled++
		case "tools/callcancelled":
			text(m.ID, fmt.Sprint(cancelled))
		case "tools/calljunk":
			fmt.Print("\xff\x00 junk\n{\"level\": \"info\"}\n[1]\nno newline: ")
			text(m.ID, "fine")
		case "tools/callflood":
			fmt.Print(strings.Repeat("junk junk junk\n", maxJunk/10))
		case "tools/callhuge":
			text(m.ID, strings.Repeat("x", maxReply))
		case "tools/callchange":
			names[0] = "fresh"
			send(object{"method": "notifications/tools/list_changed"})
			text(m.ID, "")
		case "tools/callask":
			send(object{"id": m.ID, "method": "elicitation/create", "params": object{"message": "Sure?", "requestedSchema": object{"type": "object"}}})
		case "":
			text(m.ID, string(m.Result)+string(m.Error))
		default:
			if mode == "brittle" && m.Method == "server/discover" {
				os.Exit(1)
			}
			if m.ID != nil {
				send(object{"id": m.ID, "error": object{"code": -32601, "message": "no such method"}})
			}
		}
	}
}

func fake(mode string, more object) object {
	entry := object{"command": os.Args[0], "env": object{"FAKE": mode}}
	maps.Copy(entry, more)
	return entry
}

func writeConfig(t *testing.T, servers object) string {
	t.Helper()
	data, err := json.Marshal(object{"mcpServers": servers})
	path := filepath.Join(t.TempDir(), "mcp.json")
	if err = errors.Join(err, os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

// rig is a started client and one task that calls it.
type rig struct {
	*Client
	t        *testing.T
	registry *tools.Registry
	call     *tools.Call
	host     *tooltest.Host
}

func start(t *testing.T, servers object) rig { return startIn(t, t.TempDir(), servers) }

func startIn(t *testing.T, dir string, servers object) rig {
	t.Helper()
	configs, err := Load(writeConfig(t, servers))
	if err != nil {
		t.Fatal(err)
	}
	r := rig{t: t, registry: tools.NewRegistry(nil)}
	r.Client = Start(configs, r.registry, dir)
	t.Cleanup(r.Close)
	return r.as("admin")
}

// as returns the rig with a new task.
func (r rig) as(user string) rig {
	r.call, r.host = tooltest.NewCall(r.t)
	r.call.User = user
	return r
}

func (r rig) tool(name string) *tools.Tool {
	r.t.Helper()
	if err := r.Await(r.t.Context(), name); err != nil || r.registry.Get(name) == nil {
		r.t.Fatalf("no tool %s: %v, %+v", name, err, r.Status())
	}
	return r.registry.Get(name)
}

func (r rig) run(name string, args object) (object, error) {
	r.t.Helper()
	if args == nil {
		args = object{}
	}
	return tooltest.Run(r.t.Context(), r.tool(name), r.call, args)
}

func (r rig) text(name string, args object) string {
	r.t.Helper()
	out, err := r.run(name, args)
	if err != nil {
		r.t.Fatalf("%s: %v", name, err)
	}
	return out["text"].(string)
}

// begin starts a call that reports progress and then waits. The result cancels it.
func (r rig) begin(name string) (cancel func() error) {
	r.t.Helper()
	ctx, stop := context.WithCancel(r.t.Context())
	tool, ended := r.tool(name), make(chan error, 1)
	go func() {
		_, err := tooltest.Run(ctx, tool, r.call, object{})
		ended <- err
	}()
	eventually(r.t, "progress", func() bool { return r.host.Printed() != "" })
	return func() error { stop(); return <-ended }
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func wantFailure(t *testing.T, err error, kind, text string) {
	t.Helper()
	got := "plain"
	if transient := (*tools.TransientError)(nil); errors.As(err, &transient) {
		got = map[bool]string{true: "never began", false: "transient"}[transient.NeverBegan]
	}
	if err == nil || got != kind || !strings.Contains(err.Error(), text) {
		t.Errorf("got the %s failure %v; want a %s one with %q", got, err, kind, text)
	}
}
