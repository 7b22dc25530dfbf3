package model

import (
	"reflect"
	"strings"
	"testing"

	"errand/agent/model/backend"
)

func clearEnv(t *testing.T) {
	for _, p := range providers {
		for _, name := range append([]string{p.urlVar}, p.keyVars...) {
			if name != "" {
				t.Setenv(name, "")
			}
		}
	}
}

func TestWhereRequestsAndKeysGo(t *testing.T) {
	for _, c := range []struct {
		config   Config
		env      string
		url, key string
		protocol backend.Protocol
	}{
		{Config{Model: "openai/m"}, "OPENAI_API_KEY=env", "https://api.openai.com/v1", "env", backend.Responses},
		{Config{Model: " OpenAI/m", Key: "own\n"}, "OPENAI_API_KEY=env", "https://api.openai.com/v1", "own", backend.Responses},
		{Config{Model: "openai/m", URL: "https://other.test/v1/"}, "OPENAI_API_KEY=env", "https://other.test/v1", "", backend.Chat},
		{Config{Model: "openai/m", URL: "http://api.openai.com/v1", Key: "k"}, "", "http://api.openai.com/v1", "k", backend.Responses},
		{Config{Model: "openai/m"}, "OPENAI_API_KEY=env OPENAI_BASE_URL=https://proxy.test/v1", "https://proxy.test/v1", "env", backend.Chat},
		{Config{Model: "openai/m", URL: "https://api.openai.com/v1", Key: "k"}, "OPENAI_API_KEY=env OPENAI_BASE_URL=https://proxy.test", "https://api.openai.com/v1", "k", backend.Responses},
		{Config{Model: "compatible/m", URL: "http://lan.test/v1/chat/completions"}, "OPENAI_API_KEY=env", "http://lan.test/v1", "", backend.Chat},
		{Config{Model: "anthropic/m", URL: "https://api.anthropic.com/v1"}, "ANTHROPIC_API_KEY=env", "https://api.anthropic.com", "env", backend.Anthropic},
		{Config{Model: "anthropic/m", URL: "https://api.anthropic.co"}, "ANTHROPIC_API_KEY=env", "https://api.anthropic.co", "", backend.Anthropic},
		{Config{Model: "gemini/m"}, "GOOGLE_API_KEY=env", "https://generativelanguage.googleapis.com/v1beta/openai", "env", backend.Chat},
		{Config{Model: "ollama/m"}, "OLLAMA_HOST=0.0.0.0", "http://127.0.0.1:11434", "", backend.Ollama},
		{Config{Model: "ollama/m", URL: "box.test:8000"}, "", "http://box.test:8000", "", backend.Ollama},
		{Config{Model: "ollama/m", URL: "box.test:8000/v1"}, "", "http://box.test:8000", "", backend.Ollama},
		{Config{Model: "compatible/m", URL: "http://lan.test", Key: "own"}.For("compatible/big"), "", "http://lan.test", "own", backend.Chat},
		{Config{Model: "compatible/m", URL: "http://lan.test", Key: "own"}.For("deepseek/m"), "DEEPSEEK_API_KEY=env", "https://api.deepseek.com", "env", backend.Chat},
	} {
		clearEnv(t)
		for _, pair := range strings.Fields(c.env) {
			name, value, _ := strings.Cut(pair, "=")
			t.Setenv(name, value)
		}
		client, err := New(c.config)
		if err != nil {
			t.Errorf("%+v: %v", c.config, err)
			continue
		}
		m := client.llm.(*backend.Model)
		if m.URL.String() != c.url || m.Key != c.key || reflect.ValueOf(m.Protocol).Pointer() != reflect.ValueOf(c.protocol).Pointer() {
			t.Errorf("%+v with %q: got %s and key %q, or the wrong protocol", c.config, c.env, m.URL, m.Key)
		}
	}
}

func TestBadSettings(t *testing.T) {
	clearEnv(t)
	for want, config := range map[string]Config{
		"PROVIDER/NAME":      {Model: "gpt-5"},
		"openrouter":         {Model: "meta/llama"},
		"OPENROUTER_API_KEY": {Model: "openrouter/meta/llama"},
		"set --model-url":    {Model: "compatible/m"},
		"http:// or https":   {Model: "compatible/m", URL: "localhost:8080/v1"},
		"password":           {Model: "compatible/m", URL: "http://me:hidden@lan.test"},
		"copy it again":      {Model: "openai/m", Key: "hidden\u200b"},
		"negative":           {Model: "ollama/m", Context: -1},
	} {
		if _, err := New(config); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hidden") {
			t.Errorf("%+v: %v, want %q", config, err, want)
		}
	}
}
