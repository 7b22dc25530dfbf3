package permissions

import (
	"net"
	"net/netip"
	"path"
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/text/unicode/norm"
)

// everything is the resource that Restricted asks about. No path or host holds a NUL.
const everything = "\x00"

// target is an action and a resource in the forms that rules are compared with.
type target struct {
	action string
	// file says that the resource is a path. Any other is a host or a name.
	file, all     bool
	exact, folded string
	// key is what the index looks up.
	key string
}

func newTarget(action, resource string) *target {
	t := &target{action: fold(action), all: resource == everything}
	if t.file = onFiles(t.action); t.file {
		t.exact = norm.NFC.String(path.Clean(resource))
		t.folded = fold(t.exact)
	} else {
		t.folded = hostForm(resource)
	}
	t.key = t.action + "\n" + t.folded + "/"
	return t
}

func onFiles(action string) bool {
	return action == "repository" || strings.HasPrefix(action, "file_") && !isMCP(action)
}

func onHosts(action string) bool {
	return action == "http_request" || (strings.HasPrefix(action, "web_") || strings.HasPrefix(action, "browser_")) && !isMCP(action)
}

func isMCP(action string) bool { return strings.Contains(action, "__") }

// fold makes texts equal that differ only in case or in how accents are composed.
func fold(s string) string { return strings.ToLower(strings.ToUpper(norm.NFC.String(s))) }

// hostForm writes host:port as host/port, so that a host covers its ports as a folder does its files.
// Tools leave out a scheme's default port, so ports 80 and 443 cannot be told from none.
func hostForm(s string) string {
	host, port := splitHost(s)
	if port == "" || port == "80" || port == "443" {
		port = "80"
	}
	return host + "/" + port
}

// splitHost returns the folded host or name, and the port if there is one.
func splitHost(s string) (host, port string) {
	if host = s; strings.Contains(s, ":") {
		if h, p, err := net.SplitHostPort(s); err == nil && strings.Trim(p, "0123456789*?") == "" {
			host, port = h, strings.TrimLeft(p, "0")
		}
		if addr, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
			host = addr.Unmap().String()
		}
	}
	if host != "." {
		host = strings.TrimSuffix(host, ".")
	}
	return fold(host), port
}

// punycode writes a typed host as tools do. It goes label by label, so that wildcards and a port can stay.
func punycode(typed string) string {
	host, port, hasPort := strings.Cut(typed, ":")
	labels := strings.Split(host, ".")
	for i, label := range labels {
		if ascii, err := idna.Lookup.ToASCII(label); err == nil {
			labels[i] = ascii
		}
	}
	if host = strings.Join(labels, "."); hasPort {
		return host + ":" + port
	}
	return host
}
