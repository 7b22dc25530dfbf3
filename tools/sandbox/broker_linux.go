//go:build amd64 || arm64

package sandbox

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"errand/tools/sandbox/supervisor"
)

// brokered are the calls that the server answers for a command without namespaces. Another of the command's
// threads can change memory or swap a descriptor at any moment. So the kernel proceeds only with calls
// that are judged by their registers alone; the others we carry out ourselves, on our own copy of the arguments.
var brokered = map[uint32]func(*request) error{
	unix.SYS_CONNECT:           (*request).connect,
	unix.SYS_KILL:              (*request).signal,
	unix.SYS_TKILL:             (*request).signal,
	unix.SYS_TGKILL:            (*request).signal,
	unix.SYS_RT_SIGQUEUEINFO:   (*request).signal,
	unix.SYS_RT_TGSIGQUEUEINFO: (*request).signal,
	unix.SYS_UTIMENSAT:         (*request).utimensat,
	sysChmod:                   func(r *request) error { return r.chmod(unix.AT_FDCWD, r.args[0], r.args[1], 0) },
	unix.SYS_FCHMOD:            func(r *request) error { return r.chmod(r.int(0), 0, r.args[1], 0) },
	unix.SYS_FCHMODAT:          func(r *request) error { return r.chmod(r.int(0), r.args[1], r.args[2], 0) },
	unix.SYS_FCHMODAT2:         func(r *request) error { return r.chmod(r.int(0), r.args[1], r.args[2], r.int(3)) },
}

// errProceed lets the kernel carry out the call.
var errProceed = errors.New("proceed")

// notification is the kernel's struct seccomp_notif.
type notification struct {
	id      uint64
	tid, _  uint32
	call, _ uint32
	_       uint64
	args    [6]uint64
}

// request is a call whose thread waits for our answer.
type request struct {
	notification
	*job
	notifier    uintptr
	switchboard *switchboard
}

func ioctl[T any](fd uintptr, op uint, arg *T) error {
	for {
		switch _, _, errno := unix.Syscall(unix.SYS_IOCTL, fd, uintptr(op), uintptr(unsafe.Pointer(arg))); errno {
		case 0:
			return nil
		case unix.EINTR:
		default:
			return errno
		}
	}
}

// broker answers notifications until the job closes. From then on the kernel fails the calls itself.
func (j *job) broker(fd int) error {
	if err := unix.SetNonblock(fd, true); err != nil {
		return errors.Join(err, unix.Close(fd))
	}
	file := os.NewFile(uintptr(fd), "seccomp")
	j.closers = append(j.closers, file)
	conn, err := file.SyscallConn()
	if err != nil {
		return err
	}
	var board *switchboard
	if j.Proxy != nil {
		board = newSwitchboard()
		j.serveProxy(board)
	}
	go conn.Read(func(fd uintptr) (done bool) { //nolint:errcheck // it ends when the file closes
		for {
			// Receiving blocks whatever the descriptor's flags say, so look first.
			waiting := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
			if _, err := unix.Poll(waiting, 0); err != nil || waiting[0].Revents&unix.POLLERR != 0 {
				continue // interrupted
			}
			if waiting[0].Revents&unix.POLLIN == 0 {
				return waiting[0].Revents != 0
			}
			r := &request{job: j, notifier: fd, switchboard: board}
			if ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_RECV, &r.notification) == nil {
				r.answer(brokered[r.call](r))
			}
		}
	})
	return nil
}

func (r *request) answer(err error) {
	response := struct {
		id           uint64
		value        int64
		errno, flags int32
	}{id: r.id}
	if errno := unix.EPERM; errors.Is(err, errProceed) {
		response.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	} else if err != nil {
		errors.As(err, &errno)
		response.errno = -int32(errno)
	}
	_ = ioctl(r.notifier, unix.SECCOMP_IOCTL_NOTIF_SEND, &response) // the caller may have died
}

func (r *request) int(arg int) int { return int(int32(r.args[arg])) }

func (r *request) proc(format string, args ...any) string {
	return fmt.Sprintf("/proc/%d/", r.tid) + fmt.Sprintf(format, args...)
}

// read copies up to size bytes of the caller's memory.
func (r *request) read(address uint64, size int) ([]byte, error) {
	memory, err := unix.Open(r.proc("mem"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(memory)
	// If the caller still waits, its id has not passed to another process.
	if err := ioctl(r.notifier, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, &r.id); err != nil {
		return nil, err
	}
	data := make([]byte, size)
	n, err := unix.Pread(memory, data, int64(address))
	if err != nil {
		return nil, unix.EFAULT
	}
	return data[:n], nil
}

// signal lets the command signal its own processes. Each of these calls takes its target first.
func (r *request) signal() error {
	group := func(pid int) int {
		if group, err := unix.Getpgid(pid); err == nil && group != r.pid && supervisor.Session(pid) == r.pid {
			return group
		}
		return 0
	}
	switch target := r.int(0); {
	case target == 0, // its own group, which is never the supervisor's
		target > 0 && group(target) != 0,
		target < -1 && slices.ContainsFunc(supervisor.Members(r.pid), func(pid int) bool { return group(pid) == -target }):
		return errProceed
	}
	return unix.ESRCH
}
