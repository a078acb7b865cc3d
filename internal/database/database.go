// Package database turns a connection URL into a pool, for the shop's database and for the store.
package database

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"payrecon/internal/secret"
)

type Dialect string

const (
	Postgres Dialect = "postgres"
	MySQL    Dialect = "mysql" // and MariaDB
	SQLite   Dialect = "sqlite"
)

// DB is a pool. To work through PgBouncer, a statement with parameters must run in a transaction.
type DB struct {
	*sqlx.DB
	Dialect Dialect
}

var errUnknownForm = errors.New("not a database URL; write postgres://USER:PASSWORD@HOST/DATABASE, the same with mysql://, or sqlite:PATH")

// Open accepts postgres://, postgresql://, a key=value string, mysql://, mariadb://, and sqlite:PATH or sqlite://PATH with the
// driver's options after a "?". A relative path starts from dir. It does not connect, and no error holds the password.
func Open(location secret.Value, dir string) (*DB, error) { return open(location, dir, false) }

// OpenReadOnly is Open, except that a SQLite file is neither created nor written.
// A server has no such setting that survives a pooler, so use read-only transactions there.
func OpenReadOnly(location secret.Value, dir string) (*DB, error) { return open(location, dir, true) }

func open(location secret.Value, dir string, readOnly bool) (*DB, error) {
	text := strings.TrimSpace(string(location))
	if path, ok := strings.CutPrefix(text, "sqlite:"); ok {
		return openSQLite(strings.TrimPrefix(path, "//"), dir, readOnly)
	}
	if scheme, _, ok := strings.Cut(text, "://"); ok && slices.Contains(mysqlSchemes, scheme) {
		return openMySQL(text)
	}
	if key, _, ok := strings.Cut(text, "="); isPostgresURL(text) || ok && !strings.ContainsAny(key, ":/@") {
		return openPostgres(text)
	}
	return nil, errUnknownForm
}

func openSQLite(location, dir string, readOnly bool) (*DB, error) {
	path, query, _ := strings.Cut(location, "?")
	options, err := url.ParseQuery(query)
	if path == "" || err != nil {
		return nil, errUnknownForm
	}
	if !filepath.IsAbs(path) {
		if path, err = filepath.Abs(filepath.Join(dir, path)); err != nil {
			return nil, fmt.Errorf("find the SQLite file: %w", err)
		}
	}
	if !strings.Contains(query, "busy_timeout") {
		options.Add("_pragma", "busy_timeout(10000)")
	}
	if readOnly {
		options.Set("mode", "ro")
	}
	// Without the slash, a Windows drive would be read as a host.
	file := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options.Encode()}
	db, err := sqlx.Open("sqlite", file.String())
	if err != nil {
		return nil, fmt.Errorf("open the SQLite file: %w", err)
	}
	return &DB{db, SQLite}, nil
}

// Misconfigured reports whether err blames the URL, so that trying again cannot help: wrong credentials,
// an unknown database, a server without TLS or with an untrusted certificate, or a file that is absent or is no database.
func Misconfigured(err error) bool {
	if e, ok := errors.AsType[*pq.Error](err); ok {
		// PgBouncer has one code for all its refusals, a full pool among them.
		refusedByPooler := e.Code == "08P01" && (strings.Contains(e.Message, "authentication failed") ||
			strings.HasPrefix(e.Message, "no such") || strings.HasPrefix(e.Message, "unsupported startup parameter"))
		// At log-in, these are a missing CONNECT right and a bad parameter in the URL.
		refusedAtLogin := e.Severity == "FATAL" && (e.Code.Class() == "42" || e.Code.Class() == "22")
		return e.Code.Class() == "28" || e.Code.Class() == "3D" || refusedByPooler || refusedAtLogin
	}
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		code := e.Code() & 0xff
		return code == sqlite3.SQLITE_CANTOPEN || code == sqlite3.SQLITE_NOTADB
	}
	return errors.Is(err, pq.ErrSSLNotSupported) || isUnverified(err) || mysqlMisconfigured(err)
}

func isUnverified(err error) bool {
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	return unverified
}

// withRemedy adds a remedy to the error of a certificate that could not be verified.
func withRemedy(err error, remedy string) error {
	if remedy == "" || !isUnverified(err) {
		return err
	}
	return fmt.Errorf("%w; %s", err, remedy)
}
