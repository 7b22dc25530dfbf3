// Package browser drives Chromium: one fresh profile and one tab for each task.
package browser

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"sync"
	"time"

	"errand/tools"
	"errand/tools/files"
	"errand/tools/guard"
)

const (
	maxSessions = 4
	// maxIdle keeps a task that waits for days from holding a browser.
	maxIdle = 30 * time.Minute
)

var programs = []string{
	"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge",
	"/Applications/Chromium.app/Contents/MacOS/Chromium", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
}

var errNoPage = errors.New("this task has no open page: run browser_open first. " +
	"A page does not outlast a restart of the server, a crash of the browser or 30 idle minutes")

// Browser holds the tasks' sessions.
type Browser struct {
	guard   *guard.Guard
	files   *files.Files
	program string

	mu       sync.Mutex
	sessions map[string]*session
	running  sync.WaitGroup
}

// New returns a browser that runs program, or the first Chromium or Chrome on PATH if that is empty.
func New(g *guard.Guard, f *files.Files, program string) *Browser {
	return &Browser{guard: g, files: f, program: program, sessions: map[string]*session{}}
}

func (b *Browser) find() (string, error) {
	candidates := programs
	if b.program != "" {
		candidates = []string{b.program}
	}
	for _, name := range candidates {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("the program %s was not found; install Chromium, or name it with --browser", candidates[0])
}

// session returns a task's session, or nil.
func (b *Browser) session(task string) *session {
	b.mu.Lock()
	defer b.mu.Unlock()
	if s := b.sessions[task]; s != nil && s.tab.Err() == nil {
		return s
	}
	return nil
}

// ensure returns a task's session, and makes one if it has none. Chromium starts with the first call.
func (b *Browser) ensure(env *tools.Env) (*session, error) {
	program, err := b.find()
	if err != nil {
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	old := b.sessions[env.Task]
	if old != nil && old.tab.Err() == nil {
		return old, nil
	}
	if old == nil && len(b.sessions) >= maxSessions {
		return nil, tools.NeverBegan(fmt.Errorf("all %d browsers are in use by other tasks; try again later", maxSessions))
	}
	s, err := newSession(b.guard, program, env.Zone)
	if err != nil {
		return nil, err
	}
	b.sessions[env.Task] = s
	b.running.Go(func() {
		s.wait()
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.sessions[env.Task] == s {
			delete(b.sessions, env.Task)
		}
	})
	return s, nil
}

// Release closes a task's browser and erases its profile, without waiting. Give it to Registry.OnRelease.
func (b *Browser) Release(task string) {
	if s := b.session(task); s != nil {
		s.close()
	}
}

// Close closes every browser, and waits until they have gone.
func (b *Browser) Close() {
	b.mu.Lock()
	for _, s := range b.sessions {
		s.close()
	}
	b.mu.Unlock()
	b.running.Wait()
}

// onPage runs fn on the task's open page.
func (b *Browser) onPage(ctx context.Context, call *tools.Call, fn func(context.Context, *session) error) error {
	s := b.session(call.Task)
	if s == nil || s.traffic.site().host == "" {
		return errNoPage
	}
	return s.during(ctx, call, fn)
}
