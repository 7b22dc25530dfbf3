//go:build amd64 || arm64

package sandbox

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"errand/tools/sandbox/supervisor"
)

// connect never lets the kernel connect. If the caller asks for the proxy, its socket is replaced by one that
// already leads there. Even a caller that deceives us about the address gets nothing but that.
func (r *request) connect() error {
	address, err := r.read(r.args[1], 8)
	if err != nil {
		return err
	}
	proxy := binary.BigEndian.AppendUint16(binary.NativeEndian.AppendUint16(nil, unix.AF_INET), supervisor.ProxyPort)
	if r.switchboard == nil || !bytes.Equal(address, append(proxy, 127, 0, 0, 1)) {
		return unix.ENETUNREACH
	}
	info, err := os.ReadFile(r.proc("fdinfo/%d", r.int(0)))
	if err != nil {
		return unix.EBADF
	}
	var flags int
	_, text, _ := strings.Cut(string(info), "flags:")
	if _, err := fmt.Sscanf(text, "%o", &flags); err != nil {
		return err
	}
	fd, err := r.switchboard.dial()
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if err := unix.SetNonblock(fd, flags&unix.O_NONBLOCK != 0); err != nil {
		return err
	}
	return ioctl(r.notifier, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &struct {
		id                           uint64
		flags, ours, theirs, onClose uint32
	}{r.id, unix.SECCOMP_ADDFD_FLAG_SETFD, uint32(fd), uint32(r.int(0)), uint32(flags & unix.O_CLOEXEC)})
}

// switchboard is a listener that only the broker can dial, so other users of the machine cannot reach the proxy.
type switchboard struct {
	calls  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func newSwitchboard() *switchboard {
	return &switchboard{calls: make(chan net.Conn), closed: make(chan struct{})}
}

// dial returns a connected socket. It is real TCP, as programs set TCP's options on it and ask for its peer.
func (s *switchboard) dial() (fd int, err error) {
	listener, err := net.ListenTCP("tcp4", s.Addr().(*net.TCPAddr))
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	_ = listener.SetDeadline(time.Now().Add(patience))
	client, err := net.DialTimeout("tcp4", listener.Addr().String(), patience)
	if err != nil {
		return 0, err
	}
	defer client.Close()
	server, err := listener.Accept()
	if err != nil {
		return 0, err
	}
	raw, err := client.(*net.TCPConn).SyscallConn()
	if err == nil && server.RemoteAddr().String() == client.LocalAddr().String() {
		select {
		case s.calls <- server:
			_ = raw.Control(func(own uintptr) { fd, err = unix.FcntlInt(own, unix.F_DUPFD_CLOEXEC, 0) }) // it is open
			return fd, err
		case <-s.closed:
		case <-time.After(patience): // the proxy is full, and other calls wait for the broker
		}
	}
	_ = server.Close()
	return 0, unix.ECONNREFUSED
}

func (s *switchboard) Accept() (net.Conn, error) {
	select {
	case conn := <-s.calls:
		return conn, nil
	case <-s.closed:
		return nil, net.ErrClosed
	}
}

func (s *switchboard) Close() error {
	s.once.Do(func() { close(s.closed) })
	return nil
}

func (s *switchboard) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }
