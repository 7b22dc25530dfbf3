package gate

import (
	"fmt"
	"slices"
	"strings"

	"errand/agent/journal"
	"errand/permissions"
	"errand/tools"
)

// maxGrantText is how much of a call's targets a grant spells out. A hash stands for the rest.
const maxGrantText = 200

// judge puts one of a call's needs to the rules, and also returns what the answer always would grant.
func (g *Gate) judge(who permissions.Who, workspace, tool string, a *tools.Assessment, need tools.Need) (permissions.Verdict, tools.Need) {
	v := g.Policy.Decide(who, workspace, need.Action, need.Resource)
	if v.Effect != permissions.Ask {
		return v, need
	}
	need.Resource = grantable(tool, a, need)
	if g.Policy.Granted(who.User, workspace, need.Action, need.Resource) {
		v.Effect = permissions.Allow
	}
	return v, need
}

// grantable is the need's resource if that is a target, as a path or a host is. Other resources are wider: "." is every
// command, and a server all its tools' arguments. There it is the call's targets, quoted so as to equal no resource.
func grantable(tool string, a *tools.Assessment, need tools.Need) string {
	wholeTool := need.Action == tool && slices.Contains(a.Needs, tools.Need{Action: tool, Resource: "."})
	if len(a.Targets) == 0 || !slices.Contains(a.Needs, need) || !wholeTool && slices.Contains(a.Targets, need.Resource) {
		return need.Resource
	}
	text := strings.Trim(fmt.Sprintf("%#q", a.Targets), "[]")
	if len(text) > maxGrantText {
		return journal.Clip(text, maxGrantText) + " " + journal.Hash([]byte(text))
	}
	return text
}
