// Package supervisor is the process that stands between the server and one command. The program runs
// itself again under the name Name; this package then takes over in init, confines and starts the command,
// and ends all that the command started once it exits, passes a limit, or the server hangs up.
//
// Go initialises a package as soon as its imports are done. Keep them to os, syscall and what those
// import: with fmt, strings or x/sys, most of the server's packages would initialise first, for every command.
package supervisor

import (
	"errors"
	"io"
	"strconv"
)

// Name is the supervisor's argv[0].
const Name = "sandbox-supervisor"

// ProxyPort is where a command finds the proxy, on 127.0.0.1.
const ProxyPort = 3128

// ConfinedThread stands in a Filter for the id of the supervisor's thread that starts the command.
const ConfinedThread = 0x7ead1d00

// The supervisor answers on descriptor 3, a socket. Started may carry a descriptor, and is followed by a verdict.
// The others are followed by text and the end of the stream.
const (
	Started  = 'S'
	Failed   = 'F' // why the command did not start
	Exited   = 'X' // its exit code
	Exceeded = 'L' // "memory" or "processes"
)

// The kinds of Mount.
const (
	ReadOnly = "ro"
	Writable = "rw"
	Device   = "dev"
	Link     = "link"
	Scratch  = "tmp"  // a new, empty, writable folder
	Cover    = "hide" // an empty folder or an unreadable file, in place of what is there
	Proc     = "proc"
)

// Mount is one entry of the file system that a command sees. Target is for a Link.
type Mount struct{ Kind, Path, Target string }

// Grant gives Landlock rights beneath a path.
type Grant struct {
	Path   string
	Rights int
}

// Spec is all that the server has decided. The supervisor only carries it out.
type Spec struct {
	Argv, Env []string
	Dir       string
	// Temp is a folder to remove at the end.
	Temp string
	// Mounts build a new root, in order; with none, there are no namespaces. Inner ones apply within that root.
	Mounts, Inner []Mount
	// Grants are all that Landlock allows of the rights in Handled; with none, Landlock is not used.
	Grants  []Grant
	Handled int
	// Scoped has Landlock's scope flags.
	Scoped int
	// Filter is a seccomp program.
	Filter string
	// Notify asks for the filter's notification descriptor, Listen for a socket listening on ProxyPort.
	Notify, Listen    bool
	Memory, Processes int
}

// codec writes or reads length-prefixed fields, so that one list of them serves both ways.
type codec struct {
	data    []byte
	reading bool
}

const width = 10

func (c *codec) text(s *string) {
	if !c.reading {
		c.data = append(strconv.AppendInt(c.data, 1e9+int64(len(*s)), 10), *s...)
		return
	}
	end := width + length(c.data)
	*s, c.data = string(c.data[width:end]), c.data[end:]
}

func length(field []byte) int {
	n, _ := strconv.Atoi(string(field[:width]))
	return n - 1e9
}

func (c *codec) number(n *int) {
	s := strconv.Itoa(*n)
	c.text(&s)
	*n, _ = strconv.Atoi(s)
}

func (c *codec) flag(b *bool) {
	s := strconv.FormatBool(*b)
	c.text(&s)
	*b = s == "true"
}

func list[T any](c *codec, items *[]T, each func(*T)) {
	n := len(*items)
	if c.number(&n); c.reading {
		*items = make([]T, n)
	}
	for i := range *items {
		each(&(*items)[i])
	}
}

func (s *Spec) fields(c *codec) {
	mount := func(m *Mount) { c.text(&m.Kind); c.text(&m.Path); c.text(&m.Target) }
	list(c, &s.Argv, c.text)
	list(c, &s.Env, c.text)
	c.text(&s.Dir)
	c.text(&s.Temp)
	list(c, &s.Mounts, mount)
	list(c, &s.Inner, mount)
	list(c, &s.Grants, func(g *Grant) { c.text(&g.Path); c.number(&g.Rights) })
	c.number(&s.Handled)
	c.number(&s.Scoped)
	c.text(&s.Filter)
	c.flag(&s.Notify)
	c.flag(&s.Listen)
	c.number(&s.Memory)
	c.number(&s.Processes)
}

// Encode returns the message that starts a command.
func (s *Spec) Encode() []byte {
	var body, message codec
	s.fields(&body)
	text := string(body.data)
	message.text(&text)
	return message.data
}

func decode(r io.Reader) (*Spec, error) {
	head := make([]byte, width)
	if _, err := io.ReadFull(r, head); err != nil {
		return nil, err
	}
	if length(head) < 0 {
		return nil, errors.New("bad message")
	}
	c, s := &codec{data: make([]byte, length(head)), reading: true}, &Spec{}
	if _, err := io.ReadFull(r, c.data); err != nil {
		return nil, err
	}
	s.fields(c)
	return s, nil
}
