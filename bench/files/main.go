// Command files measures what being able to write adds to a shell step, and file_search beside grep -r.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"errand/store"
	"errand/tools"
	"errand/tools/files"
	"errand/tools/sandbox"
	"errand/tools/shell"
	"errand/tools/snapshot"
	"errand/tools/tooltest"
	"errand/tools/undo"
)

var (
	count  = flag.Int("files", 10_000, "files in the smaller workspace; the larger has ten times as many")
	source = flag.String("tree", "", "the tree to search (default GOROOT/src)")
	runs   = flag.Int("runs", 9, "runs of each, of which the median is shown")
)

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	scratch, err := os.MkdirTemp("", "errand-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	db, err := store.Open(ctx, scratch)
	if err != nil {
		return err
	}
	defer db.Close()
	changes, err := undo.New(db, scratch)
	if err != nil {
		return err
	}
	registry := tools.NewRegistry(nil)
	if err := errors.Join(registry.Add(ctx, files.New(db, changes).Tools()...), search(ctx, registry.Get("file_search"))); err != nil {
		return err
	}
	if err := registry.Add(ctx, shell.New(sandbox.New(sandbox.Options{}), nil, nil, snapshot.New(db, changes)).Tools()...); err != nil {
		return err
	}
	for _, n := range []int{*count, *count * 10} {
		if err := snapshots(ctx, registry.Get("shell"), filepath.Join(scratch, fmt.Sprint(n)), n); err != nil {
			return err
		}
	}
	return nil
}

func callIn(dir string) *tools.Call {
	return &tools.Call{Env: &tools.Env{Task: rand.Text(), User: "admin", Dir: dir, Zone: time.UTC, MaxValue: 32 << 20}, Host: &tooltest.Host{}}
}

func median(n int, fn func() error) (time.Duration, error) {
	times := make([]time.Duration, n)
	for i := range times {
		start := time.Now()
		if err := fn(); err != nil {
			return 0, err
		}
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times[n/2].Round(100 * time.Microsecond), nil
}

func snapshots(ctx context.Context, tool *tools.Tool, dir string, n int) error {
	for i := range n {
		name := filepath.Join(dir, fmt.Sprint(i/1000), fmt.Sprint(i/25), fmt.Sprint(i, ".txt"))
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(strings.Repeat(name, 20)), 0o644)); err != nil {
			return err
		}
	}
	time.Sleep(3 * time.Second) // a file this new is read again by every scan
	step := func(readOnly bool) func() error {
		return func() error {
			_, err := tooltest.Run(ctx, tool, callIn(dir), map[string]any{"command": "true", "read_only": readOnly})
			return err
		}
	}
	reading, errReading := median(*runs, step(true))
	first, errFirst := median(1, step(false))
	writing, err := median(*runs, step(false))
	fmt.Printf("%d files: a read-only step takes %v; a writing one adds %v the first time, then %v\n", n, reading, first-reading, writing-reading)
	return errors.Join(errReading, errFirst, err)
}

func search(ctx context.Context, tool *tools.Tool) error {
	if *source == "" {
		out, err := exec.CommandContext(ctx, "go", "env", "GOROOT").Output()
		if err != nil {
			return err
		}
		*source = filepath.Join(strings.TrimSpace(string(out)), "src")
	}
	// Each with the flags that make grep do the same: file_search takes lower case to mean any case.
	for _, c := range [][2]string{
		{"ErrUnexpectedEOF", "-E"}, {"deadlock", "-iE"}, {`func \w+Handler\(`, "-E"}, {"Kelvin|Celsius", "-E"}, {"[A-Z]{12}[0-9]{4}", "-E"},
	} {
		var ours, theirs int
		took, err := median(*runs, func() error {
			out, err := tooltest.Run(ctx, tool, callIn(*source), map[string]any{"pattern": c[0], "limit": 10_000})
			matches, _ := out["matches"].([]any)
			ours = len(matches)
			return err
		})
		grep, errGrep := median(*runs, func() error {
			out, err := exec.CommandContext(ctx, "grep", "-rnI", c[1], c[0], *source).Output()
			if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
				err = nil // no match
			}
			theirs = strings.Count(string(out), "\n")
			return err
		})
		if err := errors.Join(err, errGrep); err != nil {
			return err
		}
		fmt.Printf("search %-20s %8v for %4d lines; grep -r %8v for %4d: %.2f×\n", c[0], took, ours, grep, theirs, float64(took)/float64(grep))
	}
	return nil
}
