// With starts PostgreSQL and Temporal, and runs a command whose tests then use them
// in place of SQLite and the embedded runner:
//
//	go run ./e2e/cluster/with go test ./e2e/...
package main

import (
	"flag"
	"log"
	"os"
	"os/exec"

	"errand/internal/services"
)

func main() {
	temporal := flag.Bool("temporal", true, "false leaves one node on PostgreSQL")
	if flag.Parse(); flag.NArg() == 0 {
		log.Fatal("usage: with [-temporal=false] COMMAND...")
	}
	if err := run(*temporal, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(temporal bool, args []string) error {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	pg, err := services.StartPostgres("fsync=off")
	if err != nil {
		return err
	}
	defer pg.Close()
	cmd.Env = append(os.Environ(), services.PostgresVariable+"="+pg.URL())
	if temporal {
		server, err := services.StartTemporal()
		if err != nil {
			return err
		}
		defer server.Close()
		cmd.Env = append(cmd.Env, services.TemporalVariable+"="+server.Addr())
	}
	return cmd.Run()
}
