package terminal

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"

	"golang.org/x/term"
)

// Keyboard reads what a person types.
type Keyboard struct {
	reading atomic.Bool
	line    chan Typed
}

// Typed is a line, without the space around it.
type Typed struct {
	Text string
	Err  error
}

// NewKeyboard returns nil unless a person can both read standard error and type. Piped data must never answer a question.
func NewKeyboard() *Keyboard {
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	return &Keyboard{}
}

// Next returns the next line that is typed from now on. What was typed ahead was not meant for this question.
func (k *Keyboard) Next() <-chan Typed {
	discardInput(os.Stdin)
	// A read cannot be called off, so one that a withdrawn question left open serves the next.
	if k.reading.CompareAndSwap(false, true) {
		line := make(chan Typed, 1)
		k.line = line
		go func() {
			text, err := bufio.NewReader(os.Stdin).ReadString('\n')
			k.reading.Store(false)
			line <- Typed{strings.TrimSpace(text), err}
		}()
	}
	return k.line
}

// Edit lets the person change text in their editor.
func Edit(name string, text []byte) ([]byte, error) {
	dir, err := os.MkdirTemp("", "errand-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, text, 0o600); err != nil {
		return nil, err
	}
	editor := strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("VISUAL")), strings.TrimSpace(os.Getenv("EDITOR")), defaultEditor))
	cmd := exec.Command(editor[0], append(editor[1:], path)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stderr, os.Stderr // standard output may be a pipe
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("the editor %s failed (%w); EDITOR names another", editor[0], err)
	}
	return os.ReadFile(path)
}
