package agent

import (
	"errors"

	"errand/agent/machine"
)

// ErrForbidden is wrapped when the caller's role does not allow something.
var ErrForbidden = errors.New("forbidden")

func forbidden(text string) error { return machine.Refuse(ErrForbidden, "%s", text) }

func invalid(format string, args ...any) error {
	return machine.Refuse(machine.ErrInvalid, format, args...)
}

func tooLate(format string, args ...any) error {
	return machine.Refuse(machine.ErrTooLate, format, args...)
}
