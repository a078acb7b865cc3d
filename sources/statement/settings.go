package statement

import (
	"bufio"
	"cmp"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"payrecon/reconcile"
	"payrecon/sources"
)

// Settings is a provider of `type: statement`.
type Settings struct {
	sources.Common `yaml:",inline"`
	Options        `yaml:",inline"`
	Delivery       `yaml:",inline"`

	Path   string `yaml:"path"`
	Layout string `yaml:"layout"`
}

// Options are what a user may say about files of any layout. Other providers' settings can embed them.
type Options struct {
	Format `yaml:",inline"`

	Columns  map[string]string           `yaml:"columns"` // field: header
	Statuses map[string]reconcile.Status `yaml:"statuses"`
	Types    map[string]Effect           `yaml:"types"`
	Zones    map[string]string           `yaml:"zones"`    // the file's name for a zone: its IANA name
	Currency string                      `yaml:"currency"` // for files without the column
	Status   reconcile.Status            `yaml:"status"`   // likewise
	Sheet    string                      `yaml:"sheet"`
	Period   Period                      `yaml:"period"`
}

// Format says how values are written. What is blank is decided from the file, or has the default that is named.
type Format struct {
	DateOrder   DateOrder   `yaml:"date_order"`
	DecimalMark DecimalMark `yaml:"decimal_mark"`
	FloatIDs    FloatIDs    `yaml:"float_ids"`   // ids such as 1042.0
	AmountUnit  Unit        `yaml:"amount_unit"` // Major
	Timezone    string      `yaml:"timezone"`    // UTC
	Encoding    string      `yaml:"encoding"`    // UTF-8; a byte order mark comes first
}

type (
	DateOrder   string
	DecimalMark string
	FloatIDs    string
	Unit        string
)

const (
	DayFirst   DateOrder = "day_first"
	MonthFirst DateOrder = "month_first"

	Point DecimalMark = "point"
	Comma DecimalMark = "comma"

	Keep FloatIDs = "keep"
	Trim FloatIDs = "trim"

	Major      Unit = "major"
	Minor      Unit = "minor" // by ISO 4217
	Hundredths Unit = "hundredths"
)

// Period is what the files cover together. A To without a time includes that day.
type Period struct {
	From string `yaml:"from"`
	To   string `yaml:"to"`
}

// Defaults returns the settings that a configuration is decoded into.
func Defaults() sources.Settings { return &Settings{Layout: byHeader} }

func (s *Settings) Open(env sources.Env) (reconcile.Provider, error) {
	if s.Path == "" {
		return nil, sources.BadSetting("path", "name a file or a glob, such as statements/*.csv")
	}
	if _, err := filepath.Match(s.Path, ""); err != nil {
		return nil, sources.BadSetting("path", "%q is not a valid glob", s.Path)
	}
	provider, err := s.open(env, Path(env.Dir, s.Path))
	if err != nil {
		return nil, err
	}
	return Payer{provider}, nil
}

func (s *Settings) open(env sources.Env, source Source) (*Provider, error) {
	layouts, err := s.layouts()
	if err != nil {
		return nil, err
	}
	return Open(env, source, s.Options, s.Delivery, layouts...)
}

func notOneOf(setting, value string, valid []string) error {
	return sources.BadSetting(setting, "%q is unknown; use one of %s", value, strings.Join(valid, ", "))
}

// plan is a layout with the user's options applied.
type plan struct {
	Layout
	original           *Layout
	options            *Options
	headers, fallbacks [fieldCount][]spelling
	// onTrial is set for a layout that the user did not ask for.
	onTrial bool
	// allFiles is set when every file of the account is at hand, so that the rows of an unknown type can be summed up.
	allFiles bool

	// shopZone is the zone of the days and months that are reported. It may be nil.
	shopZone  *time.Location
	location  *time.Location
	dateOrder side
	decimal   side
	floatID   side
}

type spelling struct{ written, folded string }

func spellings(headers []string) (all []spelling) {
	for _, header := range headers {
		all = append(all, spelling{header, fold(header)})
	}
	return all
}

func newPlan(layout *Layout, o *Options) (*plan, error) {
	p := &plan{Layout: *layout, original: layout, options: o}
	p.Format = Format{
		DateOrder:   cmp.Or(o.DateOrder, p.Format.DateOrder),
		DecimalMark: cmp.Or(o.DecimalMark, p.Format.DecimalMark),
		FloatIDs:    cmp.Or(o.FloatIDs, p.Format.FloatIDs),
		AmountUnit:  cmp.Or(o.AmountUnit, p.Format.AmountUnit, Major),
		Timezone:    cmp.Or(o.Timezone, p.Format.Timezone),
		Encoding:    cmp.Or(o.Encoding, p.Format.Encoding),
	}
	if err := p.checkFormat(); err != nil {
		return nil, err
	}
	if _, err := reconcile.ParseCurrency(o.Currency); err != nil && o.Currency != "" {
		return nil, sources.BadSetting("currency", "%q is %v", o.Currency, err)
	}
	if len(o.Types) > 0 && !p.isLedger() {
		return nil, sources.BadSetting("types", "this layout has one row per payment; use statuses")
	}
	if err := p.mapColumns(); err != nil {
		return nil, err
	}
	for field := range fieldCount {
		p.headers[field] = spellings(p.Columns[field])
		p.fallbacks[field] = spellings(p.Fallbacks[field])
	}
	return p, nil
}

