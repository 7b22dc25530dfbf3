package watch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"errand/agent"
	"errand/agent/machine"
	t "errand/cli/terminal"
)

// maxLive is how many running steps are drawn, and maxTail how many bytes of what each last said are kept.
const (
	maxLive = 8
	maxTail = 2000
)

// progress folds a task's events into what is going on now.
type progress struct {
	titles  map[string]string
	running []*activity
	lost    bool
}

// activity is a running step or, with no step, the planner.
type activity struct {
	step, tail  string
	started     time.Time
	done, items int
}

func (p *progress) of(e *machine.Event) *activity {
	i := slices.IndexFunc(p.running, func(a *activity) bool { return a.step == e.Step })
	if i < 0 {
		i, p.running = len(p.running), append(p.running, &activity{step: e.Step, started: e.Time})
	}
	return p.running[i]
}

func (p *progress) end(step string) {
	p.running = slices.DeleteFunc(p.running, func(a *activity) bool { return a.step == step })
}

func (p *progress) title(step string) string { return cmp.Or(p.titles[step], step, "Thinking") }

// take returns the rows that an event leaves on the screen for good.
func (p *progress) take(e *machine.Event) []t.Row {
	p.lost = e.Type == ""
	switch kind, verb, _ := strings.Cut(e.Type, "."); {
	case e.Type == machine.StepFinished:
		started := p.of(e).started
		p.end(e.Step)
		return stepRows(agent.Step{
			ID: p.title(e.Step), Status: e.Status, Error: e.Error, Reason: e.Reason, MayHaveHappened: e.MayHaveHappened, Started: started, Ended: e.Time,
		})
	case e.Type == machine.StepExpanded:
		p.of(e).items = e.Items
	case kind == "item" && verb == "finished":
		p.of(e).done++
	case e.Type == "step.started":
		p.of(e)
	case e.Type == "model.started":
		p.of(e).tail = ""
	case machine.Passing(e.Type):
		a := p.of(e)
		a.tail += e.Text
		a.tail = strings.ToValidUTF8(a.tail[max(0, len(a.tail)-maxTail):], "")
	case e.Type == "model.finished" && e.Step == "":
		p.end("")
	case e.Type == "look.finished":
		return []t.Row{{t.Dim.Of("· " + t.Brief("Looked with "+e.Tool+" "+string(e.Args), 76))}}
	case verb == "retrying" && e.DelayMS != nil && e.Error != "":
		pause := (time.Duration(*e.DelayMS) * time.Millisecond).Round(100 * time.Millisecond)
		return []t.Row{{t.Yellow.Of("↻ "), t.Plain.Of(fmt.Sprintf("%s: trying again in %v", p.title(e.Step), pause)), t.Dim.Of("  " + t.Brief(e.Error, 200))}}
	}
	return nil
}

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// rows draws what is going on.
func (p *progress) rows(now time.Time) (rows []t.Row) {
	spin := t.Yellow.Of(string(spinner[now.UnixMilli()/100%int64(len(spinner))]) + " ")
	if p.lost {
		return []t.Row{{spin, t.Plain.Of("The connection was lost. Waiting for the server")}}
	}
	for _, a := range p.running[:min(len(p.running), maxLive)] {
		row := t.Row{spin, t.Plain.Of(p.title(a.step))}
		if a.items > 0 {
			row = append(row, t.Plain.Of(fmt.Sprintf("  %d/%d", a.done, a.items)))
		}
		said := strings.TrimSpace(a.tail)
		said = said[strings.LastIndexAny(said, "\r\n")+1:]
		rows = append(rows, append(row, t.Dim.Of(fmt.Sprintf("  %v  %s", max(0, now.Sub(a.started)).Truncate(time.Second), said))))
	}
	if more := len(p.running) - maxLive; more > 0 {
		rows = append(rows, t.Row{t.Dim.Of(fmt.Sprintf("  and %d more", more))})
	}
	if rows == nil {
		return []t.Row{{spin, t.Dim.Of("Waiting")}}
	}
	return rows
}
