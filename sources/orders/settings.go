// Package orders reads a shop's orders through the one SELECT that its owner wrote.
package orders

import "payrecon/internal/secret"

// Settings is the `orders:` section.
type Settings struct {
	Database secret.Value `yaml:"database"`
	Query    string       `yaml:"query"`
	// Statuses maps the shop's words to common statuses.
	Statuses map[string]string `yaml:"statuses"`
	// Timezone is that of timestamps which have none. The default is UTC.
	Timezone string `yaml:"timezone"`
	// AmountUnit is major (the default), minor or hundredths.
	AmountUnit string `yaml:"amount_unit"`
	// Providers maps the words of the provider column to configured accounts.
	Providers map[string]string `yaml:"providers"`
}

// Env is what the shop is given besides its settings.
type Env struct {
	Dir string // the configuration's folder, which a relative SQLite path starts from
	// Providers maps the lower-case name or type of each configured account to its name.
	Providers map[string]string
	// Progress, if set, is told how many more rows were read.
	Progress func(rows int)
}