func (p *plan) checkFormat() (err error) {
	if p.dateOrder, err = sideOf("date_order", p.Format.DateOrder, DayFirst, MonthFirst); err != nil {
		return err
	}
	if p.decimal, err = sideOf("decimal_mark", p.Format.DecimalMark, Point, Comma); err != nil {
		return err
	}
	if p.floatID, err = sideOf("float_ids", p.Format.FloatIDs, Keep, Trim); err != nil {
		return err
	}
	if units := []string{string(Major), string(Minor), string(Hundredths)}; !slices.Contains(units, string(p.Format.AmountUnit)) {
		return notOneOf("amount_unit", string(p.Format.AmountUnit), units)
	}
	if p.location, err = time.LoadLocation(p.Format.Timezone); err != nil {
		return sources.BadSetting("timezone", "%q is not a zone such as Europe/Warsaw", p.Format.Timezone)
	}
	for _, name := range slices.Sorted(maps.Keys(p.options.Zones)) {
		if zone := p.options.Zones[name]; zone == "" || new(zoneReader).find(zone) == nil {
			return sources.BadSetting("zones."+name, "%q is not a zone such as Europe/Warsaw", zone)
		}
	}
	_, err = htmlindex.Get(p.Format.Encoding)
	if err != nil && p.Format.Encoding != "" {
		return sources.BadSetting("encoding", "%q is not an encoding such as windows-1250 or utf-16le", p.Format.Encoding)
	}
	return nil
}

func sideOf[T ~string](setting string, value, one, other T) (side, error) {
	switch value {
	case "":
		return undecided, nil
	case one:
		return first, nil
	case other:
		return second, nil
	}
	return undecided, notOneOf(setting, string(value), []string{string(one), string(other)})
}

// mapColumns makes every column that the user names a required one, so that a misspelt header cannot go unnoticed.
func (p *plan) mapColumns() error {
	p.Columns = maps.Clone(p.Columns)
	p.Fallbacks = maps.Clone(p.Fallbacks)
	p.Required = slices.DeleteFunc(slices.Clone(p.Required), func(f Field) bool {
		return f == Currency && p.options.Currency != "" || f == Status && p.options.Status != reconcile.Unknown
	})
	valid := fieldNames[:Type]
	if p.isLedger() {
		valid = fieldNames[:Extra]
	}
	valid = slices.Clone(valid)
	for field, name := range p.Names {
		valid[field] = name
	}
	for _, name := range slices.Sorted(maps.Keys(p.options.Columns)) {
		if name == Type.String() && p.options.Columns[name] == "" && !p.isLedger() {
			continue // it keeps a column of that name from being read
		}
		i := slices.Index(valid, name)
		if i < 0 {
			return notOneOf("columns."+name, name, valid)
		}
		field := Field(i) //nolint:gosec // an index into fieldNames
		delete(p.Columns, field)
		delete(p.Fallbacks, field)
		p.Required = slices.DeleteFunc(p.Required, func(f Field) bool { return f == field })
		switch header := p.options.Columns[name]; {
		case header != "":
			p.Columns[field], p.Required = []string{header}, append(p.Required, field)
		case slices.Contains([]Field{Amount, CreatedAt, Type, Currency}, field),
			(field == PaymentID || field == Status) && slices.Contains(p.original.Required, field):
			return sources.BadSetting("columns."+name, "name the column's header")
		}
	}
	// A payment with neither an id nor an order could never be matched.
	if len(p.Columns[OrderID]) == 0 && !slices.Contains(p.Required, PaymentID) && slices.Contains(p.original.Required, OrderID) {
		if len(p.Columns[PaymentID]) == 0 {
			return sources.BadSetting("columns.payment_id", "name the header of this column or of order_id")
		}
		p.Required = append(p.Required, PaymentID)
	}
	return nil
}

// decode turns a file into UTF-8. Most are that already, and are spared the copying.
func (p *plan) decode(source io.Reader) io.Reader {
	buffered := bufio.NewReader(source)
	var decoder transform.Transformer = transform.Nop
	if encoding, err := htmlindex.Get(p.Format.Encoding); err == nil {
		decoder = encoding.NewDecoder()
	} else if start, err := buffered.Peek(1); err == nil && start[0] < utf8.RuneSelf {
		return buffered
	}
	return transform.NewReader(bufio.NewReaderSize(buffered, 64<<10), unicode.BOMOverride(decoder))
}

func (p Period) window(location *time.Location) (w reconcile.Window, err error) {
	if p == (Period{}) {
		return w, nil
	}
	read := func(setting, text string, days int) (time.Time, error) {
		if day, err := time.ParseInLocation(time.DateOnly, text, location); err == nil {
			return day.AddDate(0, 0, days).UTC(), nil
		}
		if moment, err := time.Parse(time.RFC3339, text); err == nil {
			return moment.UTC(), nil
		}
		return time.Time{}, sources.BadSetting(setting, "%q is not a date such as 2026-03-31 or a time such as 2026-03-31T18:00:00Z", text)
	}
	if w.From, err = read("period.from", p.From, 0); err != nil {
		return w, err
	}
	w.To, err = read("period.to", p.To, 1)
	if err == nil && w.Empty() {
		err = sources.BadSetting("period.to", "must not be before period.from")
	}
	return w, err
}
