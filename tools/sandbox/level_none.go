//go:build !((linux && (amd64 || arm64)) || darwin)

package sandbox

import (
	"context"
	"errors"
)

const (
	language = ""
	advice   = "Run Errand on Linux (amd64 or arm64) or macOS; on Windows, use WSL 2 or its Docker image."
)

var (
	levels                  []Level
	searchPath, systemPaths []string
)

func (s *Sandbox) run(context.Context, Level, Command, []string) (int, error) {
	return 0, notStarted(errors.ErrUnsupported)
}
