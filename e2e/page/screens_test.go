package page

import (
	"bytes"
	"image"
	"image/png"
	"net/http"
	"testing"

	"errand/agent/model/modeltest"
	"errand/e2e/harness"
	"errand/e2e/page/drive"
)

func TestEmptyScreensSayWhatToDo(t *testing.T) {
	a := start(t)
	for screen, advice := range map[string]string{
		"waiting": "it is listed here", "backlog": "Start a chat", "routines": "Save as routine", "calendar": "import an .ics file",
		"files": "Drop files here", "memory": "add a memory here", "nowhere": "Start a new chat",
	} {
		a.Visit("#/" + screen)
		a.See(advice)
		a.Inspect("empty-" + screen)
	}
}

func TestBacklog(t *testing.T) {
	a := start(t)
	a.open(notePlan)
	a.Click("Tasks", "Add a task")
	a.Fill("What needs doing?", "Tidy up afterwards", "Start", "After: Save a note")
	a.Click("Model and limits")
	a.Fill("Model", modeltest.Model, "Most model tokens", "0", "Most time", "10m")
	a.Click("Add")
	a.Faulted("Most model tokens", "1")
	a.Fill("Most model tokens", "9000")
	a.Inspect("add-task")
	a.Submit("Add")
	id := drive.Eval[string](a.Tab, `fetch("/api/tasks?status=queued").then((r) => r.json()).then((page) => page.items[0].id)`)
	a.See("After 1 other task")
	a.Click("Add a task", "Leave it for an outside agent")
	a.Fill("What needs doing?", "Water the plants")
	a.Submit("Add")
	toggleBlocker := func() {
		a.Click("Change the order of Tidy up afterwards")
		a.See("Start after") // until then, the next click would follow a link
		a.Click("Water the plants")
	}
	toggleBlocker()
	a.Fill("Priority", "1 (first)")
	a.Inspect("reorder")
	a.Submit("Save")
	a.See("Priority 1", "After 2 other tasks")
	toggleBlocker()
	a.Submit("Save")
	a.See("After 1 other task")
	a.Click("Cancel Water the plants")
	a.Inspect("backlog")
	a.Fill("Status", "Queued")
	a.Until(`document.querySelectorAll(".row").length === 1`)
	a.Click("Cancel Tidy up afterwards")
	a.See("Nothing matches")
	a.server.Call("GET /api/tasks/"+id+"/events", nil).Want(http.StatusOK, `"model":`+quote(modeltest.Model), `"tokens":9000`, `"time_ns":600000000000`)
}

func TestRoutines(t *testing.T) {
	a := start(t)
	a.open(`{"summary": "Greet someone", "inputs": {"who": {"default": "Ann"}}, "result": "Greeted ${{ inputs.who }}",
		"steps": [{"id": "note", "title": "Write it", "tool": "file_write", "args": {"path": "note.txt", "content": "Hello ${{ inputs.who }}"}}]}`)
	a.Click("Approve", "Save as routine")
	a.Fill("Runs", "On another schedule", "Cron schedule", "often")
	a.Click("Save")
	a.Faulted("Cron schedule", "five fields")
	a.Fill("Runs", "Every Monday", "At", "08:30")
	a.Inspect("save-routine")
	a.Submit("Save")
	a.Click("Routines")
	a.See("Monday", "08:30", "Next: Mon")
	a.Click("latest runs", "Edit the steps")
	a.See("Edit the plan")
	a.Click("1Write it")
	a.Fill("Path", "greeting.txt")
	a.Submit("Save and approve")
	a.Gone("note.txt")
	a.Click("Run")
	a.Fill("Who", "Bob")
	a.Click("Run")
	a.See("Greeted Bob")
	a.wantFile("greeting.txt", "Hello Bob")

	a.Click("Routines", "Pause Greet someone")
	a.See("Paused")
	a.Click("latest runs")
	a.See("From a routine")
	a.Inspect("routines")
	a.Click("Change the inputs")
	a.Fill("Who", "Cleo")
	a.Submit("Save")
	a.post("/api/workspaces", harness.Object{"name": "family", "path": t.TempDir(), "members": []string{"admin"}})
	a.Click("Edit Greet someone")
	a.Fill("Workspace", "family")
	a.Submit("Save")
	a.server.Call("GET /api/routines", nil).Want(http.StatusOK, `"who":"Cleo"`, `"workspace":"family"`)
	a.Click("Memory", "Add a memory")
	a.Fill("Name", "tone", "What to remember", "Warm", "For", "Only the routine Greet someone")
	a.Submit("Add")
	a.See("Agent routine:")
	a.Click("Routines", "Delete Greet someone")
	a.Submit("Delete")
	a.See("No routines yet")

	a.model.Queue(propose(`{"summary": "List my files", "schedule": "0 9 * * *", "steps": [{"id": "files", "tool": "file_list"}]}`))
	a.Visit("#/")
	a.say("List my files every morning")
	a.See("Repeats", "without asking again")
	a.Click("Approve")
	a.See("Saved as a routine")
}

