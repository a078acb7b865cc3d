package schema

import (
	"fmt"
	"reflect"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"payrecon/internal/config"
	"payrecon/internal/duration"
	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/paypal"
	"payrecon/sources/payu"
	"payrecon/sources/qvard"
	"payrecon/sources/statement"
)

// choices are the values of the types that have only a few.
var choices = map[reflect.Type][]any{}

func choose[T any](values ...T) {
	for _, value := range values {
		choices[reflect.TypeFor[T]()] = append(choices[reflect.TypeFor[T]()], fmt.Sprint(value))
	}
}

func init() {
	choose(sources.Resend, sources.Replay, sources.Hook, sources.SQL)
	choose(config.ReportFull, config.ReportChanges, config.ReportMonth)
	choose(paypal.InvoiceID, paypal.CustomID)
	choose(payu.FromStatements, payu.ByLookup, payu.NoPayouts)
	choose(qvard.PaymentID, qvard.OrderID)
	choose(qvard.InCurrency, qvard.InToken)
	choose(qvard.Seconds, qvard.Milliseconds)
	choose(qvard.Hex, qvard.Base64, qvard.Base64URL)
	choose(statement.DayFirst, statement.MonthFirst)
	choose(statement.Point, statement.Comma)
	choose(statement.Keep, statement.Trim)
	choose(statement.Major, statement.Minor, statement.Hundredths)
	for status := reconcile.Created; status <= reconcile.PaidOnHold; status++ {
		choose(status)
	}
	for effect := statement.Skip; effect <= statement.ChargebackReversal; effect++ {
		choose(effect)
	}
}

// readAs are the settings that are held as text, and parsed only when their section is opened.
var readAs = map[string]reflect.Type{
	"orders.statuses":    reflect.TypeFor[map[string]reconcile.Status](),
	"orders.amount_unit": reflect.TypeFor[statement.Unit](),
}

func ref(name string) *jsonschema.Schema { return &jsonschema.Schema{Ref: "#/definitions/" + name} }

var definitions = map[string]*jsonschema.Schema{
	"variable": {Type: "string", Pattern: `\$\{[A-Za-z_]\w*\}`},
	"duration": {Type: "string", Pattern: `^([0-9]*\.?[0-9]+(d|h|m|s|ms))+$|^0$`},
}

// scalar is the schema of a single value. Text takes any, since the file is read as it was written: 007 is an id.
func scalar(t reflect.Type) *jsonschema.Schema {
	orVariable := func(forms ...*jsonschema.Schema) *jsonschema.Schema {
		return &jsonschema.Schema{AnyOf: append(forms, ref("variable"))}
	}
	switch zero := reflect.Zero(t); {
	case choices[t] != nil:
		return orVariable(&jsonschema.Schema{Enum: choices[t]})
	case t == reflect.TypeFor[time.Duration]():
		return orVariable(ref("duration"), &jsonschema.Schema{Enum: []any{0}})
	case t.Kind() == reflect.Bool:
		return orVariable(&jsonschema.Schema{Type: "boolean"}, &jsonschema.Schema{Enum: []any{"yes", "no", "on", "off"}})
	case zero.CanInt():
		return orVariable(&jsonschema.Schema{Type: "integer"}, &jsonschema.Schema{Type: "string", Pattern: `^[0-9]+$`})
	case zero.CanFloat():
		return orVariable(&jsonschema.Schema{Type: "number"})
	}
	return &jsonschema.Schema{Types: []string{"string", "number", "boolean"}}
}

// written is a default as it would stand in the file.
func written(v reflect.Value) any {
	switch value := v.Interface().(type) {
	case time.Duration:
		return duration.Format(value)
	case *time.Location:
		return value.String()
	}
	if v.Kind() == reflect.String {
		return v.String() // a secret.Value would mask itself
	}
	return v.Interface()
}
