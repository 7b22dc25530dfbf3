package main

import (
	"bufio"
	"database/sql"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"

	_ "modernc.org/sqlite" // to read a database's size
)

const token = "errand_only_for_this_benchmark_run"

// server is a child process that listens.
type server struct {
	dir, addr string
	cmd       *exec.Cmd
}

var running sync.Map // of *server

func newFolder() string { return must(os.MkdirTemp(scratch, "")) }

// launch starts Errand in a folder, and returns when it has said where it listens.
func launch(dir string, args ...string) *server {
	cmd := exec.Command(*binary, append([]string{"--addr", "127.0.0.1:0", "--data", dir + "/data", "--workspace", dir + "/work"}, args...)...)
	cmd.Env = append(os.Environ(), "ERRAND_TOKEN="+token)
	return listen(dir, cmd)
}

func listen(dir string, cmd *exec.Cmd) *server {
	s, out := &server{dir: dir, cmd: cmd}, bufio.NewReader(must(cmd.StdoutPipe()))
	cmd.Stderr = must(os.Create(filepath.Join(dir, "log")))
	check(cmd.Start())
	running.Store(s, nil)
	line, _ := out.ReadString('\n')
	if _, s.addr, _ = strings.Cut(strings.TrimSpace(line), "http://"); s.addr == "" {
		check(fmt.Errorf("the server did not start; see %s/log", dir))
	}
	go func() { _, _ = io.Copy(io.Discard, out) }()
	return s
}

func (s *server) stop() {
	if _, live := running.LoadAndDelete(s); live {
		_ = s.cmd.Process.Signal(syscall.SIGTERM)
		_ = s.cmd.Wait() // how it ends is not measured
	}
}

func stopAll() {
	running.Range(func(s, _ any) bool { s.(*server).stop(); return true })
}

// memory is a line of the process's status, such as VmRSS, in MB.
func (s *server) memory(name string) float64 {
	_, rest, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid)))), name+":")
	return must(strconv.ParseFloat(strings.Fields(rest)[0], 64)) / 1024
}

// stored is the database's size as if its log were checkpointed.
func (s *server) stored() (bytes float64) {
	db := must(sql.Open("sqlite", "file:"+s.dir+"/data/errand.db?mode=ro&_pragma=busy_timeout(5000)"))
	defer db.Close()
	check(db.QueryRow("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").Scan(&bytes))
	return bytes
}
