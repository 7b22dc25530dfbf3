package page

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// The converter's own table plugin gives up on a cell with a list in it, and allocates whatever a span asks for.

const (
	maxColumns = 200
	// maxRepeated is the longest cell that is repeated in each row that it spans.
	maxRepeated = 200
)

// grid places a table's cells by row and column. It returns nil for a table that lays out a page.
func grid(table *html.Node) (rows [][]*html.Node) {
	layout := func(n *html.Node) bool {
		return n.DataAtom == atom.Table || n.DataAtom == atom.Pre || n.DataAtom == atom.H1 || n.DataAtom == atom.H2
	}
	if attribute(table, "role") == "presentation" || dom.FindFirstNode(table, layout) != nil {
		return nil
	}
	type span struct {
		cell *html.Node
		rows int
	}
	var group *html.Node
	var open []span // by column
	spare := 10_000 // places that spans may fill
	for _, tr := range dom.FindAllNodes(table, func(n *html.Node) bool { return n.DataAtom == atom.Tr }) {
		if tr.Parent != group {
			group = tr.Parent
			clear(open) // a span ends with its group of rows
		}
		x := 0
		for cell := range tr.ChildNodes() {
			if cell.DataAtom != atom.Td && cell.DataAtom != atom.Th {
				continue
			}
			for x < len(open) && open[x].rows > 0 {
				x++
			}
			for i := range spanOf(cell, "colspan") {
				if x == maxColumns {
					return nil
				} else if x == len(open) {
					open = append(open, span{})
				}
				open[x] = span{rows: spanOf(cell, "rowspan")}
				if i == 0 {
					open[x].cell = cell
				}
				x++
			}
			spare += 10
		}
		if spare -= len(open); spare < 0 {
			return nil
		}
		row := make([]*html.Node, len(open))
		for x := range open {
			if open[x].rows > 0 {
				row[x] = open[x].cell
				open[x].rows--
			}
		}
		rows = append(rows, row)
	}
	if len(rows) < 2 || len(open) < 2 {
		return nil
	}
	return rows
}

func spanOf(cell *html.Node, key string) int {
	n, _ := strconv.Atoi(attribute(cell, key))
	return max(n, 1)
}

func renderTable(ctx converter.Context, w converter.Writer, table *html.Node) bool {
	rows := grid(table)
	if rows == nil {
		return false
	}
	rendered := map[*html.Node]string{nil: ""}
	line := func(n *html.Node) string {
		text, done := rendered[n]
		if !done {
			var buf bytes.Buffer
			ctx.RenderChildNodes(ctx, &buf, n)
			text = strings.ReplaceAll(Line(string(ctx.UnEscapeContent(buf.Bytes()))), "|", `\|`)
			if rendered[n] = text; len(text) > maxRepeated {
				rendered[n] = "(as above)"
			}
		}
		return text
	}
	var out strings.Builder
	out.WriteString("\n\n" + line(find(table, "caption")) + "\n\n")
	width := len(rows[len(rows)-1])
	rule := strings.Repeat("|---", width) + "|\n"
	headed := slices.ContainsFunc(rows[0], func(n *html.Node) bool {
		return n != nil && (n.DataAtom == atom.Th || n.Parent.Parent.DataAtom == atom.Thead)
	})
	if !headed {
		out.WriteString(strings.Repeat("| ", width) + "|\n" + rule)
	}
	for y, row := range rows {
		for _, cell := range row {
			out.WriteString("| " + line(cell) + " ")
		}
		if y == 0 {
			out.WriteString(strings.Repeat("| ", width-len(row))) // columns past the first row's would not be shown
		}
		out.WriteString("|\n")
		if y == 0 && headed {
			out.WriteString(rule)
		}
	}
	_, _ = w.WriteString(out.String() + "\n") // it is a buffer
	return true
}
