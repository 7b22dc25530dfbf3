package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"errand/agent/model/backend"
)

// Config says which model to use. A zero field takes the provider's default.
type Config struct {
	Model    string // PROVIDER/NAME
	URL, Key string
	Context  int // the window, in tokens
	// Structured serves functions through schema-constrained output, not as function tools.
	Structured bool
	// FirstToken limits the wait for a reply's first token, and for each later one. Total limits the whole reply.
	FirstToken, Total time.Duration
	Concurrency       int
	Watcher           Watcher // may be nil
}

// Watcher is told as each request to a model begins, and through end how it went.
type Watcher interface {
	ModelCall(ctx context.Context, name string) (end func(Reply, error))
}

// For returns the settings for another model, such as the planner's or a task's own.
// What belongs to one provider, above all its address and key, is not carried to another.
func (c Config) For(model string) Config {
	if model == "" {
		return c
	}
	was, _, _ := strings.Cut(strings.TrimSpace(c.Model), "/")
	if next, _, _ := strings.Cut(strings.TrimSpace(model), "/"); !strings.EqualFold(was, next) {
		c.URL, c.Key, c.Context, c.Structured = "", "", 0, false
	}
	c.Model = model
	return c
}

type provider struct {
	protocol    backend.Protocol
	url, urlVar string
	keyVars     []string
	window      int
	local       bool // may be slow, and may need no key
}

var providers = map[string]provider{
	"openai":     {backend.Responses, "https://api.openai.com/v1", "OPENAI_BASE_URL", []string{"OPENAI_API_KEY"}, 128_000, false},
	"anthropic":  {backend.Anthropic, "https://api.anthropic.com", "ANTHROPIC_BASE_URL", []string{"ANTHROPIC_API_KEY"}, 200_000, false},
	"deepseek":   {backend.Chat, "https://api.deepseek.com", "", []string{"DEEPSEEK_API_KEY"}, 128_000, false},
	"gemini":     {backend.Chat, "https://generativelanguage.googleapis.com/v1beta/openai", "", []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}, 128_000, false},
	"openrouter": {backend.Chat, "https://openrouter.ai/api/v1", "", []string{"OPENROUTER_API_KEY"}, 64_000, false},
	"ollama":     {backend.Ollama, "http://127.0.0.1:11434", "OLLAMA_HOST", nil, 16_384, true},
	"compatible": {backend.Chat, "", "", nil, 16_384, true},
}

// Providers lists what may stand before the slash in a model's name.
func Providers() []string { return slices.Sorted(maps.Keys(providers)) }

// New checks the settings and fills in defaults. It contacts nothing.
func New(c Config) (*Client, error) {
	kind, name, _ := strings.Cut(strings.TrimSpace(c.Model), "/")
	kind = strings.ToLower(kind)
	p, known := providers[kind]
	if !known || name == "" {
		return nil, fmt.Errorf("model %q is not PROVIDER/NAME, such as ollama/qwen3:8b; the providers are %s",
			c.Model, strings.Join(Providers(), ", "))
	}
	if c.Context < 0 || c.FirstToken < 0 || c.Total < 0 || c.Concurrency < 0 {
		return nil, fmt.Errorf("model %s: its window, time-outs and concurrency cannot be negative", c.Model)
	}
	m := &backend.Model{Provider: kind, Name: name, Window: cmp.Or(c.Context, p.window)}
	if err := p.locate(m, strings.TrimSpace(c.URL), strings.TrimSpace(c.Key)); err != nil {
		return nil, fmt.Errorf("model %s: %w", c.Model, err)
	}
	client := &Client{
		name: kind + "/" + name, llm: m, watcher: c.Watcher, slots: make(chan struct{}, cmp.Or(c.Concurrency, 16)),
		silence: cmp.Or(c.FirstToken, 5*time.Minute), total: cmp.Or(c.Total, 30*time.Minute),
	}
	if p.local {
		client.silence = cmp.Or(c.FirstToken, 15*time.Minute)
	}
	if kind == "ollama" { // it answers one at a time, and the wait in its queue would count as silence
		client.slots = make(chan struct{}, cmp.Or(c.Concurrency, 2))
	}
	client.window.Store(int64(m.Window))
	client.structured.Store(c.Structured)
	return client, nil
}

// locate settles where requests go, in which protocol and with which key.
func (p provider) locate(m *backend.Model, address, key string) error {
	usual := cmp.Or(strings.TrimSpace(os.Getenv(p.urlVar)), p.url)
	if m.Provider == "ollama" {
		usual, address = ollamaURL(usual), ollamaURL(address)
	}
	base, err := url.Parse(cmp.Or(address, usual))
	if err != nil || base.Host == "" || (base.Scheme != "http" && base.Scheme != "https") {
		// The address is not quoted: it may hold a password.
		return errors.New("set --model-url to the server's http:// or https:// address, such as http://127.0.0.1:8080/v1")
	}
	if base.User != nil {
		return errors.New("--model-url cannot hold a user or password; put the key in ERRAND_MODEL_KEY")
	}
	// A key from the environment was meant for the provider's own address, and goes nowhere else.
	if home, err := url.Parse(usual); err == nil && home.Scheme == base.Scheme && strings.EqualFold(home.Host, base.Host) {
		for _, name := range p.keyVars {
			key = cmp.Or(key, strings.TrimSpace(os.Getenv(name)))
		}
	}
	if key == "" && !p.local && strings.HasPrefix(p.url+"/", "https://"+base.Host+"/") {
		return fmt.Errorf("it needs a key; set ERRAND_MODEL_KEY or %s", p.keyVars[0])
	}
	if strings.ContainsFunc(key, func(r rune) bool { return r > unicode.MaxASCII || unicode.IsControl(r) }) {
		return errors.New("its key holds a line break or a character that is not ASCII; copy it again")
	}
	m.Protocol, m.URL, m.Key = p.protocol, base, key
	base.Path = strings.TrimRight(base.Path, "/")
	// What stands in for OpenAI at another address seldom has more than chat completions.
	if m.Provider == "openai" && !strings.HasSuffix("."+base.Hostname(), ".api.openai.com") && !strings.HasSuffix(base.Path, "/responses") {
		m.Protocol = backend.Chat
	}
	// People paste the whole address as often as its base.
	endings := []string{"/chat/completions", "/responses"}
	if m.Provider == "anthropic" || m.Provider == "ollama" {
		endings = []string{"/messages", "/v1", "/api/chat"}
	}
	for _, ending := range endings {
		base.Path = strings.TrimSuffix(base.Path, ending)
	}
	return nil
}

// ollamaURL completes the short forms that OLLAMA_HOST allows: host, host:port and :port.
func ollamaURL(address string) string {
	if address == "" || strings.Contains(address, "://") {
		return address
	}
	address, path, _ := strings.Cut(address, "/")
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host, port = strings.Trim(address, "[]"), "11434"
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port) + "/" + path
}
