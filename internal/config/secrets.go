package config

import (
	"reflect"

	"payrecon/internal/secret"
)

// Secrets returns every secret.Value that is set. It looks by type, so that a new setting cannot be forgotten.
func (c *Config) Secrets() []secret.Value { return appendSecrets(nil, reflect.ValueOf(c)) }

func appendSecrets(found []secret.Value, v reflect.Value) []secret.Value {
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[secret.Value]() && v.Len() > 0 {
			found = append(found, secret.Value(v.String()))
		}
	case reflect.Pointer, reflect.Interface:
		found = appendSecrets(found, v.Elem())
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() || field.Anonymous {
				found = appendSecrets(found, value)
			}
		}
	case reflect.Slice, reflect.Array, reflect.Map:
		for _, value := range v.Seq2() {
			found = appendSecrets(found, value)
		}
	}
	return found
}
