package backend

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

// failure is a provider's complaint.
type failure struct {
	status  int // 0 inside a stream
	header  http.Header
	message string
	body    string // all of it, in lower case
}

// parseFailure finds the error in a body or an event, in any provider's shape. It returns nil if there is none.
func parseFailure(data []byte) *failure {
	var v struct {
		Type, Object, Message any
		Error                 json.RawMessage
		Response              struct{ Error json.RawMessage }
	}
	if !bytes.Contains(data, []byte(`"error"`)) || json.Unmarshal(bytes.Trim(data, "[]"+blank), &v) != nil { // Gemini sends a list of one
		return nil
	}
	f := &failure{body: strings.ToLower(string(data))}
	for _, raw := range []json.RawMessage{v.Error, v.Response.Error} {
		var detail struct {
			Message  string
			Metadata struct{ Raw string } // OpenRouter's copy of what its own provider said
		}
		if json.Unmarshal(raw, &f.message) != nil && len(raw) > len("{}") && raw[0] == '{' {
			_ = json.Unmarshal(raw, &detail)
			f.message = cmp.Or(strings.TrimSpace(detail.Message+" "+detail.Metadata.Raw), string(raw))
		}
	}
	if f.message == "" && (v.Type == "error" || v.Object == "error") {
		f.message = fmt.Sprint(v.Message)
	}
	if f.message == "" {
		return nil
	}
	return f
}

func readFailure(response *http.Response) *failure {
	data, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	f := cmp.Or(parseFailure(data), &failure{message: string(data), body: strings.ToLower(string(data))})
	f.status, f.header = response.StatusCode, response.Header
	return f
}

func (f *failure) says(words string) bool { return strings.Contains(f.body, words) }

func (f *failure) saysAny(words ...string) bool { return slices.ContainsFunc(words, f.says) }

func (f *failure) badRequest() bool {
	return f.status == http.StatusBadRequest || f.status == http.StatusUnprocessableEntity ||
		f.status == http.StatusInternalServerError && f.says("json schema") // Ollama, and older llama.cpp
}

// find returns the first group that a pattern captures in the body. Failures are rare, so patterns are compiled here.
func (f *failure) find(pattern string) string {
	if groups := regexp.MustCompile(pattern).FindStringSubmatch(f.body); groups != nil {
		return cmp.Or(groups[1:]...)
	}
	return ""
}

func (f *failure) retryAfter() time.Duration {
	if at, err := http.ParseTime(f.header.Get("Retry-After")); err == nil {
		return max(0, time.Until(at))
	}
	for _, text := range []string{f.header.Get("Retry-After-Ms") + "ms", f.header.Get("Retry-After") + "s", f.find(`"retrydelay": ?"([\d.]+s)"`)} {
		if delay, err := time.ParseDuration(text); err == nil && delay > 0 {
			return delay
		}
	}
	return 0
}
