package server

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"
)

func (s *Server) trustPublicURL() (err error) {
	s.sameOrigin, s.echo.IPExtractor = http.NewCrossOriginProtection(), echo.ExtractIPDirect()
	s.publicURL, err = url.Parse(strings.ToLower(s.cfg.PublicURL))
	if s.cfg.PublicURL == "" {
		return nil
	}
	if err != nil || s.publicURL.Host == "" || s.publicURL.Scheme != "http" && s.publicURL.Scheme != "https" {
		return fmt.Errorf("--public-url is %q: write a full address such as https://errand.example.org", s.cfg.PublicURL)
	}
	if s.publicURL.Scheme == "https" {
		// Errand does not serve TLS itself, so there is a proxy. Only hops on private addresses are believed.
		s.echo.IPExtractor = echo.ExtractIPFromXFFHeader()
	}
	// A proxy may rewrite Host, and then Origin does not match it.
	return s.sameOrigin.AddTrustedOrigin(s.publicURL.Scheme + "://" + s.publicURL.Host)
}

// checkHost stops DNS rebinding, which needs a name that a stranger controls in the public DNS.
// So it admits addresses, names that cannot be registered there (a container's too), and the public URL's.
func (s *Server) checkHost(hostPort string) error {
	host := strings.TrimSuffix(strings.ToLower((&url.URL{Host: hostPort}).Hostname()), ".")
	dot := strings.LastIndexByte(host, '.')
	if _, err := netip.ParseAddr(host); err == nil || dot < 0 || host == s.publicURL.Hostname() {
		return nil
	}
	if end := host[dot:]; end == ".localhost" || end == ".local" || end == ".internal" {
		return nil
	}
	return huma.Error403Forbidden(fmt.Sprintf("this server does not answer to the name %q; to use that name, start it with --public-url", host))
}

// checkOrigin refuses what another site's page sent. That includes reads, since other ports of this host get the cookie too.
func (s *Server) checkOrigin(r *http.Request) error {
	if s.sameOrigin.Check(&http.Request{Method: http.MethodPost, Host: r.Host, URL: r.URL, Header: r.Header}) != nil {
		return huma.Error403Forbidden("the request came from another site's page; only Errand's own page may use a session, so send a token")
	}
	return nil
}

// overTLS reports whether the browser reached the server by https.
func (s *Server) overTLS(c echo.Context) bool {
	return c.Scheme() == "https" || s.publicURL.Scheme == "https" && !strings.HasPrefix(c.Request().Header.Get("Origin"), "http:")
}
