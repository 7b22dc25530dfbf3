package shell

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"errand/tools"
)

// maxArgument is just under what Linux allows for one argument or variable.
const maxArgument = 127 << 10

// text is any JSON value as a command receives it: a string as it is, null as nothing, all else as JSON.
type text string

func (t *text) UnmarshalJSON(raw []byte) error {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil || value == nil {
		return err
	}
	if s, ok := value.(string); ok {
		*t = text(s)
		return nil
	}
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	*t = text(strings.TrimSuffix(encoded.String(), "\n"))
	return err
}

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	variableName = lazy(`^[A-Za-z_]\w*$`)
	// codeVariable matches the variables whose values the shell or the loader would run.
	codeVariable = lazy(`^(BASH_ENV|SHELLOPTS|BASHOPTS|PS4|LD_PRELOAD|LD_AUDIT|DYLD_.*)$`)
)

// variables checks the command and returns env as NAME=value pairs.
func (in input) variables() (pairs []string, err error) {
	switch {
	case strings.TrimSpace(in.Command) == "":
		return nil, errors.New("the command is empty")
	case len(in.Command) > maxArgument || strings.ContainsRune(in.Command, 0):
		return nil, fmt.Errorf("the command is over %d KB or holds a NUL byte; pass data through stdin", maxArgument>>10)
	}
	for _, name := range slices.Sorted(maps.Keys(in.Env)) {
		pair := name + "=" + string(in.Env[name])
		switch {
		case !variableName().MatchString(name) || tools.IsUnknown(name):
			return nil, fmt.Errorf("env: %q is not a variable's name; use letters, digits and _, and references only in values", name)
		case codeVariable().MatchString(name):
			return nil, fmt.Errorf("env: the value of %s would be run as code; set it in the command", name)
		case len(pair) > maxArgument || strings.ContainsRune(pair, 0):
			return nil, fmt.Errorf("env: %s is over %d KB or holds a NUL byte; pass it through stdin", name, maxArgument>>10)
		}
		pairs = append(pairs, pair)
	}
	return pairs, nil
}
