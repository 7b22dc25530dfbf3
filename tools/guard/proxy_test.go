package guard_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"errand/tools/guard"
	"errand/tools/guard/guardtest"
)

// dialProxy connects to a new proxy, which ends with ctx.
func dialProxy(ctx context.Context, t *testing.T) net.Conn {
	n := guardtest.New(t)
	n.Public("a.test", say("hello"))
	n.Public("denied.test", say("hello"))
	n.At("inner.test", "10.0.0.1", say("hello"))
	p := &guard.Proxy{Guard: n.Guard, Allow: func(_, address string) error {
		if address != "a.test:80" && address != "inner.test:80" {
			return errors.New("not on the list")
		}
		return nil
	}}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go p.Serve(ctx, l)
	conn, err := net.Dial("tcp", l.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

func TestProxyServesOnlyWhatIsAllowed(t *testing.T) {
	const rest = " HTTP/1.1\r\nHost: a.test\r\nConnection: close\r\n\r\n"
	for request, want := range map[string]string{
		"GET http://A.test/" + rest: "hello", "CONNECT a.test:80" + rest + "GET /" + rest: "hello",
		"GET http://denied.test/" + rest: "not on the list", "CONNECT a.test:81" + rest: "not on the list",
		"GET http://inner.test/" + rest: "403 Forbidden", "CONNECT inner.test:80" + rest: "private address", "GET /" + rest: "400",
	} {
		conn := dialProxy(t.Context(), t)
		fmt.Fprint(conn, request)
		got, _ := io.ReadAll(conn)
		if !strings.Contains(string(got), want) {
			t.Errorf("%q: %q", request, got)
		}
	}
}

func TestStoppingAProxyClosesItsTunnels(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	conn := dialProxy(ctx, t)
	fmt.Fprint(conn, "CONNECT a.test:80 HTTP/1.1\r\nHost: a.test\r\n\r\n")
	status := make([]byte, 12)
	if _, err := io.ReadFull(conn, status); string(status) != "HTTP/1.1 200" {
		t.Fatalf("%q, %v", status, err)
	}
	stop()
	if _, err := io.ReadAll(conn); err != nil { // returns only once the tunnel has closed
		t.Error(err)
	}
}
