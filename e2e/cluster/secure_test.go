package cluster_test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"errand/agent/machine"
	"errand/e2e/harness"
	"errand/internal/services"
	"errand/store/storetest"
)

// front stands before Temporal as a hosted one's does: it wants TLS, a client certificate and an API key.
func front(t *testing.T, addr string) *httptest.Server {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: addr})
	plain := &http.Transport{Protocols: &http.Protocols{}}
	plain.Protocols.SetUnencryptedHTTP2(true)
	proxy.Transport, proxy.ErrorHandler = plain, func(http.ResponseWriter, *http.Request, error) {} // a poll that was hung up on
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer sesame" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	s.EnableHTTP2, s.TLS = true, &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	s.StartTLS()
	t.Cleanup(s.Close)
	return s
}

func TestBothServicesAreReachedOverTLSWithCredentials(t *testing.T) {
	begin(t)
	ok(t, startShared())
	temporal := front(t, shared.temporal.Addr())
	postgres, err := services.StartPostgres("fsync=off")
	ok(t, err)
	t.Cleanup(func() { ok(t, postgres.Close()) })
	database := storetest.NewDatabase(t, postgres.URL())
	ok(t, services.Exec(database, `ALTER ROLE errand PASSWORD 'open'`))

	// The front's own certificate serves for all: it is its own authority.
	der, err := x509.MarshalPKCS8PrivateKey(temporal.TLS.Certificates[0].PrivateKey)
	ok(t, err)
	cert, key, hba := filepath.Join(postgres.Dir, "cert.pem"), filepath.Join(postgres.Dir, "key.pem"), filepath.Join(postgres.Dir, "data", "pg_hba.conf")
	ok(t, os.WriteFile(cert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: temporal.Certificate().Raw}), 0o600))
	ok(t, os.WriteFile(key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), 0o600))
	ok(t, os.WriteFile(hba, []byte("host postgres all all trust\nhostssl all all all scram-sha-256\n"), 0o600))
	postgres.Settings = append(postgres.Settings, "ssl=on", "ssl_cert_file="+cert, "ssl_key_file="+key)
	ok(t, postgres.Crash())
	ok(t, postgres.Start())

	s := harness.New(t, "--temporal-ca", cert, "--temporal-cert", cert, "--temporal-key", key)
	s.Database, s.Temporal = database+"?sslmode=verify-full&sslrootcert="+cert, strings.TrimPrefix(temporal.URL, "https://")
	s.Env = []string{"PGPASSWORD=wrong", "ERRAND_TEMPORAL_API_KEY=wrong"}
	refused(t, s, "password authentication failed", "worker")
	s.Env[0] = "PGPASSWORD=open"
	refused(t, s, "Unauthorized", append([]string{"worker"}, s.Args...)...)
	s.Env[1] = "ERRAND_TEMPORAL_API_KEY=sesame"
	s.Launch()
	launch(s.Worker())
	s.Run(`steps: [{id: c, tool: calculator, args: {expression: 1 + 1}}]`).Is(machine.Succeeded)
}

func TestTheSpansOfTwoWorkersJoinTheCallersTrace(t *testing.T) {
	var exports sync.Map // by worker
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		before, _ := exports.LoadOrStore(r.URL.Path, []byte{})
		exports.Store(r.URL.Path, append(before.([]byte), body...))
	}))
	t.Cleanup(collector.Close)
	a := launch(prepare(t))
	const trace = "4bf92f3577b34da6a3ce929d0e0e4736"
	task := a.TaskOf(a.Call("POST /api/tasks", object{"approve": true, "plan": a.Plan(`steps:
  - {id: first, tool: calculator, args: {expression: "1"}}
  - {id: second, tool: calculator, args: {expression: "${{ string(first.value) }}"}, confirm: true}`)},
		"traceparent", "00-"+trace+"-00f067aa0ba902b7-01").Want(http.StatusCreated))
	id, _ := hex.DecodeString(trace)
	for _, step := range []string{"first", "second"} {
		worker := a.Worker()
		worker.Env = []string{"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=" + collector.URL + "/" + step}
		if worker.Launch(); step == "second" {
			task.Decide("permission", "allow")
		}
		task.Wait()
		worker.Stop() // sends its spans
		body, _ := exports.LoadOrStore("/"+step, []byte{})
		if spans := body.([]byte); !bytes.Contains(spans, []byte(step)) || !bytes.Contains(spans, id) && !bytes.Contains(spans, []byte(trace)) {
			t.Errorf("the worker of step %s exported %q", step, spans)
		}
	}
}
