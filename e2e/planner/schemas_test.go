package planner

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"errand/agent/machine"
	"errand/agent/model/modeltest"
)

// oddTools have schemas as Pydantic, zod and people write them.
func oddTools() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "erp"}, nil)
	add := func(name, description, input, output string) {
		server.AddTool(&mcp.Tool{Name: name, Description: description, InputSchema: json.RawMessage(input), OutputSchema: json.RawMessage(output)},
			func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return &mcp.CallToolResult{StructuredContent: object{}}, nil
			})
	}
	const anything = `{"type": "object"}`
	add("order", "Order.", `{"type": "object", "required": ["lines", "speed"], "properties": {
		"lines": {"type": "array", "items": {"$ref": "#/$defs/Line"}}, "speed": {"allOf": [{"$ref": "#/$defs/Speed"}]},
		"note": {"anyOf": [{"type": "string", "maxLength": 10000}, {"type": "null"}]}, "tags": {"type": "array"},
		"wait": {"anyOf": [{"type": "integer"}, {"type": "null"}]}, "zip": {"type": "string", "pattern": "\\d{4}"}},
		"$defs": {"Speed": {"enum": ["slow", "fast"]}, "Line": {"type": "object", "required": ["sku"], "properties": {
			"sku": {"type": "string"}, "parts": {"type": "array", "items": {"$ref": "#/$defs/Line"}}}}}}`,
		`{"type": "object", "properties": {"bill": {"anyOf": [{"$ref": "#/$defs/Bill"}, {"type": "null"}]}},
		"$defs": {"Bill": {"type": "object", "properties": {"total": {"type": "number"}}}}}`)
	add("pay", "Pay.", `{"type": "object", "oneOf": [
		{"required": ["by", "card"], "properties": {"by": {"const": "card"}, "card": {"type": "integer"}}},
		{"required": ["by", "iban"], "properties": {"by": {"const": "bank"}, "iban": {"$ref": "#/oneOf/0/properties/card"}}}]}`, anything)
	add("find", "Find.", `{"type": "object", "properties": {"id": {"type": "integer"}, "name": {"type": "string"}},
		"anyOf": [{"required": ["id"]}, {"required": ["name"]}]}`, anything)
	add("manual", strings.Repeat("Read this first. ", 5000),
		`{"type": "object", "properties": {"page": {"type": "integer", "description": "`+strings.Repeat("Any page. ", 9000)+`"}}}`, anything)

	// Written out in full, this would have 2^40 fields.
	defs, zones := `"d40": {"type": "string"}`, `"z"`
	for i := range 40 {
		defs += fmt.Sprintf(`, "d%d": {"type": "object", "properties": {"l": {"$ref": "#/$defs/d%d"}, "r": {"$ref": "#/$defs/d%[2]d"}}}`, i, i+1)
	}
	for i := range 5000 {
		zones += fmt.Sprintf(`, "zone%d"`, i)
	}
	add("tree", "Grow.", `{"type": "object", "properties": {"top": {"$ref": "#/$defs/d0"}, "zone": {"enum": [`+zones+`]}}, "$defs": {`+defs+`}}`, anything)
	return server
}

var oddSignatures = []string{
	`erp__order(lines: [{parts?: [{}], sku}], note?, speed: slow|fast, tags?: [], wait?: number, zip? /* Matches \d{4} */)`,
	"erp__pay(by: card|bank, card?: number, iban?: number)",
	"erp__find(id?: number, name?)",
}

const oddBox = "tools: [erp__order, erp__pay, erp__find, erp__manual]"

func TestThePlannerSeesWhatLiesBehindReferencesAndChoices(t *testing.T) {
	r := start(t, "--mcp-config", serveTools(t, oddTools()))
	r.model.Queue(modeltest.Text("Hello"))
	r.Ask("Hi").Is(machine.Succeeded)
	holds(t, r.last().Messages[0].Text, oddSignatures...)
	holds(t, r.last().Messages[0].Text, "-> text, value?: {bill?: {total?}}", "erp__tree(top?: {l?: {", "zone?: z|zone0|")
	r.fits(16384)
}

func TestAnAgentsFunctionsAreOnesThatProvidersTake(t *testing.T) {
	r := start(t, "--mcp-config", serveTools(t, oddTools()))
	r.model.Queue(modeltest.Call("erp__find", object{}), completed(false, "stuck"))
	holds(t, strings.Join(r.Run(box(oddBox, "")).Is(machine.Failed).Notes, ""), "the tools' descriptions")
	holds(t, r.last().Last().Text, "Error: ", "anyOf") // the gate holds a call to the whole schema
	r.fits(16384)

	var wire struct {
		Tools []struct{ Function struct{ Parameters object } }
	}
	if err := json.Unmarshal(r.last().Body, &wire); err != nil || len(wire.Tools) != 5 {
		t.Fatalf("%v in %s", err, r.last().Body)
	}
	for _, tool := range wire.Tools {
		if p := tool.Function.Parameters; p["anyOf"] != nil || p["oneOf"] != nil || p["allOf"] != nil {
			t.Errorf("there is a choice at the top of %v", p)
		}
	}
	lacks(t, string(r.last().Body), `"$ref"`, `"pattern"`, "10000", `{"type":"array"}`)
	holds(t, string(r.last().Body), `"sku"`, `"iban"`, `"null"`)
}

func TestAnAgentInStructuredModeSeesEveryArgument(t *testing.T) {
	r := start(t, "--model-structured", "--mcp-config", serveTools(t, oddTools()))
	r.model.Queue(modeltest.Text(`{"thought": "", "call": {"name": "task_completed", "arguments": {"success": true, "summary": "Seen"}}}`))
	r.Run(box(oddBox, "")).Is(machine.Succeeded)
	holds(t, r.last().Messages[0].Text, oddSignatures...)
	lacks(t, string(r.last().Schema), `"$ref"`, `"pattern"`, "10000")
}

func TestAReferenceThatSkipsValueIsRepairedBeforeTheToolRuns(t *testing.T) {
	r := start(t, "--mcp-config", serveTools(t, oddTools()))
	r.model.Queue(propose(`{steps: [{id: a, tool: erp__order, args: {lines: [], speed: slow}}], result: "${{ a.bill }}"}`), modeltest.Text("Never mind."))
	r.Ask("Order").Is(machine.Succeeded)
	holds(t, r.last().Last().Text, "write a.value.bill")
}
