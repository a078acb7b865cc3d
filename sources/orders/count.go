package orders

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"payrecon/reconcile"
)

// Count leaves a day out until it has ended if the rows have only a date, since it would otherwise go on gaining rows.
func (s *Shop) Count(ctx context.Context, created reconcile.Window) (rows int, err error) {
	w := newWindow(created, s.conventions.zone)
	w[calendar].To = w[calendar].To.Truncate(24 * time.Hour)
	plan := func(cs *columns) []filter {
		var f filter
		f.condition = s.dialect.within(cs[createdAt], w, f.binder(s.dialect))
		if !s.dialect.rough {
			f.count = &rows
		}
		return []filter{f}
	}
	err = s.read(ctx, plan, func([]filter) visitor {
		rows = 0
		// A rough condition lets other rows through, so they are counted here.
		return func(d *decoder, _ int) {
			if at, err := d.stamp(createdAt); err == nil && w.contains(at) {
				rows++
			}
		}
	})
	return rows, err
}

func (q *query) count(ctx context.Context, tx *sqlx.Tx, f filter) error {
	args := make([]any, len(f.args))
	for i, arg := range f.args {
		args[i] = arg.Value
	}
	return tx.GetContext(ctx, f.count, wrap(q.dialect.hint+"count(*)", q.statement, "WHERE "+f.condition), args...)
}
