// Package tools uses the tools as a person would: through the API of the real program.
package tools

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"errand/agent"
	"errand/agent/machine"
	"errand/agent/model/modeltest"
	"errand/e2e/harness"
)

type object = harness.Object

const (
	files = " /api/workspaces/default/files/"
	july  = "GET /api/calendar/events?from=2027-07-01&to=2027-08-01"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %.3000s", part, text)
		}
	}
}

// tree gives the mode and content of all that is in a folder.
func tree(t *testing.T, dir string) map[string]string {
	found := map[string]string{}
	check(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			content, _ := os.ReadFile(path)
			found[path] = info.Mode().String() + string(content)
		}
		return err
	}))
	return found
}

func undo(s *harness.Server, task *harness.Task) *harness.Task {
	s.T.Helper()
	return s.TaskOf(s.Call("POST "+task.Path()+"/undo", nil).Want(http.StatusCreated)).Wait()
}

func stepsOf(remarks []agent.Remark) (steps []string) {
	for _, r := range remarks {
		steps = append(steps, r.Step)
	}
	return steps
}

func TestUndoOfEveryKind(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	s.Write("notes/café menu.txt", "\ufeffsoup\r\nfish\r\n")
	s.Write("old.txt", "old")
	s.Write("run.sh", "true")
	s.Write("junk/a", "a")
	dentist := s.Call("POST /api/calendar/events", object{"summary": "Dentist", "start": "2027-07-05T09:00", "repeat": "weekly"}).Want(http.StatusCreated).Field("uid")
	s.Call("PUT /api/memory/colour", object{"value": "red"}).Want(http.StatusOK)
	before, events := tree(t, s.Workspace), string(s.Call(july, nil).Body)
	change := func() *harness.Task {
		task := s.Submit(object{"plan": s.Plan(`steps:
  - {id: edit, tool: file_edit, args: {path: notes/café menu.txt, old: "soup\nfish", new: "soup\nsalad"}}
  - {id: move, tool: file_move, args: {moves: [{from: old.txt, to: archive/}]}}
  - {id: write, tool: file_write, args: {path: new/report.md, content: report}}
  - {id: sh, tool: shell, args: {command: "chmod 755 run.sh && mv run.sh go.sh && rm -r junk && ln -s go.sh link"}}
  - {id: lunch, tool: calendar_create, args: {summary: Lunch, start: "2027-07-06T12:00"}}
  - {id: skip, tool: calendar_delete, args: {uid: "` + dentist + `", occurrence: "2027-07-12"}}
  - {id: colour, tool: memory_store, args: {key: colour, value: blue}}
  - {id: pet, tool: memory_store, args: {key: pet, value: cat}}`)}).Wait()
		equal(t, "what cannot be undone", stepsOf(task.Decision("plan").Irreversible), []string(nil))
		s.Call("POST "+task.Path()+"/undo", nil).Want(http.StatusConflict)
		return task.Approve().Is(machine.Succeeded)
	}

	task := change()
	s.Call("GET"+files+"notes/caf%C3%A9%20menu.txt", nil).Want(http.StatusOK, "\ufeffsoup\r\nsalad\r\n")
	s.Call("GET "+task.Path(), nil).Want(http.StatusOK, `{"path":"go.sh","change":"created"}`, `{"path":"junk/a","change":"deleted"}`)
	s.Restart()
	undo(s, task).Approve().Is(machine.Succeeded)
	equal(t, "the files", tree(t, s.Workspace), before)
	equal(t, "the calendar", string(s.Call(july, nil).Body), events)
	s.Call("GET /api/memory/colour", nil).Want(http.StatusOK, `"red"`)
	s.Call("GET /api/memory/pet", nil).Want(http.StatusNotFound)
	s.Call("POST "+task.Path()+"/undo", nil).Want(http.StatusConflict, "as it was")

	// One later change of each kind is asked about, and stays. The rest is undone.
	task = change()
	s.Write("go.sh", "mine")
	s.Write("new/mine.md", "mine")
	s.Call("PATCH /api/calendar/events/"+task.Output("lunch").Field("uid"), object{"summary": "Long lunch"}).Want(http.StatusOK)
	s.Call("PUT /api/memory/colour", object{"value": "green"}).Want(http.StatusOK)
	back, asked := undo(s, task).Approve(), ""
	for back.Status == machine.Waiting {
		asked += back.Decision("permission").Stops[0].Message + "\n"
		back.Decide("permission", "deny").Wait()
	}
	back.Is(machine.Succeeded)
	holds(t, asked, "go.sh", "unch", "colour")
	equal(t, "questions: "+asked, strings.Count(asked, "\n"), 3)
	for name, want := range map[string]string{"go.sh": "mine", "new/mine.md": "mine", "run.sh": "true", "old.txt": "old", "new/report.md": ""} {
		got, _ := s.Read(name)
		equal(t, name, got, want)
	}
	s.Call(july, nil).Want(http.StatusOK, "Long lunch", "2027-07-12")
	s.Call("GET /api/memory/colour", nil).Want(http.StatusOK, `"green"`)
	s.Call("GET /api/memory/pet", nil).Want(http.StatusNotFound)
}

