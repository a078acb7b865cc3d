package statement

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"payrecon/internal/wordcache"
	"payrecon/reconcile"
)

// Parts reads files whose rows are no payments, such as a bank's. It unpacks them, and reads their text, amounts and dates as
// any statement's are read. Its errors quote nothing of a file's contents.
type Parts struct{ plan *plan }

// NewParts checks the format. Sheet, if set, is the only one to read of a workbook.
func NewParts(format Format, sheet string) (*Parts, error) {
	format.AmountUnit = cmp.Or(format.AmountUnit, Major)
	p := &plan{Layout: Layout{Format: format}, options: &Options{Sheet: sheet}}
	return &Parts{p}, p.checkFormat()
}

// Location is the zone that the format names, or UTC.
func (p *Parts) Location() *time.Location { return p.plan.location }

// Part is a text file or a sheet. It can be read only during the visit that it is given to.
type Part struct {
	part
	plan *plan
}

// Unpack visits each part of a file. Takes chooses an archive's members by their extension, such as ".csv".
func (p *Parts) Unpack(file *File, takes func(extension string) bool, visit func(Part) error) error {
	u := unpacker{plans: []*plan{p.plan}, limit: unpackedLimit(file.Size), takes: takes, visit: func(found part) error {
		return visit(Part{found, p.plan})
	}}
	return u.unpack(file.Name, file.Size, file.Open, 0)
}

func (p Part) Name() string  { return p.name }
func (p Part) IsSheet() bool { return p.open == nil }

// Text returns all of a part that is no sheet. Declared finds the encoding that the first bytes name, if any; the format's own comes first.
func (p Part) Text(limit int64, declared func(head []byte) string) (string, error) {
	source, err := p.open()
	if err != nil {
		return "", fileError(p.name, err)
	}
	defer source.Close()
	raw, err := io.ReadAll(io.LimitReader(source, limit+1))
	if err != nil {
		return "", fileError(p.name, err)
	}
	if int64(len(raw)) > limit {
		return "", fmt.Errorf("%s: larger than the limit of %d MiB; export shorter periods", p.name, limit>>20)
	}
	encoded := plan{Layout: Layout{Format: Format{Encoding: cmp.Or(p.plan.Format.Encoding, declared(raw[:min(len(raw), 1024)]))}}}
	var text strings.Builder
	text.Grow(len(raw))
	if _, err := io.Copy(&text, encoded.decode(strings.NewReader(view(raw)))); err != nil {
		return "", fileError(p.name, err)
	}
	return text.String(), nil
}

// ReadTable gives read the rows of a sheet, or else of the part's text, split by the delimiter under which one of the first rows
// is a header. It calls read a second time if later rows disprove what was assumed of the first ones' dates or amounts.
func (p Part) ReadTable(text string, isHeader func(cells []string) bool, read func(*Table) error) error {
	scan := p.scan
	if !p.IsSheet() {
		delimiter, lineEnd := delimiterOf(text[:min(len(text), headBytes)], isHeader)
		scan = func(visit func(table) error) error {
			return visit(&splitter{source: strings.NewReader(text), delimiter: delimiter, lineEnd: lineEnd})
		}
	}
	known := verdicts{dateOrder: p.plan.dateOrder, decimal: p.plan.decimal}
	for {
		t := &Table{plan: p.plan}
		t.dates.order.fixed, t.numbers.mark.fixed = known.dateOrder, known.decimal
		err := scan(func(rows table) error {
			t.rows = rows
			t.sheet, _ = rows.(*sheet)
			t.dates.from1904 = t.sheet != nil && t.sheet.from1904
			return read(t)
		})
		if err != nil {
			return err
		}
		dateOrder, ok := t.dates.order.verdict()
		if !ok {
			return fmt.Errorf("%s: its dates may have the day or the month first; set date_order to day_first or month_first", p.name)
		}
		decimal, ok := t.numbers.mark.verdict()
		if !ok {
			return fmt.Errorf("%s: its amounts may have three decimals or a thousands separator; set decimal_mark to point or comma", p.name)
		}
		if dateOrder == t.dates.order.assumed && decimal == t.numbers.mark.assumed {
			return nil
		}
		known = verdicts{dateOrder: max(known.dateOrder, dateOrder), decimal: max(known.decimal, decimal)}
	}
}

// delimiterOf falls back on the delimiter that gives the widest row.
func delimiterOf(head string, isHeader func([]string) bool) (delimiter, lineEnd byte) {
	lineEnd = lineEndOf([]byte(head))
	widest := -1
	for _, tried := range []byte(",;\t|") {
		rows := splitter{unread: head, drained: true, delimiter: tried, lineEnd: lineEnd}
		for range maxRowsAboveHeader + 1 {
			cells, err := rows.next()
			if err != nil {
				break
			}
			if isHeader(cells) {
				return tried, lineEnd
			}
			if len(cells) > widest {
				delimiter, widest = tried, len(cells)
			}
		}
	}
	return delimiter, lineEnd
}

// Table is the rows of a part.
type Table struct {
	plan       *plan
	rows       table
	sheet      *sheet // nil for text
	dates      dateReader
	numbers    numberReader
	currencies wordcache.Cache[currencyWord]
}

// Next returns io.EOF after the last row. The cells are valid until it is called again.
func (t *Table) Next() ([]string, error) { return t.rows.next() }

// RowNumber counts from 1, as a spreadsheet does.
func (t *Table) RowNumber() int { return t.rows.rowNumber() }

// EndsMidRow reports whether nothing marks the end of the current row.
func (t *Table) EndsMidRow() bool { return t.rows.endsMidRow() }

// Amount reads the text of the current row's cell in a column, which may have the currency's code or symbol at either end.
func (t *Table) Amount(text string, column int, currency reconcile.Currency) (reconcile.Amount, error) {
	c := t.currencies.Get(string(currency), func(code string) currencyWord { return newCurrencyWord(code, t.plan.Format.AmountUnit) })
	if t.sheet != nil {
		if number, ok := t.sheet.number(text, column, c.decimals); ok {
			exact := numberReader{mark: choice{fixed: first}}
			return exact.read(number, c.shift)
		}
	}
	amount, err := t.numbers.read(text, c.shift)
	if errors.Is(err, errNotANumber) {
		return t.numbers.read(c.strip(text), c.shift)
	}
	return amount, err
}

// Date returns the day that is written in a cell, as its midnight in UTC.
func (t *Table) Date(text string) (time.Time, error) {
	t.dates.zones.unknownIsHome = true // The day is the same in any zone.
	at, err := t.dates.read(text, "", "", t.plan.location)
	return time.Unix(at.unix+at.offset, 0).UTC().Truncate(24 * time.Hour), err
}

// DateOrder is the order that the dates so far have proved, if any.
func (t *Table) DateOrder() DateOrder {
	switch proven := t.dates.order.proven; {
	case proven[first] == proven[second]:
		return ""
	case proven[first]:
		return DayFirst
	}
	return MonthFirst
}
