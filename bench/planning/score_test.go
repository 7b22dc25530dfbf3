package planning

import (
	"slices"
	"strings"
	"testing"

	"errand/agent/plan"
)

// tally counts what a plan and its gold plan have, and what they share.
type tally struct{ shared, written, gold int }

func compare(written, gold []string) tally {
	t := tally{written: len(written), gold: len(gold)}
	for _, item := range written {
		if i := slices.Index(gold, item); i >= 0 {
			t.shared, gold = t.shared+1, slices.Delete(slices.Clone(gold), i, i+1)
		}
	}
	return t
}

func (t tally) exact() bool { return t.shared == t.written && t.shared == t.gold }

func (t tally) plus(o tally) tally {
	return tally{t.shared + o.shared, t.written + o.written, t.gold + o.gold}
}

func (t tally) f1() float64 { return 2 * float64(t.shared) / float64(max(t.written+t.gold, 1)) }

// outline lists a plan's tools, and its links: which tool's output feeds which argument of another.
// A think step is not counted, and passes on the links that reach it. So does an item of a for_each.
func outline(p *plan.Plan) (used, links []string) {
	sources := map[string][]string{}
	from := func(ids []string) (names []string) {
		for _, id := range ids {
			names = append(names, sources[id]...)
		}
		return slices.Compact(slices.Sorted(slices.Values(names)))
	}
	for _, step := range p.Steps {
		tool := short(strings.TrimPrefix(step.Tool, serverName+"__"))
		if tool == "think" {
			sources[step.ID] = from(step.Refs().Steps)
			continue
		}
		for name, value := range step.Args {
			refs := plan.Reads(value)
			if refs.Item {
				refs.Steps = slices.Concat(refs.Steps, plan.Reads(step.ForEach).Steps)
			}
			for _, source := range from(refs.Steps) {
				links = append(links, source+" > "+tool+"."+name)
			}
		}
		used, sources[step.ID] = append(used, tool), []string{tool}
	}
	return used, links
}

func TestScoring(t *testing.T) {
	read := func(text string) (used, links []string) {
		p, err := plan.Parse([]byte(text), 1<<20)
		if err != nil {
			t.Fatal(err)
		}
		return outline(p)
	}
	goldTools, goldLinks := read(`steps: [{id: a, tool: find}, {id: b, tool: book, args: {what: "${{ a.id }}", when: now}}]`)
	for text, want := range map[string][2]tally{
		`[{id: x, tool: api__find}, {id: y, tool: api__book, args: {what: "${{ x.value.id }}"}}]`:                                    {{2, 2, 2}, {1, 1, 1}},
		`[{id: x, tool: find}, {id: y, tool: book, for_each: "${{ x.all }}", args: {what: "${{ item }}"}}]`:                          {{2, 2, 2}, {1, 1, 1}},
		`[{id: x, tool: find}, {id: t, tool: think, args: {input: "${{ x }}"}}, {id: y, tool: book, args: {what: "${{ t.text }}"}}]`: {{2, 2, 2}, {1, 1, 1}},
		`[{id: x, tool: find}, {id: y, tool: book, args: {what: guessed, when: "${{ x.id }}"}}]`:                                     {{2, 2, 2}, {0, 1, 1}},
		`[{id: x, tool: find}, {id: y, tool: find}, {id: z, tool: pay}]`:                                                             {{1, 3, 2}, {0, 0, 1}},
	} {
		used, links := read("steps: " + text)
		if got := [2]tally{compare(used, goldTools), compare(links, goldLinks)}; got != want {
			t.Errorf("%s scored %v, want %v", text, got, want)
		}
	}
}
