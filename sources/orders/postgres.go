package orders

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lib/pq"
)

var postgresDialect = dialect{
	quote:       `"`,
	placeholder: func(ordinal int) string { return "$" + strconv.Itoa(ordinal) },
	urlParts:    "the user, password, database name and options such as sslmode in the URL",
	// Compiling takes longer than the look-up of an order, and floats must come with all their digits.
	prelude:     "SET LOCAL jit = off; SET LOCAL extra_float_digits = 3",
	holdsTime:   func(typeName string) bool { return strings.HasPrefix(typeName, "TIMESTAMP") || typeName == "DATE" },
	toTime:      "::timestamptz for text or to_timestamp() for Unix time",
	selected:    postgresSelected,
	unpacker:    postgresUnpacker,
	readTime:    postgresTime,
	within:      postgresWithin,
	timeless:    "%s IS NULL",
	among:       postgresAmong,
	keysAtATime: keysPerStatement,
	complaint:   postgresComplaint,
	transient: func(err error) bool {
		// A standby cancels a query that holds up its replay, or ends the whole connection.
		return pq.As(err, "40001", "40P01") != nil || errors.Is(err, driver.ErrBadConn)
	},
}

func postgresClock(c *column) clock {
	switch c.typeName {
	case "TIMESTAMPTZ":
		return absolute
	case "DATE":
		return calendar
	}
	return wall
}

// timeType is the type that a time column is read as and compared with. A date's index serves timestamps too.
func timeType(c *column) string {
	if postgresClock(c) == absolute {
		return "timestamptz"
	}
	return "timestamp"
}

func postgresWithin(c column, w *window, bind binder) string {
	span := w[postgresClock(&c)]
	if w.endless() {
		return fmt.Sprintf("%s >= %s::%s", c.name, bind(span.From), timeType(&c))
	}
	return fmt.Sprintf("%[1]s >= %[3]s::%[2]s AND %[1]s < %[4]s::%[2]s", c.name, timeType(&c), bind(span.From), bind(span.To))
}

var (
	isUUID    = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`).MatchString
	isDecimal = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`).MatchString
)

func isNumeric(key string) bool { return len(key) <= 1000 && isDecimal(key) }

// postgresKeyTypes say which keys a type can hold. One key that it cannot would fail the whole query.
var postgresKeyTypes = map[string]func(string) bool{
	"INT2": isInteger(16), "INT4": isInteger(32), "INT8": isInteger(64), "NUMERIC": isNumeric, "UUID": isUUID,
	"BPCHAR": func(string) bool { return true },
}

// isInteger accepts only the spelling that the database gives back, for 007 is not the key 7.
func isInteger(bits int) func(string) bool {
	return func(key string) bool {
		n, err := strconv.ParseInt(key, 10, bits)
		return err == nil && strconv.FormatInt(n, 10) == key
	}
}

// postgresAmong binds an array of the column's own type, which its index can search and a scan can hash.
func postgresAmong(c column, keys []string, bind binder) string {
	keyType := "text"
	if fits, ok := postgresKeyTypes[c.typeName]; ok {
		keyType, keys = c.typeName, slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !fits(key) })
	}
	if len(keys) == 0 {
		return ""
	}
	array, _ := pq.StringArray(keys).Value() // never fails
	return fmt.Sprintf("%s::%s = ANY(%s::%[2]s[])", c.name, keyType, bind(array))
}

func postgresComplaint(err error, sql string) string {
	e := pq.As(err)
	if e == nil {
		return ""
	}
	switch class := e.Code.Class(); {
	case e.Code == "42501":
		return e.Message + "; GRANT it to the database's user, who needs SELECT on every table of the query"
	case e.Code == "25006":
		return e.Message + "; write a plain SELECT that changes and locks nothing"
	case class != "42" && class != "0A" && class != "3F" && e.Position == "":
		return ""
	}
	complaint := e.Message + "; correct the query"
	if e.Hint != "" {
		complaint = e.Message + ". " + e.Hint
	}
	position, _ := strconv.Atoi(e.Position)
	characters := []rune(sql)
	// An error found in the wrapper's last line, such as an unclosed bracket, is at the end of the query.
	line := min(strings.Count(string(characters[:min(position, len(characters))]), "\n"), strings.Count(sql, "\n")-1)
	if line > 0 {
		return fmt.Sprintf("line %d: %s", line, complaint)
	}
	return complaint
}
