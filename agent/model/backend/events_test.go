package backend

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"github.com/tmc/langchaingo/llms"

	"errand/internal/testenv"
	"errand/tools"
)

var protocols = map[string]Protocol{"openai": Chat, "anthropic": Anthropic, "ollama": Ollama, "responses": Responses}

// replay is a transport whose one reply is read exactly as given, which a socket would not promise.
type replay struct {
	status int
	body   io.Reader
}

func (r replay) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: r.status, Body: io.NopCloser(r.body)}, nil
}

func play(t *testing.T, protocol Protocol, status int, body io.Reader) (*llms.ContentChoice, error) {
	m := &Model{Provider: "p", Name: "m", Protocol: protocol, URL: &url.URL{Scheme: "http", Host: "replay"}, Transport: replay{status, body}}
	response, err := m.GenerateContent(t.Context(), []llms.MessageContent{llms.TextParts(llms.ChatMessageTypeHuman, "hi")})
	for i := range response.Choices[0].ToolCalls {
		response.Choices[0].ToolCalls[i].ID = "" // some are random
	}
	return response.Choices[0], err
}

func eachRecording(t *testing.T, test func(t *testing.T, protocol Protocol, status int, body []byte)) {
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(testenv.Data(t, "model-streams"), name))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	var cases []struct {
		File, Protocol string
		Status         int
	}
	if err := json.Unmarshal(read("expected.json"), &cases); err != nil || len(cases) == 0 {
		t.Fatal("no recordings: ", err)
	}
	for _, c := range cases {
		body := read(c.File)
		t.Run(c.File, func(t *testing.T) {
			t.Parallel()
			test(t, protocols[c.Protocol], c.Status, body)
		})
	}
}

// Package model compares the whole recordings with their expected results.
func TestRecordingsHoweverDelivered(t *testing.T) {
	eachRecording(t, func(t *testing.T, protocol Protocol, status int, body []byte) {
		want, wantErr := play(t, protocol, status, bytes.NewReader(body))
		forms := map[string]io.Reader{
			"a byte at a time": iotest.OneByteReader(bytes.NewReader(body)),
			"with CRLF":        strings.NewReader(strings.ReplaceAll(string(body), "\n", "\r\n")),
			"no blank lines":   strings.NewReader(strings.ReplaceAll(string(body), "\n\n", "\n")),
			"no last newline":  bytes.NewReader(bytes.TrimSpace(body)),
		}
		if status == http.StatusOK {
			forms["after a byte order mark"] = strings.NewReader("\ufeff\n" + string(body))
		}
		for name, form := range forms {
			got, err := play(t, protocol, status, form)
			if diff := cmp.Diff(want, got); diff != "" || (err == nil) != (wantErr == nil) || err != nil && err.Error() != wantErr.Error() {
				t.Errorf("%s: error %v, -want +got:\n%s", name, err, diff)
			}
		}
	})
}

// Cutting at every byte is slow, as each cut is read from the start. By default the cuts are
// every byte at the end, those beside each line break, and a spread of the rest.
func TestRecordingsCut(t *testing.T) {
	every := os.Getenv("ERRAND_TEST_EVERY_CUT") != ""
	eachRecording(t, func(t *testing.T, protocol Protocol, status int, body []byte) {
		body = bytes.TrimSpace(body)
		for n := range len(body) {
			if !every && n%199 > 0 && n < len(body)-64 && !bytes.Contains(body[n-1:n+1], []byte("\n")) {
				continue
			}
			_, err := play(t, protocol, status, bytes.NewReader(body[:n]))
			if _, passing := errors.AsType[*tools.TransientError](err); err == nil || status == http.StatusOK && !passing {
				t.Fatalf("cut after %d of %d bytes: %v", n, len(body), err)
			}
		}
	})
}

func FuzzReply(f *testing.F) {
	f.Add(`data: {"choices":[{"delta":{"content":"<think>a</think>b","reasoning_details":[{"type":"reasoning.text","text":"a"}],` +
		`"tool_calls":[{"index":0,"function":{"name":"f","arguments":"{"}}]},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n")
	f.Add(`{"message":{"thinking":"a","tool_calls":[{"function":{"name":"f","arguments":{}}}]},"done":true}`)
	f.Add(`data: {"content_block":{"type":"tool_use"},"usage":null}` + "\n" + `data: {"type":"message_stop","delta":{"stop_reason":"end_turn"}}`)
	f.Add(`data: {"type":"response.output_item.done","item":{"type":"message"}}` + "\n" + `data: {"type":"response.completed"}`)
	f.Add(`[{"error":{"message":"maximum context length is 5"}}]`)
	f.Fuzz(func(t *testing.T, body string) {
		for name, protocol := range protocols {
			if choice, err := play(t, protocol, http.StatusOK, strings.NewReader(body)); err == nil && choice.StopReason == "" {
				t.Errorf("%s took a reply that has no end", name)
			}
			if _, err := play(t, protocol, http.StatusBadRequest, strings.NewReader(body)); err == nil {
				t.Errorf("%s took a refusal for a reply", name)
			}
		}
	})
}
