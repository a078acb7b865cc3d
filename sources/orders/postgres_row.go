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
// Integers and times take eight bytes each. Any other type is sent as its text and then a zero byte, which no text can hold.

// packing is the form of a column in a packed row.
type packing uint8

const (
	packedText packing = iota
	packedFloat
	packedInteger
	packedTime
)

const (
	// packedNullWord is outside the range of times, and a whole number that no amount or id reaches.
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
	}
	value := c.name
	if c.typeName == "MONEY" {
		value += "::numeric"
	}
	return fmt.Sprintf("coalesce(textsend(%s::text), decode('%x', 'hex')) || decode('00', 'hex')", value, packedNullText)
}

// postgresUnpacker returns the function that fills row from a packed one, whose text it borrows.
func postgresUnpacker(cs *columns, row []database.Value) func(packed string) error {
	var packings []packing
	for f, c := range cs {
		if c.present() {
			packings = append(packings, packingOf(c, field(f)))
		}
	}
	return func(packed string) (err error) {
		for i, p := range packings {
			if packed, err = p.unpack(packed, &row[i]); err != nil {
				return err
			}
		}
		if packed != "" {
			return errPackedRow
		}
		return nil
	}
}

func (p packing) unpack(packed string, into *database.Value) (rest string, err error) {
	if p == packedInteger || p == packedTime {
		if len(packed) < 8 {
			return "", errPackedRow
		}
		into.Kind = database.Integer
		into.Integer = int64(binary.BigEndian.Uint64([]byte(packed[:8])))
		if into.Integer == packedNullWord {
			into.Kind = database.Null
		}
		return packed[8:], nil
	}
	end := strings.IndexByte(packed, 0)
	if end < 0 {
		return "", errPackedRow
	}
	switch text := packed[:end]; {
	case text == packedNullText:
		into.Kind = database.Null
	case p == packedFloat:
		into.Kind = database.Float
		into.Float, err = strconv.ParseFloat(text, 64)
	default:
		into.Kind = database.Text
		into.Text = text
	}
	return packed[end+1:], err
}

// postgresEpoch is 2000-01-01, from which PostgreSQL counts microseconds.
const postgresEpoch = 946_684_800

func postgresTime(c *column, value *database.Value) (stamp, bool) {
	micros := value.Integer
	return stamp{time.Unix(postgresEpoch+micros/1e6, micros%1e6*1e3).UTC(), postgresClock(c)}, true
}
