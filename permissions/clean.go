package permissions

import (
	"cmp"
	"net/netip"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"errand/permissions/accounts"
	"errand/store"
)

const maxField = 1024

// clean turns a rule as a person wrote it into its stored form. It refuses one that could never match.
func (p *Policy) clean(view *accounts.View, r store.Rule) (store.Rule, error) {
	for _, field := range []*string{&r.Subject, &r.Workspace, &r.Action, &r.Resource} {
		*field = norm.NFC.String(strings.TrimSpace(*field))
		if len(*field) > maxField || strings.ContainsFunc(*field, func(c rune) bool { return !unicode.IsGraphic(c) }) {
			return r, accounts.Invalid("%.80q is longer than %d bytes or holds an invisible character", *field, maxField)
		}
		if *field == "" {
			return r, accounts.Invalid("a rule needs a subject, a workspace, an action and a resource; * stands for any of the last three")
		}
	}
	if r.Workspace != "*" && r.Workspace != accounts.Own && view.Workspace(r.Workspace) == nil {
		return r, accounts.Invalid("there is no workspace %q: use a workspace's name, default or *", r.Workspace)
	}
	resource, err := cleanResource(fold(r.Action), r.Resource)
	r.Resource = resource
	return r, cmp.Or(checkSubject(view, r.Subject), p.checkAction(r.Action), err)
}

func checkSubject(view *accounts.View, subject string) error {
	kind, name, _ := strings.Cut(subject, ":")
	known := false
	switch kind {
	case "user":
		known = view.User(name) != nil
	case "group":
		known = view.Group(name) != nil
	case "role":
		known = slices.Contains([]string{store.Admin, store.Member, store.Viewer}, name)
	case "token":
		// The token need not exist: its rules can be in place before its secret is.
		if user, token, ok := strings.Cut(name, "/"); !ok {
			return accounts.CheckTokenName(name)
		} else if view.User(user) != nil {
			return accounts.CheckTokenName(token)
		}
	}
	if !known {
		return accounts.Invalid("there is no %q: use user:NAME, group:NAME, role:admin, role:member, role:viewer, token:NAME or token:USER/NAME", subject)
	}
	return nil
}

func (p *Policy) checkAction(action string) error {
	if strings.ContainsAny(action, " ,/|{}[]") {
		return accounts.Invalid("%q is not an action: write one tool's name or a glob such as file_*, and one rule for each", action)
	}
	// An MCP server may be down just now, or come later.
	if p.Actions == nil || action == Builtin || action == "*" || isMCP(action) {
		return nil
	}
	if known := p.Actions(); !slices.ContainsFunc(known, func(name string) bool { return glob(fold(action)).match(fold(name)) }) {
		return accounts.Invalid("no tool matches %q: use builtin, SERVER__TOOL or one of %s", action, strings.Join(known, ", "))
	}
	return nil
}

var hostPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w*?-]+(\.[\w*?-]+)*$`) })

func cleanResource(action, typed string) (string, error) {
	resource, isURL := typed, false
	if _, rest, ok := strings.Cut(typed, "://"); ok {
		resource, isURL = rest, true
	}
	if host, below, ok := strings.Cut(resource, "/"); ok && (isURL || onHosts(action)) && strings.Trim(below, "*") == "" {
		resource = host
	}
	host, port := splitHost(punycode(strings.TrimSuffix(resource, "/")))
	_, notRange := netip.ParsePrefix(resource)
	_, notAddress := netip.ParseAddr(host)
	_, badPort := strconv.ParseUint(port, 10, 16)
	isHost := (notAddress == nil || hostPattern().MatchString(host)) && (port == "" || port == "*" || badPort == nil)
	switch {
	case notRange == nil && !onFiles(action):
		return "", accounts.Invalid("%q is a range of addresses: write it as a glob, such as 192.168.*", typed)
	case isURL && onFiles(action):
		return "", accounts.Invalid("%q is a URL, but %s needs a path in the workspace", typed, action)
	case !isHost && action == "shell" && path.Clean(resource) != ".":
		return "", accounts.Invalid("%q is not a host: a rule on shell names . (running any command) or a host; for its files, write rules on file_read and file_write", typed)
	case !isHost && (isURL || onHosts(action)):
		return "", accounts.Invalid("%q is not a host: write it like example.org, *.example.org or example.org:8080, with no path", typed)
	case notAddress == nil && !onFiles(action):
		return strings.TrimSuffix(resource, "/"), nil
	case strings.ContainsAny(resource, `{}[]\`):
		return "", accounts.Invalid(`%q holds one of { } [ ] \: the wildcards are *, ** and ?, and folders are parted by /; write ? for such a character in a name`, typed)
	}
	resource = path.Clean(resource)
	if path.IsAbs(resource) || resource == ".." || strings.HasPrefix(resource, "../") || strings.HasPrefix(resource+"/", "~/") || strings.Contains(resource, ":/") {
		return "", outside(typed)
	}
	if resource == "**" || resource == "**/*" {
		return "*", nil
	}
	return resource, nil
}

// Explain is Decide for a resource as a person typed it, which may be a URL.
func (p *Policy) Explain(who Who, workspace, action, resource string) (Verdict, error) {
	if err := p.checkAction(action); err != nil {
		return Verdict{}, err
	}
	if u, err := url.Parse(resource); err == nil && u.Host != "" {
		resource = punycode(u.Host)
	} else if onHosts(action) {
		host, _, _ := strings.Cut(resource, "/")
		resource = punycode(host)
	} else if onFiles(action) && !filepath.IsLocal(resource) {
		return Verdict{}, outside(resource)
	}
	return p.Decide(who, workspace, action, resource), nil
}

func outside(path string) error {
	return accounts.Invalid("%q is outside the workspace: write a path from the workspace's top, such as notes/private", path)
}
