package simulator

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"
	"modernc.org/sqlite"

	"payrecon/internal/database"
	"payrecon/internal/store"
)

// storeServer is a SQLite database in memory. Like PgBouncer it lends one connection to a transaction at a time,
// since waiting on SQLite's own locks would stop the virtual clock.
type storeServer struct {
	conn     sqliteConn
	turn     chan struct{}
	prepared map[string]sqliteStatement
}

type sqliteConn interface {
	driver.Conn
	driver.ExecerContext
}

type sqliteStatement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

func newStoreServer() *storeServer {
	conn := must((&sqlite.Driver{}).Open(":memory:"))
	return &storeServer{conn.(sqliteConn), make(chan struct{}, 1), map[string]sqliteStatement{}}
}

func (s *storeServer) open(p *process) *store.Store {
	db := &database.DB{DB: sqlx.NewDb(sql.OpenDB(storeLine{s, p}), "sqlite"), Dialect: database.SQLite}
	return store.New(db, "default", slog.New(slog.DiscardHandler))
}

func (s *storeServer) close() {
	for _, statement := range s.prepared {
		check(statement.Close())
	}
	check(s.conn.Close())
}

// sqliteClock is how the store asks the time, which has to be the virtual one for leases to expire.
const sqliteClock = "unixepoch('subsec')"

// statement parses each query once, which is otherwise much of a life's cost.
func (s *storeServer) statement(query string) (sqliteStatement, error) {
	query = strings.ReplaceAll(query, sqliteClock, fmt.Sprintf("%.3f", float64(time.Now().UnixMilli())/1000))
	if s.prepared[query] == nil {
		statement, err := s.conn.Prepare(query)
		if err != nil {
			return nil, err
		}
		s.prepared[query] = statement.(sqliteStatement)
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

// storeLine connects a process to the store. Without a process nothing disturbs it.
type storeLine struct {
	*storeServer
	p *process
}

func (l storeLine) Connect(context.Context) (driver.Conn, error) { return &session{storeLine: l}, nil }
func (storeLine) Driver() driver.Driver                          { return &sqlite.Driver{} }

func (l storeLine) reach(s step) error {
	if l.p == nil {
		return nil
	}
	return l.p.reach(s)
}

// session is a driver.Conn, and the driver.Tx of its transaction.
type session struct {
	storeLine
	inTransaction, readOnly bool
	// committed is the step that follows the commit.
	committed step
}

func (s *session) BeginTx(_ context.Context, options driver.TxOptions) (driver.Tx, error) {
	if err := s.reach(beforeStore); err != nil {
		return nil, err
	}
	s.turn <- struct{}{}
	s.inTransaction, s.readOnly, s.committed = true, options.ReadOnly, afterCommit
	must(s.exec("BEGIN", nil))
	return s, nil
}

func (s *session) Commit() error {
	if s.readOnly {
		return s.end("COMMIT")
	}
	if err := s.reach(beforeCommit); err != nil {
		return errors.Join(err, s.Rollback())
	}
	return errors.Join(s.end("COMMIT"), s.reach(s.committed))
}

func (s *session) Rollback() error { return s.end("ROLLBACK") }

func (s *session) end(how string) error {
	_, err := s.exec(how, nil)
	s.inTransaction = false
	<-s.turn
	return err
}

func (s *session) Begin() (driver.Tx, error) {
	return s.BeginTx(context.Background(), driver.TxOptions{})
}
func (s *session) Close() error { return nil }

func (s *session) Prepare(query string) (driver.Stmt, error) {
	return sessionStatement{session: s, query: query}, nil
}

type sessionStatement struct {
	driver.Stmt // database/sql prefers the methods below
	session     *session
	query       string
}

func (sessionStatement) Close() error  { return nil }
func (sessionStatement) NumInput() int { return -1 }

func (s sessionStatement) ExecContext(_ context.Context, args []driver.NamedValue) (driver.Result, error) {
	defer s.session.borrow()()
	if slices.ContainsFunc(args, func(arg driver.NamedValue) bool { return arg.Value == "attempted" }) {
		s.session.committed = afterAttempt
	}
	return s.session.exec(s.query, args)
}

func (s sessionStatement) QueryContext(_ context.Context, args []driver.NamedValue) (rows driver.Rows, err error) {
	giveBack := s.session.borrow()
	statement, err := s.session.statement(s.query)
	if err == nil {
		rows, err = statement.QueryContext(context.Background(), args)
	}
	if err != nil {
		giveBack()
		return nil, err
	}
	return borrowedRows{rows, giveBack}, nil
}

// borrow takes the connection for a statement outside a transaction.
func (s *session) borrow() (giveBack func()) {
	if s.inTransaction {
		return func() {}
	}
	s.turn <- struct{}{}
	return func() { <-s.turn }
}

type borrowedRows struct {
	driver.Rows
	giveBack func()
}

func (r borrowedRows) Close() error {
	defer r.giveBack()
	return r.Rows.Close()
}
