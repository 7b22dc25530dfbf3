package watch

import (
	"encoding/json"
	"reflect"
	"testing"
	"unicode/utf8"

	"errand/agent/plan"
)

// Opening a plan in the editor and saving it must change nothing.
func FuzzAPlanSurvivesTheEditor(f *testing.F) {
	for _, text := range []string{
		"", "no", "007", "1e3", "null", "~", "2027-01-04", "12:30", "a: b", "# c", "${{ a.b }}", " indented\nless\n", "\ttab\n", "a\n\n\n", "a\r\nb", "a \nb",
		"\x1b[0m", "\u2028\u0085\x7f", "\ufeffa", "😀", "<<", "=",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		args := map[string]any{"content": text, "list": []any{text, json.Number("12345678901234567890")}, "env": map[string]any{text: true}}
		p := &plan.Plan{Steps: []plan.Step{{ID: "a", Tool: "file_write", Args: args}}}
		source, err := asYAML(p)
		if err != nil {
			t.Fatal(err)
		}
		if back, err := plan.Parse(source, 1<<30); err != nil || !reflect.DeepEqual(back, p) {
			t.Errorf("%q came back as %+v, %v, from\n%s", text, back, err, source)
		}
	})
}
