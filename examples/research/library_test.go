package main

import (
	"net/http/httptest"
	"strings"
	"testing"

	"errand/e2e/harness"
)

func TestItRetriesGivesUpAndRemembers(t *testing.T) {
	site := httptest.NewServer(library())
	defer site.Close()
	s := harness.New(t)
	for _, earlier := range []string{"none", "267000"} {
		var progress strings.Builder
		cmd := s.Command("run", "-y", harness.Allow(site.URL), "research.yaml", "-i", "library="+site.URL)
		cmd.Stderr = &progress
		answer, err := cmd.Output()
		want := "Ghent has about 267000 inhabitants, going by census and almanac. Earlier finding: " + earlier + ".\n"
		if err != nil || string(answer) != want {
			t.Fatalf("got %q, %v, after:\n%s", answer, err, &progress)
		}
		for _, cause := range []string{"503", "timed out after 1s"} {
			if !strings.Contains(progress.String(), cause) {
				t.Errorf("the progress does not show %q:\n%s", cause, &progress)
			}
		}
	}
}
