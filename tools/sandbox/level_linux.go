//go:build amd64 || arm64

package sandbox

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"errand/tools/sandbox/supervisor"
)

const (
	language = "C.UTF-8"
	advice   = "Use Linux 6.2 or later with Landlock enabled, or 5.12 or later with user namespaces allowed, on amd64 or arm64."
)

var (
	levels     = []Level{Full, Landlock, Namespaces}
	searchPath = []string{"/usr/local/bin", "/usr/bin", "/bin", "/usr/local/sbin", "/usr/sbin", "/sbin"}
	// /etc is listed piece by piece: it also holds keys, password hashes and services' settings, and we may be root.
	systemPaths = strings.Fields(`/usr /bin /sbin /lib /lib32 /lib64 /nix/store /etc/alternatives /etc/ld.so.cache /etc/ld-musl-*
		/etc/passwd /etc/group /etc/nsswitch.conf /etc/hosts /etc/services /etc/protocols /etc/localtime /etc/os-release
		/etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/openssl.cnf /etc/ca-certificates /etc/pki/ca-trust /etc/pki/tls/certs
		/etc/pki/tls/cert.pem /etc/pki/tls/openssl.cnf /etc/crypto-policies /etc/mime.types /etc/magic /etc/fonts /etc/terminfo
		/etc/python3* /etc/perl /etc/java* /etc/ImageMagick* /etc/libreoffice /etc/texmf /var/lib/texmf /var/lib/ghostscript`)
	devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}
)

// Landlock rights, as of its version 3. Seccomp covers what later versions add.
const (
	allRights  = unix.LANDLOCK_ACCESS_FS_TRUNCATE<<1 - 1
	readFile   = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE
	readFolder = readFile | unix.LANDLOCK_ACCESS_FS_READ_DIR
	useDevice  = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
)

// scopesSignals reports whether Landlock can keep signals in. The broker can too, but the kernel
// fails a call that waits for it when a signal arrives, as in `kill $a $b`. The self-test checks either way.
var scopesSignals = sync.OnceValue(func() bool {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	return errno == 0 && version >= 6
})

// ids maps the users or groups of the new namespace to themselves: all of them for root, else just our own.
func ids(file string, own int) func() []syscall.SysProcIDMap {
	return sync.OnceValue(func() (ranges []syscall.SysProcIDMap) {
		text, err := os.ReadFile(file)
		if err != nil || os.Getuid() != 0 {
			return []syscall.SysProcIDMap{{ContainerID: own, HostID: own, Size: 1}}
		}
		for line := range strings.Lines(string(text)) {
			var first, outside, size int
			if _, err := fmt.Sscan(line, &first, &outside, &size); err == nil {
				ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
			}
		}
		return ranges
	})
}

var users, groups = ids("/proc/self/uid_map", os.Getuid()), ids("/proc/self/gid_map", os.Getgid())

func (j *job) start(cmd *exec.Cmd) error {
	cmd.Path = "/proc/self/exe" // this very program, even if an upgrade has replaced its file
	if j.level == Landlock {
		return cmd.Start()
	}
	attr := cmd.SysProcAttr
	attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC
	attr.UidMappings, attr.GidMappings = users(), groups()
	attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_DAC_OVERRIDE}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("make a user namespace: %w", err)
	}
	return nil
}

// prepare completes the job's spec.
func (s *Sandbox) prepare(j *job) (err error) {
	temp := "/tmp"
	if j.level == Landlock {
		err = j.grantOnly()
		temp = j.spec.Temp
	} else {
		j.mount()
	}
	if err != nil {
		return err
	}
	if j.level != Namespaces {
		j.grant(allRights, temp)
		j.grant(useDevice, devices...)
		if j.grant(readFolder, j.view.dir); !j.ReadOnly {
			j.grant(allRights, j.view.dir)
		}
	}
	j.spec.Handled = allRights
	j.spec.Env = s.environment(j.Command, temp, fmt.Sprint("127.0.0.1:", supervisor.ProxyPort))
	j.spec.Filter, err = filter(j.level, j.pid, j.spec.Scoped != 0)
	return err
}

