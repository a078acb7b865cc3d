package journal

import (
	"cmp"
	"slices"
	"strings"
)

// Role is the default name of an account. PROVIDER in it stands for a provider's name.
type Role string

const (
	Clearing    Role = "assets:clearing:PROVIDER"
	Fees        Role = "expenses:fees:PROVIDER"
	Receivable  Role = "assets:receivable"
	Transit     Role = "assets:transit"
	Bank        Role = "assets:bank"
	Suspense    Role = "assets:suspense"
	Adjustments Role = "assets:adjustments:PROVIDER"
	Conversions Role = "equity:conversions"
	Opening     Role = "equity:opening"
)

var Roles = []Role{Clearing, Fees, Receivable, Transit, Bank, Suspense, Adjustments, Conversions, Opening}

const anyProvider = "PROVIDER"

func (r Role) defaultFor(provider string) string {
	return strings.ReplaceAll(string(r), anyProvider, provider)
}

// Accounts maps default names, with a provider's name or with PROVIDER, to those of the shop's books.
type Accounts map[string]string

// Name prefers what is mapped for the one provider.
func (a Accounts) Name(role Role, provider string) string {
	return strings.ReplaceAll(cmp.Or(a[role.defaultFor(provider)], a[string(role)], string(role)), anyProvider, provider)
}

// IsDefault reports whether a name is one that Accounts can map.
func IsDefault(name string, providers []string) bool {
	return slices.ContainsFunc(Roles, func(r Role) bool {
		return name == string(r) || slices.ContainsFunc(providers, func(p string) bool { return name == r.defaultFor(p) })
	})
}

// Settings are the `journal:` section.
type Settings struct {
	Accounts Accounts `yaml:"accounts"`
	DATEV    struct {
		Consultant int `yaml:"consultant"`
		Client     int `yaml:"client"`
		// FirstMonth is that of the fiscal year.
		FirstMonth    int `yaml:"first_month"`
		AccountLength int `yaml:"account_length"`
	} `yaml:"datev"`
	Xero struct {
		TaxRate string `yaml:"tax_rate"`
	} `yaml:"xero"`
	QuickBooks struct {
		Customer string `yaml:"customer"`
	} `yaml:"quickbooks"`
}

func Defaults() (s Settings) {
	s.DATEV.FirstMonth = 1
	s.DATEV.AccountLength = 4
	s.Xero.TaxRate = "Tax Exempt"
	s.QuickBooks.Customer = "Online customers"
	return s
}
