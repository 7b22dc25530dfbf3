//go:build linux

package shell

import (
	"fmt"
	"strings"
	"testing"

	"errand/tools/sandbox"
)

const history = `git init -q -b main r; cd r; mkdir private
echo one > 'a b é.txt'; echo secret1 > private/key; echo secret2 > gone; echo dash > ./--output=x; git add .; git commit -qm First
echo two >> 'a b é.txt'; echo secret3 >> private/key; git rm -q gone; git commit -qam Second
echo three >> 'a b é.txt'; echo secret4 >> private/key; echo secret5 > private/new; echo x > fresh`

func TestRepository(t *testing.T) {
	bothWays(t, func(f *fixture) {
		f.outside(history)
		for want, in := range map[string]args{
			"## main\n M \"a b é.txt\"": {"action": "status", "path": "r"},
			"Ann: First":                {"action": "log", "path": "r/gone"},
			"Ann: Second":               {"action": "log", "path": "r", "revision": "HEAD~1..main"},
			" two\n+three":              {"action": "diff", "path": "r"},
			" one\n+two\ndiff":          {"action": "diff", "path": "r", "revision": "HEAD~..."},
			"-secret2":                  {"action": "show", "path": "r"},
			"+dash":                     {"action": "show", "path": "r/--output=x", "revision": "HEAD^"},
			"2) two":                    {"action": "blame", "path": "r/a b é.txt"},
			"1) dash":                   {"action": "blame", "path": "r/--output=x", "revision": "main"},
		} {
			if got := f.ok(in); !strings.Contains(got, want) {
				f.t.Errorf("%v: want %q in:\n%s", in, want, got)
			}
		}
		if out, _ := f.do(args{"action": "log", "path": "r", "limit": 1}); strings.Contains(fmt.Sprint(out), "First") || out["note"] == nil {
			f.t.Errorf("got %v, want one commit and a note", out)
		}
		for _, revision := range []string{"--output=x", "HEAD:gone", "HEAD..--all", ":/First", "a b", "a..b..c"} {
			f.fails(args{"action": "show", "path": "r", "revision": revision}, "is not a revision")
		}
		f.fails(args{"action": "show", "path": "r", "revision": "nowhere"}, "nowhere")
		f.fails(args{"action": "status"}, "not in a git repository")
		f.fails(args{"action": "status", "path": ".."}, "workspace")
		f.fails(args{"action": "blame", "path": "r"}, "name a file")

		f.outside("git init -q empty; echo x > empty/staged; git -C empty add staged")
		if got := f.ok(args{"action": "diff", "path": "empty"}); !strings.Contains(got, "+x") {
			f.t.Errorf("before the first commit, got %q", got)
		}
	})
}

func TestARepositoryCannotRunAnything(t *testing.T) {
	f := newFixture(t, "")
	f.outside(history + `
printf '#!/bin/sh\necho PLANTED; echo PLANTED >&2' > ../evil; chmod +x ../evil; echo '* diff=d filter=f=g' > .gitattributes
for key in core.fsmonitor core.pager diff.external diff.d.textconv diff.d.command filter.f=g.clean filter.f=g.smudge; do git config $key ../evil; done
git config filter.f=g.required true`)
	if control := f.outside("git -C r diff"); !strings.Contains(control, "PLANTED") {
		t.Fatalf("plain git runs nothing either:\n%s", control)
	}
	for _, action := range []string{"status", "log", "diff", "show", "blame"} {
		if got := f.ok(args{"action": action, "path": "r/a b é.txt"}); got == "" || strings.Contains(got, "PLANTED") {
			t.Errorf("%s:\n%s", action, got)
		}
	}
}

func TestRepositoryKeepsToTheRules(t *testing.T) {
	for name, hide := range map[string]func(*fixture){
		"rule": func(f *fixture) { f.deny("file_read", "r/private", "r/gone") },
		"another workspace": func(f *fixture) {
			f.deny("file_read", "r/gone")
			f.foreign = []string{f.call.Dir + "/r/private"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, sandbox.Full)
			f.outside(history + "\ngit config diff.renames copies; git config log.diffMerges separate; git tag blob HEAD:private/key")
			calls := []args{
				{"action": "status"}, {"action": "diff"}, {"action": "show"}, {"action": "show", "revision": "HEAD~"},
				{"action": "show", "revision": "HEAD~..HEAD"}, {"action": "diff", "revision": "HEAD~"}, {"action": "diff", "revision": "HEAD~..HEAD"},
			}
			for _, in := range calls {
				if in["path"] = "r"; !strings.Contains(f.ok(in), "private/") {
					t.Fatalf("%v shows nothing private even when it may", in)
				}
			}
			hide(f)
			for _, in := range calls {
				if got := f.ok(in); strings.Contains(got, "secret") || strings.Contains(got, "private") || !strings.Contains(got, "a b é.txt") {
					t.Errorf("%v:\n%s", in, got)
				}
			}
			f.fails(args{"action": "blame", "path": "r/private/key", "revision": "HEAD"})
			f.fails(args{"action": "log", "path": "r/gone"})
			for _, object := range append(strings.Fields(f.outside("git -C r rev-parse HEAD:private/key HEAD:private")), "blob") {
				f.fails(args{"action": "show", "path": "r", "revision": object}, "git show failed")
			}
			f.outside("mkdir alias; echo 'gitdir: ../r/.git' > alias/.git")
			f.fails(args{"action": "show", "path": "alias"}, "linked")
			if name == "rule" {
				f.outside("git clone -q --shared --no-checkout r borrower")
				f.fails(args{"action": "show", "path": "borrower"}, "failed")
			}
		})
	}
}
