package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// pgConnector puts two of SQLite's habits on top of pgx, so that one query serves both
// databases: ? marks an argument, and text may hold any bytes.
type pgConnector struct{ driver.Connector }

type (
	pgConn struct{ *stdlib.Conn }
	pgStmt struct {
		*stdlib.Stmt
		conn pgConn
	}
	pgRows struct{ driver.Rows }
)

func (c pgConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return pgConn{conn.(*stdlib.Conn)}, nil
}

// numbered turns each ? into $1, $2 and so on.
func numbered(query string) string {
	parts := strings.Split(query, "?")
	for i := 1; i < len(parts); i++ {
		parts[i] = strconv.Itoa(i) + parts[i]
	}
	return strings.Join(parts, "$")
}

func (c pgConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	stmt, err := c.Conn.PrepareContext(ctx, numbered(query))
	if err != nil {
		return nil, c.retryIfLost(err)
	}
	return pgStmt{stmt.(*stdlib.Stmt), c}, nil
}

// retryIfLost has the pool try another connection. That is safe, as only the writer's own connection writes.
func (c pgConn) retryIfLost(err error) error {
	if c.Conn.Conn().IsClosed() {
		return fmt.Errorf("%w: %w", driver.ErrBadConn, err)
	}
	return err
}

// Unavailable reports whether an error only says that PostgreSQL could not be reached.
func Unavailable(err error) bool {
	_, refused := errors.AsType[*pgconn.ConnectError](err)
	return refused || errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone)
}

func (pgConn) CheckNamedValue(arg *driver.NamedValue) (err error) {
	arg.Value, err = driver.DefaultParameterConverter.ConvertValue(arg.Value)
	if text, ok := arg.Value.(string); ok {
		arg.Value = escapeText(text)
	}
	return err
}

func (s pgStmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	result, err := s.Stmt.ExecContext(ctx, args)
	if err != nil {
		return nil, s.conn.retryIfLost(err)
	}
	return result, nil
}

func (s pgStmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	rows, err := s.Stmt.QueryContext(ctx, args)
	if err != nil {
		return nil, s.conn.retryIfLost(err)
	}
	return pgRows{rows}, nil
}

func (r pgRows) Next(values []driver.Value) error {
	err := r.Rows.Next(values)
	for i, v := range values {
		if text, ok := v.(string); ok {
			values[i] = unescapeText(text)
		}
	}
	return err
}

// PostgreSQL refuses NUL and broken UTF-8, which a message or a file's name may hold.
// Such a byte is stored as one of 256 private-use characters, and so are those characters' own bytes.
const (
	firstEscape = 0x10FE00
	escapeLead  = 0xF4 // their first byte
)

func isEscape(r rune) bool { return r&^0xFF == firstEscape }

func escapeText(text string) string {
	if strings.IndexByte(text, 0) < 0 && strings.IndexByte(text, escapeLead) < 0 && utf8.ValidString(text) {
		return text
	}
	var out []byte
	for text != "" {
		r, n := utf8.DecodeRuneInString(text)
		if r == 0 || r == utf8.RuneError && n == 1 || isEscape(r) {
			r, n = firstEscape+rune(text[0]), 1
		}
		out, text = utf8.AppendRune(out, r), text[n:]
	}
	return string(out)
}

func unescapeText(text string) string {
	if strings.IndexByte(text, escapeLead) < 0 {
		return text
	}
	var out []byte
	for _, r := range text {
		if isEscape(r) {
			out = append(out, byte(r))
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return string(out)
}
