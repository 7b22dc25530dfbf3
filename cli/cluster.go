package cli

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/spf13/pflag"

	"errand/agent/embedded"
	"errand/agent/temporal"
)

func (s *settings) defineCluster(f *pflag.FlagSet) {
	f.StringVar(&s.database, "database", "", "a PostgreSQL `URL`, in place of SQLite; with a password, use ERRAND_DATABASE")
	t := &s.temporal
	f.StringVar(&t.Addr, "temporal", "", "Temporal's `host:port`; tasks then run on errand worker")
	f.StringVar(&t.Namespace, "temporal-namespace", "default", "the Temporal `namespace`")
	f.BoolVar(&t.TLS, "temporal-tls", false, "reach Temporal over TLS, which a certificate or an API key implies")
	f.StringVar(&t.CA, "temporal-ca", "", "a PEM `file` with the authority of Temporal's certificate (default the system's)")
	f.StringVar(&t.Cert, "temporal-cert", "", "a PEM `file` with a client certificate for Temporal")
	f.StringVar(&t.Key, "temporal-key", "", "a PEM `file` with that certificate's key")
	f.Var(counted(&s.workerSlots, 256), "worker-slots", "calls that one worker makes at once")
	f.StringVar(&s.workerMetrics, "worker-metrics", "", "a private `address` where a worker serves /metrics, with no token")
}

func (s *settings) clustered() bool { return s.temporal.Addr != "" }

// join makes this process a node of the cluster.
func (n *node) join(ctx context.Context) (*temporal.Runner, error) {
	n.db.OnRevision(func(ctx context.Context) error {
		return errors.Join(n.accounts.Reload(ctx), n.agent.Models.Reload(ctx))
	})
	return temporal.Start(ctx, n.agent, n.temporal)
}

// startRunner gives a server's agent its runner, and returns how to stop that.
func (n *node) startRunner(ctx context.Context) (stop func(grace time.Duration) error, err error) {
	if n.clustered() {
		runner, err := n.join(ctx)
		return runner.Stop, err
	}
	runner, err := embedded.Start(ctx, n.agent)
	return runner.Stop, err
}

// current judges each request by the accounts and rules as they are now, whichever node has just changed them.
func (n *node) current(next http.Handler) http.Handler {
	if !n.clustered() {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := n.db.Refresh(r.Context())
		if err == nil {
			next.ServeHTTP(w, r)
			return
		}
		slog.Debug("a request was refused", "error", err) // the store logs the outage once
		w.Header().Set("Content-Type", "application/problem+json")
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusServiceUnavailable)
		_, _ = io.WriteString(w, `{"status":503,"title":"Service Unavailable","detail":"the database does not answer; try again"}`)
	})
}
