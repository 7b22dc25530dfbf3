package calendar

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"errand/internal/testenv"
	"errand/tools/connection"
	"errand/tools/guard/guardtest"
)

// sample is a real program's file, with the occurrences on which other libraries agree.
type sample struct {
	File, From, To string
	Occurrences    []struct {
		Start, Summary string
		Cancelled      bool
	}
	text string
}

func samples(t *testing.T) (list []sample) {
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(testenv.Data(t, "calendars"), name))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	if err := json.Unmarshal(read("expected.json"), &list); err != nil || len(list) == 0 {
		t.Fatal("no samples:", err)
	}
	for i := range list {
		list[i].text = string(read(list[i].File))
	}
	return list
}

func (s sample) check(r *rig) {
	r.Helper()
	r.Call.Zone = time.UTC
	want := []string{}
	for _, o := range s.Occurrences {
		if !o.Cancelled {
			want = append(want, o.Start+" "+o.Summary)
		}
	}
	out := r.do("list", args{"from": s.From, "to": s.To})
	r.Equal(out["unreadable"], nil)
	r.Equal(slices.Sorted(slices.Values(rows(out["events"], "start", "summary"))), slices.Sorted(slices.Values(want)))
}

func TestSamplesImportedTwiceAndExported(t *testing.T) {
	stories := map[string]func(*rig){}
	for _, s := range samples(t) {
		stories[s.File] = func(r *rig) {
			r.Put("in.ics", s.text)
			first := r.do("import", args{"path": "in.ics"})
			r.Equal(first["added"], first["imported"])
			s.check(r)
			second := r.do("import", args{"path": "in.ics"})
			r.Equal(second["added"], 0.0)
			if r.calendar == "" { // a server may respell what it stores
				r.Equal(second["updated"], 0.0)
			}
			s.check(r)

			r.Equal(r.do("export", args{"path": "out.ics"})["exported"], first["imported"])
			other := newRig(r.T)
			other.Put("out.ics", r.Text("out.ics"))
			other.do("import", args{"path": "out.ics"})
			s.check(other)
		}
	}
	both(t, stories)
}

func TestSamplesAtAnAddress(t *testing.T) {
	for _, s := range samples(t) {
		t.Run(s.File, func(t *testing.T) {
			network := guardtest.New(t)
			network.Public("feed.test", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, s.text) })
			r := newRigOn(t, network.Guard)
			r.connect("feed", connection.ICS, "http://feed.test/basic.ics")
			s.check(r)
		})
	}
}
