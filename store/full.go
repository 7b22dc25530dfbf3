package store

import (
	"errors"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// DiskFull reports whether a write failed for want of room.
func DiskFull(err error) bool {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		// The log's index is grown by a call of its own, which fails with a code of its own.
		return e.Code() == sqlite3.SQLITE_FULL || e.Code() == sqlite3.SQLITE_IOERR_SHMSIZE
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code == "53100" // disk_full
	}
	return errors.Is(err, syscall.ENOSPC)
}
