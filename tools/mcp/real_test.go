package mcp

import (
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"errand/internal/testenv"
)

// listen runs a real HTTP server on a free port, which it gets as $PORT and in place of the argument PORT.
func listen(t *testing.T, program string, args ...string) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	_ = free.Close()
	if i := slices.Index(args, "PORT"); i >= 0 {
		args[i] = port
	}
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), "PORT="+port)
	_, kill, err := startGroup(cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { kill(); _ = cmd.Wait() })
	eventually(t, program, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return "http://" + address
}

func TestServerEverything(t *testing.T) {
	t.Setenv("ERRAND_TOKEN", "not for servers")
	program := testenv.Program(t, "mcp-server-everything")
	for _, transport := range []string{"stdio", "streamableHttp", "sse"} {
		t.Run(transport, func(t *testing.T) {
			entry := object{"type": transport, "command": program, "env": object{"GREETING": "hello there"}}
			if path, ok := map[string]string{"streamableHttp": "/mcp", "sse": "/sse"}[transport]; ok {
				entry = object{"type": transport, "url": listen(t, program, transport) + path}
			}
			r := start(t, object{"all": entry})
			if got := r.text("all__get-sum", object{"a": 2, "b": 40}); !strings.Contains(got, "42") {
				t.Errorf("the sum is %q", got)
			}
			_, err := r.run("all__get-sum", object{"a": "two", "b": 40})
			wantFailure(t, err, "plain", "bad arguments")
			if got := r.text("all__get-tiny-image", nil); !strings.Contains(got, "[image/png, ") {
				t.Errorf("the image is %q", got)
			}
			out, err := r.run("all__get-structured-content", object{"location": "Chicago"})
			schema := r.tool("all__get-structured-content").Output.Properties["value"]
			if value, _ := out["value"].(object); value["temperature"] == nil || schema.Properties["temperature"] == nil {
				t.Errorf("structured content is %v, %v", out, err)
			}
			r.text("all__trigger-long-running-operation", object{"duration": 0.5, "steps": 10})
			if got := r.host.Printed(); !strings.HasPrefix(got, "1/10\n") {
				t.Errorf("progress is %q", got)
			}

			eventually(t, "the tool that asks", func() bool { return r.registry.Get("all__trigger-elicitation-request") != nil })
			answers := []string{"Ada Lovelace", "skip", "yes", "done"}
			r.host.Answer = func(string) (answer string) {
				answer, answers = answers[0], answers[1:]
				return answer
			}
			if got := r.text("all__trigger-elicitation-request", nil); !strings.Contains(got, "Ada Lovelace") || !strings.Contains(got, `"check": true`) {
				t.Errorf("the form gave %s", got)
			}
			if warnings := r.Status()[0].Warnings; warnings != nil {
				t.Error(warnings)
			}

			if transport == "stdio" {
				var env map[string]string
				err := json.Unmarshal([]byte(r.text("all__get-env", nil)), &env)
				maps.DeleteFunc(env, func(name, _ string) bool { return slices.Contains([]string{"PATH", "HOME", "LANG", "TMPDIR"}, name) })
				if fmt.Sprint(env) != "map[GREETING:hello there]" || !r.host.Concealed("hello there") {
					t.Errorf("the environment is %v, %v", env, err)
				}
			}
		})
	}
}

func TestFastMCP(t *testing.T) {
	program := testenv.Program(t, "fastmcp")
	t.Setenv("FASTMCP_CHECK_FOR_UPDATES", "off")
	t.Setenv("PYTHONDONTWRITEBYTECODE", "1")
	args := []string{"run", "testdata/notes.py", "--no-banner"}
	r := start(t, object{
		"stdio": object{"command": program, "args": args, "env": object{"FASTMCP_CHECK_FOR_UPDATES": "off", "PYTHONDONTWRITEBYTECODE": 1}},
		"http":  object{"url": listen(t, program, append(args, "--transport", "http", "--host", "127.0.0.1", "--port", "PORT")...) + "/mcp/"},
	})
	for _, server := range []string{"stdio", "http"} {
		bound, err := r.tool(server + "__note").Bind([]byte(`{"id": 9007199254740993, "author": {"name": "Zoë"}}`))
		if err != nil {
			t.Fatal(err)
		}
		out, err := bound.Run(t.Context(), r.call)
		if got, _ := json.Marshal(out); !strings.HasSuffix(string(got), `"value":{"id":9007199254740993,"author":{"name":"Zoë"}}}`) {
			t.Errorf("over %s the note is %s, %v", server, got, err)
		}
		_, err = r.run(server+"__note", object{"id": 1, "author": object{}})
		wantFailure(t, err, "plain", "bad arguments")
		_, err = r.run(server+"__refuse", nil)
		wantFailure(t, err, "plain", "the notebook is full")
	}
}
