package guard

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"errand/tools"
)

func TestHTTPS(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.EnableHTTP2, server.Config.ErrorLog = true, quiet()
	server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.StartTLS()
	defer server.Close()
	g, _ := New(nil)
	g.Lookup = func(context.Context, string) ([]netip.Addr, error) {
		return []netip.Addr{netip.MustParseAddr("11.0.0.1")}, nil
	}
	g.Connect = func(context.Context, netip.AddrPort) (net.Conn, error) {
		return net.Dial("tcp", server.Listener.Addr().String())
	}
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	g.pooled.TLSClientConfig, g.fresh.TLSClientConfig = &tls.Config{RootCAs: roots}, &tls.Config{RootCAs: roots}
	// A write avoids HTTP/2, whose transport sends some requests again.
	for request, want := range map[string]string{"GET example.com": "HTTP/2.0", "POST example.com": "HTTP/1.1", "GET other.test": "cannot trust other.test"} {
		method, host, _ := strings.Cut(request, " ")
		req, _ := http.NewRequestWithContext(t.Context(), method, "https://"+host, nil)
		resp, err := g.Do(req)
		if err == nil {
			resp.Body.Close()
			err = errors.New(resp.Proto)
		}
		if _, retried := errors.AsType[*tools.TransientError](err); retried || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: %v", request, err)
		}
	}
}
