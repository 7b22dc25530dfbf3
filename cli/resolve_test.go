package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// resolved reads settings from a configuration file's text and flags.
func resolved(t *testing.T, config string, args ...string) (*settings, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "errand.yaml")
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	s, flags := &settings{}, pflag.NewFlagSet("", pflag.ContinueOnError)
	s.define(flags)
	if err := flags.Parse(append(args, "--config", path)); err != nil {
		t.Fatal(err)
	}
	return s, s.resolve(flags)
}

func TestEverySettingIsAFlagAVariableAndAKeyInThatOrder(t *testing.T) {
	samples := map[string][3]string{
		"string": {"/a", "/b", "/c"}, "stringSlice": {"a", "b", "c"}, "number": {"1", "2", "3"}, "bool": {"true", "false", "true"},
		"duration": {"1s", "2s", "3s"}, "size": {"1 B", "2 B", "3 B"},
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	new(settings).define(flags)
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Name == "config" {
			return
		}
		t.Run(f.Name, func(t *testing.T) {
			sample := samples[f.Value.Type()]
			want := func(value string, args ...string) {
				if s, err := resolved(t, f.Name+": "+sample[0], args...); err != nil || value == "" || strings.Trim(s.values[f.Name], "[]") != value {
					t.Errorf("got %q, %v; want %q", s.values[f.Name], err, value)
				}
			}
			t.Setenv(variableOf(f.Name), "")
			want(sample[0])
			t.Setenv(variableOf(f.Name), sample[1])
			want(sample[1])
			want(sample[2], "--"+f.Name+"="+sample[2])
		})
	})
}

func TestAConfigurationAsPeopleWriteIt(t *testing.T) {
	t.Setenv("ERRAND_DATA", "")
	t.Setenv("ERRAND_MODEL_KEY", "")
	s, err := resolved(t, "\ufeff---\r\ndata: state # here\r\nmodel_key: 0123\r\nmodel-structured: yes\r\ntimezone:\r\nallow-hosts:\r\n- a:1\r\n- b:2\r\n")
	if err != nil || s.data != filepath.Join(filepath.Dir(s.config), "state") || s.model.Key != "0123" || !s.model.Structured ||
		!slices.Equal(s.allowHosts, []string{"a:1", "b:2"}) {
		t.Errorf("got %+v, %v", s, err)
	}
	for config, want := range map[string]string{
		"addr: x\nmodl: y":            "line 2: modl is not a setting; did you mean model?",
		"ERRAND_MODEL_URL: x":         "did you mean model-url?",
		"model-url: a\nmodel_url: b":  "line 2: model_url is set twice",
		"addr: a\n---\nmax-steps: -1": `line 3: max-steps is "-1": write a whole number above zero`,
		"```yaml\naddr: a\n```":       "remove the ``` lines",
		"model: [a, b]":               "model must be one value",
		"addr=127.0.0.1:1":            "write one setting a line",
	} {
		if _, err := resolved(t, config); err == nil || !strings.Contains(err.Error(), want) || exitCode(err) != exitMisuse {
			t.Errorf("%q gave %v, want %s", config, err, want)
		}
	}
}

func manual(t *testing.T, page string) string {
	text, err := os.ReadFile("../docs/" + page)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheManualHasEverySettingAndNoOther(t *testing.T) {
	s, flags := &settings{}, pflag.NewFlagSet("", pflag.ContinueOnError)
	s.define(flags)
	names := append(flagNames(flags), "url")
	for name := range s.secrets() {
		names = append(names, name)
	}
	var documented []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\|").FindAllStringSubmatch(manual(t, "configuration.md"), -1) {
		if documented = append(documented, row[1]); !slices.Contains(names, row[1]) {
			t.Errorf("docs/configuration.md has a row for %s, which is no setting", row[1])
		}
	}
	for _, name := range names {
		if !slices.Contains(documented, name) {
			t.Errorf("docs/configuration.md has no row for the setting %s", name)
		}
	}
}

func TestTheManualHasEveryCommand(t *testing.T) {
	page := manual(t, "cli.md")
	var visit func(*cobra.Command)
	visit = func(parent *cobra.Command) {
		for _, cmd := range parent.Commands() {
			if name := strings.TrimPrefix(cmd.CommandPath(), "errand "); cmd.Name() != "list" && !strings.Contains(page, "`"+name) {
				t.Errorf("docs/cli.md lacks the command %s", name)
			}
			visit(cmd)
		}
	}
	visit(rootCommand())
}
