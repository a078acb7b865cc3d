package main

import (
	"payrecon/sources"
	"payrecon/sources/statement"
	"payrecon/sources/stripe"
)

// providerTypes has a line for each value of `type:`.
var providerTypes = map[string]func() sources.Settings{
	"statement": statement.Defaults,
	"stripe":    stripe.Defaults,
}
