// Command calendar times the built-in calendar at two sizes. Both have ten events a day,
// and one in fifty is a series, so the larger reaches further back and a week holds about as much.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"errand/store"
	"errand/tools"
	"errand/tools/calendar"
	"errand/tools/connection"
	"errand/tools/tooltest"
	"errand/tools/undo"
)

func main() {
	for _, events := range []int{2_000, 20_000} {
		if err := run(context.Background(), events); err != nil {
			log.Fatal(err)
		}
	}
}

func file(events int) []byte {
	var b strings.Builder
	b.WriteString("BEGIN:VCALENDAR\r\nVERSION:2.0\r\n")
	for i := range events {
		start := time.Date(2027, 3, 1-i/10, 8+i%10, 0, 0, 0, time.UTC).Format("20060102T150405")
		fmt.Fprintf(&b, "BEGIN:VEVENT\r\nUID:%d@example.org\r\nDTSTART;TZID=Europe/Paris:%s\r\nDURATION:PT45M\r\nSUMMARY:Meeting %d\r\nDESCRIPTION:%s\r\n",
			i, start, i, strings.Repeat("agenda ", 30))
		switch {
		case i%500 == 0:
			b.WriteString("RRULE:FREQ=YEARLY\r\n")
		case i%50 == 0:
			b.WriteString("RRULE:FREQ=WEEKLY;COUNT=26\r\n")
		}
		b.WriteString("END:VEVENT\r\n")
	}
	return []byte(b.String() + "END:VCALENDAR\r\n")
}

func run(ctx context.Context, events int) error {
	data, err := os.MkdirTemp("", "errand-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(data)
	db, err := store.Open(ctx, data)
	if err != nil {
		return err
	}
	defer db.Close()
	changes, err := undo.New(db, data)
	if err != nil {
		return err
	}
	registry, dir := tools.NewRegistry(nil), filepath.Join(data, "workspace")
	if err := errors.Join(
		registry.Add(ctx, calendar.New(db, connection.NewVault(db, nil), nil, changes).Tools()...),
		db.AddUser(ctx, store.User{Name: "admin", Role: store.Admin}),
		os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, "in.ics"), file(events), 0o600),
	); err != nil {
		return err
	}
	fmt.Printf("%d events\n", events)
	for _, c := range []struct {
		name, tool string
		runs       int
		args       map[string]any
	}{
		{"import", "calendar_import", 1, map[string]any{"path": "in.ics"}},
		{"import again", "calendar_import", 1, map[string]any{"path": "in.ics"}},
		{"list a week", "calendar_list", 21, map[string]any{"from": "2027-01-04", "to": "2027-01-11"}},
		{"create", "calendar_create", 21, map[string]any{"summary": "New", "start": "2027-02-01T10:00"}},
		{"export", "calendar_export", 1, map[string]any{"path": "out.ics"}},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		times := make([]time.Duration, c.runs)
		for i := range times {
			env := &tools.Env{Task: rand.Text(), User: "admin", Dir: dir, Zone: time.UTC}
			start := time.Now()
			if _, err := tooltest.Run(ctx, registry.Get(c.tool), &tools.Call{Env: env, Key: rand.Text(), Host: &tooltest.Host{}}, c.args); err != nil {
				return err
			}
			times[i] = time.Since(start)
		}
		runtime.ReadMemStats(&after)
		slices.Sort(times)
		fmt.Printf("  %-13s %9v %7.1f MB allocated\n", c.name, times[c.runs/2].Round(100*time.Microsecond), float64(after.TotalAlloc-before.TotalAlloc)/1e6/float64(c.runs))
	}
	return nil
}
