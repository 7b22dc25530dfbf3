package guard

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

var defaultPorts = map[string]string{"http": "80", "https": "443", "sftp": "22"}

// names maps as browsers do, so underscores and double hyphens pass.
var names = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false))

// Host is the name that rules and approvals use for a URL's host: lower case, punycode,
// and with a port only if it is not the scheme's default.
func Host(u *url.URL) string {
	return strings.TrimSuffix(Address(u), ":"+defaultPorts[u.Scheme])
}

// Address is a URL's canonical host:port.
func Address(u *url.URL) string {
	return join(u.Hostname(), cmp.Or(u.Port(), defaultPorts[u.Scheme]))
}

// ParseAddress returns the canonical form of a host:port.
func ParseAddress(address string) (string, error) {
	host, port, err := net.SplitHostPort(strings.TrimSpace(address))
	if err != nil || host == "" || strings.ContainsAny(host, "/@*?# \t\r\n") || !validPort(port) {
		return "", fmt.Errorf("%q is not a host and port; write it like example.org:443", address)
	}
	return join(host, port), nil
}

// ParseURL reads a web address. One with no scheme, as people type them, gets https.
// Its errors do not repeat the address, which may be a secret.
func ParseURL(raw string) (*url.URL, error) {
	raw = strings.TrimSpace(raw)
	if scheme, _, ok := strings.Cut(raw, "://"); !ok || strings.ContainsAny(scheme, "/?#") {
		raw = "https://" + strings.TrimPrefix(raw, "//")
	}
	u, err := url.Parse(raw)
	if err != nil || u.Hostname() == "" || u.Port() != "" && !validPort(u.Port()) {
		return nil, errors.New("it is not a valid address; write it like https://example.org/page")
	}
	// Go escapes spaces in a path, but would send those in a query as they are.
	u.Host, u.RawQuery = Host(u), strings.ReplaceAll(u.RawQuery, " ", "%20")
	return u, nil
}

func validPort(port string) bool {
	n, err := strconv.ParseUint(port, 10, 16)
	return err == nil && n > 0
}

func join(host, port string) string {
	if ascii, err := names.ToASCII(host); err == nil {
		host = ascii
	}
	host = strings.TrimRight(strings.ToLower(host), ".")
	if ip, err := netip.ParseAddr(host); err == nil {
		host = ip.Unmap().String()
	}
	return net.JoinHostPort(host, strings.TrimLeft(port, "0"))
}
