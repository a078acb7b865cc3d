package setup

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"payrecon/internal/database"
)

const (
	sampleRows = 5000
	// A view, or a table that is locked, may take any time to give its first rows.
	statementTimeout = 15 * time.Second
)

// dialect is how a database describes itself.
type dialect struct {
	// catalog gives, for each column that the user may read: its schema (blank if the name alone will do),
	// table, name and type, and 1 if it is in the primary key.
	catalog  string
	quote    string
	asText   string // formats an expression
	fromUnix string // formats an expression
}

var dialects = map[database.Dialect]dialect{
	database.Postgres: {`SELECT CASE WHEN pg_table_is_visible(c.oid) THEN '' ELSE n.nspname END, c.relname, a.attname,
			format_type(CASE WHEN t.typtype = 'd' THEN t.typbasetype ELSE t.oid END, NULL) || CASE WHEN t.typtype = 'e' THEN ' enum' ELSE '' END,
			(SELECT count(*) FROM pg_constraint k WHERE k.conrelid = c.oid AND k.contype = 'p' AND a.attnum = ANY (k.conkey))
		FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_attribute a ON a.attrelid = c.oid JOIN pg_type t ON t.oid = a.atttypid
		WHERE c.relkind IN ('r', 'p', 'v', 'm') AND NOT c.relispartition AND a.attnum > 0 AND NOT a.attisdropped
			AND n.nspname !~ '^(pg_|information_schema$)' AND has_schema_privilege(n.oid, 'USAGE') AND has_column_privilege(c.oid, a.attnum, 'SELECT')
		ORDER BY 1, 2, a.attnum`, `"`, "left(%s::text, 200)", "to_timestamp(%s)"},
	database.MySQL: {`SELECT '', table_name, column_name, data_type, column_key = 'PRI' FROM information_schema.columns
		WHERE table_schema = DATABASE() ORDER BY CAST(table_name AS BINARY), ordinal_position`, "`", "LEFT(%s, 200)", "FROM_UNIXTIME(%s)"},
	database.SQLite: {`SELECT '', t.name, c.name, c.type, c.pk > 0 FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' ORDER BY t.name, c.cid`, `"`, "substr(%s, 1, 200)", "%s"},
}

// kind is what a column's type can hold.
type kind int

const (
	other kind = iota
	text
	enum
	flag
	integer
	fraction
	timeWithZone
	timeWithoutZone
)

var kinds = []struct {
	kind     kind
	typeName *regexp.Regexp
}{
	{other, regexp.MustCompile(`\[\]$`)},
	{enum, regexp.MustCompile(`enum$`)},
	{text, regexp.MustCompile(`char|text|^uuid$|^$`)},
	{flag, regexp.MustCompile(`^bool`)},
	{integer, regexp.MustCompile(`^(tiny|small|medium|big)?int(eger)?$`)},
	{fraction, regexp.MustCompile(`^(numeric|decimal|float|double|real|money)`)},
	{timeWithZone, regexp.MustCompile(`^timestamp( with time zone)?$`)},
	{timeWithoutZone, regexp.MustCompile(`^(timestamp|date)`)},
}

func kindOf(typeName string) kind {
	for _, k := range kinds {
		if k.typeName.MatchString(strings.ToLower(typeName)) {
			return k.kind
		}
	}
	return other
}

type column struct {
	name    string
	kind    kind
	primary bool
}

type table struct {
	schema, name string
	columns      []column
}

func (t *table) String() string {
	if t.schema == "" {
		return t.name
	}
	return t.schema + "." + t.name
}

func (t *table) has(name string) bool {
	return slices.ContainsFunc(t.columns, func(c column) bool { return c.name == name })
}

// key returns the primary key, if that is one column.
func (t *table) key() (column, bool) {
	keys := slices.DeleteFunc(slices.Clone(t.columns), func(c column) bool { return !c.primary })
	if len(keys) != 1 {
		return column{}, false
	}
	return keys[0], true
}

type schema struct {
	db *database.DB
	dialect
	tables []*table
}

func readSchema(ctx context.Context, db *database.DB) (*schema, error) {
	s := &schema{db: db, dialect: dialects[db.Dialect]}
	rows, err := s.rows(ctx, s.catalog)
	if err != nil {
		return nil, fmt.Errorf("list the tables: %w", err)
	}
	last := &table{}
	for _, row := range rows {
		if row[0].String != last.schema || row[1].String != last.name {
			last = &table{schema: row[0].String, name: row[1].String}
			s.tables = append(s.tables, last)
		}
		last.columns = append(last.columns, column{row[2].String, kindOf(row[3].String), row[4].String == "1"})
	}
	return s, nil
}

func (s *schema) quoted(name string) string {
	return s.quote + strings.ReplaceAll(name, s.quote, s.quote+s.quote) + s.quote
}

func (s *schema) from(t *table) string {
	if t.schema == "" {
		return s.quoted(t.name)
	}
	return s.quoted(t.schema) + "." + s.quoted(t.name)
}

// rows runs a query in a read-only transaction of its own, so that its failure spoils no other.
func (s *schema) rows(ctx context.Context, query string) (all [][]sql.NullString, err error) {
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	tx, err := s.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	defer func() { _ = tx.Rollback() }()
	rows, err := tx.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	for err == nil && rows.Next() {
		row, targets := make([]sql.NullString, len(names)), make([]any, len(names))
		for i := range row {
			targets[i] = &row[i]
		}
		all = append(all, row)
		err = rows.Scan(targets...)
	}
	if err != nil {
		return nil, err
	}
	return all, rows.Err()
}

// sample returns the values of some columns in the rows with the highest keys, which an index finds at once. It leaves out NULL.
func (s *schema) sample(ctx context.Context, t *table, columns []column) (map[string][]string, error) {
	if len(columns) == 0 {
		return nil, nil
	}
	var selected []string
	for _, c := range columns {
		selected = append(selected, fmt.Sprintf(s.asText, "t."+s.quoted(c.name)))
	}
	order := ""
	if key, ok := t.key(); ok {
		order = " ORDER BY t." + s.quoted(key.name) + " DESC"
	}
	rows, err := s.rows(ctx, fmt.Sprintf("SELECT %s FROM %s t%s LIMIT %d", strings.Join(selected, ", "), s.from(t), order, sampleRows))
	if err != nil {
		return nil, fmt.Errorf("read some rows of %q: %w", t, err)
	}
	values := map[string][]string{}
	for _, row := range rows {
		for i, value := range row {
			if value.Valid {
				values[columns[i].name] = append(values[columns[i].name], value.String)
			}
		}
	}
	return values, nil
}
