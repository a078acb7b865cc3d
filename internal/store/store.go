// Package store keeps cases, checkpoints and the outbox in SQLite or PostgreSQL, with one set of queries.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/jmoiron/sqlx"

	"payrecon/internal/database"
	"payrecon/internal/secret"
)

// dialect is all that differs between the two databases.
type dialect struct {
	// now is the database's clock, so that pods whose clocks differ agree on when a lease ends.
	now string
	// beginWrite keeps a frozen process from holding row locks for ever.
	beginWrite string
	// lockSchema makes processes that start together migrate one after the other.
	lockSchema string
	// lockCases makes a run and people change a shop's cases one after the other.
	lockCases string
	// repeatableRead makes the queries of a transaction see one state of the store, as they always do in SQLite.
	repeatableRead string
	// noParallelScan keeps a query to one process, which for a scan of one index is faster than starting more.
	noParallelScan string
	findTable      string
	serial         string
}

var dialects = map[database.Dialect]dialect{
	database.Postgres: {
		now:            "CAST(extract(epoch FROM clock_timestamp()) * 1000000 AS BIGINT)",
		beginWrite:     "SET LOCAL idle_in_transaction_session_timeout = '30s'",
		lockSchema:     "SELECT pg_advisory_xact_lock(7061797265636)",
		lockCases:      "SELECT pg_advisory_xact_lock(?)",
		repeatableRead: "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
		noParallelScan: "SET LOCAL max_parallel_workers_per_gather = 0",
		findTable:      "SELECT count(to_regclass(?))",
		serial:         "BIGSERIAL",
	},
	database.SQLite: {
		now:       "CAST(unixepoch('subsec') * 1000000 AS BIGINT)",
		findTable: "SELECT count(*) FROM sqlite_schema WHERE name = ?",
		serial:    "INTEGER",
	},
}

// Writers take the lock at once, and readers never wait for them. A commit is synced to disk, because a fix is sent only after its attempt
// is committed. The journal mode fixes the page size, so it is set after the pragmas. Deleted data are overwritten, since they may be a
// buyer's personal data.
const sqliteOptions = "?_txlock=immediate&_pragma=busy_timeout(" + sqliteBusyMillis + ")&_pragma=page_size(16384)" +
	"&_journal_mode=WAL&_pragma=synchronous(FULL)&_pragma=secure_delete(ON)"

const sqliteBusyMillis = "60000"

// Store is one shop's part of the database. It is safe for concurrent use.
type Store struct {
	db *database.DB
	// autocommit is for a statement that is a transaction by itself.
	autocommit *sql.DB
	dialect
	// file is blank unless the store is a SQLite file.
	file string
	shop string
	log  *slog.Logger
	// events is nil unless changes of cases are recorded as events.
	events *Events

	background sync.WaitGroup
}

// Open does not connect. Call Migrate before anything else.
func Open(location secret.Value, shop string, log *slog.Logger) (*Store, error) {
	s, err := open(location, sqliteOptions, shop, log)
	if path, isFile := strings.CutPrefix(string(location), "sqlite:"); isFile && err == nil {
		s.file = path
	}
	return s, err
}

// OpenWithoutCreating is Open for a command that stores nothing. An empty store in memory stands in for a SQLite file that
// the first run has yet to create: it would belong to this user, and the job's own could not write to it.
func OpenWithoutCreating(location secret.Value, shop string, log *slog.Logger) (*Store, error) {
	if path, isFile := strings.CutPrefix(string(location), "sqlite:"); isFile && absent(path) && !absent(filepath.Dir(path)) {
		return open(location, sqliteOptions+"&vfs=memdb", shop, log)
	}
	return Open(location, shop, log)
}

func absent(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func open(location, options secret.Value, shop string, log *slog.Logger) (*Store, error) {
	if strings.HasPrefix(string(location), "sqlite:") {
		location += options
	}
	db, err := database.Open(location, "")
	if err != nil {
		return nil, err
	}
	s := New(db, shop, log)
	if db.Dialect == database.Postgres {
		if s.autocommit, err = database.OpenOneTrip(location); err != nil {
			return nil, errors.Join(err, db.Close())
		}
	}
	return s, nil
}

// New is Open for a pool that the caller has made. The store closes it.
func New(db *database.DB, shop string, log *slog.Logger) *Store {
	return &Store{db: db, autocommit: db.DB.DB, dialect: dialects[db.Dialect], shop: shop, log: log}
}

func (s *Store) Close() error {
	s.background.Wait()
	return errors.Join(s.db.Close(), s.autocommit.Close())
}

// tx is a transaction whose queries are written with ? for parameters. Reads use one too: outside
// of one, PgBouncer may hand a statement's two halves to different servers.
type tx struct {
	*sqlx.Tx
	ctx     context.Context
	dialect database.Dialect
}

func (s *Store) transact(ctx context.Context, doing string, readOnly bool, work func(tx) error) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("store: %s: %w", doing, err)
		}
	}()
	inner, err := s.db.BeginTxx(ctx, &sql.TxOptions{ReadOnly: readOnly})
	if err != nil {
		return err
	}
	defer inner.Rollback() //nolint:errcheck // it does nothing after a commit, and otherwise the first error is the one to tell
	t := tx{inner, ctx, s.db.Dialect}
	if !readOnly && s.beginWrite != "" {
		if err := t.exec(s.beginWrite); err != nil {
			return err
		}
	}
	if err := work(t); err != nil {
		return err
	}
	return inner.Commit()
}

func (s *Store) read(ctx context.Context, doing string, work func(tx) error) error {
	return s.transact(ctx, doing, true, work)
}

// readAfter is read with a statement of the dialect first, if it has one.
func (s *Store) readAfter(ctx context.Context, setting, doing string, work func(tx) error) error {
	return s.read(ctx, doing, func(t tx) error {
		if setting != "" {
			if err := t.exec(setting); err != nil {
				return err
			}
		}
		return work(t)
	})
}

func (t tx) exec(query string, args ...any) error {
	_, err := t.execCount(query, args...)
	return err
}

func (t tx) execCount(query string, args ...any) (rows int64, err error) {
	result, err := t.ExecContext(t.ctx, t.Rebind(query), args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (t tx) get(into any, query string, args ...any) error {
	return t.GetContext(t.ctx, into, t.Rebind(query), args...)
}

func (t tx) all(into any, query string, args ...any) error {
	return t.SelectContext(t.ctx, into, t.Rebind(query), args...)
}

func placeholders(n int) string { return strings.Repeat(",?", n)[1:] }

func micros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

func fromMicros(n int64) time.Time {
	if n == 0 {
		return time.Time{}
	}
	return time.UnixMicro(n).UTC()
}

// storable replaces what PostgreSQL refuses in text, which an id from a file may hold.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}
