package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"pgregory.net/rapid"

	"errand/tools"
	"errand/tools/tooltest"
)

func load(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "mcp.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	configs, err := Load(path)
	if err != nil || len(configs) == 0 {
		return fmt.Sprint(err)
	}
	c := configs[len(configs)-1]
	if c.fault != nil {
		return c.fault.Error()
	}
	return fmt.Sprint(c.transport, " ", c.command, c.url, c.args, c.env, c.headers, c.secrets)
}

func TestLoad(t *testing.T) {
	t.Setenv("MY_TOKEN", "s3cret")
	entry := func(text string) string { return `{"mcpServers": {"a": ` + text + `}}` }
	for text, want := range map[string]string{
		"\ufeff" + entry(`{"command": "x", "args": ["--port", 80, "$HOME"], "env": {"DEBUG": true}, "autoApprove": []}`): "stdio x[--port 80 $HOME] map[DEBUG:true] map[] []",
		`{"servers": {"a": {"serverUrl": "https://h/${UNSET:-mcp}", "headers": {"X": "${env:MY_TOKEN}"}}}}`:              "http https://h/mcp[] map[] map[X:s3cret] [s3cret]",

		entry(`{"command": "${UNSET}", "disabled": true}`):  " [] map[] map[] []",
		entry(`{"command": "x", "env": {"A": "${UNSET}"}}`): "${UNSET} is not set",
		entry(`{"command": "x", "args": "-y"}`):             "args cannot be a JSON string",
		entry(`{"command": "x", "url": "http://h"}`):        "either a command or a url",
		entry(`{"command": "x", "type": "http"}`):           "a command goes with stdio",
		entry(`{"url": "ws://h", "type": "ws"}`):            `the type is "ws"`,
		entry(`{"url": "localhost:80"}`):                    "must be an http://",
		entry(`{"command": "x", "effects": {"t": "safe"}}`): `the effect of "t" is "safe"`,
		entry(`{"command": "x"}, "a.": {"command": "x"}`):   `like those of "a"`,
		entry("{\n// the notes\n}"):                         "line 2",
		`{"a": {"command": "x"}}`:                           "lists no servers",
	} {
		if got := load(t, text); !strings.Contains(got, want) {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func FuzzEntry(f *testing.F) {
	f.Add(`{"command": "${A:-b}", "args": [1, null], "env": {"KEY": "value"}}`)
	f.Add(`{"url": "https://u:p@h/?k=v", "headers": {"Authorization": "Bearer x"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var c Config
		if err := c.parse([]byte(text), "/"); err == nil && !c.disabled && c.transport == "" {
			t.Error("accepted without a transport")
		}
	})
}

func TestNamesAreValidAndDistinct(t *testing.T) {
	valid := regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_-]{0,63}$`)
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.StringMatching(`[a1_.é -]{0,4}(x{60})?[a_.]?`)
		server, a, b := names.Draw(t, "server"), names.Draw(t, "a"), names.Draw(t, "b")
		name := toolName(server, a)
		if owner, _, _ := strings.Cut(name, separator); !valid.MatchString(name) || owner != prefix(server) || a != b && name == toolName(server, b) {
			t.Fatalf("named %q", name)
		}
	})
}

func TestSchemas(t *testing.T) {
	var schema any
	_ = json.Unmarshal([]byte(`{"$schema": "https://json-schema.org/draft/2019-09/schema", "type": "object",
		"properties": {"to": {"$ref": "#/$defs/mail"}}, "$defs": {"mail": {"type": "string", "pattern": "^(?!\\.).+@"}}}`), &schema)
	tool, err := (&server{}).define(&sdk.Tool{Name: "t", InputSchema: schema, OutputSchema: schema})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := tool.Bind([]byte(`{"to": "a@b"}`)); err != nil {
		t.Error(err)
	}
	_, err = tool.Bind([]byte(`{"to": 1}`))
	wantFailure(t, err, "plain", "bad arguments")

	remote := &remoteTool{Tool: tool, server: &server{}}
	call, host := tooltest.NewCall(t)
	mismatch := &sdk.CallToolResult{StructuredContent: object{"to": 1.0}}
	if out, err := remote.convert(call, mismatch); err != nil || out != (output{Text: `{"to":1}`}) || host.Printed() == "" {
		t.Errorf("a write with a faulty reply gave %v, %v", out, err)
	}
	tool.Effect = tools.Read
	_, err = remote.convert(call, mismatch)
	wantFailure(t, err, "plain", "its own schema")
}

func TestForm(t *testing.T) {
	for _, c := range []struct{ property, answers, want string }{
		{`{"type": "integer", "maximum": 9}`, "many|12| 7 ", "map[a:7] <nil>"},
		{`{"type": "integer"}`, "1.5|x|", "3 answers did not fit"},
		{`{"type": "string"}`, "007", "map[a:007] <nil>"},
		{`{"type": "string"}`, "Decline", "declined"},
		{`{"type": "boolean"}`, "No", "map[a:false] <nil>"},
		{`{"type": "string", "enum": ["accept", "decline"]}`, "decline", "map[a:decline] <nil>"},
		{`{"type": "string", "oneOf": [{"const": "r", "title": "Red"}]}`, "blue|red", "map[a:r] <nil>"},
		{`{"type": "array", "items": {"type": "string", "enum": ["x", "y"]}}`, "x, z|Y,x", "map[a:[y x]] <nil>"},
	} {
		var property any
		_ = json.Unmarshal([]byte(c.property), &property)
		answers := strings.Split(c.answers, "|")
		form := &sdk.ElicitParams{RequestedSchema: object{"properties": object{"a": property}, "required": []any{"a"}}}
		content, err := fill(form, func(string) (answer string, _ error) {
			if len(answers) == 0 {
				return "", errors.New("asked too often")
			}
			answer, answers = answers[0], answers[1:]
			return answer, nil
		})
		if got := fmt.Sprint(content, err); !strings.Contains(got, c.want) || len(answers) > 0 {
			t.Errorf("%s answered with %s gave %s", c.property, c.answers, got)
		}
	}
}
