package files_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"errand/tools"
	"errand/tools/undo/undotest"
)

type args = undotest.Args

func utf16(order unicode.Endianness, text string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestReadFilesAsPeopleSaveThem(t *testing.T) {
	const text = "Zoë\r\n€5 😀"
	r := undotest.New(t, "plain", text, "bom", "\ufeff"+text, "le", utf16(unicode.LittleEndian, text), "be", utf16(unicode.BigEndian, text),
		"my notes/cafe\u0301.txt", text, "empty", "", "latin", "ok\nZo\xeb", "png", "\x89PNG\x00\x00")
	for _, name := range []string{"plain", "bom", "le", "be", "my notes/caf\u00e9.txt", "./x/../plain", r.Path("plain")} {
		r.Equal(r.Do("file_read", args{"path": name})["text"], text)
	}
	r.Equal(r.Do("file_read", args{"path": "empty"})["text"], "")
	r.Check(syscall.Mkfifo(r.Path("pipe"), 0o600))
	for name, words := range map[string]string{
		"latin": "from line 2", "png": "not text", "my notes": "is a folder", "nope": "nope: no such file", "pipe": "not an ordinary file", "": "give a path",
	} {
		r.Refuses("file_read", args{"path": name}, words)
	}
}

func TestReadPDF(t *testing.T) {
	r := undotest.New(t, "bill", `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj 2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/Contents 4 0 R>> endobj 4 0 obj <</Length 29>> stream
BT /F 9 Tf 9 9 Td (Due) Tj ET
endstream endobj trailer <</Root 1 0 R>>`)
	r.Equal(r.Do("file_read", args{"path": "bill"})["text"], "Due\n")
	r.Refuses("file_edit", args{"path": "bill", "old": "Due", "new": "Paid"}, "not plain text")
}

func TestReadIsWholeOrAskedForInPages(t *testing.T) {
	var b strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&b, "line %d %s\n", i, strings.Repeat("é", i%7*1000))
	}
	r := undotest.New(t, "big", b.String())
	r.Call.MaxValue = 1 << 20
	r.Refuses("file_read", args{"path": "big"}, "read it in pages")
	r.Refuses("file_read", args{"path": "big", "line": 1001}, "ends before line 1001")
	got := ""
	for line := 1.0; line != 0; {
		out := r.Do("file_read", args{"path": "big", "line": line, "lines": 100})
		got, line = got+out["text"].(string), out["next_line"].(float64)
	}
	r.Equal(got == b.String(), true)
}

func TestNothingLeadsOut(t *testing.T) {
	r, outside := undotest.New(t, "a", "x"), t.TempDir()
	r.Check(os.WriteFile(outside+"/secret", []byte("x"), 0o600))
	r.Check(r.Sh("ln -s " + outside + " abs; ln -s .. up; ln -s " + outside + "/new dangling; ln -s loop loop"))
	for _, name := range []string{"../secret", "x/../../secret", outside + "/secret", "abs/secret", "up/secret", "nope/../abs/secret", "~/secret"} {
		for tool, in := range map[string]args{
			"file_read": {"path": name}, "file_write": {"path": name, "content": ""}, "file_edit": {"path": name, "old": "x", "new": ""},
			"file_list": {"path": name}, "file_search": {"path": name, "pattern": "x"}, "file_delete": {"paths": []string{name}},
			"file_move": moves("a", name),
		} {
			r.Refuses(tool, in, "leads out of the workspace")
		}
	}
	r.Refuses("file_write", args{"path": "dangling", "content": ""}, "leads out")
	r.Refuses("file_read", args{"path": "loop"}, "circle")
	r.Equal(found(r, args{"pattern": "x"}), []string{"a:1:x"})
	r.Do("file_delete", args{"paths": []string{"abs"}})
	left, err := os.ReadDir(outside)
	r.Check(err)
	r.Equal(len(left), 1)
}

func TestAssessmentsAreCanonical(t *testing.T) {
	r := undotest.New(t, "real/a", "")
	r.Check(r.Sh("ln -s real link"))
	for _, c := range [][3]string{
		{"file_read", `{"path":"./link//a"}`, "[{file_read real/a}] files true"},
		{"file_write", `{"path":"link/new/b"}`, "[{file_write real/new/b}]  false"},
		{"file_write", `{"path":"link/xunknownx.md"}`, "[{file_write real/xunknownx.md}]  false"},
		{"file_write", `{"path":"xunknownx/../b"}`, "[{file_write xunknownx}]  false"},
		{"file_delete", `{"paths":["link"]}`, "[{file_write link} {file_delete link}]  false"},
		{"file_delete", `{}`, "[{file_write xunknownx} {file_delete xunknownx}]  false"},
		{"file_search", `{}`, "[{file_read .} {file_search .}] files true"},
	} {
		bound, err := r.Tools.Get(c[0]).Sketch([]byte(c[1]))
		r.Check(err)
		a, err := bound.Assess(t.Context(), r.Call.Env)
		r.Check(err)
		r.Equal(fmt.Sprintf("%v %s %v", a.Needs, a.Private, a.Outside), c[2])
		r.Equal(a.Targets, []string{a.Needs[0].Resource})
	}
}

func listed(r *undotest.Rig, in args) (paths []string) {
	for _, e := range r.Do("file_list", in)["entries"].([]any) {
		paths = append(paths, fmt.Sprint(e.(args)["path"], " ", e.(args)["size"]))
	}
	return paths
}

func TestList(t *testing.T) {
	r := undotest.New(t, "a.PDF", "123", "d/b.pdf", "1", "d/e/c.pdf", "", "d/x", "")
	r.Equal(listed(r, args{}), []string{"a.PDF 3", "d 0"})
	r.Equal(listed(r, args{"path": "d", "glob": "*.pdf"}), []string{"d/b.pdf 1"})
	r.Equal(listed(r, args{"glob": "d/*.pdf"}), []string{"d/b.pdf 1"})
	r.Equal(listed(r, args{"glob": "**/*.pdf"}), []string{"a.PDF 3", "d/b.pdf 1", "d/e/c.pdf 0"})
	r.Refuses("file_list", args{"path": "nope"}, `nope does not exist; list "."`)
	r.Refuses("file_list", args{"glob": "[a"}, "not valid")
}

func TestRulesCoverWhatIsMetOnTheWay(t *testing.T) {
	r := undotest.New(t, "d/open", "x", "d/secret", "x", "e/kept", "y")
	r.Host.Deny = func(n tools.Need) bool {
		return n == tools.Need{Action: "file_read", Resource: "d/secret"} || n == tools.Need{Action: "file_delete", Resource: "e/kept"} ||
			n == tools.Need{Action: "file_write", Resource: "f/kept"}
	}
	r.Check(r.Sh("ln -s d/secret link"))
	r.Equal(listed(r, args{"path": "d"}), []string{"d/open 1"})
	r.Equal(found(r, args{"pattern": "x"}), []string{"d/open:1:x"})
	r.Refuses("file_read", args{"path": "link"}, "denied")
	r.Refuses("file_move", moves("d", "z"), "a rule protects something in d,")
	r.Refuses("file_move", moves("e", "f"), "a rule protects")
	r.Refuses("file_delete", args{"paths": []string{"d/open", "e"}}, "a rule protects")
}
