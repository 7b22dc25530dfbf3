package cluster_test

import (
	"net/http"
	"strings"
	"testing"

	"errand/agent/machine"
	"errand/e2e/harness"
	"errand/store/storetest"
)

// refused runs a command that must fail, and say why.
func refused(t *testing.T, s *harness.Server, why string, args ...string) {
	t.Helper()
	if out, err := s.Command(args...).CombinedOutput(); err == nil || !strings.Contains(string(out), why) {
		t.Errorf("errand %v gave %v: %s", args, err, out)
	}
}

func TestAnInstallationMovesFromSQLiteToOneNodeToACluster(t *testing.T) {
	site := newSite(t)
	s := prepare(t, harness.Allow(site.URL))
	database, temporal := s.Database, s.Temporal
	s.Database, s.Temporal = "", ""
	s.Launch()
	ann := s.AddUser("ann", "member")
	written := s.Run(`steps: [{id: w, tool: file_write, args: {path: a.txt, content: a}}]`).Is(machine.Succeeded)
	waiting := s.Submit(object{"goal": "Count sheep", "plan": s.Plan(`steps: [{id: c, tool: calculator, args: {expression: 1 + 1}}]`)})
	refused(t, s, "another Errand", "copy-database", "--database", database)
	s.Stop()

	refused(t, s, "copy-database", "serve", "--database", database)
	if out, err := s.Command("copy-database", "--database", database).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	refused(t, s, "give --database", "serve")
	refused(t, s, "another database", "serve", "--database", storetest.NewDatabase(t, shared.postgres.URL()))
	refused(t, s, "must share", "worker", "--database", database, "--temporal", temporal, "--data", t.TempDir())

	s.Database = database
	s.Launch()
	ann.Call("GET /api/me", nil).Want(http.StatusOK, "ann")
	s.Call("GET /api/tasks?q=sheep", nil).Want(http.StatusOK, waiting.ID)
	waiting.Approve().Is(machine.Succeeded)
	cut := site.post(s, "/held/post")
	site.await("/held/post", 1)
	s.Kill()

	s.Temporal = temporal
	s.Launch()
	launch(s.Worker())
	cut.Wait().Decide("unknown", "done").Wait().Is(machine.Succeeded)
	site.once("/held/post")
	s.TaskOf(s.Call("POST "+written.Path()+"/undo", nil).Want(http.StatusCreated)).Wait().Approve().Is(machine.Succeeded)
	if _, exists := s.Read("a.txt"); exists {
		t.Error("a write from before the move was not undone")
	}
}
