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
)

const (
	maxAttempts  = 4
	retryPause   = 200 * time.Millisecond
	progressStep = 10_000
)

// Shop is a reconcile.Shop. It is safe for concurrent use.
type Shop struct {
	db          *database.DB
	dialect     *dialect
	statement   string
	conventions conventions
	progress    func(rows int)
}

// Open checks the settings, without any I/O. A bad one is a *sources.SettingError.
func Open(settings Settings, env Env) (*Shop, error) {
	s := &Shop{progress: env.Progress}
	if s.progress == nil {
		s.progress = func(int) {}
	}
	if settings.Database == "" {
		return nil, badSetting("database", "missing; give the shop's URL, as in postgres://USER:PASSWORD@HOST/DATABASE")
	}
	var err error
	if s.statement, err = statement(settings.Query); err != nil {
		return nil, err
	}
	if s.conventions, err = settings.conventions(env); err != nil {
		return nil, err
	}
	if s.db, err = database.OpenReadOnly(settings.Database, env.Dir); err != nil {
		return nil, badSetting("database", "%v", err)
	}
	s.dialect = dialects[s.db.Dialect]
	return s, nil
}

func (s *Shop) Close() error { return s.db.Close() }

// List also returns the rows that have no creation time. Where a column's times are less exact
// than the window, it returns every row that may be inside.
func (s *Shop) List(ctx context.Context, w reconcile.Window) (*reconcile.Orders, error) {
	return s.read(ctx, func(cs *columns) []filter {
		return []filter{windowFilter(s.dialect, cs, newWindow(w, s.conventions.zone))}
	})
}

// Lookup with no keys only checks the connection and the query.
func (s *Shop) Lookup(ctx context.Context, keys reconcile.Keys) (*reconcile.Orders, error) {
	return s.read(ctx, func(cs *columns) []filter { return keyFilters(s.dialect, cs, keys) })
}

func (s *Shop) read(ctx context.Context, plan func(*columns) []filter) (*reconcile.Orders, error) {
	for attempt := 1; ; attempt++ {
		orders, err := s.readOnce(ctx, plan)
		switch {
		case err == nil:
			return orders, nil
		case ctx.Err() != nil:
			return nil, fmt.Errorf("read orders: %w", context.Cause(ctx))
		case attempt == maxAttempts || !s.dialect.transient(err):
			return nil, s.explain(err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Duration(attempt-1) * retryPause):
		}
	}
}

// readOnce works in one transaction, which keeps one snapshot and, behind PgBouncer, one server connection.
func (s *Shop) readOnce(ctx context.Context, plan func(*columns) []filter) (*reconcile.Orders, error) {
	conn, err := s.db.Connx(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	tx, err := conn.BeginTxx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
	if err != nil {
		return nil, err
	}
	defer func() { _ = tx.Rollback() }()
	cs, err := s.describe(ctx, tx)
	if err != nil {
		return nil, err
	}

	orders, dec, first, filters := &reconcile.Orders{}, newDecoder(s.conventions, s.dialect, cs), firstFilters{}, plan(cs)
	for i, f := range filters {
		err := s.db.EachRow(ctx, conn, s.filtered(cs, f), f.args, dec.row, func() {
			if f.recheck != nil && !dec.mayBeIn(f.recheck) {
				return
			}
			if o := dec.decode(); len(filters) == 1 || !first.isRepeat(o, i) {
				if orders.Add(o); orders.Len()%progressStep == 0 {
					s.progress(progressStep)
				}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	s.progress(orders.Len() % progressStep)
	return orders, tx.Commit()
}

func (s *Shop) filtered(cs *columns, f filter) string {
	return wrap(cs.selected(s.dialect), s.statement, "WHERE "+f.condition)
}

func (s *Shop) description() string { return wrap("*", s.statement, "LIMIT 0") }

// describe runs on every read, since the shop's tables may change under a process that runs for months.
func (s *Shop) describe(ctx context.Context, tx *sqlx.Tx) (*columns, error) {
	if s.dialect.prelude != "" {
		if _, err := tx.ExecContext(ctx, s.dialect.prelude); err != nil {
			return nil, err
		}
	}
	rows, err := tx.QueryContext(ctx, s.description())
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	if rows.Next(); rows.Err() != nil {
		return nil, rows.Err()
	}
	return findColumns(types, s.dialect)
}

func (s *Shop) explain(err error) error {
	if database.Misconfigured(err) {
		return setupError("database", "%v; check %s", err, s.dialect.urlParts)
	}
	if complaint := s.dialect.complaint(err, s.description()); complaint != "" {
		return setupError("query", "%s", complaint)
	}
	if _, ok := errors.AsType[*reconcile.SetupError](err); ok {
		return err
	}
	return fmt.Errorf("read orders: %w", err)
}

func setupError(setting, format string, args ...any) error {
	return &reconcile.SetupError{Reason: "orders." + setting + ": " + fmt.Sprintf(format, args...)}
}
