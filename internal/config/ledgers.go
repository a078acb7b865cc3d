package config

import (
	"cmp"
	"time"

	"payrecon/internal/duration"
	"payrecon/sources/orders"
	"payrecon/sources/statement"
)

// Subscriptions is the `subscriptions:` section.
type Subscriptions struct {
	orders.Settings `yaml:",inline"`
	// Grace is how long access may outlast the last paid period.
	Grace time.Duration `yaml:"grace"`
}

// Payouts is the `payouts:` section: a query or files.
type Payouts struct {
	orders.Settings `yaml:",inline"`
	Statement       *BooksFiles `yaml:"statement"`
	// Grace is how long the books may take to record a payout.
	Grace time.Duration `yaml:"grace"`
}

type BooksFiles struct {
	Path              string `yaml:"path"`
	statement.Options `yaml:",inline"`
}

const defaultAccessGrace, defaultBookingGrace = 3 * duration.Day, duration.Day

// checkLedgers checks the sections subscriptions and payouts. A query in the orders' database inherits the orders' settings.
func (c *Config) checkLedgers() error {
	for _, s := range []*orders.Settings{&c.Subscriptions.Settings, &c.Payouts.Settings} {
		if s.Query != "" && s.Database == "" {
			s.Database = c.Orders.Database
			s.Timezone = cmp.Or(s.Timezone, c.Orders.Timezone)
			s.AmountUnit = cmp.Or(s.AmountUnit, c.Orders.AmountUnit)
		}
		if s.Providers == nil {
			s.Providers = c.Orders.Providers
		}
	}
	switch files := c.Payouts.Statement; {
	case !c.root.At("subscriptions").Blank() && c.Subscriptions.Query == "":
		return c.root.At("subscriptions.query").Errorf("missing; write one SELECT that returns subscription_id and access_until")
	case !c.root.At("payouts").Blank() && (c.Payouts.Query == "") == (files == nil):
		return c.root.At("payouts").Errorf("give either `query`, a SELECT that returns payout_id, amount, currency and paid_at, or `statement: {path: FILE}`")
	case files != nil && files.Path == "":
		return c.root.At("payouts.statement.path").Errorf("missing; name a file or a glob, such as books/*.csv")
	}
	return nil
}
