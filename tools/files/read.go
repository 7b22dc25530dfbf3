package files

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/google/jsonschema-go/jsonschema"

	"errand/tools"
	"errand/tools/files/disk"
	"errand/tools/pdftext"
)

const maxPDF = 256 << 20

type readIn struct {
	Path  string `json:"path"`
	Line  int    `json:"line,omitempty" jsonschema:"first line of a page"`
	Lines int    `json:"lines,omitempty" jsonschema:"lines in a page"`
}

type readOut struct {
	Path     string `json:"path"`
	Text     string `json:"text"`
	NextLine int    `json:"next_line" jsonschema:"where the next page starts; 0 at the end"`
}

func (f *Files) readTool() *tools.Tool {
	return tools.Define(tools.Spec[readIn, readOut]{
		Info: info("read", tools.Read),
		Refine: func(s *jsonschema.Schema) {
			s.Properties["line"].Minimum, s.Properties["lines"].Minimum = new(0.0), new(0.0)
		},
		Assess: func(_ context.Context, env *tools.Env, in readIn) (tools.Assessment, error) {
			return AssessRead(env, in.Path, ReadAction)
		},
		Run: f.read,
	})
}

func (f *Files) read(ctx context.Context, call *tools.Call, in readIn) (out readOut, err error) {
	if out.Path, err = Path(call.Env, in.Path); err != nil {
		return out, err
	}
	file, err := Open(call.Env, out.Path)
	if err != nil {
		return out, err
	}
	defer file.Close()
	sum := sha256.New()
	raw := bufio.NewReaderSize(io.TeeReader(disk.Until(ctx, file), sum), 64<<10)
	source := decode(raw)
	if head, _ := raw.Peek(8); pdftext.Is(head) {
		if source, err = readPDF(ctx, raw, call.MaxValue); err != nil {
			return out, fmt.Errorf("%s: %w", out.Path, err)
		}
	}
	first := max(in.Line, 1)
	text, more, err := page(source, first, in.Lines, call.MaxValue)
	if err != nil {
		return out, disk.Explain(out.Path, err)
	}
	if err := checkText(out.Path, text, first); err != nil {
		return out, err
	}
	if out.Text = string(text); more {
		out.NextLine = first + in.Lines
	}
	// The whole file is hashed, so that file_write notices a change to any part of it.
	if _, err := io.Copy(io.Discard, raw); err != nil {
		return out, disk.Explain(out.Path, err)
	}
	return out, f.db.SaveFileRead(ctx, call.Task, out.Path, hex.EncodeToString(sum.Sum(nil)))
}

func readPDF(ctx context.Context, r io.Reader, limit int64) (io.Reader, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxPDF+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxPDF {
		return nil, fmt.Errorf("the PDF is over %s; split it", humanize.IBytes(maxPDF))
	}
	text, err := pdftext.Text(ctx, data, limit)
	return strings.NewReader(text), err
}

// page returns count lines from the first, or with a count of zero all the rest. It fails rather than return less.
func page(r io.Reader, first, count int, limit int64) (text []byte, more bool, err error) {
	pieces := bufio.NewScanner(r)
	pieces.Split(toLineEnd)
	for line := 1; pieces.Scan(); {
		if count > 0 && line-first >= count {
			return text, true, nil
		}
		piece := pieces.Bytes()
		if line >= first {
			text = append(text, piece...)
		}
		if int64(len(text)) > limit {
			return nil, false, fmt.Errorf("the text passes the limit of %s at line %d; read it in pages with line and lines, or use file_search",
				humanize.IBytes(uint64(limit)), line)
		}
		if last := piece[len(piece)-1]; last == '\n' || last == '\r' {
			line++
		}
	}
	if pieces.Err() == nil && len(text) == 0 && first > 1 {
		return nil, false, fmt.Errorf("it ends before line %d", first)
	}
	return text, false, pieces.Err()
}
