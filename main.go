// Errand is a self-hosted assistant that plans multi-step work, and runs what you approve.
package main

import (
	"os"
	_ "time/tzdata" // zones must work on a machine that has none

	"errand/cli"
)

func main() { os.Exit(cli.Main()) }
