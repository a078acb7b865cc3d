package main

import (
	"payrecon/sources"
	"payrecon/sources/adyen"
	"payrecon/sources/bank"
	"payrecon/sources/braintree"
	"payrecon/sources/paypal"
	"payrecon/sources/payu"
	"payrecon/sources/przelewy24"
	"payrecon/sources/qvard"
	"payrecon/sources/statement"
	"payrecon/sources/stripe"
)

// providerTypes has a line for each value of `type:`.
var providerTypes = map[string]func() sources.Settings{
	"adyen":      adyen.Defaults,
	"bank":       bank.Defaults,
	"braintree":  braintree.Defaults,
	"payu":       payu.Defaults,
	"przelewy24": przelewy24.Defaults,
	"qvard":      qvard.Defaults,
	"paypal":     paypal.Defaults,
	"statement":  statement.Defaults,
	"stripe":     stripe.Defaults,
}
