package api

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"payrecon/reconcile"
)

// humaConfig has no page of documentation, since huma's loads scripts from another site.
func humaConfig() huma.Config {
	return huma.Config{
		OpenAPI: &huma.OpenAPI{
			OpenAPI: "3.1.0",
			Info: &huma.Info{
				Title: "payrecon", Version: "1",
				Description: "Whether a customer was charged, the cases, and what the runs have read. Amounts are decimal text. Later releases may add fields.",
			},
			Servers:  []*huma.Server{{URL: Prefix}},
			Security: []map[string][]string{{"token": {}}},
			Components: &huma.Components{
				Schemas:         huma.NewMapRegistry("#/components/schemas/", schemaName),
				SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer", Description: "A secret from serve.tokens."}},
			},
		},
		OpenAPIPath: "/openapi", Formats: huma.DefaultFormats, DefaultFormat: "application/json",
	}
}

// schemaName gives different names to types that would collide, such as an order in a report and an order in a case's evidence.
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	name := huma.DefaultSchemaNamer(t, hint)
	if t.PkgPath() == reflect.TypeFor[reconcile.Order]().PkgPath() {
		return name + "Record"
	}
	return strings.TrimSuffix(name, "JSON")
}

// completeSchemas makes each schema say what encoding/json writes. Completing one may register others.
func completeSchemas(registry huma.Registry) {
	done := map[string]bool{}
	for len(done) < len(registry.Map()) {
		for _, name := range slices.Sorted(maps.Keys(registry.Map())) {
			if !done[name] {
				completeSchema(registry, registry.Map()[name], registry.TypeFromRef("#/components/schemas/"+name))
				done[name] = true
			}
		}
	}
}

// completeSchema adds what huma leaves out: the fields of an embedded type that is not exported, and null for a pointer to a struct.
func completeSchema(registry huma.Registry, schema *huma.Schema, t reflect.Type) {
	// A request's schema is huma's own, and strict.
	if t == reflect.TypeFor[change]() {
		return
	}
	schema.AdditionalProperties = nil
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		always := !strings.Contains(options, "omit")
		if schema.Properties[name] == nil {
			schema.Properties[name] = huma.SchemaFromField(registry, field, field.Name)
			if always {
				schema.Required = append(schema.Required, name)
			}
		}
		if property := schema.Properties[name]; always && field.Type.Kind() == reflect.Pointer && property.Ref != "" {
			schema.Properties[name] = &huma.Schema{AnyOf: []*huma.Schema{property, {Type: "null"}}}
		}
	}
}
