package strictyaml

import (
	"cmp"
	"encoding"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a container often has no zone files

	"payrecon/internal/duration"
)

// Decode fills what target points to, by its yaml tags. Absent keys keep their values, which are thus the defaults;
// a list or map that is given replaces its default. A slice also takes a single value, a time.Duration takes
// days, a *time.Location takes a zone's name, and an encoding.TextUnmarshaler gets the text as written.
func (n Node) Decode(target any) error { return n.decode(reflect.ValueOf(target).Elem()) }

func (n Node) decode(v reflect.Value) error {
	switch target := v.Addr().Interface().(type) {
	case *Node:
		*target = n
		return nil
	case encoding.TextUnmarshaler, **time.Location:
		return n.decodeScalar(v)
	}
	switch v.Kind() {
	case reflect.Pointer:
		fresh := reflect.New(v.Type().Elem())
		if !v.IsNil() {
			fresh.Elem().Set(v.Elem())
		}
		// A section whose lines are all commented out is absent.
		if err := n.decode(fresh.Elem()); err != nil || n.Blank() {
			return err
		}
		v.Set(fresh)
		return nil
	case reflect.Struct:
		return n.decodeStruct(v)
	case reflect.Map:
		return n.decodeMap(v)
	case reflect.Slice:
		return n.decodeSlice(v)
	default:
		return n.decodeScalar(v)
	}
}

func (n Node) decodeStruct(v reflect.Value) error {
	entries, err := n.Entries()
	if err != nil {
		return err
	}
	fields := fieldsByKey(v)
	for _, entry := range entries {
		field, known := fields[entry.Key]
		if !known {
			return n.unknownKey(entry, slices.Sorted(maps.Keys(fields)))
		}
		if err := entry.decode(field); err != nil {
			return err
		}
	}
	return nil
}

func (n Node) unknownKey(entry Node, keys []string) error {
	if start := strings.TrimSuffix(keyForError(entry.Key), "…"); slices.Contains(keys, start) {
		return entry.Errorf("write `%s: value`, with a colon and then a space", start)
	}
	if entry.Blank() && Closest(entry.Key, keys) == "" {
		// The key is not quoted in the error: inside { }, it may be the part of an unquoted password after a comma.
		return n.child("", entry.Line, nil).Errorf("an unknown key without a value; remove it, or quote a value that holds a comma")
	}
	return entry.Errorf("unknown key; %s", Suggest(entry.Key, keys))
}

func fieldsByKey(v reflect.Value) map[string]reflect.Value {
	fields := map[string]reflect.Value{}
	for field, value := range v.Fields() {
		key, options, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		switch {
		case strings.Contains(options, "inline"):
			maps.Copy(fields, fieldsByKey(reflect.Indirect(value)))
		case key != "" && key != "-":
			fields[key] = value
		}
	}
	return fields
}

func (n Node) decodeMap(v reflect.Value) error {
	entries, err := n.Entries()
	if err != nil || n.Blank() {
		return err
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, entry := range entries {
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		if err := setScalar(key, entry.Key); err != nil {
			return entry.Errorf("%w", err)
		}
		if err := entry.decode(value); err != nil {
			return err
		}
		v.SetMapIndex(key, value)
	}
	return nil
}

func (n Node) decodeSlice(v reflect.Value) error {
	items := n.Items()
	if len(items) == 0 {
		return n.Errorf("has no value; give one or a list, or remove the key")
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if err := item.decode(v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (n Node) decodeScalar(v reflect.Value) error {
	text, err := n.text()
	if err != nil {
		return err
	}
	switch err := setScalar(v, text); {
	case err == nil:
		return nil
	case text != n.value.Value:
		// What came from the environment may be a secret in the wrong place.
		return n.Errorf("%s", strings.NewReplacer(
			strconv.Quote(text), "the variable's value", text, "the variable's value").Replace(err.Error()))
	default:
		return n.Errorf("%w", err)
	}
}

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

func setScalar(v reflect.Value, text string) (err error) {
	switch target := v.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(text))
	case *time.Duration:
		*target, err = duration.Parse(text)
		return err
	case **time.Location:
		// Local would make the result depend on the machine.
		*target, err = time.LoadLocation(cmp.Or(text, "?"))
		if err != nil || text == "Local" {
			return errors.New("expected the name of a time zone, such as UTC, Europe/Warsaw or America/New_York")
		}
		return nil
	}
	switch {
	case v.Kind() == reflect.String:
		v.SetString(text)
	case v.Kind() == reflect.Bool:
		value, known := booleans[strings.ToLower(text)]
		if !known {
			return errors.New("expected true or false")
		}
		v.SetBool(value)
	case v.CanInt():
		value, err := strconv.ParseInt(text, 10, v.Type().Bits())
		if err != nil {
			return errors.New("expected a whole number, in digits alone")
		}
		v.SetInt(value)
	case v.CanFloat():
		value, err := strconv.ParseFloat(text, v.Type().Bits())
		if err != nil || strings.ContainsAny(text, "nN") { // NaN and Inf
			return errors.New("expected a number, such as 20 or 0.5")
		}
		v.SetFloat(value)
	default:
		return errors.New("a setting of type " + v.Type().String() + " cannot be read; this is a fault in payrecon")
	}
	return nil
}
