// Package orders reads a shop's orders through the one SELECT that its owner wrote.
package orders

import (
	"maps"
	"slices"
	"strings"
	"time"

	"payrecon/internal/secret"
	"payrecon/reconcile"
	"payrecon/sources"
)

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
	// Providers maps the words of the provider column to configured accounts, or to ignore.
	Providers map[string]string `yaml:"providers"`
}

// Env is what the shop is given besides its settings.
type Env struct {
	Dir string // the configuration's folder, which a relative SQLite path starts from
	// Providers maps the lower-case name or type of each configured account to its name.
	// A type that several accounts share maps to "", which stands for any of them.
	Providers map[string]string
	// Progress, if set, is told how many more rows were read.
	Progress func(rows int)
}

// conventions say what the values of the shop's rows mean.
type conventions struct {
	providerWords
	statuses map[string]reconcile.Status // by folded word
	zone     *time.Location
	unit     unit
}

func fold(word string) string { return strings.ToLower(strings.TrimSpace(word)) }

func (s Settings) conventions(env Env) (c conventions, err error) {
	var known bool
	c.unit, known = units[fold(s.AmountUnit)]
	if !known {
		return c, sources.BadSetting("amount_unit", "%q is not a unit; use major, minor or hundredths", s.AmountUnit)
	}
	// Local would make the result depend on the machine.
	c.zone, err = time.LoadLocation(s.Timezone)
	if err != nil || c.zone == time.Local {
		return c, sources.BadSetting("timezone", "%q is not a time zone; use a name such as Europe/Warsaw or UTC", s.Timezone)
	}
	c.statuses, err = foldWords("statuses", s.Statuses, func(name string) (status reconcile.Status, err error) {
		err = status.UnmarshalText([]byte(name))
		return status, err
	})
	if err != nil {
		return c, err
	}
	// Only PostgreSQL has booleans; elsewhere they are these numbers.
	for word, number := range map[string]string{"true": "1", "false": "0"} {
		if _, taken := c.statuses[number]; !taken && c.statuses[word] != reconcile.Unknown {
			c.statuses[number] = c.statuses[word]
		}
	}
	c.providerWords, err = newProviderWords(s.Providers, env.Providers)
	return c, err
}

// foldWords parses a setting that maps the shop's words, whose letter case does not count.
func foldWords[T comparable](setting string, words map[string]string, parse func(string) (T, error)) (map[string]T, error) {
	folded := map[string]T{}
	for _, word := range slices.Sorted(maps.Keys(words)) {
		meaning, err := parse(words[word])
		if err != nil {
			return nil, sources.BadSetting(setting+"."+word, "%v", err)
		}
		if other, seen := folded[fold(word)]; seen && other != meaning {
			return nil, sources.BadSetting(setting+"."+word, "also mapped to %v in another letter case; keep one of the two", other)
		}
		folded[fold(word)] = meaning
	}
	return folded, nil
}
