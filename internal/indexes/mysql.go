package indexes

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"
)

// markedColumn is a table's own column in a comparison with the mark: its database, its table's alias and its name.
var markedColumn = regexp.MustCompile("`([^`]+)`\\.`([^`]+)`\\.`([^`]+)` (?:in \\(|>= )(?:<cache>\\(|TIMESTAMP|DATE)?'?" + markerPattern)

var anyMarker = regexp.MustCompile(markerPattern)

func findInMySQL(ctx context.Context, _ *sqlx.Conn, tx *sqlx.Tx, s Search, into *Finding) error {
	rewritten, err := rewrittenQuery(ctx, tx, s)
	if err != nil {
		return err
	}
	for _, found := range markedColumn.FindAllStringSubmatch(rewritten, -1) {
		schema, alias, column := found[1], found[2], found[3]
		table := alias
		if named := regexp.MustCompile("`" + regexp.QuoteMeta(schema) + "`\\.`([^`]+)` `" + regexp.QuoteMeta(alias) + "`").FindStringSubmatch(rewritten); named != nil {
			table = named[1]
		}
		isFixed := func(key string) bool {
			return regexp.MustCompile(regexp.QuoteMeta("`"+alias+"`.`"+key+"` ") + `(= |in \()['\d]`).MatchString(rewritten)
		}
		if err := findMySQLIndex(ctx, tx, [3]string{schema, table, column}, isFixed, into); err != nil {
			return err
		}
	}
	switch {
	case len(into.Uses)+len(into.Create) > 0:
	case anyMarker.MatchString(rewritten) && !strings.Contains(rewritten, "NULL in ("):
		into.Computed = true
	default:
		into.Needless = constantColumn
	}
	return nil
}

// rewrittenQuery is the search with its views and subqueries merged, which EXPLAIN leaves as a note.
func rewrittenQuery(ctx context.Context, tx *sqlx.Tx, s Search) (string, error) {
	// MariaDB needs the first comment, which MySQL skips. The second overrules a newer MySQL's default format.
	if _, err := tx.ExecContext(ctx, "EXPLAIN /*M! EXTENDED */ /*!80300 FORMAT=TRADITIONAL */ "+s.SQL, s.Args...); err != nil {
		return "", err
	}
	var notes []struct {
		Level   string `db:"Level"`
		Code    int    `db:"Code"`
		Message string `db:"Message"`
	}
	if err := tx.SelectContext(ctx, &notes, "SHOW WARNINGS"); err != nil {
		return "", err
	}
	const rewriting = 1003
	for _, note := range notes {
		if note.Code == rewriting {
			return note.Message, nil
		}
	}
	return "", errors.New("the server does not show the rewritten query, as when the user lacks SHOW VIEW")
}

const (
	mysqlIndexes = `SELECT index_name AS name, coalesce(column_name, '') AS field FROM information_schema.statistics
		WHERE table_schema = ? AND table_name = ? AND index_type IN ('BTREE', 'HASH') ORDER BY index_name, seq_in_index`
	mysqlLength = `SELECT coalesce(character_maximum_length, 0) FROM information_schema.columns WHERE table_schema = ? AND table_name = ? AND column_name = ?`
	// The most characters that every row format can index.
	mysqlPrefix = 191
)

func findMySQLIndex(ctx context.Context, tx *sqlx.Tx, place [3]string, isFixed func(column string) bool, into *Finding) error {
	schema, table, column := place[0], place[1], place[2]
	var keys []struct{ Name, Field string }
	if err := tx.SelectContext(ctx, &keys, mysqlIndexes, schema, table); err != nil {
		return err
	}
	var useless []string
	for _, key := range keys {
		if strings.EqualFold(key.Field, column) && !slices.Contains(useless, key.Name) {
			into.Uses = append(into.Uses, key.Name)
			return nil
		} else if !isFixed(key.Field) {
			useless = append(useless, key.Name)
		}
	}
	var length int64
	if err := tx.GetContext(ctx, &length, mysqlLength, schema, table, column); err != nil {
		return err
	}
	key := "`" + column + "`"
	if length > mysqlPrefix {
		key += fmt.Sprintf("(%d)", mysqlPrefix)
	}
	into.Create = append(into.Create, fmt.Sprintf("CREATE INDEX %s ON `%s` (%s);", indexName(table, column), table, key))
	return nil
}
