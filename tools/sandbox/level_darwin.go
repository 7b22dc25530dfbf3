package sandbox

import (
	_ "embed"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"errand/tools/sandbox/supervisor"
)

const (
	language = "en_US.UTF-8"
	advice   = "Run Errand from its Docker image or on Linux."
)

var (
	levels      = []Level{Seatbelt}
	searchPath  = []string{"/opt/homebrew/bin", "/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"}
	systemPaths = strings.Fields(`/usr /bin /sbin /System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes /Library/Apple
		/Library/Developer /Library/Frameworks /Applications/Xcode.app /opt/homebrew/bin /opt/homebrew/Cellar /opt/homebrew/lib
		/opt/homebrew/opt /opt/homebrew/share /opt/homebrew/etc/ca-certificates /opt/homebrew/etc/openssl* /private/etc/ssl
		/private/etc/hosts /private/etc/passwd /private/etc/group /private/var/db/timezone /private/var/db/dyld /private/var/select`)
)

//go:embed profile.sb
var baseProfile string

func (j *job) start(cmd *exec.Cmd) (err error) {
	if cmd.Path, err = os.Executable(); err != nil {
		return err
	}
	return cmd.Start()
}

// prepare completes the job's spec. In a profile the last rule that matches decides.
func (s *Sandbox) prepare(j *job) error {
	if err := j.makeTemp(); err != nil {
		return err
	}
	v, profile, argv := j.view, baseProfile, []string{"/usr/bin/sandbox-exec"}
	add := func(verdict, match string, paths ...string) {
		for _, path := range paths { // as parameters, so that no name is read as part of the profile
			profile += fmt.Sprintf("(%s (%s (param \"P%d\")))\n", verdict, match, len(argv))
			argv = append(argv, "-D", fmt.Sprintf("P%d=%s", len(argv), path))
		}
	}
	for _, e := range v.system {
		if e.Kind != supervisor.Link {
			add("allow file-read*", "subpath", e.Path)
		}
	}
	add("deny file-read*", "subpath", v.covers...)
	add("allow file-read* file-write*", "subpath", j.spec.Temp)
	if add("allow file-read*", "subpath", v.dir); !j.ReadOnly {
		add("allow file-write*", "subpath", v.dir)
	}
	add("deny file-write-unlink", "literal", append(v.pinned(), v.dir)...)
	add("deny file-write* file-link", "subpath", slices.Concat(v.frozen, v.hidden)...)
	add("deny file-read*", "subpath", v.hidden...)
	profile += "(deny file-write-setugid)\n"

	var proxy string
	if j.Proxy != nil {
		listener, err := net.Listen("tcp4", "127.0.0.1:0")
		if err != nil {
			return err
		}
		j.serveProxy(listener)
		proxy = listener.Addr().String()
		profile += fmt.Sprintf("(allow network-outbound (remote tcp \"localhost:%d\"))\n", listener.Addr().(*net.TCPAddr).Port)
	}
	j.Env = append([]string{"GIT_CONFIG_NOSYSTEM=1"}, j.Env...) // git stops at a configuration that it cannot read
	j.spec.Env = s.environment(j.Command, j.spec.Temp, proxy)
	// The loader reads its variables before sandbox-exec has confined itself, so they would run code outside.
	if slices.ContainsFunc(j.spec.Env, func(pair string) bool { return strings.HasPrefix(pair, "DYLD_") }) {
		return errors.New("variables named DYLD_* cannot be passed; set them in the command")
	}
	j.spec.Argv = slices.Concat(argv, []string{"-p", profile}, j.Argv)
	return nil
}

func (j *job) serve(fd int) error { return syscall.Close(fd) }

// sweep would do the work of a supervisor that was killed, but macOS cannot list its session.
func (j *job) sweep() {}
