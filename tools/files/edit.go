package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"

	"errand/tools"
	"errand/tools/files/disk"
	"errand/tools/pdftext"
	"errand/tools/undo"
)

type editIn struct {
	Path string `json:"path"`
	Old  string `json:"old" jsonschema:"exact text that occurs once"`
	New  string `json:"new"`
	All  bool   `json:"all,omitempty" jsonschema:"replace every occurrence"`
}

func (f *Files) editTool() *tools.Tool {
	return tools.Define(tools.Spec[editIn, Written]{
		Info: info("edit", tools.Idempotent),
		Assess: func(_ context.Context, env *tools.Env, in editIn) (tools.Assessment, error) {
			return AssessWrite(env, in.Path, ReadAction, "file_edit")
		},
		Run: func(ctx context.Context, call *tools.Call, in editIn) (Written, error) {
			return f.replace(ctx, call, in.Path, func(w *undo.Write, name string, old undo.Image) ([]byte, error) {
				if old.Size > call.MaxValue {
					return nil, fmt.Errorf("%s is over %s, too large to edit; use a shell step", name, humanize.IBytes(uint64(call.MaxValue)))
				}
				raw, err := w.ReadFile(name)
				if err != nil {
					return nil, disk.Explain(name, err)
				}
				return edit(name, raw, in, call.MaxValue)
			})
		},
	})
}

// edit changes only the bytes that match, whatever line ends the file and the arguments use.
func edit(name string, raw []byte, in editIn, limit int64) ([]byte, error) {
	decoded, err := io.ReadAll(decode(bytes.NewReader(raw)))
	if err = errors.Join(err, checkText(name, decoded, 1)); err != nil {
		return nil, err
	}
	text := string(decoded)
	if again, _ := encodeLike(raw, text); !bytes.Equal(again, raw) || pdftext.Is(raw) {
		return nil, fmt.Errorf("%s is not plain text, and an edit would damage it", name)
	}
	if in.Old == "" {
		return nil, errors.New("old is empty; give the text to replace, or use file_write")
	}
	plain := strings.NewReplacer("\r\n", "\n").Replace
	end, anyEnd := lineEndOf(text)
	var pattern *regexp.Regexp
	tree, err := parsePattern(strings.ReplaceAll(regexp.QuoteMeta(plain(in.Old)), "\n", anyEnd))
	if err == nil {
		pattern, err = regexp.Compile(tree.String())
	}
	if err != nil {
		return nil, errors.New("old is too long; give a shorter part, or use file_write")
	}
	found := pattern.FindAllStringIndex(text, -1)
	switch {
	case len(found) == 0:
		return nil, fmt.Errorf("%s does not contain %.80q; read it and copy the text exactly", name, in.Old)
	case len(found) > 1 && !in.All:
		return nil, fmt.Errorf("%s contains %.80q %d times; add the text around it, or set all", name, in.Old, len(found))
	case int64(len(found))*int64(len(in.New)) > limit:
		return nil, fmt.Errorf("the edit would add over %s to %s", humanize.IBytes(uint64(limit)), name)
	}
	return encodeLike(raw, pattern.ReplaceAllLiteralString(text, strings.ReplaceAll(plain(in.New), "\n", end)))
}
