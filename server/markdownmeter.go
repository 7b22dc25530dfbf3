package server

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Some Markdown takes quadratic time or room: 32 KB of it can cost many seconds, or 64 MB of HTML.
// So the parser is metered, in units of about a nanosecond, and gives up past maxWork.
const (
	maxWork     = 100_000_000
	cellWork    = 1000
	addressWork = 50 // for each byte, as a reference repeats its address
	maxNesting  = 24
)

var meterKey = parser.NewContextKey()

// tooCostly is panicked with, since goldmark has no other way out of a parse.
type tooCostly struct{}

type meter struct{ work, escapedPipes int }

func (m *meter) charge(work int) {
	if m.work += work; m.work > maxWork {
		panic(tooCostly{})
	}
}

// parseMetered returns nil for text that costs too much.
func parseMetered(p parser.Parser, source []byte) (doc ast.Node) {
	defer func() {
		if cause := recover(); cause == (tooCostly{}) {
			doc = nil
		} else if cause != nil {
			panic(cause)
		}
	}()
	m, pc := &meter{}, parser.NewContext()
	pc.Set(meterKey, m)
	doc = p.Parse(text.NewReader(source), parser.WithContext(pc))
	_ = ast.Walk(doc, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // the function returns no error
		if link, ok := n.(*ast.Link); ok && entering {
			m.charge(addressWork * len(link.Destination))
		} else if image, ok := n.(*ast.Image); ok && entering {
			m.charge(addressWork * len(image.Destination))
		}
		return ast.WalkContinue, nil
	})
	return doc
}

// meters go before goldmark's own parsers, and parse nothing.
func meters() []parser.Option {
	return []parser.Option{
		parser.WithBlockParsers(util.Prioritized(nestingMeter{parser.NewBlockquoteParser()}, 0)),
		parser.WithParagraphTransformers(util.Prioritized(paragraphMeter{}, 0)),
		parser.WithInlineParsers(util.Prioritized(markMeter{}, 0)),
	}
}

// nestingMeter opens no block, so the rest of the embedded parser is never used.
type nestingMeter struct{ parser.BlockParser }

func (nestingMeter) Trigger() []byte { return []byte(">-*+0123456789") }

func (nestingMeter) Open(_ ast.Node, _ text.Reader, pc parser.Context) (ast.Node, parser.State) {
	if len(pc.OpenedBlocks()) > maxNesting {
		panic(tooCostly{})
	}
	return nil, parser.NoChildren
}

// paragraphMeter counts what may become link definitions or a table, whose short rows are filled up with cells.
type paragraphMeter struct{}

func (paragraphMeter) Transform(p *ast.Paragraph, reader text.Reader, pc parser.Context) {
	m, lines, widest := pc.Get(meterKey).(*meter), p.Lines(), 0
	for i := range lines.Len() {
		segment := lines.At(i)
		line := segment.Value(reader.Source())
		escaped := bytes.Count(line, []byte(`\|`))
		widest, m.escapedPipes = max(widest, bytes.Count(line, []byte("|"))), m.escapedPipes+escaped
		m.charge(2*i + 10*escaped*m.escapedPipes)
	}
	m.charge(cellWork * widest * lines.Len())
}

// markMeter counts each mark as a search through its whole block.
type markMeter struct{}

func (markMeter) Trigger() []byte { return []byte("*_~[]<`") }

func (markMeter) Parse(block ast.Node, _ text.Reader, pc parser.Context) ast.Node {
	lines := block.Lines()
	pc.Get(meterKey).(*meter).charge(lines.At(lines.Len()-1).Stop - lines.At(0).Start)
	return nil
}
