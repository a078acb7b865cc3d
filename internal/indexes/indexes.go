// Package indexes tells whether an index can serve a filter on a user's query, and writes the one that would. A planner scans a small
// table whatever indexes it has. So the plan is used only to find the table and column that the filter applies to, and the indexes are
// then read from the catalog.
package indexes

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"payrecon/internal/database"
)

// A search filters by these marker values, so that its filter can be recognized in a plan. The time is valid for MySQL's TIMESTAMP, two
// keys for any number column, and one for a UUID.
var (
	MarkTime = time.Date(2037, 6, 15, 0, 0, 0, 0, time.UTC)
	MarkKeys = []string{"2946", "29460", "29460000-0000-4000-8000-000000000000"}
)

// markerPattern matches the start of those values, in any time zone.
const markerPattern = `(?:2946|2037-06-1)`

// Search is a statement that selects one column and filters by it alone.
type Search struct {
	Column string
	Range  bool // filters by a range of times, not by a list of keys
	SQL    string
	Args   []any
}

// Finding is about one search. A union or a partitioned table needs several indexes.
type Finding struct {
	Column string
	Uses   []string // the indexes that serve it
	Create []string // the statements that make those it lacks
	// Expression is set when a missing index is on an expression. The database accepts that only if the expression is immutable.
	Expression bool
	// Computed is set when the filter reaches no table, as on an aggregate.
	Computed bool
	// Needless, if set, is why no index is called for.
	Needless string
}

const constantColumn = "the query gives it a constant, or can return no row"

type finder func(ctx context.Context, conn *sqlx.Conn, tx *sqlx.Tx, s Search, into *Finding) error

var finders = map[database.Dialect]finder{database.Postgres: findInPostgres, database.MySQL: findInMySQL, database.SQLite: findInSQLite}

// Find runs none of the searches.
func Find(ctx context.Context, db *database.DB, searches []Search) ([]Finding, error) {
	conn, err := db.Connx(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	tx, err := conn.BeginTxx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	defer func() { _ = tx.Rollback() }()
	findings := make([]Finding, len(searches))
	for i, s := range searches {
		f := &findings[i]
		f.Column = s.Column
		if err := finders[db.Dialect](ctx, conn, tx, s, f); err != nil {
			return nil, fmt.Errorf("plan the search by %s: %w", s.Column, err)
		}
		f.Uses = slices.Compact(f.Uses)
		f.Create = slices.Compact(f.Create)
	}
	return findings, nil
}

var notInName = regexp.MustCompile(`\W+`)

// indexName fits the 64 characters that MySQL allows.
func indexName(table, column string) string {
	name := notInName.ReplaceAllString(strings.ToLower(table+"_"+column), "_")
	return fmt.Sprintf("payrecon_%.55s", name)
}
