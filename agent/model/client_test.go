package model_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"errand/agent/model"
	"errand/agent/model/modeltest"
)

func start(ctx context.Context, client *model.Client, request model.Request) <-chan error {
	result := make(chan error, 1)
	go func() {
		_, err := client.Generate(ctx, request)
		result <- err
	}()
	return result
}

func TestTokensArriveAtOnceAndCancelStops(t *testing.T) {
	reply, hold := modeltest.Hang(modeltest.Text("First").Thinking("Hm"))
	pieces := make(chan string, 2)
	request := ask("hi")
	request.OnText = func(s string) { pieces <- s }
	request.OnThought = request.OnText
	ctx, cancel := context.WithCancel(t.Context())
	result := start(ctx, modeltest.New(t, reply).Client(), request)
	if got := <-pieces + <-pieces; got != "HmFirst" {
		t.Errorf("streamed %q", got)
	}
	cancel()
	if err := <-result; !errors.Is(err, context.Canceled) || transient(err) {
		t.Errorf("got %v", err)
	}
	<-hold.Cancelled
}

func TestTimeOuts(t *testing.T) {
	for want, config := range map[string]model.Config{"sent nothing for": {FirstToken: time.Millisecond}, "did not finish": {Total: time.Millisecond}} {
		reply, _ := modeltest.Hang(modeltest.Text("Half"))
		config.Model, config.URL = modeltest.Model, modeltest.New(t, reply).URL
		if _, err := open(t, config).Generate(t.Context(), ask("hi")); !transient(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestConcurrencyLimit(t *testing.T) {
	reply, hold := modeltest.Hang(modeltest.Text("one"))
	server := modeltest.New(t, reply, modeltest.Text("two"))
	client := open(t, model.Config{Model: modeltest.Model, URL: server.URL, Concurrency: 1})
	first := start(t.Context(), client, ask("1"))
	<-hold.Reached
	second := start(t.Context(), client, ask("2"))
	impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := client.Generate(impatient, ask("3")); !errors.Is(err, context.DeadlineExceeded) || len(server.Requests()) != 1 {
		t.Errorf("%v, with %d requests sent", err, len(server.Requests()))
	}
	hold.Release()
	if err := errors.Join(<-first, <-second); err != nil {
		t.Error(err)
	}
}

func TestScriptedServer(t *testing.T) {
	server := modeltest.Func(t, func(r modeltest.Request) modeltest.Reply {
		return modeltest.Text(r.Last().Name + " gave " + r.Last().Text)
	})
	server.Queue(modeltest.Reply{Status: 429, RetryAfter: 1}, modeltest.Reply{Text: "Half", Cut: true}, modeltest.Call("add", map[string]string{"a": "é"}).And("sub", "{"))
	client := server.Client()
	for range 2 {
		if _, err := client.Generate(t.Context(), addition()); !transient(err) {
			t.Fatalf("got %v", err)
		}
	}
	reply := generate(t, client, addition())
	if len(reply.Calls) != 2 || reply.Calls[0].Args != `{"a":"é"}` || reply.Calls[1].Args != "{" {
		t.Fatalf("calls %+v", reply.Calls)
	}
	if reply.Usage.Input != addition().Tokens() || reply.Usage.Output == 0 {
		t.Errorf("usage was not estimated: %+v", reply.Usage)
	}
	if text := generate(t, client, addition(reply)).Text; text != "sub gave 2" || !server.Requests()[3].Offers("add") {
		t.Errorf("%q, after %+v", text, server.Requests()[3])
	}
}
