package simulator

import (
	"context"
	"database/sql/driver"
	"errors"
	"slices"
)

// storeConnector connects a process to the store. Without a process nothing disturbs it.
type storeConnector struct {
	*storeServer
	p *process
}

func (l storeConnector) Connect(context.Context) (driver.Conn, error) {
	return &session{storeConnector: l}, nil
}
func (l storeConnector) Driver() driver.Driver { return l.driver }

func (l storeConnector) reach(s step) error {
	if l.p == nil {
		return nil
	}
	return l.p.reach(s)
}

// session is a driver.Conn, and the driver.Tx of its transaction.
type session struct {
	storeConnector
	inTransaction, readOnly bool
	// committed is the step that follows the commit.
	committed step
}

func (s *session) BeginTx(_ context.Context, options driver.TxOptions) (driver.Tx, error) {
	if err := s.reach(beforeStore); err != nil {
		return nil, err
	}
	s.turn <- struct{}{}
	s.inTransaction = true
	s.readOnly = options.ReadOnly
	s.committed = afterCommit
	must(s.exec(s.begin(options.ReadOnly), nil))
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

func (s sessionStatement) QueryContext(_ context.Context, args []driver.NamedValue) (driver.Rows, error) {
	giveBack := s.session.borrow()
	rows, err := s.session.query(s.query, args)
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
