package page

import (
	"net/http"
	"testing"

	"errand/e2e/page/drive"
)

// secret returns what a dialog shows once, and closes it.
func (a *app) secret() string {
	a.t.Helper()
	a.Until(`document.querySelector(".secret pre")`)
	secret := drive.Eval[string](a.Tab, `document.querySelector(".secret pre").textContent`)
	a.Submit("Close")
	return secret
}

func TestOwnSettings(t *testing.T) {
	site := newSite(t)
	a := start(t)
	a.Click("Settings")
	a.Fill("Time zone", "Mars/Olympus")
	a.Click("Save")
	a.Until(`document.querySelector("[role=alert]")?.textContent.includes("Mars/Olympus")`)
	a.Fill("Time zone", "Europe/Brussels", "Location", "Ghent")
	a.Click("Sat", "Save")
	a.See("Saved")
	a.Visit("#/settings/account")
	a.Until(`document.querySelector("[name=location]").value === "Ghent" && document.querySelector("[name=sat]").checked`)
	a.Inspect("account")

	a.Click("Connections", "Add a connection")
	a.Fill("Kind", "Web service (HTTP)", "Name", "shop", "Address", site.URL, "Token or password", "s3cret-token")
	a.Inspect("add-connection")
	a.Submit("Save")
	a.Click("Edit shop")
	a.Fill("Header for the secret", "X-Key")
	a.Submit("Save")
	a.Click("Test")
	a.See("It works.")
	if got := site.header.Load().Get("X-Key"); got != "s3cret-token" {
		t.Errorf("after an edit that left the secret alone, the site got %q", got)
	}
	a.Inspect("connections")

	a.Click("Access", "Make a token")
	a.Fill("Name", "backup-script")
	a.Submit("Make")
	token := a.secret()
	status := `fetch("/api/me", {credentials: "omit", headers: {Authorization: "Bearer ` + token + `"}}).then((r) => r.status)`
	before := drive.Eval[int](a.Tab, status)
	a.See("backup-script")
	a.Inspect("access")
	a.Click("Revoke backup-script")
	a.Submit("Revoke")
	if after := drive.Eval[int](a.Tab, status); before != 200 || after != 401 {
		t.Errorf("the token got %d, and %d once revoked", before, after)
	}
}

func TestAdminSettings(t *testing.T) {
	a := start(t)
	a.Click("Settings", "Users", "Add a user")
	a.Fill("Name", "ann")
	a.Submit("Add")
	a.secret()
	a.Click("Profile and password of ann", "Set a password")
	a.Fill("New password", "a long secret")
	a.Submit("Save")
	a.Fill("Location", "Ghent")
	a.Click("Save")
	a.See("Saved", "Has a password")
	a.server.Call("GET /api/users/ann", nil).Want(http.StatusOK, `"location":"Ghent"`)
	a.Inspect("user-account")
	a.Click("Remove password")
	a.Submit("Remove")
	a.Submit("Close")
	a.Gone("Has a password")
	a.Click("Sign-in link for ann")
	link := a.secret()
	a.Click("Edit ann")
	a.Fill("Most tasks at once", "2")
	a.Submit("Save")
	a.Click("Add a group")
	a.Fill("Name", "family", "Members", "ann\nadmin")
	a.Submit("Add")
	a.See("2 tasks at once", "family")
	a.Inspect("users")

	a.Click("Workspaces", "Add a workspace")
	a.Fill("Name", "home", "Folder", t.TempDir(), "Members", "group:family")
	a.Submit("Add")
	a.See("Shared with group:family")
	// A user's own workspace cannot be shared, so nothing offers to.
	a.Until(`document.querySelector('[title="Edit home"]') && !document.querySelector('[title="Edit admin"]')`)
	a.Inspect("workspaces")

	a.Click("Rules", "Add a rule")
	a.Fill("Effect", "Deny", "For", "group:family", "Tool", "file_write", "On", "taxes")
	a.Submit("Save")
	a.See("For group family")
	a.Inspect("rules")
	a.Click("Try a call")
	a.Fill("User", "ann", "On", "taxes/2026.pdf", "In workspace", "home")
	a.Click("Check")
	a.Until(`document.querySelector("dialog .badge")?.textContent === "Deny"`)
	a.Submit("Close")

	a.open(notePlan)
	a.Click("Approve")
	a.ended(1, "succeeded")
	for part, words := range map[string]string{"model": "set by a flag", "tools": "Read a web page", "audit": "approve by admin"} {
		a.Visit("#/settings/" + part)
		a.See(words)
		a.Inspect(part)
	}

	ann := drive.Borrow(t, link)
	ann.Fill("Workspace", "home")
	ann.Visit("#/settings")
	ann.See("signed in as ann")
	ann.Gone("Audit", "Save a note")
	ann.Visit("#/settings/rules")
	ann.See("Only an admin can see this.")
}
