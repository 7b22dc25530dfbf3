package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func workerCommand() *cobra.Command {
	s := &settings{}
	cmd := &cobra.Command{Use: "worker", Short: "Run the tasks of a cluster", Args: noArguments}
	// --addr is known but not offered, so that one configuration file serves both kinds of node.
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	s.define(all)
	cmd.Flags().SortFlags = false
	all.VisitAll(func(f *pflag.Flag) {
		if f.Name != "addr" {
			cmd.Flags().AddFlag(f)
		}
	})
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := s.resolve(all); err != nil {
			return err
		} else if !s.clustered() {
			return misuse(errors.New("a worker needs --database and --temporal; on one machine, errand serve runs the tasks itself"))
		}
		return work(cmd.Context(), s, cmd.OutOrStdout())
	}
	return cmd
}

// work runs a worker until it is told to stop.
func work(ctx context.Context, s *settings, out io.Writer) (err error) {
	stopping, stop := untilSignal(ctx)
	defer stop()
	n, err := openNode(ctx, s)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, n.close()) }()
	if err := n.serveMetrics(out); err != nil {
		return err
	}
	runner, err := n.join(stopping)
	if err != nil {
		return err
	}
	if err = runner.Work(stopping, s.temporal.Namespace, s.workerSlots); err == nil {
		_, _ = io.WriteString(out, "The worker is taking tasks.\n")
		n.agent.Keep(stopping)
	}
	return errors.Join(err, runner.Stop(s.grace))
}

// serveMetrics gives out what only a worker can count, such as calls and tokens.
func (n *node) serveMetrics(out io.Writer) error {
	if n.workerMetrics == "" {
		return nil
	}
	listener, err := net.Listen("tcp", n.workerMetrics)
	if err != nil {
		return fmt.Errorf("%w; --worker-metrics chooses another address", err)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		census, err := n.db.Census(r.Context())
		if err != nil {
			http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
			return
		}
		n.watch.Metrics.Write(w, census, 0)
	})
	web := &http.Server{Handler: routes, ReadHeaderTimeout: 30 * time.Second}
	n.closers = append(n.closers, web.Close)
	go web.Serve(listener) //nolint:errcheck // it ends when it is closed
	_, _ = fmt.Fprintf(out, "Metrics are at http://%s/metrics\n", listener.Addr())
	return nil
}
