package database

import (
	"context"
	"database/sql/driver"
	"fmt"
	"io"
	"unsafe"

	"github.com/jmoiron/sqlx"
)

type Kind uint8

const (
	Null Kind = iota
	Text      // also exact numbers, UUIDs and the bytes of a binary value
	Integer
	Float
	Numeric // Text has it in PostgreSQL's binary form
)

// Value is one column of a row. Only the field of its Kind is meaningful.
type Value struct {
	Kind    Kind
	Text    string
	Integer int64
	Float   float64
}

// EachRow runs a query and calls visit for every row, after filling row with its columns.
// Their text is borrowed until visit returns. It is for long results: it asks the driver directly,
// without the locks, conversions and copies that database/sql spends on each value.
func EachRow(ctx context.Context, conn *sqlx.Conn, query string, args []driver.NamedValue, row []Value, visit func() error) error {
	var failure error
	// Told of a broken connection, Raw would wait for an open transaction for ever. The rollback discards it instead.
	err := conn.Raw(func(driverConn any) error {
		rows, err := driverConn.(driver.QueryerContext).QueryContext(ctx, query, args)
		failure = err
		if err != nil {
			return nil
		}
		values := make([]driver.Value, len(row))
		for failure == nil {
			failure = rows.Next(values)
			if failure == nil {
				fill(row, values)
				failure = visit()
			}
		}
		if err := rows.Close(); failure == io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection
			failure = err
		}
		return nil
	})
	if err != nil {
		return err
	}
	return failure
}

func fill(row []Value, values []driver.Value) {
	for i, value := range values {
		switch value := value.(type) {
		case nil:
			row[i] = Value{}
		case int64:
			row[i] = Value{Kind: Integer, Integer: value}
		case float64:
			row[i] = Value{Kind: Float, Float: value}
		case string:
			row[i] = Value{Kind: Text, Text: value}
		case []byte:
			row[i] = Value{Kind: Text, Text: Borrow(value)}
		default:
			row[i] = Value{Kind: Text, Text: fmt.Sprint(value)}
		}
	}
}

// Borrow views bytes as text without copying them, so the text changes when they do.
func Borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
