package orders

import (
	"database/sql/driver"

	"payrecon/internal/database"
)

// dialect is all that differs between databases.
type dialect struct {
	quote       string // around a column's name
	placeholder func(ordinal int) string
	urlParts    string // what to check when the database refuses the URL
	// prelude runs first in each transaction.
	prelude   string
	holdsTime func(typeName string) bool
	toTime    string // how to make a time of a column that holds none
	// hint goes before the selected columns.
	hint string
	// selected is the expression that reads a column most cheaply.
	selected func(c column, f field) string
	// unpacker is set if the selected expressions are joined into one value. It returns what splits that into the row.
	unpacker func(cs *columns, row []database.Value) func(packed string) error
	// readTime decodes a selected time that is not NULL.
	readTime func(c *column, value *database.Value) (stamp, bool)
	// within is the condition that a time is in the window.
	within func(c column, w *window, bind binder) string
	// rough is set if within lets other rows through too.
	rough bool
	// timeless is the format of the condition that a column holds no time.
	timeless string
	// among is the condition that a column holds one of the keys, or "" if it can hold none.
	among       func(c column, keys []string, bind binder) string
	keysAtATime int
	// complaint explains an error that is the query's fault, and is "" for any other.
	complaint func(err error, sql string) string
	// transient reports whether a read that failed with err may succeed from the start.
	transient func(err error) bool
}

// binder adds a parameter and returns its placeholder.
type binder func(driver.Value) string

var dialects = map[database.Dialect]*dialect{database.Postgres: &postgresDialect, database.MySQL: &mysqlDialect, database.SQLite: &sqliteDialect}
