package sources

import (
	"encoding/json"
	"errors"
	"reflect"
)

var errNoRecord = errors.New("a list in it holds null or nothing in place of a record")

// decodeJSON is json.Unmarshal, and refuses null and {} among a list's records. A reply's type declares such a list as a slice
// of pointers, and whoever reads it may then follow each one.
func decodeJSON(body []byte, reply any) error {
	if err := json.Unmarshal(body, reply); err != nil {
		return err
	}
	if hasEmptyRecord(reflect.ValueOf(reply)) {
		return errNoRecord
	}
	return nil
}

func hasEmptyRecord(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Pointer:
		return hasEmptyRecord(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); (field.IsExported() || field.Anonymous) && hasEmptyRecord(v.Field(i)) {
				return true
			}
		}
	case reflect.Map:
		for _, value := range v.Seq2() {
			if hasEmptyRecord(value) {
				return true
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			if item := v.Index(i); isEmptyRecord(item) || hasEmptyRecord(item) {
				return true
			}
		}
	}
	return false
}

func isEmptyRecord(item reflect.Value) bool {
	return item.Kind() == reflect.Pointer && (item.IsNil() || item.Elem().IsZero())
}
