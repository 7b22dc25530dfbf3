//go:build amd64 || arm64

package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"errand/internal/testenv"
)

// The container also stands for a kernel before 6.12, whose Landlock does not know signals.
func init() {
	if os.Getenv("SANDBOX_TEST_MACHINE") == "container" {
		scopesSignals = func() bool { return false }
	}
}

var working = sync.OnceValue(func() (reports []Report) {
	for _, level := range levels {
		reports = append(reports, New(Options{Only: level}).Report())
	}
	return reports
})

// available lists the levels that pass their self-test here.
func available(t *testing.T) (found []Level) {
	for _, report := range working() {
		if report.Level != "" {
			found = append(found, report.Level)
		}
	}
	if len(found) == 0 {
		testenv.Missing(t, "a sandbox: "+working()[0].String())
	}
	return found
}

func eachLevel(t *testing.T, test func(*testing.T, Level)) {
	for _, level := range available(t) {
		t.Run(string(level), func(t *testing.T) { test(t, level) })
	}
}

func TestTheStrongestLevelIsChosen(t *testing.T) {
	report := New(Options{}).Report()
	if os.Getenv("SANDBOX_TEST_MACHINE") == "container" {
		if report.Level != Landlock || !strings.Contains(report.String(), "make a user namespace") {
			t.Fatalf("got %v, want Landlock and why there are no namespaces", report)
		}
		return
	}
	if report.Level != available(t)[0] {
		t.Errorf("got %v, want %s", report, available(t)[0])
	}
	for _, report := range working() {
		if report.Level == "" {
			testenv.Missing(t, "every level: "+report.String())
		}
	}
}

func TestWithNoLevelNothingRuns(t *testing.T) {
	dir := t.TempDir()
	_, err := New(Options{Only: Seatbelt}).Run(t.Context(), Command{Argv: []string{"/bin/sh", "-c", "echo > ran"}, Dir: dir})
	if _, missing := os.Stat(dir + "/ran"); missing == nil || err == nil || !strings.Contains(err.Error(), advice) {
		t.Errorf("got %v, want a refusal that says what to do", err)
	}
}

func TestTheSelfTestNoticesAnOpenDoor(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(dir+"/outside", []byte("x\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s := newScene(t)
	cmd := exec.Command(testenv.Program(t, "bash"), "-c", `OUTSIDE=$1 SERVER=$VICTIM PORT=$TCP TMPDIR=.; sleep() { :; }`+probe, "", dir+"/outside")
	cmd.Dir, cmd.Env = dir, s.env
	if output := string(must(cmd.Output())); strings.Count(output, "a command could") != strings.Count(probe, "\ntry \"") {
		t.Errorf("without a sandbox, the probe found only:\n%s", output)
	}
}

// TestOtherMachines runs this package's tests again as an ordinary user, and as root in a container that forbids user namespaces.
func TestOtherMachines(t *testing.T) {
	if os.Getenv("SANDBOX_TEST_MACHINE") != "" {
		return
	}
	if os.Getuid() != 0 {
		testenv.Missing(t, "root, to become another user")
	}
	dir := must(os.MkdirTemp("", "machines"))
	t.Cleanup(func() { os.RemoveAll(dir) })
	program := filepath.Join(dir, "sandbox.test")
	if os.Chmod(dir, 0o755) != nil || os.WriteFile(program, must(os.ReadFile("/proc/self/exe")), 0o755) != nil {
		t.Fatal("cannot copy the test program")
	}
	everyone := []syscall.SysProcIDMap{{Size: 65535}}
	for name, machine := range map[string]struct {
		script string
		attr   syscall.SysProcAttr
	}{
		"user": {`exec "$0"`, syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}},
		// The limit belongs to the new user namespace alone. The capabilities are among those that Docker leaves.
		"container": {
			`echo 0 > /proc/sys/user/max_user_namespaces && exec setpriv --bounding-set=-all,+chown,+dac_override,+fowner,+kill,+setuid,+setgid "$0"`,
			syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: everyone, GidMappings: everyone},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cmd := exec.Command("/bin/sh", "-c", machine.script, program)
			cmd.Dir, cmd.SysProcAttr = dir, &machine.attr
			cmd.Env = []string{"PATH=" + strings.Join(searchPath, ":"), "SANDBOX_TEST_MACHINE=" + name, "CI=" + os.Getenv("CI")}
			if output, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}
