package orders

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"payrecon/internal/database"
)

// PostgreSQL packs each row into one bytea, because lib/pq allocates for every value that it returns.
// Integers and times take eight bytes each, and a numeric gives its own length.
// Any other type is sent as its text and then a zero byte, which no text can hold.

// packing is the form of a column in a packed row.
type packing uint8

const (
	packedText packing = iota
	packedFloat
	packedInteger
	packedTime
	packedNumeric
)

const (
	// packedNullWord is no time and no header of a numeric, and a whole number that no amount or id reaches.
	packedNullWord = 0x7ffffffffffffffe
	// packedNullText is not UTF-8.
	packedNullText = "\xff"
)

var errPackedRow = errors.New("the server sent a row that does not have the query's columns")

func packingOf(c column, f field) packing {
	if f.isTime() {
		return packedTime
	}
	switch c.typeName {
	case "INT2", "INT4", "INT8":
		return packedInteger
	case "FLOAT4", "FLOAT8":
		return packedFloat
	case "NUMERIC", "MONEY":
		return packedNumeric
	}
	return packedText
}

// postgresSelected names the column once, since it may stand for a subquery. It has no backslash, whose meaning a setting changes.
func postgresSelected(c column, f field) string {
	switch packingOf(c, f) {
	case packedTime:
		return fmt.Sprintf("coalesce(%s_send(%s::%[1]s), int8send(%[3]d))", timeType(&c), c.name, packedNullWord)
	case packedInteger:
		return fmt.Sprintf("int8send(coalesce(%s::int8, %d))", c.name, packedNullWord)
	case packedNumeric:
		return fmt.Sprintf("coalesce(numeric_send(%s::numeric), int8send(%d))", c.name, packedNullWord)
	}
	return fmt.Sprintf("coalesce(textsend(%s::text), decode('%x', 'hex')) || decode('00', 'hex')", c.name, packedNullText)
}

// packedColumn reads one column of each packed row.
type packedColumn struct {
	packing packing
	into    *database.Value
}

// postgresUnpacker returns the function that fills row from a packed one, whose text it borrows.
func postgresUnpacker(cs *columns, row []database.Value) func(packed string) error {
	var all []packedColumn
	for f, c := range cs {
		if c.present() {
			all = append(all, packedColumn{packing: packingOf(c, field(f)), into: &row[len(all)]})
		}
	}
	return func(packed string) (err error) {
		for i := range all {
			if c := &all[i]; c.packing == packedText || c.packing == packedFloat {
				packed, err = c.takeText(packed)
			} else {
				packed, err = c.takeBinary(packed)
			}
			if err != nil {
				return err
			}
		}
		if packed != "" {
			return errPackedRow
		}
		return nil
	}
}

func (c *packedColumn) takeBinary(packed string) (rest string, err error) {
	size := 8
	if len(packed) < size {
		return "", errPackedRow
	}
	switch word := int64(binary.BigEndian.Uint64([]byte(packed[:size]))); {
	case word == packedNullWord:
		*c.into = database.Value{}
	case c.packing == packedNumeric:
		size = numericSize(packed)
		if len(packed) < size {
			return "", errPackedRow
		}
		c.into.Kind = database.Numeric
		c.into.Text = packed[:size]
	default:
		c.into.Kind = database.Integer
		c.into.Integer = word
	}
	return packed[size:], nil
}

func (c *packedColumn) takeText(packed string) (rest string, err error) {
	end := strings.IndexByte(packed, 0)
	if end < 0 {
		return "", errPackedRow
	}
	switch text := packed[:end]; {
	case text == packedNullText:
		*c.into = database.Value{}
	case c.packing == packedFloat:
		c.into.Kind = database.Float
		c.into.Float, err = strconv.ParseFloat(text, 64)
	default:
		c.into.Kind = database.Text
		c.into.Text = text
	}
	return packed[end+1:], err
}

// postgresEpoch is 2000-01-01, from which PostgreSQL counts microseconds.
const postgresEpoch = 946_684_800

func postgresTime(c *column, value *database.Value) (stamp, bool) {
	micros := value.Integer
	return stamp{time.Unix(postgresEpoch+micros/1e6, micros%1e6*1e3).UTC(), postgresClock(c)}, true
}
