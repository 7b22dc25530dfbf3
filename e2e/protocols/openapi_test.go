package protocols

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"errand/agent/machine"
	"errand/agent/model/modeltest"
	"errand/e2e/harness"
	"errand/internal/testenv"
)

// FUZZ_EXAMPLES and FUZZ_PHASES make the run deeper than CI has time for.
func TestSchemathesis(t *testing.T) {
	t.Parallel()
	program := testenv.Program(t, "schemathesis")
	site := httptest.NewServer(http.NotFoundHandler())
	defer site.Close()
	model := modeltest.Func(t, obedient)
	s := harness.Start(t, harness.Model(model)...)
	s.AddUser("spare", "member")
	s.Write("private.txt", "a secret")
	// With tasks in each state, the replies that list them are checked too.
	s.Ask("write a.txt").Approve()
	s.Ask("write b.txt")
	s.Ask("break")
	s.Call("POST /api/routines", object{"name": "sum", "plan": s.Plan(sum), "schedule": "0 8 1 1 *"}).Want(http.StatusCreated)

	cmd := exec.CommandContext(t.Context(), program, "run", s.URL+"/openapi.json", "--header", "Authorization: Bearer "+s.Token,
		"--seed=1", "--no-shrink", "--generation-database=none", "--suppress-health-check=all", "--max-redirects=0", "--request-timeout=60",
		"--phases", cmp.Or(os.Getenv("FUZZ_PHASES"), "fuzzing"), "--max-examples", cmp.Or(os.Getenv("FUZZ_EXAMPLES"), "2"),
		"--checks=not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance,response_schema_conformance",
		// A stream need not end. TestEventsFitTheirSchema covers those.
		"--exclude-path-regex", `^/api/(tasks/\{id\}/)?events$`)
	cmd.Dir = t.TempDir()
	cmd.Env = append(os.Environ(), "PYTHONDONTWRITEBYTECODE=1", "SCHEMATHESIS_HOOKS="+filepath.Join(testenv.Root(), "e2e/protocols/testdata/hooks.py"),
		"TEST_SITE="+site.URL, "TEST_MODEL_URL="+model.URL, "TEST_FOLDER="+t.TempDir())
	out, err := cmd.CombinedOutput()
	if t.Logf("%s", out); err != nil {
		t.Error(err)
	}
	s.Call("GET /api/users", nil).Want(http.StatusOK) // the token lasted, so the run saw more than refusals
	var made struct{ Items []struct{ URL string } }
	s.Call("GET /api/connections", nil).Into(&made)
	for _, connection := range made.Items {
		if !strings.HasPrefix(connection.URL, site.URL) {
			t.Errorf("hooks.py let a connection point at %q", connection.URL)
		}
	}
}

func resolve(t *testing.T, document []byte) *jsonschema.Resolved {
	t.Helper()
	var schema jsonschema.Schema
	if err := json.Unmarshal(document, &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	return resolved
}

func TestEventsFitTheirSchema(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, busyModel(t)...)
	var api struct {
		Components struct{ Schemas json.RawMessage }
	}
	s.Call("GET /openapi.json", nil).Into(&api)
	schemas := string(api.Components.Schemas)
	event := resolve(t, []byte(`{"$ref": "#/$defs/Event", "$defs": `+strings.ReplaceAll(schemas, "#/components/schemas/", "#/$defs/")+"}"))

	all := s.Follow("/api/events", "0")
	first := s.Ask(content).Approve().Is(machine.Succeeded)
	var steps []object
	for i := range 600 {
		steps = append(steps, object{"id": "s" + strings.Repeat("x", i%30) + string(rune('a'+i/30)), "tool": "calculator", "for_each": []int{1}, "args": object{"expression": "1"}})
	}
	s.Submit(object{"plan": object{"steps": steps}}).Wait().Cancel()
	s.Submit(object{"plan": object{"steps": steps[:1]}, "approve": true}).Wait()
	s.Call("DELETE "+first.Path(), nil).Want(http.StatusNoContent)
	all.Until("task.deleted")
	cut := false
	for _, e := range all.Seen {
		var value object
		if err := json.Unmarshal([]byte(e.Data), &value); err != nil {
			t.Fatal(err)
		}
		if cut = cut || value["cut"] != nil; event.Validate(value) != nil {
			t.Errorf("%.300s: %v", e.Data, event.Validate(value))
		}
	}
	if !cut || event.Validate(object{"seq": 1, "task": "t", "type": "no.such", "time": "2020-01-01T00:00:00Z"}) == nil {
		t.Error("no event was cut, or the schema takes any type")
	}

	// The machine's scenarios show the rarer types.
	manual, err := os.ReadFile(filepath.Join(testenv.Root(), "docs/api.md"))
	scenarios, _ := filepath.Glob(filepath.Join(testenv.Root(), "agent/machine/testdata/*.txt"))
	if err != nil || len(scenarios) == 0 {
		t.Fatal(err, scenarios)
	}
	for _, path := range scenarios {
		text, _ := os.ReadFile(path)
		for _, found := range regexp.MustCompile(`(?m)^event (\w+\.\w+)`).FindAllStringSubmatch(string(text), -1) {
			if !strings.Contains(schemas, `"`+found[1]+`"`) || !strings.Contains(string(manual), "`"+found[1]+"`") {
				t.Fatalf("the OpenAPI document or docs/api.md lacks the event %s", found[1])
			}
		}
	}
}

func TestPlanSchema(t *testing.T) {
	t.Parallel()
	schema := resolve(t, harness.Start(t).With("").Call("GET /plan.schema.json", nil).Want(http.StatusOK).Body)
	for text, valid := range map[string]bool{
		sum: true,
		`steps: [{id: a, tool: t, for_each: "${{ x }}", if: true, retries: 0, on_error: skip}]`: true,
		`steps: [{id: a, tool: t, foreach: [1]}]`:                                               false,
		`steps: [{id: a, tool: t, on_error: shrug}]`:                                            false,
		`summary: nothing`: false,
	} {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(value); (err == nil) != valid {
			t.Errorf("%s: %v", text, err)
		}
	}
}
