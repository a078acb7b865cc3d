package bank

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/cespare/xxhash/v2"

	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/statement"
)

// Settings is a provider of `type: bank`.
type Settings struct {
	sources.Common     `yaml:",inline"`
	Reading            `yaml:",inline"`
	statement.Delivery `yaml:",inline"`

	Path   string           `yaml:"path"`
	Period statement.Period `yaml:"period"`
	Lines  []LineRule       `yaml:"lines"`
	// OrderPattern finds an order's number in a title, where that could not be told from other digits.
	OrderPattern string `yaml:"order_pattern"`
}

// Reading is what a user may say about how the files are written. All but Timezone, Encoding and Currency are for tables only.
type Reading struct {
	Timezone    string                `yaml:"timezone"` // the configuration's
	Encoding    string                `yaml:"encoding"`
	Currency    string                `yaml:"currency"` // for files that name none
	DateOrder   statement.DateOrder   `yaml:"date_order"`
	DecimalMark statement.DecimalMark `yaml:"decimal_mark"`
	Sheet       string                `yaml:"sheet"`
	Columns     map[string]string     `yaml:"columns"`  // field: header
	Statuses    map[string]string     `yaml:"statuses"` // word: booked, pending or ignored
}

// LineRule says what the lines are that fit all of its conditions.
type LineRule struct {
	// Counterparty is words of the name, or the whole account number. Text is words of the title or a reference.
	Counterparty string                `yaml:"counterparty"`
	Text         string                `yaml:"text"`
	Is           reconcile.BankPurpose `yaml:"is"`
	Provider     string                `yaml:"provider"` // whose payout it is
}

// Defaults returns the settings that a configuration is decoded into.
func Defaults() sources.Settings { return &Settings{} }

func (s *Settings) Open(env sources.Env) (reconcile.Provider, error) {
	if s.Path == "" {
		return nil, sources.BadSetting("path", "name a file or a glob, such as bank/*.xml")
	}
	if _, err := filepath.Match(s.Path, ""); err != nil {
		return nil, sources.BadSetting("path", "%q is not a valid glob", s.Path)
	}
	return s.open(env, statement.Path(env.Dir, s.Path))
}

func (s *Settings) open(env sources.Env, source statement.Source) (*Provider, error) {
	reading := s.Reading
	if reading.Timezone == "" && env.Location != nil {
		reading.Timezone = env.Location.String()
	}
	r, err := reading.reader()
	if err != nil {
		return nil, err
	}
	arrivals, err := statement.NewArrivals(s.Delivery, s.Period, r.parts.Location())
	if err != nil {
		return nil, err
	}
	for i, rule := range s.Lines {
		if err := rule.check(fmt.Sprintf("lines[%d]", i)); err != nil {
			return nil, err
		}
	}
	var pattern *regexp.Regexp
	if s.OrderPattern != "" {
		if pattern, err = regexp.Compile(s.OrderPattern); err != nil {
			return nil, sources.BadSetting("order_pattern", "%v", err)
		}
	}
	return &Provider{
		source: source, reader: r, arrivals: arrivals, rules: s.Lines, memory: env.Memory, progress: env.Progress,
		reading: xxhash.Sum64String(fmt.Sprint(reading)), pattern: pattern,
	}, nil
}

func (s Reading) reader() (*reader, error) {
	parts, err := statement.NewParts(statement.Format{DateOrder: s.DateOrder, DecimalMark: s.DecimalMark, Timezone: s.Timezone, Encoding: s.Encoding}, s.Sheet)
	if err != nil {
		return nil, err
	}
	r := &reader{parts: parts, columns: map[field]string{}, statuses: map[string]status{}}
	if r.currency, err = reconcile.ParseCurrency(s.Currency); err != nil && s.Currency != "" {
		return nil, sources.BadSetting("currency", "%q is %v", s.Currency, err)
	}
	var fields []string
	for _, usual := range usualHeaders {
		fields = append(fields, string(usual.field))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Columns)) {
		if !slices.Contains(fields, name) {
			return nil, sources.BadSetting("columns."+name, "%q is unknown; use one of %s", name, strings.Join(fields, ", "))
		}
		r.columns[field(name)] = s.Columns[name]
	}
	for _, word := range slices.Sorted(maps.Keys(s.Statuses)) {
		meaning := status(s.Statuses[word])
		if usualStatuses[meaning] == nil {
			return nil, sources.BadSetting("statuses."+word, "%q is unknown; use one of booked, pending, ignored", meaning)
		}
		r.statuses[reconcile.FoldReference(word)] = meaning
	}
	return r, nil
}

func (r LineRule) check(setting string) error {
	blank := func(text string) bool { return reconcile.FoldReference(text) == "" }
	switch {
	case blank(r.Counterparty) && blank(r.Text):
		return sources.BadSetting(setting, "give a counterparty, a text or both")
	case !slices.Contains([]reconcile.BankPurpose{reconcile.BuyersMoney, reconcile.ProviderPayout, reconcile.OtherBusiness}, r.Is):
		return sources.BadSetting(setting+".is", "%q is unknown; use one of buyer, payout, other", r.Is)
	case r.Provider != "" && r.Is != reconcile.ProviderPayout:
		return sources.BadSetting(setting+".provider", "it says whose payout a line is, so it needs `is: payout`")
	}
	return nil
}

func (r LineRule) fits(line *reconcile.BankLine) bool {
	isAccount := line.CounterpartyAccount != "" && reconcile.FoldReference(line.CounterpartyAccount) == reconcile.FoldReference(r.Counterparty)
	return (isAccount || hasWords(line.Counterparty, r.Counterparty)) && hasWords(line.Title+" "+line.CreditorRef+" "+line.EndToEndID, r.Text)
}

// hasWords takes whole words only, so that a rule for ING does not hide a payment from Mr Herring.
func hasWords(text, sought string) bool {
	words := func(text string) string {
		return " " + strings.Join(strings.FieldsFunc(strings.ToLower(text), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }), " ") + " "
	}
	return sought == "" || strings.Contains(words(text), words(sought))
}
