// Package testdb gives tests and benchmarks empty databases on a real, throwaway PostgreSQL or MariaDB.
package testdb

import (
	"cmp"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	_ "github.com/go-sql-driver/mysql" // registers the driver
	_ "github.com/lib/pq"              // registers the driver
)

// Product is a kind of server.
type Product struct {
	Program string // which shows that it is installed
	Package string // as .ci/install knows it
	// Variable holds a superuser's URL of the server that `make test` shares between packages.
	Variable string
	Start    func() (*Server, error)

	createOptions, dropOptions string

	once sync.Once
	// own keeps this process's server reachable, for its lifeline would close if it were collected.
	own *Server
	err error
}

var (
	postgres = &Product{
		Program: "postgres", Package: "postgresql", Variable: "PAYRECON_TEST_POSTGRES", Start: Start,
		createOptions: " TEMPLATE template0", dropOptions: " WITH (FORCE)",
	}
	mariadb = &Product{Program: "mariadbd", Package: "mariadb", Variable: "PAYRECON_TEST_MARIADB", Start: func() (*Server, error) { return StartMariaDB() }}

	Products = []*Product{postgres, mariadb}
)

// Postgres returns a superuser's URL of a new empty database, which is dropped when the test ends.
// Outside `make test` the first call starts a server that ends with the process, so no TestMain is needed.
func Postgres(t testing.TB) string {
	t.Helper()
	return postgres.database(t, "")
}

// PostgresWithoutEncoding is Postgres for a database in SQL_ASCII, which initdb chooses on a machine without a locale.
func PostgresWithoutEncoding(t testing.TB) string {
	t.Helper()
	return postgres.database(t, " ENCODING 'SQL_ASCII' TEMPLATE template0 LOCALE 'C'")
}

// MariaDB is Postgres for a MariaDB.
func MariaDB(t testing.TB) string {
	t.Helper()
	return mariadb.database(t, "")
}

func (p *Product) database(t testing.TB, options string) string {
	t.Helper()
	serverURL := os.Getenv(p.Variable)
	if serverURL == "" {
		p.once.Do(func() { p.own, p.err = p.Start() })
		if p.err != nil {
			t.Fatal(p.err)
		}
		serverURL = p.own.URL
	}
	databaseURL, name, err := p.create(serverURL, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := execute(serverURL, "DROP DATABASE "+name+p.dropOptions); err != nil {
			t.Error(err)
		}
	})
	return databaseURL
}

// NewDatabase returns the URL of a new empty database that lasts as long as the server, which is a PostgreSQL.
func (s *Server) NewDatabase() (string, error) {
	databaseURL, _, err := postgres.create(s.URL, "")
	return databaseURL, err
}

func (p *Product) create(serverURL, options string) (databaseURL, name string, err error) {
	u, err := url.Parse(serverURL)
	if err != nil {
		return "", "", errors.New(p.Variable + " is not a URL")
	}
	name = "test_" + strings.ToLower(rand.Text())
	u.Path = "/" + name
	return u.String(), name, execute(serverURL, "CREATE DATABASE "+name+cmp.Or(options, p.createOptions))
}

func execute(serverURL, statement string) error {
	driver, source := "postgres", serverURL
	if u, err := url.Parse(serverURL); err == nil && u.Scheme == "mysql" {
		driver = "mysql"
		source = fmt.Sprintf("%s@tcp(%s)/", u.User, u.Host)
	}
	db, err := sql.Open(driver, source)
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.Exec(statement); err != nil {
		return fmt.Errorf("%s: %w", statement, err)
	}
	return nil
}
