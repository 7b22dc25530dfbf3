package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"errand/agent/plan"
)

func variableOf(name string) string {
	return "ERRAND_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

// resolve fills in what no flag has set: from variables, and then from the configuration file.
func (s *settings) resolve(flags *pflag.FlagSet) (err error) {
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Annotations[cobra.FlagSetByCobraAnnotation] == nil { // --help and --version
			all.AddFlag(f)
		}
	})
	if all.Lookup("url") == nil { // one file serves both the server and its clients
		all.StringVar(&s.url, "url", "", "")
	}
	for name, value := range s.secrets() {
		all.StringVar(value, name, "", "")
	}
	all.VisitAll(func(f *pflag.Flag) {
		if text := os.Getenv(variableOf(f.Name)); text != "" {
			err = errors.Join(err, fill(f, variableOf(f.Name), text))
		}
	})
	// A path in the file is relative to the file, so that it means the same from every working folder.
	paths := []*string{&s.config, &s.data, &s.workspace, &s.mcpConfig}
	for _, path := range paths {
		if !strings.HasPrefix(*path, "~") { // a default needs no home folder if the file replaces it
			err = errors.Join(err, absolute(path, "."))
		}
	}
	if err = errors.Join(err, absolute(&s.config, ".")); err == nil && s.config != "" {
		err = readConfig(s.config, all)
	}
	for _, path := range paths {
		err = errors.Join(err, absolute(path, filepath.Dir(s.config)))
	}
	s.values = map[string]string{}
	flags.VisitAll(func(f *pflag.Flag) { s.values[f.Name] = f.Value.String() })
	return misuse(err)
}

// fill sets a flag, unless something that takes precedence has.
func fill(f *pflag.Flag, source, text string) error {
	if f.Changed {
		return nil
	}
	if err := f.Value.Set(strings.TrimSpace(text)); err != nil {
		return fmt.Errorf("%s is %q: %w", source, text, err)
	}
	f.Changed = true
	return nil
}

func readConfig(path string, flags *pflag.FlagSet) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("cannot read the configuration: %w", err)
	}
	seen := map[string]bool{}
	for documents := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if failed := documents.Decode(&document); errors.Is(failed, io.EOF) {
			return err
		} else if failed != nil {
			return fmt.Errorf("%s: %w%s", path, failed, plan.SyntaxHint(data))
		}
		root := document.Content[0]
		if root.Kind != yaml.MappingNode && root.Tag != "!!null" {
			return fmt.Errorf("%s, line %d: write one setting a line, as in addr: 127.0.0.1:8420", path, root.Line)
		}
		for pair := range slices.Chunk(root.Content, 2) {
			key, name := pair[0], strings.ReplaceAll(pair[0].Value, "_", "-")
			source, f := fmt.Sprintf("%s, line %d: %s", path, key.Line, key.Value), flags.Lookup(name)
			switch {
			case f == nil:
				err = errors.Join(err, fmt.Errorf("%s is not a setting%s", source, suggest(strings.TrimPrefix(name, "ERRAND-"), "", flagNames(flags))))
			case seen[name]:
				err = errors.Join(err, fmt.Errorf("%s is set twice", source))
			default:
				err = errors.Join(err, fillFromYAML(f, source, pair[1]))
			}
			seen[name] = true
		}
	}
}

func fillFromYAML(f *pflag.Flag, source string, node *yaml.Node) error {
	var text string
	var list []string
	var on bool
	_, isList := f.Value.(pflag.SliceValue)
	switch {
	case node.Tag == "!!null":
		return nil
	case f.Value.Type() == "bool" && node.Decode(&on) == nil: // yes and no, too
		text = strconv.FormatBool(on)
	case isList && node.Decode(&list) == nil:
		text = strings.Join(list, ",")
	case node.Decode(&text) != nil:
		return fmt.Errorf("%s must be one value; put it in quotes if it starts with a bracket", source)
	}
	return fill(f, source, text)
}

// absolute also expands ~, which no shell has done for a default, a unit file or a configuration file.
func absolute(path *string, base string) (err error) {
	if *path == "" {
		return nil
	}
	if rest, ok := strings.CutPrefix(filepath.ToSlash(*path)+"/", "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return fmt.Errorf("%s: %w; give --data and --workspace as full paths", *path, err)
		}
		*path = filepath.Join(home, rest)
	}
	if !filepath.IsAbs(*path) {
		*path = filepath.Join(base, *path)
	}
	*path, err = filepath.Abs(*path)
	return err
}
