package orders

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"payrecon/internal/database"
	"payrecon/reconcile"
)

var _ reconcile.Directory = (*Shop)(nil)

// The buyer's columns are kept apart from the fields, so that a run never reads personal data.
const (
	emailColumn = "email"
	nameColumn  = "name"
	urlColumn   = "url"
)

// OrdersLike has the database scan the ids, since no index finds a text by its end.
func (s *Shop) OrdersLike(ctx context.Context, text string) (ids []string, err error) {
	parts := reconcile.Parts(text)
	if len(parts) == 0 {
		return nil, nil
	}
	keys := []string{orderID.String(), reference.String()}
	err = s.search(ctx, keys, func(cs namedColumns) (filters []filter) {
		for _, key := range keys {
			if cs[key].present() {
				filters = append(filters, s.like(cs[key], "%"+strings.Join(parts, "%")))
			}
		}
		return filters
	}, func(row []string) {
		if reconcile.Resembles(text, row[0]) || reconcile.Resembles(text, row[1]) {
			ids = append(ids, row[0])
		}
	})
	return ids, err
}

func (s *Shop) OrdersOf(ctx context.Context, wanted reconcile.Buyer) (ids []string, searched bool, err error) {
	name, word := emailColumn, strings.ToLower(wanted.Email)
	if word == "" {
		name = nameColumn
		word = slices.MaxFunc(append(reconcile.Parts(wanted.Name), ""), func(a, b string) int { return len(a) - len(b) })
	}
	err = s.search(ctx, []string{orderID.String(), name}, func(cs namedColumns) []filter {
		searched = cs[name].present()
		if !searched || word == "" {
			return nil
		}
		return []filter{s.like(cs[name], "%"+word+"%")}
	}, func(row []string) {
		if (reconcile.Buyer{Email: row[1], Name: row[1]}).Is(wanted) {
			ids = append(ids, row[0])
		}
	})
	return ids, searched, err
}

func (s *Shop) Buyers(ctx context.Context, orderIDs []string) (buyers []reconcile.Buyer, err error) {
	err = s.search(ctx, []string{orderID.String(), emailColumn, nameColumn, urlColumn}, func(cs namedColumns) []filter {
		if !cs[emailColumn].present() && !cs[nameColumn].present() && !cs[urlColumn].present() {
			return nil
		}
		return amongFilters(s.dialect, orderIDs, cs[orderID.String()])
	}, func(row []string) {
		buyer := reconcile.Buyer{OrderID: row[0], Email: row[1], Name: row[2], URL: row[3]}
		if !slices.Contains(buyers, buyer) {
			buyers = append(buyers, buyer)
		}
	})
	return buyers, err
}

// like lets through more rows than match, and the caller decides. Databases differ in how they
// fold the letters beyond ASCII and in what a backslash means, so those stand for anything.
func (q *query) like(c column, pattern string) (f filter) {
	pattern = strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf || r < ' ' || r == '\\' {
			return '%'
		}
		return r
	}, pattern)
	condition := "lower(" + q.asText(c) + ") LIKE " + f.binder(q.dialect)(pattern)
	f.condition = condition
	return f
}

func (q *query) asText(c column) string {
	switch {
	case !c.present():
		return "NULL"
	case q.db.Dialect == database.MySQL:
		return "CAST(" + c.name + " AS CHAR)"
	}
	return "CAST(" + c.name + " AS TEXT)"
}

// namedColumns are all that the query returns, by their names in lower case.
type namedColumns map[string]column

// search visits the wanted columns, as text, of the rows that pass the filters. An absent column is blank.
func (q *query) search(ctx context.Context, wanted []string, plan func(namedColumns) []filter, visit func(row []string)) error {
	err := q.searchOnce(ctx, wanted, plan, visit)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("search %s: %w", q.section, context.Cause(ctx))
	} else if err != nil {
		return q.explain(err)
	}
	return nil
}

func (q *query) searchOnce(ctx context.Context, wanted []string, plan func(namedColumns) []filter, visit func(row []string)) error {
	tx, err := q.db.BeginTxx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	types, err := q.columnTypes(ctx, tx)
	if err != nil {
		return err
	}
	cs := namedColumns{}
	for _, t := range types {
		cs[fold(t.Name())] = column{q.dialect.quote + t.Name() + q.dialect.quote, t.DatabaseTypeName()}
	}
	selected := make([]string, len(wanted))
	for i, name := range wanted {
		selected[i] = q.asText(cs[name])
	}
	for _, f := range plan(cs) {
		statement := wrap(q.dialect.hint+strings.Join(selected, ", "), q.statement, "WHERE "+f.condition)
		if err := eachTextRow(ctx, tx.Tx, statement, f, len(wanted), visit); err != nil {
			return err
		}
	}
	return tx.Commit()
}

func eachTextRow(ctx context.Context, tx *sql.Tx, statement string, f filter, width int, visit func(row []string)) error {
	args := make([]any, len(f.args))
	for i, arg := range f.args {
		args[i] = arg.Value
	}
	rows, err := tx.QueryContext(ctx, statement, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	values, into, row := make([]sql.NullString, width), make([]any, width), make([]string, width)
	for i := range values {
		into[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		for i, value := range values {
			row[i] = strings.TrimSpace(value.String)
		}
		visit(row)
	}
	return rows.Err()
}
