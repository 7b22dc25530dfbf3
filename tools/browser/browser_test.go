package browser_test

import (
	"context"
	"errors"
	"fmt"
	"image/png"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"errand/internal/testenv"
	"errand/store/storetest"
	"errand/tools"
	"errand/tools/browser"
	"errand/tools/files"
	"errand/tools/guard/guardtest"
	"errand/tools/tooltest"
	"errand/tools/undo"
)

type args = map[string]any

type world struct {
	*guardtest.Network
	t       *testing.T
	browser *browser.Browser
	tools   map[string]*tools.Tool
	call    *tools.Call
	host    *tooltest.Host
}

func newWorld(t *testing.T, program string) *world {
	w := &world{Network: guardtest.New(t, "nas.test:80"), t: t, tools: map[string]*tools.Tool{}}
	db := storetest.Open(t)
	log, err := undo.New(db, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w.browser = browser.New(w.Guard, files.New(db, log), program)
	w.call, w.host = tooltest.NewCall(t)
	for _, tool := range w.browser.Tools() {
		w.tools[strings.TrimPrefix(tool.Name, "browser_")] = tool
	}
	return w
}

// expect runs a tool and looks for texts in its output or error.
func (w *world) expect(verb string, in args, wants ...string) {
	w.t.Helper()
	out, err := tooltest.Run(w.t.Context(), w.tools[verb], w.call, in)
	got := fmt.Sprint(out, " error:", err)
	for _, want := range wants {
		if !strings.Contains(got, want) {
			w.t.Errorf("%s %v lacks %q: %s", verb, in, want, got)
		}
	}
}

func (w *world) assess(verb string) string {
	bound, _ := w.tools[verb].Sketch([]byte(`{}`))
	a, _ := bound.Assess(w.t.Context(), w.call.Env)
	return fmt.Sprintf("%s %v %v %s", a.Effect, a.Targets, a.Sends, a.Private)
}

const ok = "error:<nil>"

func TestFillInAndSubmitAFormThatNeedsJavaScript(t *testing.T) {
	w := newWorld(t, testenv.Program(t, "chromium"))
	defer w.browser.Close()
	var posts atomic.Int32
	w.Public("shop.test", func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			http.ServeFile(w, r, "testdata/form.html")
		case "/book":
			posts.Add(1)
			_ = r.ParseForm()
			fmt.Fprint(w, "Booked ", r.PostForm.Encode())
		case "/cookie":
			fmt.Fprintf(w, "[%s]", r.Header.Get("Cookie"))
		default:
			http.NotFound(w, r)
		}
	})
	if got := w.assess("click"); got != fmt.Sprintf("once [%s] [%[1]s] ", tools.Unknown) {
		t.Errorf("before there is a page: %s", got)
	}
	w.expect("click", args{"element": "Book"}, "run browser_open first")
	w.expect("open", args{"url": "http://shop.test"}, ok, "title:Booking", "element:textbox Name:", "options:[Inside Terrace]", "element:button More #2")
	w.expect("click", args{"element": "Book"}, `covered by "Accept`)
	w.expect("click", args{"element": "accept"}, ok)
	w.expect("type", args{"element": "Name", "text": "Zoë"}, ok, "value:Zoë")
	w.expect("type", args{"element": "Note", "text": "a\nb"}, ok)
	w.expect("type", args{"element": "Seat", "text": "roof"}, "its options are: Inside; Terrace")
	w.expect("type", args{"element": "Seat", "text": "terrace"}, ok)
	w.expect("type", args{"element": "Day", "text": "1/2/2030"}, "write dates as")
	w.expect("type", args{"element": "Day", "text": "2030-02-01"}, ok)
	w.expect("click", args{"element": "Vegan"}, "state:checked")
	w.expect("click", args{"element": "More"}, "use one of: button More; button More #2")
	w.expect("click", args{"element": "In a frame"}, "a dialog (alert) said: framed")
	w.expect("click", args{"element": `button "Book"`}, ok, "a dialog (confirm) said: Sure?")
	w.expect("read", args{"wait_for": "Booked"}, "Booked day=2030-02-01&name=Zo%C3%AB&note=a%0Ab&seat=t&vegan=on")
	if got := w.assess("type"); posts.Load() != 1 || got != "once [shop.test] [shop.test] data from shop.test" {
		t.Errorf("%d posts; %s", posts.Load(), got)
	}
	w.expect("type", args{"element": "Name", "text": "", "submit": true}, ok)
	w.expect("read", args{"wait_for": "name=&"}, ok)

	w.expect("screenshot", args{"path": "shots/a.png"}, ok)
	file, err := os.Open(filepath.Join(w.call.Dir, "shots/a.png"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if size, err := png.DecodeConfig(file); err != nil || size.Width < 1000 {
		t.Errorf("%+v, %v", size, err)
	}
	w.host.Deny = func(n tools.Need) bool { return n.Action == "file_write" }
	w.expect("screenshot", args{"path": "b.png"}, "file_write on b.png is denied")

	w.expect("click", args{"element": "New tab"}, "url:http://shop.test/cookie", "[seen=1]")
	w.expect("open", args{"url": "http://shop.test/gone"}, "shop.test replied 404")
	w.browser.Release(w.call.Task)
	w.expect("read", args{}, "run browser_open first")
	w.expect("open", args{"url": "http://shop.test/cookie"}, "text:[]")
}

func TestAPageCannotGetAroundTheGuard(t *testing.T) {
	w := newWorld(t, testenv.Program(t, "chromium"))
	defer w.browser.Close()
	forbidden := func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the browser reached %s%s", r.Host, r.URL) }
	loopback := httptest.NewServer(http.HandlerFunc(forbidden))
	defer loopback.Close()
	udp, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer udp.Close()
	w.host.Deny = func(n tools.Need) bool { return n.Resource == "denied.test" }
	w.Public("denied.test", forbidden)
	w.At("inner.test", "10.0.0.2", forbidden)
	w.At("nas.test", "10.0.0.1", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/probe" {
			forbidden(w, r)
		}
		fmt.Fprint(w, "private page")
	})
	w.Public("cdn.test", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `document.title = "from the CDN"`) })
	w.Public("a.test", func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, "http://denied.test/", http.StatusSeeOther)
		case "/download":
			w.Header().Set("Content-Disposition", "attachment")
		default:
			http.ServeFile(w, r, "testdata/reach.html")
		}
	})
	w.expect("open", args{"url": fmt.Sprintf("http://a.test/?tcp=%s&udp=%s", loopback.Listener.Addr(), udp.LocalAddr())},
		"title:from the CDN")
	w.expect("read", args{"wait_for": "tried all"}, ok)
	w.expect("click", args{"element": "Send"}, ok, "leads on to http://denied.test/", "tried all")
	w.expect("click", args{"element": "Popup"}, "a new window was not opened")
	w.expect("click", args{"element": "File"}, "url:http://a.test/")
	_ = udp.SetReadDeadline(time.Now().Add(50 * time.Millisecond))
	if _, from, err := udp.ReadFrom(make([]byte, 100)); err == nil {
		t.Errorf("WebRTC sent a packet from %s", from)
	}
	for url, want := range map[string]string{
		"http://a.test/away": "browser_open on denied.test is denied", "http://a.test/download": "a file to download",
		"http://inner.test": "private address", "https://inner.test": "private address", "file://localhost/a": "use http or https",
		"http://nas.test": "text:private page",
	} {
		w.expect("open", args{"url": url}, want)
	}

	ctx, cancel := context.WithCancel(t.Context())
	w.Public("slow.test", func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() })
	if _, err := tooltest.Run(ctx, w.tools["open"], w.call, args{"url": "http://slow.test"}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call: %v", err)
	}
}

func TestWithoutABrowserTheToolsAreUnavailable(t *testing.T) {
	w := newWorld(t, "no-such-browser")
	for name, tool := range w.tools {
		if got := tool.Unavailable(t.Context(), w.call.Env); !strings.Contains(got, "no-such-browser was not found") || tool.Description == "" {
			t.Errorf("%s: %q", name, got)
		}
	}
}