func TestCalendar(t *testing.T) {
	a := start(t)
	a.server.Call("PATCH /api/me", harness.Object{"timezone": "Asia/Tokyo"}).Want(http.StatusOK)
	a.Visit("#/settings")
	a.Click("Calendar", "Add an event")
	a.Fill("Title", "Stand-up", "Place", "Kitchen", "Repeats", "Every week")
	a.Inspect("add-event")
	a.Submit("Add")
	a.Click("Add an event", "All day")
	a.Fill("Title", "Day off")
	a.Submit("Add")
	a.See("9:00 AM – 10:00 AM", "All day")
	a.Gone("Until")
	a.Click("Edit Stand-up")
	a.Fill("Title", "Review")
	a.Submit("Save")
	a.Until(`[...document.querySelectorAll(".row .name")].map((node) => node.textContent).join() === "Day off,Stand-up,Stand-up,Stand-up,Review"`)
	a.Inspect("calendar")
	a.Click("Delete Stand-up", "Delete every occurrence")
	a.Submit("Delete")
	a.Gone("Stand-up")
	a.Click("Later")
	a.See("Nothing in these four weeks")
	ics := "BEGIN:VCALENDAR\nVERSION:2.0\nBEGIN:VEVENT\nUID:fair\nSUMMARY:Fair\nDTSTART;VALUE=DATE:20200101\nRRULE:FREQ=WEEKLY\nEND:VEVENT\nEND:VCALENDAR\n"
	drive.Eval[bool](a.Tab, `Object.assign(document.querySelector("[type=file]"), {files: `+transfer("fair.ics", ics)+`.files}).dispatchEvent(new Event("change"))`)
	a.See("Imported 1 event", "Fair")
}

func TestFilesAndInlineImages(t *testing.T) {
	a := start(t)
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 120, 60))); err != nil {
		t.Fatal(err)
	}
	a.server.Write("draft.png", picture.String())
	a.server.Write("tax #1/notes.txt", "Keep the receipts.")
	a.open(`{"steps": [{"id": "move", "tool": "file_move", "args": {"moves": [{"from": "draft.png", "to": "chart.png"}]}}]}`)
	a.Click("Approve")
	a.Until(`document.querySelector(".files img")?.naturalWidth === 120`)
	a.Inspect("image")

	a.Click("Files")
	a.See("tax #1")
	a.Inspect("files")
	a.Click("tax #1")
	a.See("notes.txt")
	a.drop(".screen", "notes.txt", "Another.")
	a.Click("notes (2).txt")
	a.See("Another.")
	a.Inspect("preview")
	a.Submit("Close")
	a.wantFile("tax #1/notes.txt", "Keep the receipts.")
	a.Until(`fetch(document.querySelector("[title='Download notes.txt']").href).then((r) => r.text()).then((text) => (window.downloaded = text)), window.downloaded === "Keep the receipts."`)
	a.Click("Delete notes.txt")
	a.Submit("Delete")
	a.wantFile("tax #1/notes.txt", "")
}

func TestMemory(t *testing.T) {
	a := start(t)
	a.Click("Memory", "Add a memory")
	a.Fill("Name", "food/diet", "What to remember", "Vegetarian")
	a.Submit("Add")
	a.Click("Edit food/diet")
	a.Fill("What to remember", "Vegan")
	a.Submit("Save")
	a.Click("1 earlier version")
	a.See("Vegan", "Vegetarian")
	a.Inspect("memory")
	a.Fill("Search memory", "sailing")
	a.See("Nothing matches")
	a.Fill("Search memory", "")
	a.Click("Forget food/diet")
	a.Submit("Forget")
	a.See("Nothing is remembered yet")

	a.post("/api/users/admin/tokens", harness.Object{"name": "digest"})
	a.Click("Add a memory")
	a.Fill("Name", "seen", "What to remember", "Last week’s news", "For", "Only the token digest")
	a.Inspect("add-memory")
	a.Submit("Add")
	a.See("Agent digest")
}

func TestAFailingModelIsExplained(t *testing.T) {
	a := start(t)
	a.model.Queue(modeltest.Error(http.StatusUnauthorized, "that key is wrong"), modeltest.Text("Hello again."))
	a.say("Hello")
	a.See("This failed.", "that key is wrong")
	a.Inspect("failed")
	a.Click("Try again")
	a.See("Hello again.")
}
