package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"
)

func variableOf(name string) string {
	return "ERRAND_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

// resolve fills in what no flag has set: from variables, and then from the configuration file.
func (s *settings) resolve(flags *pflag.FlagSet) (err error) {
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	all.AddFlagSet(flags)
	for name, value := range s.secrets() {
		all.StringVar(value, name, "", "")
	}
	all.VisitAll(func(f *pflag.Flag) {
		if text := os.Getenv(variableOf(f.Name)); text != "" && f.Name != "help" {
			err = errors.Join(err, fill(f, variableOf(f.Name), text))
		}
	})
	if err == nil {
		err = absolute(&s.config)
	}
	if err == nil && s.config != "" {
		err = readConfig(s.config, all)
	}
	return errors.Join(err, absolute(&s.data), absolute(&s.workspace), absolute(&s.mcpConfig))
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
	var keys map[string]yaml.Node
	if err := yaml.Unmarshal(data, &keys); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for key, node := range keys {
		source, f := fmt.Sprintf("%s, line %d: %s", path, node.Line, key), flags.Lookup(strings.ReplaceAll(key, "_", "-"))
		values := []string{node.Value}
		switch {
		case f == nil:
			err = errors.Join(err, fmt.Errorf("%s is not a setting", source))
		case node.Tag == "!!null":
		case node.Kind != yaml.ScalarNode && node.Decode(&values) != nil:
			err = errors.Join(err, fmt.Errorf("%s must be a value or a list of values", source))
		default:
			err = errors.Join(err, fill(f, source, strings.Join(values, ",")))
		}
	}
	return err
}

// absolute also expands ~, which no shell has done for a default, a unit file or a configuration file.
func absolute(path *string) (err error) {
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
	*path, err = filepath.Abs(*path)
	return err
}
