package services

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5"
)

// Postgres is a server on loopback that trusts the user errand.
type Postgres struct {
	process
	// Settings are NAME=VALUE, for the next Start.
	Settings []string
}

// StartPostgres makes and starts a server, from initdb and postgres on PATH.
func StartPostgres(settings ...string) (*Postgres, error) {
	p, err := newProcess("postgres")
	if err != nil {
		return nil, err
	}
	pg := &Postgres{p, settings}
	initdb := program("initdb", "--pgdata=data", "--username=errand", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
	initdb.Dir = p.Dir
	if initdb.SysProcAttr, err = unprivileged(p.Dir); err != nil {
		return nil, err
	}
	if said, err := initdb.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("initdb: %w\n%s", err, said)
	}
	return pg, pg.Start()
}

// program follows links, which may lie in a folder that only root can enter.
func program(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	if path, err := filepath.EvalSymlinks(cmd.Path); err == nil {
		cmd = exec.Command(path, args...)
	}
	return cmd
}

// Start starts the server again after Crash.
func (pg *Postgres) Start() error {
	cmd := program("postgres", "-D", "data", "-p", pg.Port, "-h", "127.0.0.1", "-k", "", "-N", "300")
	for _, setting := range pg.Settings {
		cmd.Args = append(cmd.Args, "-c", setting)
	}
	keys, err := filepath.Glob(filepath.Join(pg.Dir, "*.pem"))
	if err == nil {
		cmd.SysProcAttr, err = unprivileged(keys...)
	}
	if err != nil {
		return err
	}
	return pg.start(cmd, func() error { return Exec(pg.URL()+"postgres", "SELECT 1") })
}

// Crash ends the server at once, so that the next start must recover.
func (pg *Postgres) Crash() error { return pg.stop(syscall.SIGQUIT) }

// Close ends the server and removes its data.
func (pg *Postgres) Close() error { return errors.Join(pg.Crash(), os.RemoveAll(pg.Dir)) }

// URL is the server's. With a name after it, it is a database's.
func (pg *Postgres) URL() string { return "postgres://errand@127.0.0.1:" + pg.Port + "/" }

// NewDatabase makes an empty database on the server whose URL is given, and returns its own.
func NewDatabase(server string) (string, error) {
	name := "errand_" + strings.ToLower(rand.Text())
	return server + name, Exec(server+"postgres", "CREATE DATABASE "+name)
}

// Exec runs a statement on a connection of its own.
func Exec(url, statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}
