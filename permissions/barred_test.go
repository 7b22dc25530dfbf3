package permissions

import (
	"testing"
	"time"
)

func TestBarredOnlyWhenNoResourceCouldPass(t *testing.T) {
	f := setUp(t)
	f.token("bob", "reader", time.Time{})
	f.rule("deny user:ann * web_fetch *")
	f.rule("deny user:ann * file_write .")
	f.rule("deny user:ann * file_read secrets")
	f.rule("ask user:vic * web_fetch example.org")
	f.rule("allow token:reader * file_read notes")
	for _, c := range []struct {
		who    Who
		action string
		barred bool
	}{
		{Who{User: "ann"}, "web_fetch", true},
		{Who{User: "ann"}, "file_write", true},
		{Who{User: "ann"}, "file_read", false},
		{Who{User: "ann"}, "git__log", true},
		{Who{User: "vic"}, "web_fetch", false},
		{Who{User: "vic"}, "file_read", true},
		{Who{"bob", "reader"}, "file_read", false},
		{Who{"bob", "reader"}, "file_write", true},
	} {
		if why := f.Barred(c.who, "default", c.action); (why != "") != c.barred {
			t.Errorf("%v, %s: got %q", c.who, c.action, why)
		}
	}
}
