package journal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"errand/agent/machine"
	"errand/agent/plan"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (b Blobs) load(hash string) ([]byte, error) {
	if b[hash] == nil {
		return nil, fmt.Errorf("no value %s", hash)
	}
	return b[hash], nil
}

// roundTrip holds all that a line promises, and returns it as a client would read it.
func roundTrip(t *testing.T, b Blobs, e machine.Event) (shown map[string]any) {
	t.Helper()
	e.Seq, e.Task, e.Type, e.Time = 7, "t", machine.StepFinished, time.Date(2030, 1, 31, 9, 0, 0, 0, time.UTC)
	line := must(b.Encode([]machine.Event{e}))
	if len(line) > maxLine || bytes.IndexAny(line, "\r\n") != len(line)-1 || !utf8.Valid(line) {
		t.Fatalf("not one line of UTF-8 within the limit: %d bytes, %.200q", len(line), line)
	}
	if !bytes.HasPrefix(line, []byte(`{"seq":7,"task":"t","type":"step.finished",`)) || string(Type(line)) != e.Type {
		t.Fatalf("a stream cannot frame %.200q", line)
	}
	got := must(Decode(line, b.load))
	if diff := cmp.Diff(&e, got); diff != "" {
		t.Fatalf("-written +read:\n%.2000s", diff)
	}
	return must(plan.DecodeValue(line)).(map[string]any)
}

func TestSmallEventIsWhole(t *testing.T) {
	b := Blobs{}
	shown := roundTrip(t, b, machine.Event{Answer: "<b>\"é\"\u2028\r\n", Output: json.RawMessage(`{"id":12345678901234567890123,"n":1.10}`)})
	if len(b) > 0 || shown["cut"] != nil {
		t.Errorf("something was cut: %v", shown)
	}
}

func TestLargeFieldsArePreviewedAndRestored(t *testing.T) {
	p := &plan.Plan{Summary: "many steps"}
	for i := range 2000 {
		p.Steps = append(p.Steps, plan.Step{ID: fmt.Sprint("s", i), Tool: "t", Args: map[string]any{"n": json.Number("1.10")}})
	}
	shown := roundTrip(t, Blobs{}, machine.Event{Goal: strings.Repeat("é", 1<<20), Plan: p, Error: "short"})
	cuts := shown["cut"].(map[string]any)
	if len(cuts) != 2 || !strings.HasSuffix(shown["goal"].(string), "more bytes cut]") || shown["error"] != "short" {
		t.Errorf("got %.300v", shown)
	}
	if summary := shown["plan"].(map[string]any)["summary"]; summary != "many steps" {
		t.Errorf("the preview lost a short field to a long one: %v", summary)
	}
}

func TestManyMiddlingFields(t *testing.T) {
	text := strings.Repeat("x", maxInline-20)
	value := must(Marshal(text))
	roundTrip(t, Blobs{}, machine.Event{
		Goal: text, Answer: text, Error: text, Reason: text, Text: text, By: text, Args: value, Output: value,
		Private: []string{text}, Reply: &machine.Reply{Text: text},
	})
}

func TestDataThatLooksLikeACut(t *testing.T) {
	roundTrip(t, Blobs{}, machine.Event{Args: json.RawMessage(`{"a":1,"cut":{"goal":{"hash":"h"}}}`)})
}

func TestKeptValueStaysAPreview(t *testing.T) {
	b, whole := Blobs{}, must(Marshal(map[string]any{"status": 200, "text": strings.Repeat("x", 1<<20)}))
	v := b.Keep(whole)
	if !bytes.Equal(b[v.Hash], whole) || v.Size() != len(whole) || !bytes.Contains(v.JSON, []byte(`"status":200`)) {
		t.Fatalf("got %.100s, %v", v.JSON, v.Cut)
	}
	roundTrip(t, b, machine.Event{Output: v.JSON, Cut: map[string]machine.Cut{"output": v.Cut}, Error: strings.Repeat("e", 1<<16)})
}

func TestDamageIsAnError(t *testing.T) {
	line := must(Blobs{}.Encode([]machine.Event{{Goal: strings.Repeat("x", 1<<16)}}))
	for name, line := range map[string][]byte{"a lost value": line, "half a line": line[:100], "no JSON": []byte("x")} {
		if _, err := Decode(line, Blobs{}.load); err == nil {
			t.Errorf("%s was read", name)
		}
	}
}

func FuzzCodec(f *testing.F) {
	f.Add("plain", []byte(`{"a":[1,2.50,null]}`), uint16(1), uint16(1))
	f.Add("\x00\"\\\u2028é", []byte(`{"cut":{"hash":"x"},"type":"y"}`), uint16(9000), uint16(300))
	f.Add("x", []byte("[\n 1,\r\n \"\xff\"]"), uint16(4000), uint16(2))
	f.Fuzz(func(t *testing.T, text string, value []byte, texts, values uint16) {
		if !json.Valid(value) || !utf8.ValidString(text) || len(text)+len(value) > 200 {
			t.Skip()
		}
		b, text := Blobs{}, strings.Repeat(text, int(texts))
		list := make([]json.RawMessage, values%1000)
		for i := range list {
			list[i] = value
		}
		v := b.Keep(must(Marshal(list)))
		e := machine.Event{Goal: text, Error: text, Reply: &machine.Reply{Text: text}, Output: v.JSON}
		if v.Hash != "" {
			e.Cut = map[string]machine.Cut{"output": v.Cut}
		}
		roundTrip(t, b, e)
	})
}

func FuzzPreview(f *testing.F) {
	f.Add([]byte(`{"a":"`+strings.Repeat("é", 300)+`","b":[[1,2,3],{"c":null}]}`), uint8(0))
	f.Add([]byte(strings.Repeat("9", 300)), uint8(10))
	f.Add([]byte(`{"`+strings.Repeat(`\u0001`, 200)+`":1}`), uint8(3))
	f.Fuzz(func(t *testing.T, whole []byte, more uint8) {
		if !json.Valid(whole) {
			t.Skip()
		}
		limit := 128 + int(more)
		if short := Preview(whole, limit); !json.Valid(short) || len(short) > limit {
			t.Fatalf("%d bytes for a limit of %d: %q", len(short), limit, short)
		}
	})
}
