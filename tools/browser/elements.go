package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	webpage "errand/tools/web/page"
)

var (
	fieldRoles = []string{"textbox", "searchbox", "combobox", "listbox", "spinbutton", "slider", "date", "datetime", "inputtime", "colorwell"}
	otherRoles = []string{"link", "button", "checkbox", "radio", "switch", "tab", "option", "menuitem", "menuitemcheckbox", "menuitemradio", "treeitem", "disclosuretriangle"}
)

// element is something on a page that can be used.
type element struct {
	ID      string   `json:"element" jsonschema:"its role and name, as in: button Send"`
	Value   string   `json:"value,omitempty"`
	State   string   `json:"state,omitempty"`
	URL     string   `json:"url,omitempty"`
	Options []string `json:"options,omitempty"`

	role, name string
	node       cdp.BackendNodeID
}

func text(v *accessibility.Value) string {
	if v == nil {
		return ""
	}
	s := string(v.Value)
	_ = json.Unmarshal(v.Value, &s) // a number or a boolean stays as it is written
	return webpage.Line(s)
}

// elements lists what can be used in the top frame, and in the frames of the same origin: typing there sends to no other host.
func elements(ctx context.Context) ([]element, error) {
	frames, err := chromedp.Call(ctx, page.GetFrameTree, cdp.Empty{})
	if err != nil {
		return nil, err
	}
	list, top := []element{}, frames.FrameTree.Frame
	for queue := []*page.FrameTree{frames.FrameTree}; len(queue) > 0; queue = queue[1:] {
		frame := queue[0].Frame
		if frame.SecurityOrigin != top.SecurityOrigin && !strings.HasPrefix(frame.URL, "about:") {
			continue
		}
		queue = append(queue, queue[0].ChildFrames...)
		tree, err := chromedp.Call(ctx, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{FrameID: frame.ID})
		if err != nil && frame == top {
			return nil, err
		}
		list = append(list, usable(tree.Nodes)...)
	}
	seen := map[string]int{}
	for i, e := range list {
		if seen[e.ID]++; seen[e.ID] > 1 {
			list[i].ID = fmt.Sprintf("%s #%d", e.ID, seen[e.ID])
		}
	}
	return list, nil
}

// usable walks a tree in the page's order, which is not that of its list.
func usable(nodes []*accessibility.Node) (list []element) {
	byID := map[accessibility.NodeID]*accessibility.Node{}
	for _, n := range nodes {
		byID[n.NodeID] = n
	}
	var walk func(n *accessibility.Node, inMenu bool)
	walk = func(n *accessibility.Node, inMenu bool) {
		if n == nil {
			return
		}
		e := describe(n)
		switch {
		case n.Ignored:
		case inMenu && e.role == "option" && len(list) > 0: // of a select element, which browser_type sets
			list[len(list)-1].Options = append(list[len(list)-1].Options, e.name)
		case slices.Contains(fieldRoles, e.role) || slices.Contains(otherRoles, e.role):
			if list = append(list, e); strings.HasPrefix(e.role, "date") || e.role == "inputtime" {
				return // its parts are the browser's, not the page's
			}
		}
		for _, id := range n.ChildIDs {
			walk(byID[id], inMenu || e.role == "menulistpopup")
		}
	}
	if len(nodes) > 0 {
		walk(nodes[0], false)
	}
	return list
}

func describe(n *accessibility.Node) element {
	e := element{role: strings.ToLower(text(n.Role)), name: fmt.Sprintf("%.100s", text(n.Name)), Value: text(n.Value), node: n.BackendDOMNodeID}
	e.ID = strings.TrimSpace(e.role + " " + e.name)
	for _, p := range n.Properties {
		switch name, value := string(p.Name), text(p.Value); {
		case name == "url" && strings.HasPrefix(value, "http"):
			e.URL = value
		case value == "true" && slices.Contains([]string{"checked", "selected", "expanded", "disabled", "required", "invalid"}, name):
			e.State = strings.TrimSpace(e.State + " " + name)
		}
	}
	return e
}

// match finds the elements that a name stands for: by role and name, else by name alone. It never
// takes part of a name, as "Delete" must not press "Delete all".
func match(list []element, name string) []element {
	plain := func(s string) string {
		return strings.ToLower(strings.TrimRight(webpage.Line(strings.ReplaceAll(s, `"`, "")), " :*"))
	}
	want := plain(name)
	having := func(test func(element) bool) []element {
		return slices.DeleteFunc(slices.Clone(list), func(e element) bool { return !test(e) })
	}
	if found := having(func(e element) bool { return plain(e.ID) == want }); len(found) > 0 {
		return found
	}
	return having(func(e element) bool { return plain(e.name) == want })
}

// locate waits for the one element that a name stands for.
func locate(ctx context.Context, name string, field bool) (e element, err error) {
	var list, found []element
	until(ctx, func() bool {
		if list, err = elements(ctx); field {
			list = slices.DeleteFunc(list, func(e element) bool { return !slices.Contains(fieldRoles, e.role) })
		}
		found = match(list, name)
		return len(found) > 0
	})
	switch {
	case err != nil:
		return e, err
	case len(found) == 0:
		return e, fmt.Errorf("the page has no %q; it has: %s", name, ids(list))
	case len(found) > 1:
		return e, fmt.Errorf("%q names %d elements; use one of: %s", name, len(found), ids(found))
	case strings.Contains(found[0].State, "disabled"):
		return e, fmt.Errorf("%q is disabled; the page may want something else filled in first", name)
	}
	return found[0], nil
}

func ids(list []element) string {
	const most = 40
	var names []string
	for _, e := range list[:min(len(list), most)] {
		names = append(names, e.ID)
	}
	if len(list) > most {
		names = append(names, "… (browser_read lists them all)")
	}
	return strings.Join(names, "; ")
}
