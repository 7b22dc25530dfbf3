// Package ical reads, expands, edits and writes iCalendar events (RFC 5545). It does no I/O.
// Lines that it does not understand are kept as they came.
package ical

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxDepth   = 8
	foldOctets = 75
)

// component is what lies between a BEGIN and its END.
type component struct {
	name     string
	props    []prop
	children []*component
	line     int
	// fault is its first unreadable line, which spoils one event and not the whole calendar.
	fault error
}

// parse returns the VCALENDARs in a file.
func parse(data string) ([]*component, error) {
	data, _, err := transform.String(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	root := &component{}
	open := []*component{root}
	for number, line := range unfold(data) {
		top := open[len(open)-1]
		p, err := parseProp(line)
		word := func() string { return strings.ToUpper(strings.TrimSpace(p.value)) }
		switch {
		case top == root && (p.name != "BEGIN" || word() != "VCALENDAR"):
			return nil, fmt.Errorf("line %d is %.40q, not BEGIN:VCALENDAR: give an iCalendar (.ics) file", number, line)
		case err != nil:
			if top.fault == nil {
				top.fault = fmt.Errorf("line %d: %w", number, err)
			}
		case p.name == "BEGIN":
			if len(open) == maxDepth || word() == "VEVENT" && top.name != "VCALENDAR" || word() == "VCALENDAR" && top != root {
				return nil, fmt.Errorf("line %d: %.40s begins before the %.40s of line %d has ended", number, word(), top.name, top.line)
			}
			child := &component{name: word(), line: number}
			top.children, open = append(top.children, child), append(open, child)
		case p.name == "END":
			if word() != top.name {
				return nil, fmt.Errorf("line %d: expected END:%.40s, found %.40q", number, top.name, line)
			}
			open = open[:len(open)-1]
		default:
			top.props = append(top.props, p)
		}
	}
	if top := open[len(open)-1]; top != root {
		return nil, fmt.Errorf("the %.40s of line %d never ends: the file is cut short", top.name, top.line)
	}
	if len(root.children) == 0 {
		return nil, errors.New("the file is empty: give an iCalendar (.ics) file")
	}
	return root.children, nil
}

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// unfold yields each logical line that is not blank, with the number of its first line.
func unfold(data string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var pieces []string
		flush := func(number int) bool {
			line := strings.Join(pieces, "")
			return strings.TrimSpace(line) == "" || yield(number, line)
		}
		first, number, padding := 1, 0, ""
		for line := range strings.SplitSeq(lineEnds.Replace(data), "\n") {
			// A text may end in a space, but BEGIN may not: what follows that was added to every line.
			if number++; number == 1 {
				padding = line[len(strings.TrimRight(line, " \t")):]
			}
			switch line = strings.TrimSuffix(line, padding); {
			case line == "":
			case line[0] == ' ' || line[0] == '\t':
				pieces = append(pieces, line[1:])
			case !flush(first):
				return
			default:
				first, pieces = number, append(pieces[:0], line)
			}
		}
		flush(first)
	}
}

func (c *component) String() string {
	var b strings.Builder
	c.write(&b)
	return b.String()
}

func (c *component) write(b *strings.Builder) {
	fold(b, "BEGIN:"+c.name)
	for _, p := range c.props {
		fold(b, p.name+strings.Join(p.params, "")+":"+p.value)
	}
	for _, child := range c.children {
		child.write(b)
	}
	fold(b, "END:"+c.name)
}

func fold(b *strings.Builder, line string) {
	for room := foldOctets; len(line) > room; room = foldOctets - 1 {
		for !utf8.RuneStart(line[room]) {
			room--
		}
		b.WriteString(line[:room])
		b.WriteString("\r\n ")
		line = line[room:]
	}
	b.WriteString(line)
	b.WriteString("\r\n")
}

// get returns the first property of that name, or one with no name.
func (c *component) get(name string) prop {
	for _, p := range c.props {
		if p.name == name {
			return p
		}
	}
	return prop{}
}

// set puts p in the place of all properties of its name.
func (c *component) set(p prop) {
	at := slices.IndexFunc(c.props, func(q prop) bool { return q.name == p.name })
	if c.remove(p.name); at < 0 {
		at = len(c.props)
	}
	c.props = slices.Insert(c.props, at, p)
}

func (c *component) remove(names ...string) {
	c.props = slices.DeleteFunc(c.props, func(p prop) bool { return slices.Contains(names, p.name) })
}

func (c *component) clone() *component {
	twin := *c
	twin.props, twin.children = slices.Clone(c.props), slices.Clone(c.children)
	return &twin
}

// firstFault looks inside too, as in an event's alarms.
func (c *component) firstFault() error {
	err := c.fault
	for i := 0; err == nil && i < len(c.children); i++ {
		err = c.children[i].firstFault()
	}
	return err
}
