package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Load reads an mcpServers file. It fails only if the file as a whole is unusable:
// a faulty entry is returned with its fault, so that the other servers still run.
func Load(path string) ([]Config, error) {
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the MCP configuration: %w", err)
	}
	var file struct {
		MCPServers, Servers map[string]json.RawMessage // VS Code says "servers"
	}
	var syntax *json.SyntaxError
	if err := json.Unmarshal(data, &file); errors.As(err, &syntax) {
		line := 1 + bytes.Count(data[:syntax.Offset], []byte("\n"))
		return nil, fmt.Errorf("%s, line %d: %w; write plain JSON, with no comments or trailing commas", path, line, err)
	}
	entries := file.MCPServers
	if entries == nil {
		entries = file.Servers
	}
	if entries == nil {
		return nil, fmt.Errorf(`%s lists no servers; write {"mcpServers": {"NAME": {"command": …}}}`, path)
	}
	var configs []Config
	owners := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		c := Config{Name: name}
		if c.fault = c.parse(entries[name], filepath.Dir(path)); !c.disabled {
			p := prefix(name)
			if other, taken := owners[p]; taken {
				c.fault = cmp.Or(c.fault, fmt.Errorf("its tools would be named %s__…, like those of %q; rename it", p, other))
			} else {
				owners[p] = name
			}
		}
		configs = append(configs, c)
	}
	return configs, nil
}
