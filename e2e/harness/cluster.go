package harness

import (
	"os"
	"slices"

	"errand/internal/services"
	"errand/store"
	"errand/store/storetest"
)

// Clustered reports whether the environment puts every server on PostgreSQL and Temporal, with a worker beside it.
func Clustered() bool { return os.Getenv(services.TemporalVariable) != "" }

func (s *Server) useServices() {
	if server := os.Getenv(services.PostgresVariable); server != "" {
		s.Database, s.Temporal = storetest.NewDatabase(s.T, server), os.Getenv(services.TemporalVariable)
	}
}

// OpenStore opens the server's database, of either kind. Close it before the next launch.
func (s *Server) OpenStore() (*store.DB, error) {
	if s.Database != "" {
		return store.OpenPostgres(s.T.Context(), s.Database, store.Guest)
	}
	return store.Open(s.T.Context(), s.Data)
}

// Node prepares another server with the same folders, database and settings, and does not launch it.
func (s *Server) Node() *Server {
	other := &Server{
		Client: &Client{T: s.T, Token: s.Token}, Data: s.Data, Workspace: s.Workspace, Database: s.Database, Temporal: s.Temporal,
		Args: slices.Clone(s.Args), Env: slices.Clone(s.Env), log: &Transcript{},
	}
	other.endWithTest()
	return other
}

// Worker is Node for errand worker, which has no URL.
func (s *Server) Worker() *Server {
	w := s.Node()
	w.isWorker = true
	return w
}

// launchOwnWorker gives a test that knows nothing of clusters a worker that lives, dies and logs with its server.
func (s *Server) launchOwnWorker() {
	if !s.isWorker && Clustered() && s.Temporal == os.Getenv(services.TemporalVariable) {
		w := *s
		w.Client, w.isWorker = &Client{T: s.T, Token: s.Token}, true
		w.Env = append([]string{"ERRAND_PUBLIC_URL=" + s.URL}, s.Env...)
		s.worker = &w
		w.Launch()
	}
}