func (j *job) grant(rights int, paths ...string) {
	for _, path := range paths {
		j.spec.Grants = append(j.spec.Grants, supervisor.Grant{Path: path, Rights: rights})
	}
}

func entries(kind string, paths ...string) (all []entry) {
	for _, path := range paths {
		all = append(all, entry{Kind: kind, Path: path})
	}
	return all
}

// mount lays out a root in which nothing else exists.
func (j *job) mount() {
	v, workspace := j.view, supervisor.Writable
	if j.ReadOnly {
		workspace = supervisor.ReadOnly
	}
	outer := slices.Concat(v.system, entries(supervisor.Cover, v.covers...), entries(supervisor.Proc, "/proc"),
		entries(supervisor.Scratch, "/tmp", "/dev/shm"), entries(workspace, v.dir))
	for name, target := range map[string]string{"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"} {
		outer = append(outer, entry{Kind: supervisor.Link, Path: "/dev/" + name, Target: "/proc/self/fd" + target})
	}
	slices.SortStableFunc(outer, func(a, b entry) int { return cmp.Compare(len(a.Path), len(b.Path)) })
	j.spec.Mounts = append(entries(supervisor.Device, devices...), outer...)
	// A bind keeps the read-only flag of the mount that it is made in.
	j.spec.Inner = slices.Concat(entries(workspace, v.pinned()...), entries(supervisor.ReadOnly, v.frozen...), entries(supervisor.Cover, v.hidden...))
	j.spec.Listen = j.Proxy != nil
	if j.level == Full {
		j.grant(readFolder, "/")
		j.grant(allRights, "/dev/shm")
	}
}

// grantOnly confines the command to its view with no mounts, or refuses.
func (j *job) grantOnly() error {
	v := j.view
	if protected := slices.Concat(v.hidden, v.frozen); len(protected) > 0 {
		name, _ := filepath.Rel(v.dir, protected[0])
		return fmt.Errorf("%q in the workspace is protected, by a rule or as Errand's or another's folder, and this machine's sandbox "+
			"(Landlock without user namespaces) cannot protect part of a workspace; move it out, change the rule or allow user namespaces", name)
	}
	for _, e := range v.system {
		if e.Kind != supervisor.Link {
			j.grantAround(e.Path)
		}
	}
	// Not /proc itself, which shows every process's command line.
	j.grant(readFile, "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/loadavg", "/proc/uptime")
	// Git accepts that /etc/gitconfig is missing, but not that it is unreadable. It may hold credentials.
	j.Env = append([]string{"GIT_CONFIG_NOSYSTEM=1"}, j.Env...)
	if j.spec.Notify = true; scopesSignals() {
		j.spec.Scoped = unix.LANDLOCK_SCOPE_SIGNAL
	}
	return j.makeTemp()
}

// grantAround makes a path readable but for the covers in it. Landlock can only add, so it grants their neighbours.
func (j *job) grantAround(path string) {
	info, err := os.Lstat(path)
	switch {
	case err != nil || info.Mode()&os.ModeSymlink != 0 || slices.Contains(j.view.covers, path):
	case !info.IsDir():
		j.grant(readFile, path)
	case !slices.ContainsFunc(j.view.covers, func(cover string) bool { return within(cover, path) }):
		j.grant(readFolder, path)
	default:
		children, _ := os.ReadDir(path) // what we cannot list is not granted
		for _, child := range children {
			j.grantAround(filepath.Join(path, child.Name()))
		}
	}
}

// serve takes the descriptor that the supervisor handed over.
func (j *job) serve(fd int) error {
	if j.spec.Notify {
		return j.broker(fd)
	}
	file := os.NewFile(uintptr(fd), "proxy")
	defer file.Close()
	listener, err := net.FileListener(file)
	if err == nil {
		j.serveProxy(listener)
	}
	return err
}

// sweep does the work of a supervisor that was killed. A PID namespace dies with it.
func (j *job) sweep() {
	for start := time.Now(); j.level == Landlock && supervisor.KillSession(j.pid) && time.Since(start) < patience; {
		time.Sleep(time.Millisecond)
	}
}
