package cli

import (
	"os"
	"regexp"
	"strconv"

	"golang.org/x/sys/unix"
)

// unmapProgram lets go of the pages of the program's own file. The kernel maps them in large runs, so starting up leaves
// most of the file resident. They stay in its cache, first in line to be reclaimed, and come back when they are used.
func unmapProgram() {
	program, _ := os.Executable() // without these two, nothing matches
	maps, _ := os.ReadFile("/proc/self/smaps")
	// An anonymous page is one that was changed, as by relocation, and the file could not bring it back.
	unchanged := regexp.MustCompile(`(?m)^([0-9a-f]+)-([0-9a-f]+) r-.p .* (/.*)\n(?:[A-Z].*\n)*?Anonymous: +0 kB\n(?:[A-Z].*\n)*?Swap: +0 kB`)
	for _, m := range unchanged.FindAllStringSubmatch(string(maps), -1) {
		if m[3] == program {
			from, _ := strconv.ParseUint(m[1], 16, 64)
			to, _ := strconv.ParseUint(m[2], 16, 64)
			for _, advice := range []uintptr{unix.MADV_COLD, unix.MADV_DONTNEED} {
				_, _, _ = unix.Syscall(unix.SYS_MADVISE, uintptr(from), uintptr(to-from), advice) // only advice
			}
		}
	}
}
