package machine_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	. "errand/agent/machine"
)

var runs = flag.Int("runs", 1000, "how many seeds TestRandomTasks plays")

// TestRandomTasks throws random plans, failures, decisions, cancels and restarts at the machine, under the audit.
// A failure prints its story, which can be saved as a scenario.
func TestRandomTasks(t *testing.T) {
	seen := map[string]bool{}
	for seed := range *runs {
		g := &game{world: newWorld(), Rand: rand.New(rand.NewPCG(uint64(seed), 0)), seen: seen}
		if broken := g.play(); broken != nil {
			t.Fatalf("seed %d: %v, after:\n%s", seed, broken, g.story.String())
		}
	}
	// The invariants prove little unless the stories get this far.
	for _, want := range strings.Fields(`step.retrying model.retrying item.finished call.finished look.finished plan.outdated review.started
		task.stopping task.restarted approve reject edit revise allow allow_step always deny retry skip replan fail done answer withdrawn`) {
		if !seen[want] {
			t.Errorf("no story had %s", want)
		}
	}
}

type game struct {
	*world
	*rand.Rand
	story strings.Builder
	seen  map[string]bool
	ids   int
}

func (g *game) run(format string, args ...any) {
	command := strings.TrimSpace(fmt.Sprintf(format, args...)) + "\n"
	g.story.WriteString(command)
	if outcome := g.do(command); outcome != "" {
		g.story.WriteString("----\n" + outcome + "\n")
	}
}

func pick[T any](g *game, from ...T) T { return from[g.IntN(len(from))] }

// maybe returns one of the options once in n times.
func (g *game) maybe(n int, options ...string) string {
	if g.IntN(n) > 0 {
		return ""
	}
	return " " + pick(g, options...)
}

func (g *game) play() (broken any) {
	defer func() { broken = recover() }()
	if g.IntN(4) == 0 {
		g.run("tired")
	}
	limit, steps := g.maybe(8, "time=20s", "time=1500500us"), ""
	if g.IntN(3) > 0 {
		steps = g.steps()
	}
	g.run("create%s", limit+g.maybe(2, "approve=all", "approve=all", "approve=reads")+g.maybe(6, "tokens=400", "value=30", "revisions=1", "routine=r")+steps)
	for n := g.IntN(80); n > 0 && g.Result == nil; n-- {
		g.disturb()
	}
	g.settle()
	require(limit != "" || !strings.Contains(g.Result.Error, "time limit"), "the task hung until its time limit")
	for range 3 { // the audit allows no event after the end
		g.disturb()
	}
	for _, e := range g.decode(g.lines) {
		g.seen[e.Type], g.seen[e.Choice] = true, true
	}
	return nil
}

func (g *game) steps() (text string) {
	var known []string
	for _, st := range g.Steps {
		if st.Stays() {
			known = append(known, st.ID)
		}
	}
	failed := g.Failure
	for range 1 + g.IntN(pick(g, 2, 5, 12)) {
		g.ids++
		id := fmt.Sprint("s", g.ids)
		if failed != nil && failed.Status == Failed && !failed.Stays() && g.IntN(2) == 0 {
			id, failed = failed.ID, nil
		}
		if gate := g.maybe(5, "ask", "confirm", "deny", "skip", "changed"); gate != "" {
			g.run("gate %s%s", id, gate)
		}
		text += "\n  " + id + " " + pick(g, "pure", "pure look", "read", "read", "read agent"+g.maybe(2, "timeout=2s", "max_calls=2"), "idempotent", "once", "once", "once agent") +
			g.maybe(4, "items=0", "items=2", "items=3", "items=11") + g.maybe(3, "retries=0", "retries=1") +
			g.maybe(2, "on_error=ask", "on_error=skip", "on_error=skip", "on_error=replan", "on_error=fail")
		if len(known) > 0 && g.IntN(3) == 0 {
			text += " after=" + pick(g, known...)
		}
		known = append(known, id)
	}
	return text
}

// disturb makes one random thing happen.
func (g *game) disturb() {
	switch n, calls := g.IntN(100), g.InFlight(); {
	case n < 1:
		g.run("%s", pick(g, "cancel", "cancel", "doom"))
	case n < 7 || g.hold && n < 40:
		g.run("restart down=%s", pick(g, "0s", "200ms", "3h"))
	case n < 8:
		g.run("hold")
	case n < 10 || g.full && n < 40:
		g.run("%s", pick(g, "full", "room", "room"))
	case n < 20:
		g.run("wait %s", pick(g, "1ms", "300ms", "1s", "6s"))
	case n < 50 && len(g.Decisions) > 0, len(g.Decisions) > 0 && len(calls) == 0:
		d := pick(g, g.Decisions...)
		choice, steps := pick(g, append([]string{d.Choices[0], d.Choices[0], "done"}, d.Choices...)...), ""
		if choice == "edit" {
			steps = g.steps()
		}
		g.run("decide %s of=%s text=words%s", choice, name(d.Ref), steps)
	case len(calls) > 0:
		g.trouble(pick(g, calls...))
	default:
		g.run("wait 1s")
	}
}

func (g *game) trouble(c *Call) {
	switch n, who := g.IntN(100), name(c.Ref); {
	case n < 3:
		g.run("succeed %s claim=%d", who, c.Claim-1)
	case n < 6:
		g.run("print %s", who)
	case n < 35 && c.IsModel():
		g.run("fail %s %s", who, pick(g, "transient", "transient", "transient", "retry-after=3s", ""))
	case c.IsModel() && c.Step != "":
		g.run("reply %s %s", who, pick(g, "", "read:a", "read:a read:b once", "once once", "idempotent read", "task_completed", "task_completed:false", "read task_completed once"))
	case c.IsModel():
		if calls := pick(g, "", "read:a", "read:a read:b", "once", "ask_user", "propose_plan:invalid", "propose_plan", "accept_result"); g.IntN(2) == 0 {
			g.run("reply %s %s", who, calls)
		} else {
			g.run("reply %s%s propose_plan%s%s", who, g.maybe(5, "read:a"), g.maybe(5, "read:a"), g.steps())
		}
	case n < 9:
		g.run("ask %s", who)
	case n < 45:
		g.run("fail %s %s", who, pick(g, "", "transient", "transient", "never-began", "retry-after=3s", "retry-after=5h", "redirect"))
	default:
		g.run("succeed %s", who)
	}
}

// settle lets all go well from here on, and holds that the task then ends.
func (g *game) settle() {
	if g.hold {
		g.run("restart")
	}
	g.run("room")
	for n := 0; g.Result == nil; n++ {
		require(n < 1000, "the task does not end")
		switch calls := g.InFlight(); {
		case len(g.Decisions) > 0:
			d := g.Decisions[0]
			choice := d.Choices[0]
			if d.Kind == KindFailure {
				choice = "skip"
			}
			g.run("decide %s text=words", choice)
		case len(calls) > 0 && calls[0].IsModel():
			g.run("reply %s", name(calls[0].Ref))
		case len(calls) > 0:
			g.run("succeed %s", name(calls[0].Ref))
		default:
			require(g.Wake().After(g.now), "the task neither ends nor waits for anything")
			g.run("wait %s", max(g.Wake().Sub(g.now), time.Millisecond))
		}
	}
}
