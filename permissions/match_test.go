package permissions

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"errand/permissions/accounts"
	"errand/store"
)

func TestResourcesAsPeopleTypeThem(t *testing.T) {
	f := setUp(t)
	for _, c := range []struct{ action, typed, covered, spared string }{
		{"file_read", "./notes/", "notes,notes/a/.b,Notes/a,./notes//a", "notes2,a/notes,."},
		{"file_read", "notes/**", "notes,notes/a/b", "notesa"},
		{"file_read", "notes/*.md", "notes/a.md,notes/.md,notes/a.md/b", "notes/a/b.md,notes/a.mdx"},
		{"file_read", "**/*.pem", "a.pem,a/b/c.PEM,a\nb/c.pem", "a.pem2"},
		{"file_read", "**.pem", "a.pem,a/b/c.pem", "pem"},
		{"file_read", "a/**/b", "a/b,a/x/y/b/c", "a/xb"},
		{"file_read", "./", ".,a/b", ""},
		{"File_*", " Cafe\u0301 (old)/? ", "café (old)/é,CAFE\u0301 (old)/b", "café (old)/ab"},
		{"web_fetch", "Example.ORG.", "example.org,example.org:8080", "a.example.org,example.org.evil.test"},
		{"web_fetch", "https://example.org/", "example.org", "example.com"},
		{"web_fetch", "https://example.org/*", "example.org", "example.com"},
		{"web_fetch", "example.org/**", "example.org", "example.com"},
		{"web_fetch", "example.org:443", "example.org", "example.org:4430"},
		{"web_fetch", "example.org:*", "example.org,example.org:1", "example.com"},
		{"web_fetch", "*.example.org", "a.example.org,a.b.example.org:81", "example.org,aexample.org"},
		{"web_fetch", "*.Bücher.example", "a.xn--bcher-kva.example", "a.bucher.example"},
		{"web_fetch", "*:8080", "a.test:8080,[::1]:8080", "a.test"},
		{"*", "127.0.0.1", "127.0.0.1,127.0.0.1:8080,[::ffff:127.0.0.1]:1", "127.0.0.10"},
		{"shell", "127.0.0.1:8080", "127.0.0.1:8080", ".,127.0.0.1,127.0.0.1:80800"},
		{"shell", "0:0::1", "[::1]:22,[::1],::1", "[::2]"},
		{"shell", "[::1]:22", "[::1]:22", "[::1]:23"},
		{"shell", ".", ".", "example.org"},
		{"calendar_list", "My Work", "my work", "home,my work:late"},
		{"calendar_list", "Büro*", "büro,Büro.2027", "buro"},
		{"calendar_list", "Büro", "büro", "buro"},
		{"repository", "Café", "café/a", "cafe"},
	} {
		id, action := f.rule("deny user:ann * "+c.action+" "+c.typed), strings.NewReplacer("File_*", "file_read", "*", "shell").Replace(c.action)
		for effect, resources := range map[string]string{"deny": c.covered, "allow": c.spared} {
			for resource := range strings.FieldsFuncSeq(resources, func(r rune) bool { return r == ',' }) {
				if v := f.Decide(Who{User: "ann"}, "default", action, resource); string(v.Effect) != effect {
					t.Errorf("deny %q: %q got %+v", c.typed, resource, v)
				}
			}
		}
		f.must(f.DeleteRule(t.Context(), id))
	}
	f.rule("allow user:vic * file_read Shared")
	f.want("allow vic default file_read Shared/a", "deny vic default file_read shared/a", "deny vic default file_read Shared/../a")
}

