package simulator

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"
	"modernc.org/sqlite"

	"payrecon/internal/database"
	"payrecon/internal/store"
)

// storeServer is the store's database. Like PgBouncer it lends one connection to a transaction at a time,
// since waiting on the database's own locks would stop the virtual clock.
type storeServer struct {
	dialect  database.Dialect
	driver   driver.Driver
	conn     connection
	turn     chan struct{}
	prepared map[string]statement
}

type connection interface {
	driver.Conn
	driver.ExecerContext
	driver.QueryerContext
}

type statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// newStoreServer is a SQLite in memory, unless it is given a PostgreSQL.
func newStoreServer(postgresURL string) *storeServer {
	s := &storeServer{dialect: database.SQLite, driver: &sqlite.Driver{}, turn: make(chan struct{}, 1), prepared: map[string]statement{}}
	source := ":memory:"
	if postgresURL != "" {
		s.dialect = database.Postgres
		s.driver = pq.Driver{}
		source = postgresURL
	}
	s.conn = must(s.driver.Open(source)).(connection)
	return s
}

func (s *storeServer) open(p *process) *store.Store {
	db := &database.DB{DB: sqlx.NewDb(sql.OpenDB(storeConnector{s, p}), string(s.dialect)), Dialect: s.dialect}
	return store.New(db, "default", slog.New(slog.DiscardHandler))
}

func (s *storeServer) close() {
	for _, statement := range s.prepared {
		check(statement.Close())
	}
	check(s.conn.Close())
}

func (s *storeServer) begin(readOnly bool) string {
	if readOnly && s.dialect == database.Postgres {
		return "BEGIN READ ONLY"
	}
	return "BEGIN"
}

// onVirtualClock replaces the store's ways to ask the time, so that leases expire.
func onVirtualClock(query string) string {
	now := fmt.Sprintf("%.3f", float64(time.Now().UnixMilli())/1000)
	return strings.ReplaceAll(strings.ReplaceAll(query, "unixepoch('subsec')", now), "clock_timestamp()", "to_timestamp("+now+")")
}

// statement has SQLite parse each query once, which is otherwise much of a simulation's cost.
func (s *storeServer) statement(query string) (statement, error) {
	query = onVirtualClock(query)
	if s.dialect == database.Postgres {
		return unprepared{conn: s.conn, query: query}, nil
	}
	if s.prepared[query] == nil {
		prepared, err := s.conn.Prepare(query)
		if err != nil {
			return nil, err
		}
		s.prepared[query] = prepared.(statement)
	}
	return s.prepared[query], nil
}

func (s *storeServer) exec(query string, args []driver.NamedValue) (driver.Result, error) {
	statement, err := s.statement(query)
	if err != nil {
		return nil, err
	}
	return statement.ExecContext(context.Background(), args)
}

func (s *storeServer) query(query string, args []driver.NamedValue) (driver.Rows, error) {
	statement, err := s.statement(query)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(context.Background(), args)
}

// unprepared reaches PostgreSQL as the store's own statements do.
type unprepared struct {
	driver.Stmt
	conn  connection
	query string
}

func (u unprepared) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return u.conn.ExecContext(ctx, u.query, args)
}

func (u unprepared) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return u.conn.QueryContext(ctx, u.query, args)
}
