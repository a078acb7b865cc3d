package database

import (
	"database/sql/driver"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"reflect"
	"strconv"
)

var errWireLayout = errors.New("this version of lib/pq holds rows differently; build payrecon with the version in its go.mod")

// encoding is how lib/pq has the server send a column of a query with parameters.
type encoding uint8

const (
	asText encoding = iota // bytea too, whose bytes come as they are
	asInteger
	asFloatText
	asUUID
)

var encodings = map[string]encoding{
	"INT2": asInteger, "INT4": asInteger, "INT8": asInteger, "FLOAT4": asFloatText, "FLOAT8": asFloatText, "UUID": asUUID,
}

// wireRows is driverRows for lib/pq, which allocates once or twice for each value that it decodes: half the cost of a
// long read. Asked to decode none, it leaves the server's DataRow message in a private field, which this reads.
// The message must come out even, so a lib/pq that works differently gives an error and never a wrong value.
func wireRows(rows driver.Rows, row []Value) func() error {
	message := reflect.ValueOf(rows).Elem().FieldByName("rb")
	if message.Kind() != reflect.Slice {
		return func() error { return errWireLayout }
	}
	columns := make([]wireColumn, len(row))
	for i := range columns {
		columns[i].encoding = encodings[rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i)]
	}
	return func() error {
		if err := rows.Next(nil); err != nil {
			return err
		}
		return splitRow(message.Bytes(), columns, row)
	}
}

// splitRow reads each value after its 32-bit length, which is -1 for NULL.
func splitRow(message []byte, columns []wireColumn, row []Value) error {
	for i := range row {
		if len(message) < 4 {
			return errWireLayout
		}
		length := int(int32(binary.BigEndian.Uint32(message)))
		message = message[4:]
		if length < 0 {
			row[i].Kind = Null
			continue
		}
		if length > len(message) {
			return errWireLayout
		}
		if columns[i].encoding == asText {
			row[i].Kind, row[i].Text = Text, Borrow(message[:length])
		} else if !columns[i].decode(message[:length], &row[i]) {
			return errWireLayout
		}
		message = message[length:]
	}
	if len(message) > 0 {
		return errWireLayout
	}
	return nil
}

type wireColumn struct {
	encoding encoding
	uuid     [36]byte
}

func (c *wireColumn) decode(sent []byte, v *Value) bool {
	switch {
	case c.encoding == asInteger && len(sent) == 8:
		v.Kind = Integer
		v.Integer = int64(binary.BigEndian.Uint64(sent))
	case c.encoding == asInteger && len(sent) == 4:
		v.Kind = Integer
		v.Integer = int64(int32(binary.BigEndian.Uint32(sent)))
	case c.encoding == asInteger && len(sent) == 2:
		v.Kind = Integer
		v.Integer = int64(int16(binary.BigEndian.Uint16(sent)))
	case c.encoding == asUUID && len(sent) == 16:
		text := hex.AppendEncode(c.uuid[:0], sent[:4])
		for _, group := range [...][]byte{sent[4:6], sent[6:8], sent[8:10], sent[10:]} {
			text = hex.AppendEncode(append(text, '-'), group)
		}
		v.Kind = Text
		v.Text = Borrow(text)
	case c.encoding == asFloatText:
		f, err := strconv.ParseFloat(Borrow(sent), 64)
		v.Kind, v.Float = Float, f
		return err == nil
	default:
		return false
	}
	return true
}
