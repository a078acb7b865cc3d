package orders

import (
	"context"
	"time"

	"payrecon/internal/indexes"
	"payrecon/reconcile"
)

// Columns checks the connection and the query, reads no row, and returns the fields that the query has.
func (q *query) Columns(ctx context.Context) (names []string, err error) {
	cs, err := q.columns(ctx)
	if err != nil {
		return nil, err
	}
	for f, c := range cs {
		if c.present() {
			names = append(names, field(f).String())
		}
	}
	return names, nil
}

func (q *query) columns(ctx context.Context) (found *columns, err error) {
	err = q.read(ctx, func(cs *columns) []filter {
		found = cs
		return nil
	}, func([]filter) visitor { return nil })
	return found, err
}

// Indexes says, for each column that reads filter by, whether an index can serve the filter. It only has the reads planned.
func (q *query) Indexes(ctx context.Context) ([]indexes.Finding, error) {
	cs, err := q.columns(ctx)
	if err != nil {
		return nil, err
	}
	var searches []indexes.Search
	for _, f := range []field{createdAt, updatedAt, orderID, reference, paymentID, subscriptionID} {
		c := cs[f]
		// Only orders are read by a window.
		if !c.present() || f.isTime() && q.shape != &orderShape {
			continue
		}
		var where filter
		if f.isTime() {
			w := newWindow(reconcile.Window{From: indexes.MarkTime, To: indexes.MarkTime.Add(time.Hour)}, time.UTC)
			where.condition = q.dialect.within(c, w, where.binder(q.dialect))
		} else {
			where.condition = q.dialect.among(c, indexes.MarkKeys, where.binder(q.dialect))
		}
		search := indexes.Search{Column: f.String(), Range: f.isTime(), SQL: wrap(q.dialect.hint+c.name, q.statement, "WHERE "+where.condition)}
		for _, arg := range where.args {
			search.Args = append(search.Args, arg.Value)
		}
		searches = append(searches, search)
	}
	return indexes.Find(ctx, q.db, searches)
}