func TestARuleThatCouldNotMatchIsRefused(t *testing.T) {
	f := setUp(t)
	f.Actions = func() []string { return []string{"file_read", "web_fetch", "shell"} }
	for _, line := range []string{
		"ann|*|shell|*", "user:zed|*|shell|*", "role:guest|*|shell|*", "group:none|*|shell|*", "token:*|*|shell|*", "token:zed/a|*|shell|*",
		"user:ann|nowhere|shell|*", "user:ann|*|file_raed|*", "user:ann|*|shell,file_read|*", "user:ann|*|shell|", "user:ann|*|shell|rm -rf *",
		"user:ann|*|file_read|/etc", "user:ann|*|file_read|~/notes", "user:ann|*|file_read|a/../../b", `user:ann|*|file_read|notes\a`, "user:ann|*|file_read|C:/notes",
		"user:ann|*|file_read|*.{pem,key}", "user:ann|*|file_read|[0-9]", "user:ann|*|file_read|a\u200bb", "user:ann|*|file_read|file://a",
		"user:ann|*|web_fetch|example.org/admin", "user:ann|*|*|https://example.org/admin", "user:ann|*|web_fetch|.example.org", "user:ann|*|web_fetch|a.org, b.org",
		"user:ann|*|web_fetch|10.0.0.0/8", "user:ann|*|*|10.0.0.0/8", "user:ann|*|web_fetch|a.org:http", "user:ann|*|web_fetch|a.org:99999", "user:ann|*|web_fetch|bü*.example",
	} {
		w := strings.Split(line, "|")
		_, err := f.SaveRule(t.Context(), store.Rule{Subject: w[0], Workspace: w[1], Action: w[2], Resource: w[3], Effect: "deny"})
		if _, ok := errors.AsType[accounts.InvalidError](err); !ok {
			t.Errorf("%s: got %v", line, err)
		}
	}
}

// checkIndexed fails if the index hides a rule that matches.
func checkIndexed(t *testing.T, x *index, action, resource string) (matches int) {
	target := newTarget(action, resource)
	found := x.candidates(map[string]bool{"s": true}, request{}, target)
	for _, r := range x.byID {
		if r.covers(target) {
			if matches++; !slices.Contains(found, r) {
				t.Fatalf("%+v covers %s on %q, but is no candidate", r.Rule, action, resource)
			}
		}
	}
	return matches
}

func addTyped(x *index, id, effect, action, typed string) {
	if resource, err := cleanResource(fold(action), typed); err == nil {
		r, _ := compile(store.Rule{ID: id, Subject: "s", Workspace: "*", Action: action, Resource: resource, Effect: effect})
		x.add(r)
	}
}

// picker returns a function that joins up to most of its parts at random.
func picker(random *rand.Rand) func(most int, parts ...string) string {
	return func(most int, parts ...string) (s string) {
		for range 1 + random.IntN(most) {
			s += parts[random.IntN(len(parts))]
		}
		return s
	}
}

func TestAGlobAgreesWithARegularExpression(t *testing.T) {
	pick := picker(rand.New(rand.NewPCG(3, 4)))
	wildcards := strings.NewReplacer("**/", "(?:.*/)?", "**", ".*", "*", "[^/]*", "?", "[^/]")
	for range 1000 {
		g := pick(6, "a", "é", "/", "*", "**", "?")
		re := regexp.MustCompile("^" + wildcards.Replace(g) + "(?:/|$)")
		for range 50 {
			if s := pick(7, "a", "é", "/", "b"); glob(g).match(s) != re.MatchString(s) {
				t.Fatalf("%q on %q: want %v", g, s, re.MatchString(s))
			}
		}
	}
}

func TestTheIndexHidesNoMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := picker(random)
	x, matches := newIndex(), 0
	for range 600 {
		// Ids repeat, so that rules are replaced as well as added.
		addTyped(x, fmt.Sprint(random.IntN(300)), pick(1, "allow", "deny"), pick(1, "*", "builtin", "file_*", "*_read", "shell", "*__?"),
			pick(5, "a", "B", "é", "/", ".", "*", "**", "?", ":81"))
	}
	for range 1000 {
		matches += checkIndexed(t, x, pick(1, "file_read", "shell", "git__x"), pick(6, "a", "b", "B", "e\u0301", "/", ".", ":81", "*"))
	}
	if matches < 1000 {
		t.Errorf("only %d matches were checked", matches)
	}
}

func FuzzResource(f *testing.F) {
	f.Add("**/a?.b", "x/ab.b/c")
	f.Add("*.Example.org:81", "a.example.org:81")
	f.Fuzz(func(t *testing.T, typed, resource string) {
		if typed != strings.ToValidUTF8(typed, "") || resource == everything {
			t.Skip()
		}
		x := newIndex()
		addTyped(x, "1", "deny", "*", typed)
		checkIndexed(t, x, "file_read", resource)
		checkIndexed(t, x, "shell", resource)
	})
}
