package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"errand/tools"
)

// Config is one server's entry, with its variables filled in.
type Config struct {
	Name string

	transport         string // stdio, http or sse
	command, cwd      string
	url, origin       string
	args              []string
	env, headers      map[string]string
	effects           map[string]tools.Effect
	perTask, disabled bool
	secrets           secrets
	fault             error
}

// entry has the spellings of the common clients. Their other keys, such as autoApprove, are ignored.
type entry struct {
	Type, Transport         string
	Command, Cwd            string
	Args                    []scalar
	URL, ServerURL, HTTPURL string
	Env, Headers            map[string]scalar
	Disabled                bool
	Enabled                 *bool
	Effects                 map[string]tools.Effect
	PerTask                 bool `json:"per_task"`
	PerTaskInCamelCase      bool `json:"perTask"`
}

// scalar is text that may have been written as a number or a boolean.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if strings.IndexByte(`"[{n`, data[0]) >= 0 {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

func (c *Config) parse(raw json.RawMessage, dir string) error {
	var e entry
	if err := json.Unmarshal(raw, &e); err != nil {
		var wrong *json.UnmarshalTypeError
		if errors.As(err, &wrong) {
			return fmt.Errorf("%s cannot be a JSON %s", cmp.Or(strings.ToLower(wrong.Field), "an entry"), wrong.Value)
		}
		return err
	}
	if c.disabled = e.Disabled || e.Enabled != nil && !*e.Enabled; c.disabled {
		return nil
	}
	c.effects, c.perTask = e.Effects, e.PerTask || e.PerTaskInCamelCase
	c.command, c.cwd, c.url = c.expand(e.Command), c.expand(e.Cwd), c.expand(cmp.Or(e.URL, e.ServerURL, e.HTTPURL))
	if c.cwd != "" && !filepath.IsAbs(c.cwd) {
		c.cwd = filepath.Join(dir, c.cwd)
	}
	for _, arg := range e.Args {
		c.args = append(c.args, c.expand(string(arg)))
	}
	c.env, c.headers = c.expandAll(e.Env), c.expandAll(e.Headers)
	for tool, effect := range c.effects {
		if !slices.Contains([]tools.Effect{tools.Pure, tools.Read, tools.Idempotent, tools.Once}, effect) {
			return fmt.Errorf("the effect of %q is %q; use read, idempotent or once", tool, effect)
		}
	}
	return cmp.Or(c.fault, c.chooseTransport(cmp.Or(e.Type, e.Transport)))
}

func (c *Config) chooseTransport(kind string) error {
	if (c.command == "") == (c.url == "") {
		return errors.New("give either a command or a url")
	}
	switch strings.ToLower(kind) {
	case "":
		if c.transport = "http"; c.command != "" {
			c.transport = "stdio"
		}
	case "stdio", "sse":
		c.transport = strings.ToLower(kind)
	case "http", "streamable-http", "streamable_http", "streamablehttp":
		c.transport = "http"
	default:
		return fmt.Errorf("the type is %q; use stdio, http or sse", kind)
	}
	if (c.transport == "stdio") != (c.command != "") {
		return fmt.Errorf("the type is %q, but a command goes with stdio, and a url with http or sse", kind)
	}
	if c.transport == "stdio" {
		return nil
	}
	u, err := url.Parse(c.url)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("the url must be an http:// or https:// address") // not shown, as it may hold a key
	}
	c.origin = origin(u)
	password, _ := u.User.Password()
	c.secrets.add("password", password)
	for name, values := range u.Query() {
		c.secrets.add(name, values[0])
	}
	return nil
}

// expand fills in ${VAR}, ${env:VAR} and ${VAR:-default}. The first that is not set becomes the entry's fault.
func (c *Config) expand(text string) string {
	variable := regexp.MustCompile(`\$\{(?:env:)?([^{}]+?)(:-([^{}]*))?\}`)
	return variable.ReplaceAllStringFunc(text, func(match string) string {
		parts := variable.FindStringSubmatch(match)
		value, set := os.LookupEnv(parts[1])
		if !set && parts[2] == "" {
			c.fault = cmp.Or(c.fault, fmt.Errorf("%s is not set in Errand's environment; set it, or write the value in its place", match))
		}
		c.secrets.add(parts[1], value)
		return cmp.Or(value, parts[3])
	})
}

func (c *Config) expandAll(written map[string]scalar) map[string]string {
	values := map[string]string{}
	for name, text := range written {
		values[name] = c.expand(string(text))
		c.secrets.add(name, values[name])
	}
	return values
}
