package database

import (
	"database/sql/driver"
	"errors"
	"io"
	"strings"
	"testing"
)

// significant drops the fields that a value's kind leaves meaningless, and copies its text.
func significant(v Value) Value {
	return map[Kind]Value{
		Text: {Kind: Text, Text: strings.Clone(v.Text)}, Integer: {Kind: Integer, Integer: v.Integer}, Float: {Kind: Float, Float: v.Float},
	}[v.Kind]
}

func TestWireRowsEqualTheDriversOwn(t *testing.T) {
	t.Parallel()
	const query = `SELECT n::int2, nullif(n % 3, 0) * 70000, n * 9000000000000000, n / 7::float4, (n / 7.0)::float4, n / 7.0,
		md5(n::text)::uuid, repeat('ż', abs(n)), nullif(n % 2, 0)::varchar, int4send(n), ''::text, '-Infinity'::float8
		FROM generate_series(-1000, $1::int) n`
	args := []driver.NamedValue{{Ordinal: 1, Value: int64(1000)}}
	// These options would have every column sent as text.
	db := mustOpen(t, postgresURL(t).String()+"&binary_parameters=yes&disable_prepared_binary_result=yes", "")
	conn, err := db.Connx(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()

	var got []Value
	row := make([]Value, 12)
	err = db.EachRow(t.Context(), conn, query, args, row, func() {
		for _, v := range row {
			got = append(got, significant(v))
		}
	})
	if err != nil || len(got) != 2001*len(row) {
		t.Fatalf("got %d values, error %v", len(got), err)
	}
	err = conn.Raw(func(driverConn any) error {
		rows, err := driverConn.(driver.QueryerContext).QueryContext(t.Context(), query, args)
		if err != nil {
			return err
		}
		defer rows.Close()
		for next := driverRows(rows, row); ; got = got[len(row):] {
			if err := next(); err != nil {
				return err
			}
			for i, want := range row {
				if got[i] != want {
					t.Errorf("column %d: got %+v, want %+v", i, got[i], want)
				}
			}
		}
	})
	if !errors.Is(err, io.EOF) {
		t.Error(err)
	}
}

func TestAnUnevenMessageIsAnError(t *testing.T) {
	for _, message := range []string{"", "\x00\x00\x00\x04ab", "\x00\x00\x00\x03abc", "\x00\x00\x00\x02abc"} {
		if err := splitRow([]byte(message), []wireColumn{{encoding: asInteger}}, make([]Value, 1)); !errors.Is(err, errWireLayout) {
			t.Errorf("%q: got %v", message, err)
		}
	}
}
