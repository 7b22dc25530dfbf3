package machine_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the outcomes in testdata; then read the diff")

// TestScenarios plays each file. A paragraph is comments, commands and, after ----, what they lead to.
func TestScenarios(t *testing.T) {
	files := must(filepath.Glob("testdata/*.txt"))
	if len(files) == 0 {
		t.Fatal("no scenarios")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			want := string(must(os.ReadFile(file)))
			got := play(t, want)
			if *update {
				must(0, os.WriteFile(file, []byte(got), 0o644))
			} else if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}

func play(t *testing.T, script string) string {
	var paragraphs []string
	defer func() {
		if broken := recover(); broken != nil {
			t.Fatalf("%v, after:\n%s", broken, strings.Join(paragraphs, "\n"))
		}
	}()
	var w *world
	for paragraph := range strings.SplitSeq(strings.TrimSpace(script), "\n\n") {
		input, _, _ := strings.Cut(paragraph+"\n", "----\n")
		outcome := ""
		for _, command := range commands(input) {
			if w == nil || command == "new\n" {
				w = newWorld()
			}
			if command != "new\n" {
				// Only the last command's status is worth reading.
				if i := strings.LastIndex("\n"+outcome, "\nstatus "); i >= 0 {
					outcome = outcome[:i]
				}
				outcome += w.do(command)
			}
		}
		if outcome != "" {
			input += "----\n" + outcome
		}
		paragraphs = append(paragraphs, input)
	}
	return strings.Join(paragraphs, "\n")
}

// commands gives each line that is not a comment, with the indented lines that follow it.
func commands(text string) (all []string) {
	for line := range strings.Lines(text) {
		switch line[0] {
		case '#':
		case ' ':
			all[len(all)-1] += line
		default:
			all = append(all, line)
		}
	}
	return all
}
