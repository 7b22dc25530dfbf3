package mcp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"errand/tools"
)

// maxError bounds what a server's complaint adds to events and prompts.
const maxError = 4000

type output struct {
	Text  string `json:"text"`
	Value any    `json:"value,omitempty"`
}

// outputSchema puts the server's schema under value. One that cannot be used allows anything.
func outputSchema(wire any) *jsonschema.Schema {
	wrap := func(value *jsonschema.Schema) *jsonschema.Schema {
		return &jsonschema.Schema{
			Type: "object", Required: []string{"text"},
			Properties: map[string]*jsonschema.Schema{"text": {Type: "string"}, "value": value},
		}
	}
	if value, err := decodeSchema(wire, "#/properties/value"); wire != nil && err == nil {
		if _, err := wrap(value).Resolve(nil); err == nil {
			return wrap(value)
		}
	}
	return wrap(&jsonschema.Schema{Description: "structured content, if the server sends any"})
}

func (t *remoteTool) convert(call *tools.Call, result *sdk.CallToolResult) (output, error) {
	parts := make([]string, len(result.Content))
	for i, content := range result.Content {
		parts[i] = describe(content)
	}
	out := output{Text: strings.Join(parts, "\n"), Value: result.StructuredContent}
	if out.Text == "" && out.Value != nil {
		text, _ := json.Marshal(out.Value) // it came from JSON
		out.Text = string(text)
	}
	if result.IsError {
		return output{}, fmt.Errorf("%s failed: %.*s", t.Name, maxError, cmp.Or(t.server.secrets.mask(out.Text), "it gave no reason"))
	}
	if out.Value == nil {
		return out, nil
	}
	schema, err := t.Output.Resolve(nil)
	if err == nil {
		err = schema.Validate(map[string]any{"text": "", "value": out.Value})
	}
	if err != nil {
		err = fmt.Errorf("the reply of %s does not match its own schema: %.*s", t.Name, maxError, t.server.secrets.mask(err.Error()))
		if !t.Effect.Writes() {
			return output{}, err
		}
		// The write has happened, and a failure would invite a second one.
		call.Print(err.Error() + "\n")
		return output{Text: out.Text}, nil
	}
	// The SDK rounds large integers, such as ids. Servers usually repeat the value as text, which has every digit.
	var repeated any
	if json.Unmarshal([]byte(out.Text), &repeated) == nil && reflect.DeepEqual(repeated, out.Value) {
		out.Value = json.RawMessage(out.Text)
	}
	return out, nil
}

// describe gives content as text, and names what is not text.
func describe(content sdk.Content) string {
	switch c := content.(type) {
	case *sdk.TextContent:
		return c.Text
	case *sdk.ImageContent:
		return fmt.Sprintf("[%s, %d bytes]", c.MIMEType, len(c.Data))
	case *sdk.AudioContent:
		return fmt.Sprintf("[%s, %d bytes]", c.MIMEType, len(c.Data))
	case *sdk.ResourceLink:
		return fmt.Sprintf("[%s: %s]", c.Name, c.URI)
	case *sdk.EmbeddedResource:
		if r := c.Resource; r != nil {
			return cmp.Or(r.Text, fmt.Sprintf("[%s, %d bytes]", r.URI, len(r.Blob)))
		}
	}
	return "[content that is not text]"
}
