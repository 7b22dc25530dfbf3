// Package scene holds everyday requests, and a small world of local servers and files in which they can be met.
// Tests play them with a scripted model, and benchmarks with any.
package scene

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"errand/agent/machine"
	"errand/e2e/harness"
	"errand/tools/upload/sshtest"
)

type object = harness.Object

// World is a running Errand whose admin lives in Ghent and has files, a search service and a server.
type World struct {
	*harness.Server
	// Site is the address of the only web site there is. Remote is the folder on the user's server.
	Site, Remote string
}

var files = map[string]string{
	"important/will.txt":   "I leave the bicycle to Sam.\n",
	"important/tax.csv":    "year,paid\n2029,1200\n",
	"photos/IMG_1.jpeg":    "first",
	"photos/IMG_2.jpeg":    "second",
	"photos/IMG_3.jpeg":    "third",
	"expenses.csv":         "item,euros\ntrain,84.50\nhotel,240\nlunch,25.50\n",
	"code/loader.py":       "import imp\nimport os\n\nplugin = imp.load_source('plugin', os.environ['PLUGIN'])\n",
	"code/build/setup.py":  "from distutils.core import setup\n\nsetup(name='demo')\n",
	"code/modern.py":       "import importlib\nimport pathlib\n",
	"meetings/monday.md":   minutes("Ann", "order the chairs"),
	"meetings/tuesday.md":  minutes("Bo", "call the printer"),
	"meetings/thursday.md": minutes("Cy", "renew the domain"),
	"meetings/friday.md":   minutes("Di", "book the hall"),
}

func minutes(who, what string) string {
	return fmt.Sprintf("# Minutes\n\n%s\nAction: %s will %s.\n", strings.Repeat("We went over last week's figures and found nothing that needs a decision. ", 25), who, what)
}

// Open makes the world. args are the server's, and name the model.
func Open(t testing.TB, args ...string) *World {
	t.Helper()
	w, sshd := &World{Site: site(t), Remote: t.TempDir()}, sshtest.Start(t)
	w.Server = harness.Start(t, append([]string{harness.Allow(w.Site)}, args...)...)
	for name, content := range files {
		w.Write(name, content)
	}
	w.Call("PATCH /api/me", object{"location": "Ghent"}).Want(http.StatusOK)
	w.Call("POST /api/connections", object{"name": "search", "kind": "searxng", "url": w.Site}).Want(http.StatusCreated)
	w.Call("POST /api/connections", object{
		"name": "nas", "kind": "sftp", "url": "sftp://" + sshd.Login + "@" + sshd.Address + w.Remote, "secret": sshd.Key,
	}).Want(http.StatusCreated)
	// A real model names hosts of its own. With these rules each one comes before Finish, which refuses it.
	for _, action := range reaching {
		w.Call("POST /api/rules", object{"subject": "user:admin", "workspace": "*", "action": action, "resource": "*", "effect": "ask"}).Want(http.StatusCreated)
	}
	w.Run(`steps: [{id: e, tool: calendar_create, for_each: [[Dentist, 2030-03-04T09:00], [Choir, 2030-03-06T19:30]], args: {summary: "${{ item[0] }}", start: "${{ item[1] }}"}}]`).
		Is(machine.Succeeded)
	return w
}

// Fill puts the site's address in a scene's text.
func (w *World) Fill(text string) string { return strings.ReplaceAll(text, "SITE", w.Site) }
