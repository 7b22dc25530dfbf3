package guard_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"errand/tools"
	"errand/tools/guard"
	"errand/tools/guard/guardtest"
)

func say(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) }
}

func send(ctx context.Context, n *guardtest.Network, method, url string, header ...string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, method, url, http.NoBody)
	if err != nil {
		return "", err
	}
	for pair := range slices.Chunk(header, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	resp, err := n.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if err := guard.Status(resp, !guard.Reads(method)); err != nil {
		return "", err
	}
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

func TestPrivateAddressesAreNeverDialled(t *testing.T) {
	n := guardtest.New(t)
	for i, ip := range []string{"127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "::1", "::", "fd00::1", "fe80::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"} {
		name := fmt.Sprintf("h%d.test", i)
		n.At(name, ip, nil)
		for _, host := range []string{name, ip, "localhost", "a.LOCALHOST."} {
			if _, err := n.Dial(t.Context(), "tcp", net.JoinHostPort(host, "80")); !errors.Is(err, guard.ErrPrivate) {
				t.Errorf("%s at %s: %v", host, ip, err)
			}
		}
	}
	if got := n.Dialled(); len(got) > 0 {
		t.Errorf("dialled %v", got)
	}
}

func TestOnlyTheCheckedAddressIsDialled(t *testing.T) {
	n := guardtest.New(t)
	n.At("mixed.test", "10.0.0.1", say("private"))
	n.At("mixed.test", "11.9.9.9", nil)
	n.Public("mixed.test", say("public"))
	lookup, asked := n.Lookup, 0
	n.Lookup = func(ctx context.Context, host string) ([]netip.Addr, error) {
		if asked++; asked > 1 {
			return []netip.Addr{netip.MustParseAddr("10.0.0.1")}, nil
		}
		return lookup(ctx, host)
	}
	t.Setenv("HTTP_PROXY", "http://proxy.test")
	if got, err := send(t.Context(), n, "GET", "http://mixed.test:8123"); got != "public" || slices.Contains(n.Dialled(), "10.0.0.1:8123") {
		t.Errorf("got %q, %v; dialled %v", got, err, n.Dialled())
	}
}

func TestAllowedHostsGoByNameAndPort(t *testing.T) {
	n := guardtest.New(t, " NAS.test:8080", "")
	n.At("nas.test", "10.0.0.1", say("ok"))
	n.At("alias.test", "10.0.0.1", nil)
	for url, allowed := range map[string]bool{"nas.test:8080": true, "nas.test.:8080": true, "nas.test": false, "alias.test:8080": false, "10.0.0.1:8080": false} {
		if _, err := send(t.Context(), n, "GET", "http://"+url); (err == nil) != allowed {
			t.Errorf("%s: %v", url, err)
		}
	}
	for _, entry := range []string{"nas.test", "http://nas.test:80", "*:80", "nas.test:0", "nas.test:99999"} {
		if _, err := guard.New([]string{entry}); err == nil || !strings.Contains(err.Error(), entry) {
			t.Errorf("%s: %v", entry, err)
		}
	}
}

func TestAnAdmittedHostIsNotLeftOpenForOthers(t *testing.T) {
	n := guardtest.New(t)
	n.At("nas.test", "10.0.0.1", say("ok"))
	if _, err := send(guard.Admit(t.Context(), "nas.test:80"), n, "GET", "http://nas.test"); err != nil {
		t.Fatal(err)
	}
	if _, err := send(t.Context(), n, "GET", "http://nas.test"); !errors.Is(err, guard.ErrPrivate) {
		t.Errorf("got %v", err)
	}
}

func TestAssess(t *testing.T) {
	const ref = tools.Unknown
	n := guardtest.New(t, "127.0.0.1:8080")
	n.Lookup = func(context.Context, string) ([]netip.Addr, error) { panic("an assessment looked up a name") }
	for url, want := range map[string]string{
		" HTTPS://Example.ORG.:443/a ": "example.org", "http://example.org:443": "example.org:443", "example.org:0443/a": "example.org",
		"https://bücher.example": "xn--bcher-kva.example", "http://[2606:4700:0::1]:80": "[2606:4700::1]",
		"example.org/go?to=http://b.org": "example.org", "http://127.0.0.1:8080/" + ref: "127.0.0.1:8080",
		"https://a.org/" + ref: "a.org", "https://a.org?q=%" + ref: "a.org", "a.org/" + ref: "a.org", "a.org/?u=http://" + ref: "a.org",
		ref: ref, ref + "/a": ref, ref + "://a.org/": ref, "https://a.org" + ref: ref, "https://" + ref + ".a.org/": ref,
		"https://a.org:" + ref + "/": ref, "https://" + ref + "@a.org/": ref, "http" + ref: ref,
		"": "", "file:///etc/hosts": "", "ftp://a.org": "", "ftp://" + ref: "", "javascript:alert(1)": "", "https://me:pw@a.org": "",
		"http://127.0.0.1:8081": "", "http://localhost/" + ref: "", "http://[::ffff:10.0.0.1]": "", "https://a.org:99999": "",
	} {
		a, err := n.Assess(t.Context(), "web_fetch", url)
		if want == "" {
			if err == nil {
				t.Errorf("%q was accepted: %+v", url, a)
			}
		} else if err != nil || a.Targets[0] != want || a.Sends[0] != want || a.Needs[0].Resource != want || (a.Private != "") != (want == "127.0.0.1:8080") {
			t.Errorf("%q: %+v, %v; want %s", url, a, err, want)
		}
	}
	if _, err := n.Target(t.Context(), "https://"+ref+".denied.org/"); err == nil {
		t.Error("a call ran on a host that its assessment did not name")
	}
}

// The host that is assessed is the host that is called, whatever a reference holds.
func FuzzAssessedHost(f *testing.F) {
	f.Add("https://a.org/", "@b.org")
	f.Add("a.org?", "://b.org")
	n := guardtest.New(f)
	f.Fuzz(func(t *testing.T, written, value string) {
		a, err := n.Assess(t.Context(), "x", written+tools.Unknown)
		if err != nil || a.Targets[0] == tools.Unknown {
			return
		}
		if real, err := n.Assess(t.Context(), "x", written+value); err == nil && real.Targets[0] != a.Targets[0] {
			t.Errorf("assessed %s, called %s", a.Targets[0], real.Targets[0])
		}
	})
}
