package store

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"time"
)

// Routine is an approved plan that can run again.
type Routine struct {
	ID, Owner string
	// Version rises with each change, so that two writers cannot undo each other's.
	Version int64
	// NextRun is zero if it has no schedule or is paused.
	NextRun time.Time
	RoutineBody
}

// RoutineBody is the part of a routine that no query looks into.
type RoutineBody struct {
	Name      string          `json:"name"`
	Token     string          `json:"token,omitempty"`
	Workspace string          `json:"workspace"`
	Plan      json.RawMessage `json:"plan"`
	// PlanHash is what was approved. It covers the tools as they were then.
	PlanHash string          `json:"plan_hash"`
	Inputs   json.RawMessage `json:"inputs,omitempty"`
	Schedule string          `json:"schedule,omitempty"`
	Timezone string          `json:"timezone"`
	// Paused says why the schedule is off.
	Paused    string `json:"paused,omitempty"`
	Failures  int    `json:"failures,omitempty"`
	LastError string `json:"last_error,omitempty"`
	// Counted is the last run that Failures takes account of.
	Counted string `json:"counted,omitempty"`
}

const routineColumns = `id, owner, version, next_run, body`

func routineFields(r *Routine) []any {
	return []any{&r.ID, &r.Owner, &r.Version, millis{&r.NextRun}, asJSON{&r.RoutineBody}}
}

func (t *tx) insertRoutine(r *Routine) error {
	return t.exec(`INSERT INTO routines (`+routineColumns+`) VALUES (?, ?, ?, ?, ?)`, r.ID, r.Owner, r.Version, millis{&r.NextRun}, asJSON{r.RoutineBody})
}

// AddRoutine stores a new routine.
func (db *DB) AddRoutine(ctx context.Context, r *Routine) error {
	return db.write(ctx, func(t *tx) error { return t.insertRoutine(r) })
}

// UpdateRoutine stores a routine that was read at r.Version. If it has changed since, the error is ErrBehind.
func (db *DB) UpdateRoutine(ctx context.Context, r *Routine) error {
	err := db.change(ctx, ErrBehind, `UPDATE routines SET version = version + 1, next_run = ?, body = ? WHERE id = ? AND version = ?`,
		millis{&r.NextRun}, asJSON{r.RoutineBody}, r.ID, r.Version)
	if err == nil {
		r.Version++
	}
	return err
}

// Routine returns one of an owner's routines.
func (db *DB) Routine(ctx context.Context, owner, id string) (Routine, error) {
	r, err := one(ctx, db, routineFields, `SELECT `+routineColumns+` FROM routines WHERE id = ? AND owner = ?`, id, owner)
	if err != nil {
		err = fmt.Errorf("routine %s: %w", id, err)
	}
	return r, err
}

// Routines lists an owner's routines by id.
func (db *DB) Routines(ctx context.Context, owner string) ([]Routine, error) {
	return db.RoutinesAfter(ctx, owner, "", math.MaxInt32)
}

// RoutinesAfter lists at most limit of an owner's routines, from after an id.
func (db *DB) RoutinesAfter(ctx context.Context, owner, id string, limit int) ([]Routine, error) {
	return all(ctx, db, routineFields, `SELECT `+routineColumns+` FROM routines WHERE owner = ? AND id > ? ORDER BY id LIMIT ?`, owner, id, limit)
}

// DueRoutines lists the routines whose next run is not after now.
func (db *DB) DueRoutines(ctx context.Context, now time.Time) ([]Routine, error) {
	return all(ctx, db, routineFields, `SELECT `+routineColumns+` FROM routines WHERE next_run > 0 AND next_run <= ? ORDER BY next_run`, now.UnixMilli())
}

// DeleteRoutine removes one of an owner's routines. Its runs stay.
func (db *DB) DeleteRoutine(ctx context.Context, owner, id string) error {
	return db.change(ctx, fmt.Errorf("routine %s: %w", id, ErrNotFound), `DELETE FROM routines WHERE id = ? AND owner = ?`, id, owner)
}
