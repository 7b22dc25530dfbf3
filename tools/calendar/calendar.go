// Package calendar holds the calendar tools. They work alike on a user's built-in calendar,
// on CalDAV and, for reading, on ICS addresses.
package calendar

import (
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"errand/store"
	"errand/tools"
	"errand/tools/connection"
	"errand/tools/files"
	"errand/tools/guard"
	"errand/tools/undo"
)

// Default is the name of the built-in calendar.
const Default = "default"

// Service is every user's calendars. Its methods take a tool's call, or one with only an Env and a Key
// for what users do themselves, which is not recorded for undo.
type Service struct {
	db         *store.DB
	vault      *connection.Vault
	guard      *guard.Guard
	log        *undo.Log
	files      *files.Files
	discovered *lru.Cache[string, discovery]
	now        func() time.Time
}

// New returns the service, and registers its checks of connections and its kind of undo.
func New(db *store.DB, vault *connection.Vault, g *guard.Guard, log *undo.Log) *Service {
	s := &Service{db: db, vault: vault, guard: g, log: log, files: files.New(db, log), now: time.Now}
	s.discovered, _ = lru.New[string, discovery](256) // fails only for a size below one
	vault.OnTest(connection.CalDAV, s.check)
	vault.OnTest(connection.ICS, s.check)
	log.Register(undoKind, restorer{s})
	return s
}

// Tools returns the calendar tools.
func (s *Service) Tools() []*tools.Tool {
	return []*tools.Tool{s.listTool(), s.freeTool(), s.createTool(), s.updateTool(), s.deleteTool(), s.importTool(), s.exportTool()}
}
