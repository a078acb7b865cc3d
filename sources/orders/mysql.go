package orders

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-sql-driver/mysql"

	"payrecon/internal/database"
)

// mysqlDialect serves MariaDB too. The session's zone is UTC.
var mysqlDialect = dialect{
	quote:       "`",
	placeholder: func(int) string { return "?" },
	urlParts:    "the user, password, database name and options such as ssl-mode in the URL",
	// Left to its estimates, MariaDB may join every order to a table of meta values before it looks for a key among them.
	prelude: "SET time_zone = '+00:00' /*M! , optimizer_use_condition_selectivity = 1 */",
	holdsTime: func(typeName string) bool {
		return slices.Contains([]string{"TIMESTAMP", "DATETIME", "DATE"}, typeName)
	},
	toTime: "CAST(... AS DATETIME) for text or FROM_UNIXTIME() for Unix time",
	// Given a subquery among its columns, MySQL would build the query's whole result before it filters.
	hint:     "/*+ MERGE(orders_query) */ ",
	selected: mysqlSelected,
	readTime: mysqlTime,
	within:   mysqlWithin,
	timeless: "%[1]s IS NULL OR %[1]s < '0001-01-01'",
	among:    mysqlAmong,
	// A longer list may exceed max_allowed_packet, or the memory in which MySQL plans the use of an index.
	keysAtATime: 5000,
	complaint:   mysqlComplaint,
	transient: func(err error) bool {
		// A deadlock, a table altered under the snapshot, a shutdown and a killed connection.
		e, ok := errors.AsType[*mysql.MySQLError](err)
		return ok && slices.Contains([]uint16{1213, 1412, 1053, 1927}, e.Number) || errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, driver.ErrBadConn)
	},
}

func mysqlSelected(c column, f field) string {
	switch {
	case f.isTime(): // 0000-00-00 is how old tables write NULL
		return fmt.Sprintf("IF(YEAR(%[1]s) > 0, %[1]s, NULL)", c.name)
	case c.typeName == "FLOAT": // which would be sent with six digits
		return c.name + " + 0e0"
	case c.typeName == "BIT":
		return c.name + " + 0"
	}
	return c.name
}

func mysqlClock(c *column) clock {
	switch c.typeName {
	case "TIMESTAMP":
		return absolute
	case "DATE":
		return calendar
	}
	return wall
}

func mysqlTime(c *column, value *database.Value) (stamp, bool) {
	t, err := time.Parse(time.DateTime[:min(len(value.Text), len(time.DateTime))], value.Text)
	return stamp{t, mysqlClock(c)}, err == nil
}

func mysqlWithin(c column, w *window, bind binder) string {
	const layout = time.DateTime + ".999999"
	span := w[mysqlClock(&c)]
	if w.endless() {
		return c.name + " >= " + bind(span.From.Format(layout))
	}
	return fmt.Sprintf("%[1]s >= %[2]s AND %[1]s < %[3]s", c.name, bind(span.From.Format(layout)), bind(span.To.Format(layout)))
}

var isWholeNumber = regexp.MustCompile(`^(0|-?[1-9]\d{0,19})$`).MatchString

// mysqlAmong undoes MySQL's idea of equality, by which 7abc is the number 7, and "é " the text "E".
func mysqlAmong(c column, keys []string, bind binder) string {
	if strings.HasSuffix(c.typeName, "INT") {
		keys = slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !isWholeNumber(key) })
		if len(keys) == 0 {
			return ""
		}
		return c.name + " IN (" + strings.Join(keys, ",") + ")"
	}
	bound := func() string {
		placeholders := make([]string, len(keys))
		for i, key := range keys {
			placeholders[i] = bind(key)
		}
		return " IN (" + strings.Join(placeholders, ",") + ")"
	}
	condition := "CAST(CONVERT(" + c.name + " USING utf8mb4) AS BINARY)" + bound()
	// The plain comparison is what an index serves. A character that the column cannot hold would fail it.
	if !slices.ContainsFunc(keys, func(key string) bool { return utf8.RuneCountInString(key) < len(key) }) {
		condition += " AND " + c.name + bound()
	}
	return condition
}

var mysqlSyntaxError = regexp.MustCompile(`(?s)near '([^\n]*?)(?:\n.*)?' at line (\d+)$`)

func mysqlComplaint(err error, sql string) string {
	e, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return ""
	}
	if parts := mysqlSyntaxError.FindStringSubmatch(e.Message); parts != nil {
		line, _ := strconv.Atoi(parts[2])
		return fmt.Sprintf("line %d: syntax error near %q; correct the query", min(line, strings.Count(sql, "\n"))-1, parts[1])
	}
	switch state := string(e.SQLState[:]); {
	case e.Number == 1142 || e.Number == 1143:
		return e.Message + "; GRANT it to the database's user, who needs SELECT on every table of the query"
	case state == "25006":
		return e.Message + "; write a plain SELECT that changes and locks nothing"
	case e.Number == 1203 || e.Number == 1226: // limits on connections, which share the state of a bad query
		return ""
	case strings.HasPrefix(state, "42") || slices.Contains([]uint16{1052, 1111, 1267, 1270, 1271}, e.Number): // an ambiguous name, a misplaced sum, mixed collations
		return e.Message + "; correct the query"
	}
	return ""
}
