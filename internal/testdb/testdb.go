// Package testdb gives tests and benchmarks empty databases on a real, throwaway PostgreSQL.
package testdb

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	_ "github.com/lib/pq" // registers the driver
)

// ServerVariable holds a superuser's URL of the server that `make test` shares between packages.
const ServerVariable = "PAYRECON_TEST_POSTGRES"

// own keeps this process's server reachable, for its lifeline would close if it were collected.
var own *Server

var shared = sync.OnceValues(func() (serverURL string, err error) {
	if serverURL = os.Getenv(ServerVariable); serverURL != "" {
		return serverURL, nil
	}
	if own, err = Start(); err != nil {
		return "", err
	}
	return own.URL, nil
})

// Postgres returns a superuser's URL of a new empty database, which is dropped when the test ends.
// Outside `make test` the first call starts a server that ends with the process, so no TestMain is needed.
func Postgres(t testing.TB) string {
	t.Helper()
	serverURL, err := shared()
	if err != nil {
		t.Fatal(err)
	}
	databaseURL, name, err := create(serverURL)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := execute(serverURL, "DROP DATABASE "+name+" WITH (FORCE)"); err != nil {
			t.Error(err)
		}
	})
	return databaseURL
}

// NewDatabase returns the URL of a new empty database that lasts as long as the server.
func (s *Server) NewDatabase() (string, error) {
	databaseURL, _, err := create(s.URL)
	return databaseURL, err
}

func create(serverURL string) (databaseURL, name string, err error) {
	u, err := url.Parse(serverURL)
	if err != nil {
		return "", "", fmt.Errorf("%s is not a URL", ServerVariable)
	}
	name = "test_" + strings.ToLower(rand.Text())
	u.Path = "/" + name
	return u.String(), name, execute(serverURL, "CREATE DATABASE "+name+" TEMPLATE template0")
}

func execute(serverURL, statement string) error {
	db, err := sql.Open("postgres", serverURL)
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.Exec(statement); err != nil {
		return fmt.Errorf("%s: %w", statement, err)
	}
	return nil
}
