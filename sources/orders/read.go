package orders

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"

	"payrecon/internal/database"
	"payrecon/reconcile"
	"payrecon/sources"
)

const (
	maxAttempts = 4
	retryPause  = 200 * time.Millisecond
)

// query is a user's SELECT and the database that runs it.
type query struct {
	*shape
	db          *database.DB
	dialect     *dialect
	statement   string
	conventions conventions
}

func open(settings Settings, env Env, shape *shape) (*query, error) {
	q := &query{shape: shape}
	if settings.Database == "" {
		return nil, sources.BadSetting("database", "missing; give the shop's URL, as in postgres://USER:PASSWORD@HOST/DATABASE")
	}
	var err error
	if q.conventions, err = settings.conventions(env); err != nil {
		return nil, err
	}
	if q.db, err = database.OpenReadOnly(settings.Database, env.Dir); err != nil {
		return nil, sources.BadSetting("database", "%v", err)
	}
	if q.statement, err = shape.statement(settings.Query, q.db.Dialect); err != nil {
		_ = q.Close()
		return nil, err
	}
	q.dialect = dialects[q.db.Dialect]
	return q, nil
}

func (q *query) Close() error { return q.db.Close() }

// LimitConnections makes further reads wait while this many are under way.
func (q *query) LimitConnections(most int) { q.db.SetMaxOpenConns(most) }

// visitor takes a row, and the index of the filter that found it.
type visitor func(d *decoder, filter int)

// read calls begin before each try, which starts from nothing.
func (q *query) read(ctx context.Context, plan func(*columns) []filter, begin func([]filter) visitor) error {
	for attempt := 1; ; attempt++ {
		err := q.readOnce(ctx, plan, begin)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return fmt.Errorf("read %s: %w", q.section, context.Cause(ctx))
		case attempt == maxAttempts || !q.dialect.transient(err):
			return q.explain(err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Duration(attempt-1) * retryPause):
		}
	}
}

// readOnce works in one transaction, which keeps one snapshot and, behind PgBouncer, one server connection.
func (q *query) readOnce(ctx context.Context, plan func(*columns) []filter, begin func([]filter) visitor) error {
	conn, err := q.db.Connx(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := q.db.AwaitReplay(ctx, conn, q.description()); err != nil {
		return err
	}
	tx, err := conn.BeginTxx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	cs, err := q.describe(ctx, tx)
	if err != nil {
		return err
	}

	dec, filters := newDecoder(q.conventions, q.dialect, cs), plan(cs)
	visit := begin(filters)
	for i, f := range filters {
		if f.count != nil {
			if err := q.count(ctx, tx, f); err != nil {
				return err
			}
			continue
		}
		err := database.EachRow(ctx, conn, q.filtered(cs, f), f.args, dec.sent, func() error {
			if err := dec.receive(); err != nil {
				return err
			}
			if f.recheck == nil || dec.mayBeIn(f.recheck) {
				visit(dec, i)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return tx.Commit()
}

func (q *query) filtered(cs *columns, f filter) string {
	return wrap(cs.selected(q.dialect), q.statement, "WHERE "+f.condition)
}

func (q *query) description() string { return wrap("*", q.statement, "LIMIT 0") }

// describe runs on every read, since the shop's tables may change under a process that runs for months.
func (q *query) describe(ctx context.Context, tx *sqlx.Tx) (*columns, error) {
	types, err := q.columnTypes(ctx, tx)
	if err != nil {
		return nil, err
	}
	return q.findColumns(types, q.dialect)
}

func (q *query) columnTypes(ctx context.Context, tx *sqlx.Tx) ([]*sql.ColumnType, error) {
	if q.dialect.prelude != "" {
		if _, err := tx.ExecContext(ctx, q.dialect.prelude); err != nil {
			return nil, err
		}
	}
	rows, err := tx.QueryContext(ctx, q.description())
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	rows.Next()
	return types, rows.Err()
}

func (q *query) explain(err error) error {
	if database.Misconfigured(err) {
		return q.setupError("database", "%v; check %s", err, q.dialect.urlParts)
	}
	if _, binary := errors.AsType[binaryError](err); binary {
		return q.setupError("query", "%v", err)
	}
	if complaint := q.dialect.complaint(err, q.description()); complaint != "" {
		return q.setupError("query", "%s", complaint)
	}
	if _, ok := errors.AsType[*reconcile.SetupError](err); ok {
		return err
	}
	return fmt.Errorf("read %s: %w", q.section, err)
}
