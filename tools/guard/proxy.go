package guard

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"
)

// Proxy lets a program, such as a browser or a shell command, reach the hosts that Allow agrees to.
// It forwards plain HTTP and tunnels CONNECT, both through the guard.
type Proxy struct {
	Guard *Guard
	// Allow is asked for every request and tunnel, before any lookup. It gets the host as rules name it
	// (see Host; a tunnel counts as https) and the canonical host:port. Its error is the text of a 403.
	Allow func(host, address string) error
	// Failed, if set, is told why a request or tunnel was not served.
	Failed func(host string, err error)
}

// Serve serves a listener until ctx ends, and then closes it and every connection.
// What ctx admits (see Admit) holds for all requests.
func (p *Proxy) Serve(ctx context.Context, l net.Listener) {
	server := &http.Server{
		Handler: p, BaseContext: func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: time.Minute, ErrorLog: quiet(),
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	_ = server.Serve(l) // says only that the listener has closed
	if ctx.Err() != nil {
		server.Close()
	}
}

func quiet() *log.Logger { return log.New(io.Discard, "", 0) }

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	target := r.URL
	if r.Method == http.MethodConnect {
		target = &url.URL{Scheme: "https", Host: r.Host}
	}
	if target.Hostname() == "" || target.Scheme != "http" && target.Scheme != "https" {
		http.Error(w, "this is a proxy for http and https addresses", http.StatusBadRequest)
		return
	}
	host, address := Host(target), Address(target)
	fail := func(status int, err error) {
		if errors.Is(err, ErrPrivate) {
			status = http.StatusForbidden
		}
		if p.Failed != nil {
			p.Failed(host, err)
		}
		http.Error(w, err.Error(), status)
	}
	if err := p.Allow(host, address); err != nil {
		fail(http.StatusForbidden, err)
	} else if r.Method != http.MethodConnect {
		(&httputil.ReverseProxy{
			Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
			Transport: p.Guard, FlushInterval: -1, ErrorLog: quiet(),
			ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) { fail(http.StatusBadGateway, err) },
		}).ServeHTTP(w, r)
	} else if err := p.tunnel(w, r, address); err != nil {
		fail(http.StatusBadGateway, err)
	}
}

func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request, address string) error {
	far, err := p.Guard.Dial(r.Context(), "tcp", address)
	if err != nil {
		return err
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer near.Close()
	defer context.AfterFunc(r.Context(), func() { near.Close(); far.Close() })()
	// From here on, the two ends see any failure as a closed connection.
	early, _ := buffered.Peek(buffered.Reader.Buffered())
	_, _ = far.Write(early)
	_, _ = io.WriteString(near, "HTTP/1.1 200 Connection established\r\n\r\n")
	var both sync.WaitGroup
	both.Go(func() { pipe(far, near) })
	pipe(near, far)
	both.Wait()
	return nil
}

// pipe passes on the end of one direction: a client may finish sending and still await its reply.
func pipe(to, from net.Conn) {
	_, err := io.Copy(to, from)
	if half, ok := to.(interface{ CloseWrite() error }); err != nil || !ok || half.CloseWrite() != nil {
		to.Close()
	}
}
