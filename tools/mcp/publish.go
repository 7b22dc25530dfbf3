package mcp

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"errand/tools"
)

const maxTools = 2000

func (c *session) list() (listed []*sdk.Tool, _ error) {
	if offers := c.InitializeResult().Capabilities; offers != nil && offers.Tools == nil {
		return nil, nil
	}
	defer c.limit(connectTimeout)()
	for tool, err := range c.Tools(c.ctx, nil) {
		if err != nil {
			return nil, err
		}
		if listed = append(listed, tool); len(listed) > maxTools {
			return nil, fmt.Errorf("there are more than %d, which is the limit", maxTools)
		}
	}
	return listed, nil
}

// publish makes the registry match the tools that the session lists.
func (s *server) publish(c *session) error {
	listed, err := c.list()
	if err != nil {
		return fmt.Errorf("list its tools: %w", err)
	}
	s.publishing.Lock()
	defer s.publishing.Unlock()
	var warnings []string
	var fresh []*tools.Tool
	hashes := map[string]string{}
	for _, remote := range listed {
		tool, err := s.define(remote)
		if err == nil && hashes[tool.Name] != "" {
			err = errors.New("another tool has the same name")
		}
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("the tool %q is left out: %v", remote.Name, err))
			continue
		}
		hashes[tool.Name] = tool.Hash()
		if known := s.registry.Get(tool.Name); known == nil || known.Hash() != tool.Hash() {
			fresh = append(fresh, tool)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.effects)) {
		if hashes[toolName(s.Name, name)] == "" {
			warnings = append(warnings, fmt.Sprintf("effects names %q, but the server offers no such tool", name))
		}
	}
	s.mu.Lock()
	before := s.hashes
	s.hashes, s.warnings = hashes, warnings
	s.mu.Unlock()
	for name := range before {
		if hashes[name] == "" {
			s.registry.Remove(name)
		}
	}
	return s.registry.Add(s.ctx, fresh...)
}

// offers reports whether the server still defines a tool in just this way.
func (s *server) offers(tool *tools.Tool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hashes[tool.Name] == tool.Hash()
}
