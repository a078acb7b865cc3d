package orders

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"payrecon/internal/database"
)

// In SQLite each value has its own type, whatever its column declares.
var sqliteDialect = dialect{
	quote:       `"`,
	placeholder: func(ordinal int) string { return "?" + strconv.Itoa(ordinal) },
	urlParts:    "that the path, from the configuration's folder, leads to a SQLite file",
	holdsTime:   func(string) bool { return true },
	// The plus hides the declared type, for which the driver would read a zoneless time as UTC.
	selected:    func(c column, _ field) string { return "+" + c.name },
	readTime:    sqliteTime,
	within:      sqliteWithin,
	rough:       true,
	timeless:    "%s IS NULL",
	among:       sqliteAmong,
	keysAtATime: keysPerStatement,
	complaint: func(err error, _ string) string {
		if e, ok := errors.AsType[*sqlite.Error](err); ok && e.Code() == sqlite3.SQLITE_ERROR {
			return e.Error() + "; correct the query"
		}
		return ""
	},
	transient: func(error) bool { return false },
}

// Parsing allows a fraction after the seconds of any layout.
var sqliteLayouts = []struct {
	layout string
	clock  clock
}{
	{"2006-01-02 15:04:05Z07:00", absolute},
	{time.DateTime, wall},
	{"2006-01-02 15:04:05 -0700 MST", absolute}, // as Go programs write it
	{"2006-01-02 15:04", wall},
	{time.DateOnly, calendar},
}

func sqliteTime(_ *column, value *database.Value) (stamp, bool) {
	switch value.Kind {
	case database.Integer:
		return stamp{time.Unix(value.Integer, 0).UTC(), absolute}, true
	case database.Text:
		text, _, _ := strings.Cut(value.Text, " m=")
		if day := len(time.DateOnly); len(text) > day && text[day] == 'T' {
			text = text[:day] + " " + text[day+1:]
		}
		// A failed try costs more than a parse.
		hasZone := len(text) > len(time.DateOnly) && strings.ContainsAny(text[len(time.DateOnly):], "Z+-")
		for _, l := range sqliteLayouts {
			if hasZone != (l.clock == absolute) {
				continue
			}
			if t, err := time.Parse(l.layout, text); err == nil {
				return stamp{t.UTC(), l.clock}, true
			}
		}
	}
	return stamp{}, false
}

// sqliteWithin rules out only what starts with a day far from the window. A range over the text could use
// an index, but would lose every row that spells its time another way.
func sqliteWithin(c column, w *window, bind binder) string {
	const margin = 48 * time.Hour
	return fmt.Sprintf("%[1]s NOT NULL AND (%[1]s NOT GLOB '[12]???-??-??*' OR coalesce(unixepoch(substr(%[1]s, 1, 10)) BETWEEN %s AND %s, 1))",
		c.name, bind(w[absolute].From.Add(-margin).Unix()), bind(w[absolute].To.Add(margin).Unix()))
}

// sqliteAmong asks for a key that is an integer both as text and as a number.
func sqliteAmong(c column, keys []string, bind binder) string {
	values := make([]json.RawMessage, 0, len(keys))
	for _, key := range keys {
		text, _ := json.Marshal(key) // never fails
		values = append(values, text)
		if isInteger(64)(key) {
			values = append(values, json.RawMessage(key))
		}
	}
	array, _ := json.Marshal(values)
	return fmt.Sprintf("%s IN (SELECT value FROM json_each(%s))", c.name, bind(string(array)))
}
