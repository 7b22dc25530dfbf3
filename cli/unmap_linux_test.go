package cli

import (
	"crypto/sha256"
	"os"
	"regexp"
	"strconv"
	"testing"
)

func TestUnmappingFreesPagesThatComeBackUnchanged(t *testing.T) {
	resident := func() int {
		status, err := os.ReadFile("/proc/self/status")
		if err != nil {
			t.Fatal(err)
		}
		kB, _ := strconv.Atoi(string(regexp.MustCompile(`RssFile:\s*(\d+)`).FindSubmatch(status)[1]))
		return kB
	}
	help := func() [32]byte { return sha256.Sum256([]byte(rootCommand().UsageString())) }
	want, before := help(), resident()
	unmapProgram()
	if after := resident(); after >= before {
		t.Errorf("%d kB of files were resident, and now %d", before, after)
	}
	if help() != want {
		t.Error("the program's text has changed")
	}
}
