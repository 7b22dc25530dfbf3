package accounts

import (
	"errors"
	"fmt"
	"regexp"
)

// ErrSignIn is the one answer to every failed sign-in, so that it does not tell which users exist.
var ErrSignIn = errors.New("the name or password is wrong, or the link has been used or has expired")

// InvalidError refuses a value. Its text is meant for the person who sent it.
type InvalidError string

func (e InvalidError) Error() string { return string(e) }

// Invalid formats an InvalidError.
func Invalid(format string, args ...any) error { return InvalidError(fmt.Sprintf(format, args...)) }

// checkName keeps names usable in a URL and as a folder, also where file names ignore case.
func checkName(kind, name string) error {
	if ok, _ := regexp.MatchString(`^[a-z0-9]([a-z0-9._-]{0,62}[a-z0-9])?$`, name); !ok {
		return Invalid("%q cannot name a %s: use up to 64 lower-case letters and digits, with . _ or - between them", name, kind)
	}
	if name == Own && kind != "group" {
		return Invalid("%q always means the caller's own workspace: choose another name for the %s", name, kind)
	}
	return nil
}
