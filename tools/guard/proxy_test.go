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

func newProxy(t *testing.T) *guard.Proxy {
	n := guardtest.New(t)
	n.Public("a.test", say("hello"))
	n.Public("denied.test", say("hello"))
	n.At("inner.test", "10.0.0.1", say("hello"))
	return &guard.Proxy{Guard: n.Guard, Allow: func(_, address string) error {
		if address != "a.test:80" && address != "inner.test:80" {
			return errors.New("not on the list")
		}
		return nil
	}}
}

func TestProxyServesOnlyWhatIsAllowed(t *testing.T) {
	const rest = " HTTP/1.1\r\nHost: a.test\r\nConnection: close\r\n\r\n"
	p := newProxy(t)
	for request, want := range map[string]string{
		"GET http://A.test/" + rest: "hello", "CONNECT a.test:80" + rest + "GET /" + rest: "hello",
		"GET http://denied.test/" + rest: "not on the list", "CONNECT a.test:81" + rest: "not on the list",
		"GET http://inner.test/" + rest: "403 Forbidden", "CONNECT inner.test:80" + rest: "private address", "GET /" + rest: "400",
	} {
		near, far := net.Pipe()
		served := make(chan struct{})
		go func() { p.ServeConn(t.Context(), far); close(served) }()
		fmt.Fprint(near, request)
		got, _ := io.ReadAll(near)
		<-served
		if !strings.Contains(string(got), want) {
			t.Errorf("%q: %q", request, got)
		}
	}
}

func TestStoppingAProxyClosesItsTunnels(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go newProxy(t).Serve(ctx, l)
	conn, err := net.Dial("tcp", l.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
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
