package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// chainPlan counts up from a start, each step adding one to the step before.
func chainPlan(start, steps int) string {
	plan := fmt.Appendf(nil, `{"steps":[{"id":"s1","tool":"calculator","args":{"expression":"%d + 1"}}`, start)
	for i := 2; i <= steps; i++ {
		plan = fmt.Appendf(plan, `,{"id":"s%d","tool":"calculator","args":{"expression":"${{ s%d.value }} + 1"}}`, i, i-1)
	}
	return string(fmt.Appendf(plan, `],"result":"${{ s%d.value }}"}`, steps))
}

func runChain(c *conn, start, steps int) {
	last := finish(c.stream("POST /api/tasks", `{"approve":true,"plan":`+chainPlan(start, steps)+`}`))
	expect(last, fmt.Sprintf(`"answer":"%d"`, start+steps))
}

// outcome is one run, in the form that the peers print.
type outcome struct {
	Rate    float64 `json:"steps_per_s"`
	Seconds float64 `json:"wall_s"`
	Stored  float64 `json:"db_bytes"`
}

type workload struct{ tasks, atOnce, steps int }

// run gives Errand the same warm-up as a peer, and a new database.
func (w workload) run(who string) (o outcome) {
	if who != "errand" {
		return w.runPeer(who)
	}
	s := launch(newFolder())
	defer s.stop()
	drive(s, 20, w.atOnce, func(c *conn, i int) { runChain(c, i, 10) })
	before := s.stored()
	o.Seconds = drive(s, w.tasks, w.atOnce, func(c *conn, i int) { runChain(c, 1000+i*7, w.steps) }).Seconds()
	o.Rate, o.Stored = float64(w.tasks*w.steps)/o.Seconds, s.stored()-before
	return o
}

// fewer keeps a run of the slower peers to a few seconds.
var fewer = map[string]int{"langgraph": 5, "temporal": 15}

func (w workload) runPeer(name string) (o outcome) {
	args := []string{name, "--sync", "full", "--tasks", strconv.Itoa(max(w.tasks/max(fewer[name], 1), 1)), "--conc", strconv.Itoa(w.atOnce), "--steps", strconv.Itoa(w.steps)}
	if name == "floor" {
		args = append(args, "--mode", "merged")
	}
	cmd := exec.Command("bench/peers/run", args...)
	cmd.Stderr = os.Stderr
	lines := strings.Split(strings.TrimSpace(string(must(cmd.Output()))), "\n")
	check(json.Unmarshal([]byte(lines[len(lines)-1]), &o))
	return o
}

// race runs the contenders in turn, so that a noisy minute hurts all alike, and returns each one's median run.
func (w workload) race(contenders ...string) map[string]outcome {
	runs, medians := map[string][]outcome{}, map[string]outcome{}
	for round := range *rounds {
		for _, who := range contenders {
			if round == 0 || fewer[who] == 0 {
				runs[who] = append(runs[who], w.run(who))
			}
		}
	}
	for who, all := range runs {
		slices.SortFunc(all, func(a, b outcome) int { return int(a.Rate - b.Rate) })
		medians[who] = all[len(all)/2]
	}
	return medians
}

func chain() {
	rivals := strings.Split(*peers, ",")
	rates := func(w workload) (own, best, floor float64, words string) {
		results := w.race(append([]string{"errand", "floor"}, rivals...)...)
		for _, name := range rivals {
			best, words = max(best, results[name].Rate), words+fmt.Sprintf("%s %.0f, ", name, results[name].Rate)
		}
		floor = results["floor"].Rate
		return results["errand"].Rate, best, floor, words + fmt.Sprintf("floor %.0f", floor)
	}
	own, best, _, words := rates(workload{*chains, 64, 10})
	report("Steps per second, 64 tasks at once", times(own/best, 5), times(own/best, 10), "%.0f, %.1f× the best peer (%s)", own, own/best, words)
	own, best, floor, words := rates(workload{*chains / 5, 1, 10})
	report("Steps per second, one task at a time", bound{"ahead", own > best}, bound{"75% of the floor", own >= 0.75*floor},
		"%.0f, %.1f× the best peer and %.0f%% of the floor (%s)", own, own/best, 100*own/floor, words)
}

func long() {
	short, results := workload{1, 1, 100}.race("errand")["errand"], workload{1, 1, 1000}.race("errand", "dbos")
	own, dbos := results["errand"], results["dbos"]
	slower, larger := own.Seconds/short.Seconds, own.Stored/short.Stored
	report("One task of 1,000 steps", under(max(slower, larger), 12, "× of 100 steps"), bound{"ahead of DBOS in time", own.Seconds < dbos.Seconds},
		"%.2f s and %.2f MB, %.1f× and %.1f× of 100 steps (dbos %.2f s, %.2f MB)", own.Seconds, own.Stored/1e6, slower, larger, dbos.Seconds, dbos.Stored/1e6)
}
