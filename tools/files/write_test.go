package files_test

import (
	"os"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"errand/tools/undo/undotest"
)

func moves(paths ...string) args {
	list := []args{}
	for i := 0; i < len(paths); i += 2 {
		list = append(list, args{"from": paths[i], "to": paths[i+1]})
	}
	return args{"moves": list}
}

func TestWrite(t *testing.T) {
	r := undotest.New(t, "run", "old", ".git/config", "")
	r.Check(r.Sh("chmod 750 run; ln -s run link"))
	r.Equal(r.Do("file_write", args{"path": "link", "content": "é"}), args{"path": "run", "bytes": 2.0})
	r.Equal(r.Tree()["run"], "-rwxr-x--- é")
	r.Do("file_write", args{"path": "a/b/c", "content": ""})
	r.Equal(r.Text("a/b/c"), "")
	for name, words := range map[string]string{"a": "is a folder", ".": "is a folder", "new/": "names a folder", "run/x": "run is not a folder", ".git/hooks/x": "git's own"} {
		r.Refuses("file_write", args{"path": name, "content": ""}, words)
	}
}

func TestWriteNeverLosesAnUnseenChange(t *testing.T) {
	r := undotest.New(t, "a", "1")
	read, write := args{"path": "a"}, args{"path": "a", "content": "mine"}
	r.Do("file_read", read)
	r.Do("file_write", write)
	r.Do("file_edit", args{"path": "a", "old": "mine", "new": "2"})
	r.Shell("echo 3 >> a")
	r.Do("file_write", write)

	r.Put("a", "ours")
	r.Restart()
	r.Refuses("file_write", write, "has changed since this task read it")
	r.Shell("echo 3 >> a") // writing on top of it is not seeing it
	r.Refuses("file_write", write, "has changed since")
	r.Do("file_read", read)
	r.Do("file_write", write)

	r.Do("file_delete", args{"paths": []string{"a"}})
	r.Do("file_write", write)
	r.Put("a", "ours")
	r.NewTask()
	r.Do("file_write", write)
}

func TestEditKeepsTheRestOfTheFile(t *testing.T) {
	r := undotest.New(t)
	for before, after := range map[string]string{
		"z\ra\rb\rc":           "z\ra\r$1\ré\rc",
		"1%\r2%\r3%\ra\nb":     "1%\r2%\r3%\ra\n$1\né",
		"a\nb\nc":              "a\n$1\né\nc",
		"\ufeffa\r\nb\r\nc\n":  "\ufeffa\r\n$1\r\né\r\nc\n",
		"z\r\na\nb\nc\n\ufffd": "z\r\na\n$1\né\nc\n\ufffd",
		utf16(unicode.LittleEndian, "a\r\nb\r\n"): utf16(unicode.LittleEndian, "a\r\n$1\r\né\r\n"),
		utf16(unicode.BigEndian, "a\nb"):          utf16(unicode.BigEndian, "a\n$1\né"),
	} {
		r.Put("f", before)
		r.Do("file_edit", args{"path": "f", "old": "a\nb", "new": "a\r\n$1\né"})
		r.Equal(r.Text("f"), after)
	}
	r.Put("f", "x x", "half", "\xff\xfex\x00\x00\xd8", "latin", "x\xe9")
	for _, c := range [][3]string{{"f", "x", "2 times"}, {"f", "y", "does not contain"}, {"f", "", "old is empty"}, {"half", "x", "damage"}, {"latin", "x", "not UTF-8"}, {"no", "x", "no such file"}} {
		r.Refuses("file_edit", args{"path": c[0], "old": c[1], "new": "z"}, c[2])
	}
	r.Do("file_edit", args{"path": "f", "old": "x", "new": "z", "all": true})
	r.Equal(r.Text("f"), "z z")
}

func TestMoveAndDeleteAreRefusedWhole(t *testing.T) {
	r := undotest.New(t, "a", "1", "b", "2", "d/c", "3")
	r.Refuses("file_move", moves("a", "x", "b", "d/c"), "d/c already exists")
	r.Refuses("file_move", moves("a", "x", "b", "x"), "two moves name x")
	r.Refuses("file_move", moves("a", "x", "b", "x/b"), "lies inside")
	r.Refuses("file_move", moves("d", "d/e"), "lies inside")
	r.Refuses("file_move", moves("a", "x", "no", "y"), "no does not exist")
	r.Refuses("file_move", moves("d", "b/d"), "b is not a folder")
	r.Refuses("file_delete", args{"paths": []string{"a", "no"}}, "no does not exist")
	r.Refuses("file_delete", args{"paths": []string{"d/.."}}, "whole workspace")
	r.Log.MaxBytes = 1
	r.Refuses("file_delete", args{"paths": []string{"a", "b"}}, "that undo can keep")
	r.Do("file_move", moves("a", "new/", "b", "b", "d", "new/e"))
	r.Equal(r.Text("new/a")+r.Text("b")+r.Text("new/e/c"), "123")
}

func TestARetryFinishesAWriteAndNeverRepeatsIt(t *testing.T) {
	for tool, c := range map[string]struct {
		in     args
		unmade string // what the crash kept from happening
	}{
		"file_write":  {args{"path": "a", "content": "2"}, "printf 1 > a"},
		"file_edit":   {args{"path": "a", "old": "1", "new": "11"}, "printf 1 > a"},
		"file_move":   {moves("a", "x/a", "d", "x/d"), "mv x/d d"},
		"file_delete": {args{"paths": []string{"a", "d"}}, "printf 1 > a"},
	} {
		t.Run(tool, func(t *testing.T) {
			r := undotest.New(t, "a", "1", "d/b", "2")
			before := r.Tree()
			r.Do("file_read", args{"path": "a"})
			first, after := r.Do(tool, c.in), r.Tree()
			for _, fault := range []func(){r.Restart, r.Crash, func() { r.Crash(); r.Check(r.Sh(c.unmade)) }} {
				fault()
				out, err := r.Retry(tool, c.in)
				r.Check(err)
				r.Equal(out, first)
				r.Equal(r.Tree(), after)
			}
			r.Undo()
			r.Equal(r.Tree(), before)
		})
	}
}

func TestARetryLeavesWhatCameSince(t *testing.T) {
	for tool, in := range map[string]args{
		"file_write": {"path": "a", "content": "2"}, "file_edit": {"path": "a", "old": "1", "new": "11"},
		"file_move": moves("a", "b"), "file_delete": {"paths": []string{"a"}},
	} {
		r := undotest.New(t, "a", "1")
		r.Do(tool, in)
		r.Crash()
		r.Put("a", "1 of theirs")
		if _, err := r.Retry(tool, in); err == nil {
			t.Errorf("%s reported success", tool)
		}
		r.Equal(r.Text("a"), "1 of theirs")
	}
}

func TestAReaderSeesAllOrNothing(t *testing.T) {
	r := undotest.New(t, "a", "old")
	reader, err := os.Open(r.Path("a"))
	r.Check(err)
	defer reader.Close()
	r.Do("file_write", args{"path": "a", "content": "new"})
	seen := make([]byte, 3)
	_, err = reader.Read(seen)
	r.Check(err)
	r.Equal(string(seen), "old")
	r.Equal(len(r.Tree()), 2)
}
