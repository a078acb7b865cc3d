// Command withdatabases runs its arguments as a command, with one throwaway PostgreSQL and one MariaDB for all its tests.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"

	"payrecon/internal/dev/testdb"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "withdatabases:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 0 {
		return errors.New("give a command, as in: withdatabases go test ./sources/orders")
	}
	if _, err := testdb.Find("pgbouncer"); err != nil {
		defer fmt.Fprintln(os.Stderr, "The tests through PgBouncer were skipped. To include them, run: .ci/install pgbouncer")
	}
	tests := command(args...)
	tests.Env = os.Environ()
	for _, product := range testdb.Products {
		if os.Getenv(product.Variable) != "" {
			continue
		}
		if _, err := testdb.Find(product.Program); err != nil {
			if err := command(".ci/install", product.Package).Run(); err != nil {
				return fmt.Errorf("install %s: %w", product.Package, err)
			}
		}
		server, err := product.Start()
		if err != nil {
			return err
		}
		defer server.Stop()
		tests.Env = append(tests.Env, product.Variable+"="+server.URL)
	}
	return tests.Run()
}

func command(args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd
}
