// Package page measures the page in Chromium: go test ./bench/page -bench . -benchtime 5x
package page

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"

	"errand/agent/machine"
	"errand/agent/model/modeltest"
	"errand/e2e/harness"
	"errand/e2e/page/drive"
)

func TestMain(m *testing.M) { os.Exit(drive.Main(m.Run)) }

// BenchmarkFirstLoad counts what a first visit transfers, headers and API calls included.
func BenchmarkFirstLoad(b *testing.B) {
	s := harness.Start(b)
	var bytes float64
	for b.Loop() {
		tab := drive.Open(b, s.Call("POST /api/users/admin/link", nil).Field("url"))
		tab.See("Choose a model")
		bytes = drive.Eval[float64](tab, `performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0)`)
	}
	b.ReportMetric(bytes/1000, "kB")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkLongConversation loads the page afresh at a conversation of 200 tasks, each with three steps and a table.
func BenchmarkLongConversation(b *testing.B) {
	s := harness.Start(b, harness.Model(modeltest.New(b))...)
	var first *harness.Task
	body := harness.Object{"approve": true, "plan": json.RawMessage(`{"summary": "Add up and save", "steps": [
		{"id": "a", "tool": "calculator", "args": {"expression": "1 + 1"}},
		{"id": "b", "tool": "calculator", "args": {"expression": "${{ a.value }} * 3"}},
		{"id": "c", "tool": "file_write", "args": {"path": "sum.txt", "content": "${{ b.value }}"}}],
		"result": "The **sums**:\n\n| a | b |\n|---|---|\n| ${{ a.value }} | ${{ b.value }} |"}`)}
	for i := range 200 {
		if task := s.Submit(body).Wait().Is(machine.Succeeded); i == 0 {
			first, body["conversation"] = task, task.Conversation
		}
	}
	tab := drive.Open(b, s.Link)
	open := func(place string, tasks int) timing {
		tab.Visit("#/chat/" + first.Conversation + place)
		tab.Do(chromedp.Reload())
		return drive.Eval[timing](tab, measure("0", fmt.Sprintf(`document.querySelectorAll(".task").length === %d`, tasks)))
	}
	var ends, wholes, stalls []float64
	for b.Loop() {
		end, whole := open("", 40), open("/"+first.ID, 200) // the second is a link to the first task
		ends, wholes, stalls = append(ends, end.Shown), append(wholes, whole.Shown), append(stalls, end.Stall, whole.Stall)
	}
	b.ReportMetric(median(ends), "latest-ms")
	b.ReportMetric(median(wholes), "whole-ms")
	b.ReportMetric(slices.Max(stalls), "stall-ms")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkLongOutput watches a step print 100,000 lines, reloads while it still runs, and opens its result.
func BenchmarkLongOutput(b *testing.B) {
	s := harness.Start(b, harness.Model(modeltest.New(b))...)
	tab := drive.Open(b, s.Link)
	const printed = `document.querySelector(".log pre")?.textContent.includes("line 100000 ")`
	var stalls, reloads, results []float64
	for n := 0; b.Loop(); n++ {
		// The server leaves out of the live output what is printed any faster, and the page is to get every line.
		command := fmt.Sprintf(`for i in $(seq 0 2000 98000); do seq -f "line %%g of a build" $((i+1)) $((i+2000)); sleep 0.12; done
			until [ -e done%d ]; do sleep 0.1; done`, n)
		task := s.Submit(harness.Object{"plan": harness.Object{"steps": []harness.Object{
			{"id": "print", "title": "Print a lot", "tool": "shell", "args": harness.Object{"command": command, "read_only": true}},
		}}})
		tab.Visit("#/tasks/" + task.ID)
		tab.Click("Approve")
		stalls = append(stalls, drive.Eval[timing](tab, measure("performance.now()", printed)).Stall)
		tab.Do(chromedp.Reload())
		reloads = append(reloads, drive.Eval[timing](tab, measure("0", printed)).Shown)
		s.Write(fmt.Sprint("done", n), "")
		tab.See("Run again")
		t := drive.Eval[timing](tab, measure(`(document.querySelector(".step summary").click(), performance.now())`, `document.querySelector(".inset pre")`))
		results, stalls = append(results, t.Shown), append(stalls, t.Stall)
	}
	b.ReportMetric(median(reloads), "reload-ms")
	b.ReportMetric(median(results), "result-ms")
	b.ReportMetric(slices.Max(stalls), "stall-ms")
	b.ReportMetric(0, "ns/op")
}

// timing has the milliseconds until something was drawn, and the longest gap between two frames meanwhile.
type timing struct{ Shown, Stall float64 }

func measure(start, condition string) string {
	return fmt.Sprintf(`(async () => {
		const start = %s;
		let last = performance.now(), Stall = 0;
		for (let drawn = false; !drawn; last = performance.now()) {
			drawn = %s;
			await new Promise((next) => requestAnimationFrame(() => setTimeout(next)));
			Stall = Math.max(Stall, performance.now() - last);
		}
		// These cover the time before this script could start.
		const long = performance.getEntriesByType("long-animation-frame").filter((frame) => frame.startTime >= start);
		return {Shown: last - start, Stall: Math.max(Stall, ...long.map((frame) => frame.duration))};
	})()`, start, condition)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
