// Package schema writes the JSON Schema of the configuration: its shape and defaults from the types, as strictyaml
// reads them, and its words from the reference page. Only tests import it, so it is not in the binary.
package schema

import (
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"payrecon/internal/config"
	"payrecon/sources"
)

// The reference calls a provider's settings `type: stripe` or, if every type has them, this.
const anyProvider = "providers.NAME"

type generator struct {
	rows   map[string]*row
	faults []error
}

// Generate fails if the reference lacks a setting, has one that does not exist, or gives a wrong default.
func Generate(reference string, providerTypes map[string]func() sources.Settings) ([]byte, error) {
	g := &generator{rows: readReference(reference)}
	root := g.object("", reflect.ValueOf(config.Defaults()))
	root.Schema = "http://json-schema.org/draft-07/schema#"
	root.Title = "payrecon's configuration"
	root.Definitions = definitions

	names := &jsonschema.Schema{}
	provider := &jsonschema.Schema{Type: "object", Required: []string{"type"}, Properties: map[string]*jsonschema.Schema{"type": names}}
	for _, name := range slices.Sorted(maps.Keys(providerTypes)) {
		names.Enum = append(names.Enum, name)
		provider.AllOf = append(provider.AllOf, &jsonschema.Schema{
			If:   &jsonschema.Schema{Required: []string{"type"}, Properties: map[string]*jsonschema.Schema{"type": {Enum: []any{name}}}},
			Then: g.object("type: "+name, reflect.ValueOf(providerTypes[name]()).Elem()),
		})
	}
	g.add(root, "providers", "providers", &jsonschema.Schema{Type: "object", MinProperties: new(1), AdditionalProperties: provider})

	for _, path := range slices.Sorted(maps.Keys(g.rows)) {
		if !g.rows[path].used {
			g.faults = append(g.faults, fmt.Errorf("%s is not a setting; remove its row", path))
		}
	}
	text, err := json.MarshalIndent(root, "", "  ")
	return append(text, '\n'), errors.Join(append(g.faults, err)...)
}

func (g *generator) row(path string) *row {
	if _, key, _ := strings.Cut(path, "."); g.rows[path] == nil && strings.HasPrefix(path, "type: ") {
		path = anyProvider + "." + key
	}
	return g.rows[path]
}

// object may be null, as a section is whose lines are all commented out.
func (g *generator) object(path string, v reflect.Value) *jsonschema.Schema {
	s := &jsonschema.Schema{
		Types: []string{"object", "null"}, Properties: map[string]*jsonschema.Schema{},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	g.addFields(s, path, v)
	return s
}

func (g *generator) addFields(s *jsonschema.Schema, section string, v reflect.Value) {
	for field, value := range v.Fields() {
		key, options, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if options == "inline" {
			g.addFields(s, section, value)
		} else if key != "" && key != "-" {
			path := strings.TrimPrefix(section+"."+key, ".")
			property := g.value(path, value, cmp.Or(readAs[path], value.Type()))
			if !holdsSettings(value.Type()) {
				g.checkRow(path, value, property)
			}
			g.add(s, key, path, property)
		}
	}
}

func (g *generator) add(s *jsonschema.Schema, key, path string, property *jsonschema.Schema) {
	s.Properties[key] = property
	if r := g.row(path); r != nil {
		r.used, property.Description = true, r.meaning
		if r.byDefault == "required" {
			s.Required = append(s.Required, key)
		}
	}
}

func (g *generator) checkRow(path string, v reflect.Value, property *jsonschema.Schema) {
	r := g.row(path)
	if r == nil {
		g.faults = append(g.faults, fmt.Errorf("%s is not documented; add a row", path))
		return
	}
	if v.IsZero() {
		return
	}
	property.Default, _ = json.Marshal(written(v)) // texts, numbers and lists of them
	if bare := strings.NewReplacer("`", "", `"`, "", "[", "", "]", "", " ", ""); bare.Replace(r.byDefault) != bare.Replace(string(property.Default)) {
		g.faults = append(g.faults, fmt.Errorf("%s defaults to %s, and its row says %q", path, property.Default, r.byDefault))
	}
}

func isScalar(t reflect.Type) bool {
	return t == reflect.TypeFor[*time.Location]() || reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) ||
		!slices.Contains([]reflect.Kind{reflect.Struct, reflect.Pointer, reflect.Map, reflect.Slice}, t.Kind())
}

// holdsSettings is true of a section, whose keys have the rows.
func holdsSettings(t reflect.Type) bool {
	return !isScalar(t) && (t.Kind() == reflect.Struct || holdsSettings(t.Elem()))
}

func (g *generator) value(path string, v reflect.Value, t reflect.Type) *jsonschema.Schema {
	element := func(path string) *jsonschema.Schema { return g.value(path, reflect.Zero(t.Elem()), t.Elem()) }
	switch {
	case isScalar(t):
		return scalar(t)
	case t.Kind() == reflect.Struct:
		return g.object(path, v)
	case t.Kind() == reflect.Map:
		return &jsonschema.Schema{Types: []string{"object", "null"}, AdditionalProperties: element(path + ".NAME")}
	case t.Kind() == reflect.Slice:
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{element(path), {Type: "array", MinItems: new(1), Items: element(path)}}}
	}
	return element(path)
}
