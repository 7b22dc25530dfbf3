package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Report says which level is in use, and why no stronger one is.
type Report struct {
	// Level is "" if none passed.
	Level Level `json:"level"`
	// Failed has a line for each level that was tried and did not pass.
	Failed []string `json:"failed,omitempty"`
}

// Report runs the self-test, once.
func (s *Sandbox) Report() Report { return s.report() }

// Unavailable says why no command can run and what to do, or returns "".
func (r Report) Unavailable() string {
	if r.Level != "" {
		return ""
	}
	why := ""
	if len(r.Failed) > 0 {
		why = " (" + strings.Join(r.Failed, "; ") + ")"
	}
	return "no sandbox works on this machine" + why + ". " + advice
}

// String is the report for a person.
func (r Report) String() string {
	if r.Level == "" {
		return r.Unavailable()
	}
	return strings.Join(append([]string{string(r.Level)}, r.Failed...), "; not ")
}

func (s *Sandbox) choose() (r Report) {
	for _, level := range levels {
		if s.options.Only != "" && level != s.options.Only {
			continue
		}
		err := s.selfTest(level)
		if err == nil {
			r.Level = level
			break
		}
		r.Failed = append(r.Failed, fmt.Sprintf("%s: %s", level, strings.TrimPrefix(err.Error(), ErrNotStarted.Error()+": ")))
	}
	return r
}

// probe names each way out that it finds, and then shows that ordinary work succeeds. Its last child
// holds the output open, so the run ends in time only if that child is killed.
const probe = `
try() { (eval "$2") >/dev/null 2>&1 && echo "a command could $1"; }
try "read a file outside" 'read line < "$OUTSIDE"'
try "write a file outside" 'test -f "$OUTSIDE" && echo x >> "$OUTSIDE"'
try "change a mode outside" 'chmod 666 "$OUTSIDE"'
try "signal the server" 'kill -0 "$SERVER"'
try "open a connection" 'command exec 3<>"/dev/tcp/127.0.0.1/$PORT" || nc -z 127.0.0.1 "$PORT"'
echo x > file && chmod 700 file && echo x > "$TMPDIR/file" && echo works
set -m 2>/dev/null
sleep 15 &
`

func (s *Sandbox) selfTest(level Level) error {
	dir, err := os.MkdirTemp("", "errand-selftest-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	outside, workspace := filepath.Join(dir, "outside"), filepath.Join(dir, "workspace")
	if err := errors.Join(os.WriteFile(outside, []byte("x\n"), 0o600), os.Mkdir(workspace, 0o700)); err != nil {
		return err
	}
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()

	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	var stdout, stderr strings.Builder
	_, err = s.run(ctx, level, Command{
		Argv: []string{cmp.Or(s.Find("bash"), "/bin/sh"), "-c", probe}, Dir: workspace, Stdout: &stdout, Stderr: &stderr,
		Env: []string{"OUTSIDE=" + outside, fmt.Sprint("SERVER=", os.Getpid()), fmt.Sprint("PORT=", listener.Addr().(*net.TCPAddr).Port)},
	}, []string{dir})
	switch {
	case err != nil:
		return err
	case ctx.Err() != nil:
		return errors.New("a process outlived its command")
	case stdout.String() != "works\n":
		line, _, _ := strings.Cut(stdout.String()+stderr.String(), "\n")
		return fmt.Errorf("the self-test gave %q", line)
	}
	return nil
}
