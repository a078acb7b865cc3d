// Command withpostgres runs its arguments as a command, with one throwaway PostgreSQL for all its tests.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"

	"payrecon/internal/testdb"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "withpostgres:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 0 {
		return errors.New("give a command, as in: withpostgres go test ./sources/orders")
	}
	if _, err := testdb.Find("pgbouncer"); err != nil {
		defer fmt.Fprintln(os.Stderr, "The tests through PgBouncer were skipped. To include them, run: .ci/install pgbouncer")
	}
	if os.Getenv(testdb.ServerVariable) != "" {
		return command(args...).Run()
	}
	if _, err := testdb.Find("postgres"); err != nil {
		if err := command(".ci/install", "postgresql").Run(); err != nil {
			return fmt.Errorf("install PostgreSQL: %w", err)
		}
	}
	server, err := testdb.Start()
	if err != nil {
		return err
	}
	defer server.Stop()
	tests := command(args...)
	tests.Env = append(os.Environ(), testdb.ServerVariable+"="+server.URL)
	return tests.Run()
}

func command(args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd
}
