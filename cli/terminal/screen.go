package terminal

import (
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"
)

// Style is a way to show text.
type Style string

// The styles, as parameters of the sequence that selects them.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
)

// Span is text in one style.
type Span struct {
	style Style
	text  string
}

// Of styles text, and makes it safe to show.
func (s Style) Of(text string) Span { return Span{s, Line(text)} }

// Row is one line of the screen.
type Row []Span

// Screen prints rows that stay, above live rows that are drawn again and again. Where it is no terminal, only the first.
type Screen struct {
	out          *os.File
	live, colour bool

	mu    sync.Mutex
	drawn int
}

// NewScreen draws on a file.
func NewScreen(out *os.File) *Screen {
	live := term.IsTerminal(int(out.Fd())) && os.Getenv("TERM") != "dumb" && obeysEscapes(out)
	return &Screen{out: out, live: live, colour: live && os.Getenv("NO_COLOR") == ""}
}

// Print adds rows that stay. It clears the live rows.
func (s *Screen) Print(rows ...Row) {
	var b strings.Builder
	for _, row := range rows {
		b.WriteString(s.render(row) + "\n")
	}
	s.put(b.String(), 0)
}

// Prompt prints a row and leaves the cursor at its end.
func (s *Screen) Prompt(row Row) { s.put(s.render(row), 0) }

// Live replaces the live rows. Each is cut to fit, since one that wrapped or scrolled away could not be erased.
func (s *Screen) Live(rows []Row) {
	width, height, err := term.GetSize(int(s.out.Fd()))
	if !s.live || err != nil {
		return
	}
	rows = rows[:max(0, min(len(rows), height-1))]
	var b strings.Builder
	for _, row := range rows {
		fitted, room := Row{}, width-1
		for _, span := range row {
			if room > 0 {
				span.text = runewidth.Truncate(span.text, room, "…")
				fitted, room = append(fitted, span), room-runewidth.StringWidth(span.text)
			}
		}
		b.WriteString(s.render(fitted) + "\n")
	}
	s.put(b.String(), len(rows))
}

func (s *Screen) render(row Row) (line string) {
	for _, span := range row {
		if s.colour && span.style != Plain {
			span.text = "\x1b[" + string(span.style) + "m" + span.text + "\x1b[0m"
		}
		line += span.text
	}
	return line
}

// put erases and draws in one write, so that nothing flickers.
func (s *Screen) put(text string, live int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.drawn > 0 {
		text = fmt.Sprintf("\r\x1b[%dA\x1b[J%s", s.drawn, text)
	}
	s.drawn = live
	_, _ = s.out.WriteString(text) // a task goes on whether or not its progress can be shown
}
