package cluster_test

import (
	"net/http"
	"strings"
	"testing"

	"errand/e2e/harness"
)

// printed runs a command that must succeed.
func printed(t *testing.T, s *harness.Server, args ...string) string {
	t.Helper()
	out, err := s.Command(args...).CombinedOutput()
	if err != nil {
		t.Fatalf("errand %v gave %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestMigrateNeedsNoDataFolder(t *testing.T) {
	s := prepare(t)
	printed(t, s, "migrate", "--data", t.TempDir())
	s.Launch()
	printed(t, s, "migrate", "--data", t.TempDir())
	printed(t, s, "migrate")
	s.Call("GET /api/me", nil).Want(http.StatusOK)
}

func TestALockedOutAdminGetsALink(t *testing.T) {
	s := launch(prepare(t))
	s.Call("DELETE /api/users/admin/tokens/ERRAND_TOKEN", nil).Want(http.StatusNoContent)
	refused(t, s, "--public-url", "users", "link")
	refused(t, s, "revoked", "users", "link", "--url", s.URL)
	s.Env = []string{"ERRAND_URL=" + s.URL}
	refused(t, s, "nobody", "users", "link", "nobody")
	code, _ := strings.CutPrefix(printed(t, s, "users", "link"), s.URL+"/#signin=")
	s.With("").Call("POST /signin", object{"code": code}).Want(http.StatusNoContent)
}
