package config

import (
	"maps"
	"regexp"
	"slices"

	"payrecon/internal/journal"
	"payrecon/reconcile"
)

// ExpectedFee is an entry of `expected_fees:`.
type ExpectedFee struct {
	Provider  string           `yaml:"provider"`
	Method    string           `yaml:"method"`
	Currency  string           `yaml:"currency"`
	Percent   reconcile.Amount `yaml:"percent"`
	Fixed     reconcile.Amount `yaml:"fixed"`
	Tolerance reconcile.Amount `yaml:"tolerance"`
}

// Fees checks expected_fees.
func (c *Config) Fees() (fees []reconcile.ExpectedFee, err error) {
	setting := c.root.At("expected_fees")
	for i, e := range c.ExpectedFees {
		fee := reconcile.ExpectedFee{Provider: e.Provider, Method: e.Method, Percent: e.Percent, Fixed: e.Fixed, Tolerance: e.Tolerance}
		if e.Currency != "" {
			fee.Currency, err = reconcile.ParseCurrency(e.Currency)
		}
		switch {
		case err != nil:
			return nil, setting.Errorf("entry %d: currency %q: %w", i+1, e.Currency, err)
		case !slices.Contains(c.ProviderNames(), e.Provider):
			return nil, setting.Errorf("entry %d: provider %q is none of %v", i+1, e.Provider, c.ProviderNames())
		case e.Percent.Negative() || e.Percent.Exceeds(reconcile.MinorUnits(100, 0)) || e.Fixed.Negative() || e.Tolerance.Negative():
			return nil, setting.Errorf("entry %d: use a percent from 0 to 100, and no negative amount", i+1)
		case e.Currency == "" && !e.Fixed.IsZero():
			return nil, setting.Errorf("entry %d: a fixed part needs its `currency`", i+1)
		}
		fees = append(fees, fee)
	}
	return fees, nil
}

// In a plain-text journal, two spaces end an account's name, a semicolon begins a comment, and a leading mark changes the posting.
var accountName = regexp.MustCompile(`^[\p{L}\d][^\s;\p{C}\p{Z}]*( [^\s;\p{C}\p{Z}]+)*$`)

func (c *Config) checkJournal() error {
	setting := c.root.At("journal.accounts")
	for _, name := range slices.Sorted(maps.Keys(c.Journal.Accounts)) {
		if !journal.IsDefault(name, c.ProviderNames()) {
			return setting.Errorf("%q is not an account that payrecon books to; use one of %v, with PROVIDER or a provider's name", name, journal.Roles)
		}
		if own := c.Journal.Accounts[name]; !accountName.MatchString(own) {
			return setting.Errorf("%s: %q cannot be an account; begin with a letter or digit, and use no semicolon and no two spaces in a row", name, own)
		}
	}
	switch datev := c.Journal.DATEV; {
	case datev.Consultant != 0 && (datev.Consultant < 1001 || datev.Consultant > 9_999_999):
		return c.root.At("journal.datev.consultant").Errorf("use a number from 1001 to 9999999")
	case datev.Client < 0 || datev.Client > 99_999:
		return c.root.At("journal.datev.client").Errorf("use a number from 1 to 99999")
	case datev.FirstMonth < 1 || datev.FirstMonth > 12:
		return c.root.At("journal.datev.first_month").Errorf("use a month from 1 to 12")
	case datev.AccountLength < 4 || datev.AccountLength > 8:
		return c.root.At("journal.datev.account_length").Errorf("use a length from 4 to 8")
	}
	_, err := c.Fees()
	return err
}
