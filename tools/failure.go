package tools

import "time"

// TransientError marks a failure that may pass. Any other error means that the call failed for good,
// and that nobody need wonder whether it happened.
type TransientError struct {
	Err error
	// NeverBegan is set only with proof that nothing happened, such as a refused connection.
	// Without it a once call is not repeated: a person decides.
	NeverBegan bool
	// RetryAfter is the delay that the other side asked for.
	RetryAfter time.Duration
}

func (e *TransientError) Error() string { return e.Err.Error() }
func (e *TransientError) Unwrap() error { return e.Err }

// Transient marks a passing failure of a call that may have taken effect.
func Transient(err error) error { return &TransientError{Err: err} }

// NeverBegan marks a passing failure of a call that provably had no effect.
func NeverBegan(err error) error { return &TransientError{Err: err, NeverBegan: true} }
