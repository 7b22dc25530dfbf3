package shell

import (
	"fmt"
	"strings"
	"sync/atomic"
	"unicode/utf8"
)

// capture keeps a command's two streams, up to one limit for both, and shows them as they come.
type capture struct {
	stdout, stderr stream
	limit          int64
	total          atomic.Int64
	print          func(string)
}

// newCapture shows nothing if print is nil.
func newCapture(limit int64, print func(string)) *capture {
	c := &capture{limit: limit, print: print}
	c.stdout.capture, c.stderr.capture = c, c
	return c
}

type stream struct {
	capture *capture
	text    strings.Builder
	printed int
}

func (s *stream) String() string { return s.text.String() }

func (s *stream) Write(p []byte) (int, error) {
	c := s.capture
	if c.total.Add(int64(len(p))) > c.limit {
		return 0, fmt.Errorf("the command was stopped at the limit of %s of output; print less, or send it to a file", size(c.limit))
	}
	s.text.Grow(len(p)) // doubles, so the copies that it leaves behind are few
	s.text.Write(p)
	fresh := s.String()[s.printed:]
	// A character that a read has cut in two waits for its other half.
	for i := len(fresh) - 1; i >= max(0, len(fresh)-utf8.UTFMax); i-- {
		if !utf8.FullRuneInString(fresh[i:]) {
			fresh = fresh[:i]
			break
		}
	}
	if s.printed += len(fresh); fresh != "" && c.print != nil {
		c.print(strings.ToValidUTF8(fresh, "\uFFFD"))
	}
	return len(p), nil
}

func size(bytes int64) string {
	if bytes%(1<<20) == 0 {
		return fmt.Sprint(bytes>>20, " MB")
	}
	return fmt.Sprint(bytes, " bytes")
}

// tail is the end of a command's complaints, ready to follow a message.
func tail(stderr string) string {
	const length = 2000
	if stderr = strings.TrimSpace(stderr); stderr == "" {
		return ""
	} else if len(stderr) > length {
		stderr = "…" + strings.ToValidUTF8(stderr[len(stderr)-length:], "")
	}
	return ": " + stderr
}
