package indexes

import (
	"context"
	"fmt"
	"strings"

	"github.com/jmoiron/sqlx"
	"modernc.org/sqlite"
)

// The one column of an INTEGER primary key is the row's id, and has no index of its own.
const sqliteIndexes = `
SELECT l.name FROM pragma_index_list(?1) l, pragma_index_info(l.name) i WHERE i.seqno = 0 AND i.name = ?2
  AND (NOT l.partial OR (SELECT sql FROM sqlite_schema WHERE name = l.name) LIKE '%WHERE %' || ?2 || '% IS NOT NULL')
UNION ALL SELECT 'the primary key' FROM pragma_table_info(?1) WHERE pk = 1 AND name = ?2`

type columnDescriber interface {
	ColumnInfo(query string) ([]sqlite.ColumnInfo, error)
}

func findInSQLite(ctx context.Context, conn *sqlx.Conn, tx *sqlx.Tx, s Search, into *Finding) error {
	if s.Range {
		into.Needless = "in SQLite a window always scans the table, as times may be spelt in several ways"
		return nil
	}
	var plan []struct {
		ID, Parent, Notused int
		Detail              string
	}
	if err := tx.SelectContext(ctx, &plan, "EXPLAIN QUERY PLAN "+s.SQL, s.Args...); err != nil {
		return err
	}
	var origin []sqlite.ColumnInfo
	err := conn.Raw(func(driverConn any) (err error) {
		origin, err = driverConn.(columnDescriber).ColumnInfo(s.SQL)
		return err
	})
	if err != nil {
		return err
	}
	table, column := origin[0].TableName, origin[0].OriginName
	if table == "" {
		for _, step := range plan {
			if _, index, searched := strings.Cut(step.Detail, " INDEX "); searched && strings.HasSuffix(index, " (<expr>=?)") {
				into.Uses = append(into.Uses, strings.TrimSuffix(index, " (<expr>=?)"))
			}
		}
		into.Computed = len(into.Uses) == 0
		return nil
	}
	if err := tx.SelectContext(ctx, &into.Uses, sqliteIndexes+" LIMIT 1", table, column); err != nil || len(into.Uses) > 0 {
		return err
	}
	quote := func(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
	into.Create = []string{fmt.Sprintf("CREATE INDEX %s ON %s (%s);", indexName(table, column), quote(table), quote(column))}
	return nil
}
