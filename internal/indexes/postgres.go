package indexes

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"
)

// node is a step of a plan.
type node struct {
	Schema, Alias, Filter string
	Table                 string `json:"Relation Name"`
	JoinFilter            string `json:"Join Filter"`
	Plans                 []node
}

func (n *node) walk(yield func(*node) bool) bool {
	return yield(n) && !slices.ContainsFunc(n.Plans, func(child node) bool { return !child.walk(yield) })
}

func findInPostgres(ctx context.Context, _ *sqlx.Conn, tx *sqlx.Tx, s Search, into *Finding) error {
	// With index scans turned off, the plan shows the whole filter on the scan of its table.
	if _, err := tx.ExecContext(ctx, "SET LOCAL enable_indexscan = off; SET LOCAL enable_indexonlyscan = off; "+
		"SET LOCAL enable_bitmapscan = off; SET LOCAL enable_partition_pruning = off; SET LOCAL jit = off; SET LOCAL DateStyle = ISO"); err != nil {
		return err
	}
	var text []byte
	if err := tx.GetContext(ctx, &text, "EXPLAIN (VERBOSE, COSTS OFF, FORMAT JSON) "+s.SQL, s.Args...); err != nil {
		return err
	}
	var plans []struct{ Plan node }
	if err := json.Unmarshal(text, &plans); err != nil || len(plans) != 1 {
		return fmt.Errorf("unreadable plan: %.100s", text)
	}
	var err error
	plans[0].Plan.walk(func(n *node) bool {
		switch expression := markedExpression(n.Filter + " " + n.JoinFilter); {
		case expression == "":
		case n.Table == "" || strings.Contains(expression, "SubPlan"):
			into.Computed = true
		default:
			err = n.findIndex(ctx, tx, s, expression, into)
		}
		return err == nil
	})
	if !into.Computed && len(into.Uses)+len(into.Create) == 0 {
		into.Needless = constantColumn
	}
	return err
}

var markedComparison = regexp.MustCompile(` (= ANY \('\{|>= ')` + markerPattern)

// markedExpression returns what a filter compares with the mark. PostgreSQL brackets every comparison.
func markedExpression(filter string) string {
	at := markedComparison.FindStringIndex(filter)
	if at == nil {
		return ""
	}
	for start, depth := at[0]-1, 0; start >= 0; start-- {
		switch filter[start] {
		case ')':
			depth++
		case '(':
			depth--
			if depth < 0 {
				return filter[start+1 : at[0]]
			}
		}
	}
	return ""
}

const postgresIndexes = `
SELECT i.indexrelid::regclass::text AS name, am.amname AS method, coalesce(pg_get_expr(i.indpred, i.indrelid), '') AS predicate,
       ARRAY(SELECT pg_get_indexdef(i.indexrelid, k, false) FROM generate_series(1, i.indnkeyatts) k ORDER BY k) AS keys
FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid JOIN pg_am am ON am.oid = c.relam
WHERE i.indrelid = $1::regclass AND i.indisvalid ORDER BY i.indnkeyatts, 1`

// The index of such a column also serves its cast to text, which changes no byte.
const postgresTextColumns = `
SELECT quote_ident(a.attname) FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
WHERE a.attrelid = $1::regclass AND a.attnum > 0
  AND coalesce(nullif(t.typbasetype, 0), t.oid) IN ('text'::regtype, 'varchar'::regtype, 'bpchar'::regtype)`

type postgresIndex struct {
	Name, Method, Predicate string
	Keys                    pq.StringArray
}

var plainColumn = regexp.MustCompile(`^(\w+|"[^"]+")$`)

func (n *node) findIndex(ctx context.Context, tx *sqlx.Tx, s Search, expression string, into *Finding) error {
	var table string
	var existing []postgresIndex
	var textColumns []string
	if err := tx.GetContext(ctx, &table, "SELECT format('%I.%I', $1::text, $2::text)::regclass::text", n.Schema, n.Table); err != nil {
		return err
	}
	if err := tx.SelectContext(ctx, &existing, postgresIndexes, table); err != nil {
		return err
	}
	if err := tx.SelectContext(ctx, &textColumns, postgresTextColumns, table); err != nil {
		return err
	}
	qualifier := regexp.MustCompile(`(\b` + regexp.QuoteMeta(n.Alias) + `|` + regexp.QuoteMeta(pq.QuoteIdentifier(n.Alias)) + `)\.`)
	var casts []string
	for _, column := range textColumns {
		casts = append(casts, "("+column+")::text", column, "("+column+")::bpchar", column)
	}
	uncast := strings.NewReplacer(casts...)
	// plain writes an expression the same way, whether it comes from a plan or from the catalog.
	plain := func(text string) string {
		return strings.NewReplacer("(", "", ")", "").Replace(uncast.Replace(qualifier.ReplaceAllString(text, "")))
	}
	for _, index := range existing {
		if index.serves(s, plain(expression), plain(n.Filter), plain) {
			into.Uses = append(into.Uses, index.Name)
			return nil
		}
	}
	key := qualifier.ReplaceAllString(expression, "")
	if column := uncast.Replace(key); plainColumn.MatchString(column) {
		key = column
	} else {
		key, into.Expression = "("+key+")", true
	}
	into.Create = append(into.Create, fmt.Sprintf("CREATE INDEX CONCURRENTLY ON %s (%s);", table, key))
	return nil
}

// serves allows a partial index, and keys before the wanted one, where the query's own conditions fix them.
func (i *postgresIndex) serves(s Search, expression, filter string, plain func(string) string) bool {
	if i.Method != "btree" && i.Method != map[bool]string{true: "brin", false: "hash"}[s.Range] {
		return false
	}
	conditions := strings.Split(filter, " AND ")
	for part := range strings.SplitSeq(plain(i.Predicate), " AND ") {
		// A window also asks for rows without a creation time.
		if implied := part == expression+" IS NOT NULL" && s.Column != "created_at"; part != "" && !implied && !slices.Contains(conditions, part) {
			return false
		}
	}
	for _, key := range i.Keys {
		if plain(key) == expression {
			return true
		}
		if !slices.ContainsFunc(conditions, func(c string) bool { return strings.HasPrefix(c, plain(key)+" = ") }) {
			break
		}
	}
	return false
}