func TestAnAttachmentIsReadChangedAndPutBackBySayingSo(t *testing.T) {
	t.Parallel()
	m := modeltest.New(t,
		modeltest.Call("file_read", object{"path": "inbox/to do.txt"}),
		modeltest.Call(machine.ProposePlan, `{"steps": [{"id": "a", "tool": "file_edit", "args": {"path": "inbox/to do.txt", "old": "milk", "new": "tea"}}]}`),
		modeltest.Text("Changed."))
	s := harness.Start(t, harness.Model(m)...)
	const utf16 = "\xff\xfem\x00i\x00l\x00k\x00"
	s.Call("POST /api/tasks", object{"goal": "Tea instead", "attachments": []string{"inbox/to do.txt"}}).Want(http.StatusUnprocessableEntity, "upload it first")
	s.Call("PUT"+files+"inbox/to%20do.txt", utf16).Want(http.StatusCreated)
	task := s.Submit(object{"goal": "Tea instead", "attachments": []string{"inbox/to do.txt"}}).Wait().Approve().Is(machine.Succeeded)
	holds(t, m.Requests()[0].Text(), "inbox/to do.txt")
	holds(t, m.Requests()[1].Last().Text, "milk")
	s.Call("GET"+files+"inbox/to%20do.txt", nil).Want(http.StatusOK, "\xff\xfet\x00e\x00a\x00")

	m.Queue(modeltest.Call(machine.ProposePlan, `{"steps": [{"id": "back", "tool": "restore", "args": {"task": "`+task.ID+`"}}]}`), modeltest.Text("Undone."))
	s.Submit(object{"goal": "undo that", "conversation": task.Conversation}).Wait().Approve().Is(machine.Succeeded)
	holds(t, m.Requests()[3].Text(), "restore", task.ID)
	s.Call("GET"+files+"inbox/to%20do.txt", nil).Want(http.StatusOK, utf16)
}

func TestWritesDuringACommand(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	task := s.Submit(object{"approve": true, "plan": s.Plan(`steps:
  - {id: sh, tool: shell, args: {command: "echo > its; echo ready; until [ -e edited ]; do sleep 0.02; done"}}`)})
	task.Follow().Until(machine.StepOutput)
	s.Call("PUT"+files+"uploaded", "mine").Want(http.StatusCreated)
	s.Write("edited", "mine")
	back := undo(s, task.Wait().Is(machine.Succeeded)).Approve()
	holds(t, back.Decision("permission").Stops[0].Message, "uploaded")
	back.Decide("permission", "deny").Wait().Is(machine.Succeeded)
	s.Call("GET"+files+"uploaded", nil).Want(http.StatusOK, "mine")
	s.Call("GET"+files+"its", nil).Want(http.StatusNotFound)

	// An edit on disk passes for the command's, so it must at least not be lost.
	undo(s, back).Approve().Is(machine.Succeeded)
	s.Call("GET"+files+"edited", nil).Want(http.StatusOK, "mine")
}

func TestAWorkspaceThatOutgrowsItsSnapshot(t *testing.T) {
	t.Parallel()
	s := harness.Start(t)
	s.Write("keep", "precious")
	s.Write("video", "")
	const remove = `steps: [{id: rm, tool: shell, args: {command: rm -f keep}}]`
	task := s.Submit(object{"plan": s.Plan(remove)}).Wait()
	equal(t, "what cannot be undone", stepsOf(task.Decision("plan").Irreversible), []string(nil))
	check(t, os.Truncate(filepath.Join(s.Workspace, "video"), 3<<30)) // a hole, which takes no room
	holds(t, task.Approve().Decision("permission").Stops[0].Message, "cannot be undone", "too much to snapshot")
	s.Call("GET"+files+"keep", nil).Want(http.StatusOK, "precious")
	task.Decide("permission", "allow").Wait().Is(machine.Succeeded)
	s.Call("GET"+files+"keep", nil).Want(http.StatusNotFound)

	if harness.Clustered() {
		s.Restart() // it was the worker that found out, and an API node measures again only after some seconds
	}
	task = s.Submit(object{"plan": s.Plan(remove)}).Wait()
	equal(t, "what cannot be undone", stepsOf(task.Decision("plan").Irreversible), []string{"rm"})
	task.Approve().Is(machine.Succeeded)
}
