package calendar

import (
	"errors"
	"fmt"

	"errand/tools/connection"
)

// Errors that callers tell apart, beside store.ErrNotFound and store.ErrConflict.
var (
	ErrInvalid = errors.New("invalid request")
	ErrRemote  = errors.New("a calendar's server failed")
)

// kinded is an error of one of those kinds, in its own words.
type kinded struct{ error, kind error }

func (k kinded) Error() string   { return k.error.Error() }
func (k kinded) Unwrap() []error { return []error{k.error, k.kind} }

func invalid(err error) error {
	if err == nil {
		return nil
	}
	return kinded{err, ErrInvalid}
}

// remote words a failure of a connected calendar. Its text holds no secret, and its cause still tells the gate what to do.
func remote(access *connection.Access, err error) error {
	if err == nil {
		return nil
	}
	return kinded{fmt.Errorf("calendar %q: %s", access.Name, access.Mask(err.Error())), errors.Join(err, ErrRemote)}
}
