//go:build linux || darwin

package supervisor

import (
	"io/fs"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

const controlFD = 3

func init() {
	if len(os.Args) == 1 && os.Args[0] == Name {
		supervise()
		syscall.Exit(0)
	}
}

func supervise() {
	control := os.NewFile(controlFD, "control")
	spec, err := decode(control)
	if err != nil {
		return
	}
	say := func(kind byte, text string) {
		RemoveAll(spec.Temp)
		_, _ = control.Write(append([]byte{kind}, text...)) // the server may be dead
		_ = syscall.Shutdown(controlFD, syscall.SHUT_WR)
	}
	pid, handed, err := start(spec)
	if err != nil {
		say(Failed, err.Error())
		return
	}
	var rights []byte
	if handed >= 0 {
		rights = syscall.UnixRights(handed)
	}
	_ = syscall.Sendmsg(controlFD, []byte{Started}, rights, nil, 0) // a dead server is noticed below
	for _, fd := range []int{0, 1, 2, handed} {
		_ = syscall.Close(fd)
	}

	exited, empty, hungUp := make(chan int, 1), make(chan struct{}), make(chan struct{})
	go func() { reap(pid, exited); close(empty) }()
	go func() { _, _ = control.Read(make([]byte, 1)); close(hungUp) }()
	kind, text := watch(spec, exited, hungUp)
	for {
		killAll(pid)
		select {
		case <-empty:
			say(kind, text)
			return
		case <-time.After(time.Millisecond):
		}
	}
}

func watch(spec *Spec, exited <-chan int, hungUp <-chan struct{}) (kind byte, text string) {
	for {
		select {
		case code := <-exited:
			return Exited, strconv.Itoa(code)
		case <-hungUp:
			return Exited, "-1"
		case <-time.After(25 * time.Millisecond):
			if limit := exceeded(spec); limit != "" {
				return Exceeded, limit
			}
		}
	}
}

// reap returns when no child is left. Orphans become our children, so on Linux none of the command is left either.
func reap(command int, exited chan<- int) {
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, 0, nil); {
		case err == syscall.ECHILD:
			return
		case pid != command:
		case status.Signaled():
			command = 0
			exited <- 128 + int(status.Signal())
		default:
			command = 0
			exited <- status.ExitStatus()
		}
	}
}

// start returns the command's process id and a descriptor for the server, or -1.
func start(spec *Spec) (pid, handed int, err error) {
	// Whatever started the server may have left descriptors open across exec.
	open, err := os.ReadDir(descriptors)
	if err != nil {
		return 0, 0, err
	}
	for _, entry := range open {
		if fd, _ := strconv.Atoi(entry.Name()); fd >= controlFD {
			syscall.CloseOnExec(fd)
		}
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		// Confinement binds this thread and the command that it forks. The thread ends with the goroutine.
		runtime.LockOSThread()
		if handed, err = confine(spec); err != nil {
			return
		}
		pid, err = syscall.ForkExec(spec.Argv[0], spec.Argv, &syscall.ProcAttr{
			Dir: spec.Dir, Env: spec.Env, Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setpgid: true},
		})
		err = failed("run", spec.Argv[0], err)
	}()
	<-done
	return pid, handed, err
}

func failed(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// RemoveAll removes a command's temporary folder, even if the command took away the right to enter parts of it.
func RemoveAll(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	if root, err := os.OpenRoot(dir); err == nil {
		defer root.Close()
		_ = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = root.Chmod(path, 0o700)
			}
			return nil
		})
	}
	_ = os.RemoveAll(dir)
}
