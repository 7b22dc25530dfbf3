// Command sandbox times a sandboxed `true` at each level beside bubblewrap, and how long a cancel takes.
//
//	go run ./bench/sandbox
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"errand/cli"
	"errand/tools/sandbox"
)

// contender returns how long one try took.
type contender struct {
	name  string
	try   func() time.Duration
	times []time.Duration
}

func timed(run func() error) func() time.Duration {
	return func() time.Duration {
		start := time.Now()
		if err := run(); err != nil {
			log.Fatal(err)
		}
		return time.Since(start)
	}
}

// onOutput calls a function when a command prints.
type onOutput func()

func (f onOutput) Write(p []byte) (int, error) { f(); return len(p), nil }

func main() {
	// The supervisor is the whole program run again. Only a call that can happen makes the linker keep all of it.
	if os.Args[0] == "errand" {
		os.Exit(cli.Main())
	}
	rounds := flag.Int("n", 300, "tries of each")
	flag.Parse()
	dir, err := os.MkdirTemp("", "bench-sandbox-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	argv := []string{"/bin/sh", "-c", "true"}
	bwrap := slices.Concat(strings.Fields(`--unshare-all --unshare-user --die-with-parent --new-session --clearenv --ro-bind /usr /usr
		--symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64 --ro-bind /etc /etc --proc /proc --dev /dev --tmpfs /tmp`),
		[]string{"--bind", dir, dir, "--chdir", dir}, argv)
	starts := []*contender{{name: "bubblewrap", try: timed(func() error { return exec.Command("bwrap", bwrap...).Run() })}}
	var cancels []*contender
	for _, level := range []sandbox.Level{sandbox.Full, sandbox.Landlock, sandbox.Namespaces} {
		box := sandbox.New(sandbox.Options{Only: level})
		if box.Report().Level == "" {
			fmt.Println(box.Report())
			continue
		}
		starts = append(starts, &contender{name: string(level), try: timed(func() error {
			code, err := box.Run(context.Background(), sandbox.Command{Argv: argv, Dir: dir})
			if code != 0 {
				return fmt.Errorf("exit code %d", code)
			}
			return err
		})})
		cancels = append(cancels, &contender{name: string(level), try: func() time.Duration {
			ctx, cancel := context.WithCancel(context.Background())
			defer cancel()
			var start time.Time
			_, err := box.Run(ctx, sandbox.Command{
				Argv: []string{"/bin/sh", "-c", "sleep 60 & echo; wait"}, Dir: dir, Stdout: onOutput(func() { start = time.Now(); cancel() }),
			})
			if start.IsZero() {
				log.Fatal("the command did not start: ", err)
			}
			return time.Since(start)
		}})
	}
	race("sh -c true", starts, *rounds)
	race("cancel", cancels, *rounds)
}

// race takes turns, so that a change in the machine's load falls on all alike.
func race(title string, all []*contender, rounds int) {
	for range rounds {
		for _, c := range all {
			time.Sleep(5 * time.Millisecond) // the kernel takes the last one's namespaces down in the background
			c.times = append(c.times, c.try())
		}
	}
	fmt.Printf("%-22s %9s %9s\n", title, "median", "p95")
	for _, c := range all {
		slices.Sort(c.times)
		fmt.Printf("  %-20s %6.2f ms %6.2f ms", c.name, c.times[rounds/2].Seconds()*1000, c.times[rounds*95/100].Seconds()*1000)
		if all[0].name == "bubblewrap" {
			fmt.Printf("  %.2f×", float64(c.times[rounds/2])/float64(all[0].times[rounds/2]))
		}
		fmt.Println()
	}
}
