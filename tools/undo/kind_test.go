package undo_test

import (
	"context"
	"testing"

	"errand/tools"
	"errand/tools/undo/undotest"
)

type notes map[string][]byte

func (n notes) Current(_ context.Context, _ *tools.Call, key string) ([]byte, error) {
	return n[key], nil
}
func (n notes) Need(string) tools.Need               { return tools.Need{Action: "note", Resource: "."} }
func (n notes) Describe(key string, _ []byte) string { return "note " + key }
func (n notes) Restore(_ context.Context, _ *tools.Call, key string, image []byte) error {
	if n[key] = image; image == nil {
		delete(n, key)
	}
	return nil
}

func TestAnotherKind(t *testing.T) {
	r, n := undotest.New(t), notes{"a": []byte("1"), "b": {}}
	r.Log.Register("note", n)
	set := func(key, value string, then func()) {
		defer func() { _ = recover() }()
		r.Check(r.Log.Change(t.Context(), r.Call, "note", []string{key}, func() error { n[key] = []byte(value); then(); return nil }))
	}
	crash, carryOn := func() { panic("crash") }, func() {}
	set("a", "2", crash)
	set("a", "2", carryOn)
	r.NewCall()
	set("b", "2", carryOn)
	r.NewCall()
	set("c", "2", crash)
	steps := r.Plan()
	r.Equal(titles(steps), []string{
		"true Remove note c, although the write was cut short, so this may be another's change", "false Restore note a, note b",
	})
	n["c"] = []byte("3")
	r.Refuses("restore", steps[0].Args, "note c was left as it is")
	n["c"] = []byte("2")
	for _, s := range steps {
		r.Do("restore", s.Args)
		r.Do("restore", s.Args)
	}
	r.Equal(n, notes{"a": []byte("1"), "b": {}})
	r.Undo()
	r.Equal(string(n["a"])+string(n["b"])+string(n["c"]), "222")
}
