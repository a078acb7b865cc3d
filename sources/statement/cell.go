package statement

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"

	"payrecon/reconcile"
)

// roundedID needs a point or a plus sign, because real ids such as 5E12345 have neither.
var roundedID = regexp.MustCompile(`^\d([.,]\d+[eE]\+?|[eE]\+)\d{1,3}$`)

func (r *rowReader) id(field Field) string {
	if r.columns[field] < 0 {
		return ""
	}
	return r.readID(field)
}

func (r *rowReader) readID(field Field) string {
	id := r.row.Text(field)
	if len(id) >= 3 && id[0] == '=' && id[1] == '"' && id[len(id)-1] == '"' {
		id = id[2 : len(id)-1] // how exports keep a spreadsheet from making it a number
	}
	if n := len(id) - 2; n > 0 && id[n+1] == '0' && (id[n] == '.' || id[n] == ',') && allDigits(id[:n]) {
		switch r.floatID {
		case first:
		case second:
			id = id[:n]
		case undecided:
			r.floatIDs[field].assume(false)
			r.noteExample(&r.floatIDs[field], field)
		}
	} else if id != "" {
		r.floatIDs[field].prove(first)
	}
	rounded := len(id) > 3 && (id[1] == '.' || id[1] == ',' || id[2] == '+') && roundedID.MatchString(id) ||
		r.sheet != nil && len(id) > spreadsheetDigits && allDigits(id) && id[len(id)-1] == '0' && r.sheet.rows.HoldsNumber(r.columns[field])
	switch {
	case rounded:
		r.err = fmt.Errorf("%s is an id that a spreadsheet rounded to a number; use the original export, or import the column as text", r.describe(field))
	case isPrintableASCII(id):
	case !utf8.ValidString(id):
		r.err = fmt.Errorf("%s is not UTF-8; set encoding, such as windows-1252", r.describe(field))
	case strings.ContainsFunc(id, unicode.IsControl):
		r.reject(field, errControl)
		return printable(id)
	}
	return id
}

func isPrintableASCII(text string) bool {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for ; len(text) >= 8; text = text[8:] {
		// A byte below the space borrows from its top bit, and one above the tilde carries into it.
		if word := binary.LittleEndian.Uint64([]byte(text[:8])); ((word-' '*ones)|(word+ones)|word)&tops != 0 {
			return false
		}
	}
	for i := range len(text) {
		if text[i]-' ' > '~'-' ' {
			return false
		}
	}
	return true
}

func printable(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) {
			return utf8.RuneError
		}
		return c
	}, text)
}

type statusWord struct {
	word   string
	status reconcile.Status
}

var commonStatuses = func() map[string]reconcile.Status {
	statuses := map[string]reconcile.Status{"cancelled": reconcile.Canceled, "authorised": reconcile.Authorized}
	for status := reconcile.Created; status <= reconcile.Ignored; status++ {
		statuses[status.String()] = status
	}
	return statuses
}()

func (r *rowReader) readStatus() {
	if r.columns[Status] < 0 {
		r.row.Status = cmp.Or(r.options.Status, reconcile.Succeeded)
		return
	}
	meaning := r.statuses.Get(r.row.Text(Status), func(word string) statusWord {
		for _, table := range []map[string]reconcile.Status{r.options.Statuses, r.Statuses, commonStatuses} {
			if status, ok := named(table, word); ok {
				return statusWord{printable(word), status}
			}
		}
		return statusWord{word: printable(word)}
	})
	r.row.Status, r.row.RawStatus = meaning.status, meaning.word
	if meaning.status == reconcile.Unknown {
		r.reject(Status, errUnknownStatus)
	}
}

type typeWord struct {
	Rule
	word   string
	mapped bool // by the user
}

func (r *rowReader) decideType(word string) typeWord {
	rule, _ := r.rule(word)
	effect, mapped := named(r.options.Types, word)
	if mapped {
		rule = Rule{Effect: effect, From: rule.From, OfParent: rule.OfParent && effect > Capture}
	}
	return typeWord{rule, printable(word), mapped}
}

type currencyWord struct {
	code     reconcile.Currency
	symbol   string
	decimals int
	shift    int // the decimals of the amount unit
	err      error
}

var errNoCurrency = errors.New("the file does not say in which currency it is; set currency, such as currency: USD")

func (r *rowReader) readCurrency() *currencyWord {
	word := r.row.Text(Currency)
	if r.columns[Currency] < 0 && r.options.Currency == "" {
		word = r.currencyBySymbol()
	}
	meaning := r.currency(word)
	r.row.Currency = meaning.code
	if meaning.err != nil {
		r.reject(Currency, meaning.err)
	}
	return meaning
}

func (r *rowReader) currencyBySymbol() string {
	for symbol, code := range r.Symbols {
		if strings.Contains(r.row.Text(Amount), symbol) {
			return code
		}
	}
	r.lacksCurrency = r.lacksCurrency || !r.row.CreatedAt.IsZero()
	return ""
}

func (r *rowReader) currency(word string) *currencyWord {
	return r.currencies.Get(word, func(word string) currencyWord {
		return newCurrencyWord(cmp.Or(word, r.options.Currency), r.Format.AmountUnit)
	})
}

func newCurrencyWord(word string, amountUnit Unit) (c currencyWord) {
	c.code, c.err = reconcile.ParseCurrency(word)
	c.decimals = c.code.Decimals()
	c.shift = map[Unit]int{Minor: c.decimals, Hundredths: 2}[amountUnit]
	if unit, err := currency.ParseISO(string(c.code)); err == nil {
		c.symbol = fmt.Sprint(currency.NarrowSymbol(unit))
	}
	return c
}

// amount reports whether the cell holds anything. An unreadable one makes the row invalid.
func (r *rowReader) amount(field Field, c *currencyWord) (amount reconcile.Amount, given bool) {
	if r.columns[field] < 0 {
		return amount, false
	}
	text := r.row.Text(field)
	if text == "" {
		return amount, false
	}
	var err error
	if number, ok := r.storedNumber(field, text, c); ok {
		exact := numberReader{mark: choice{fixed: first}}
		amount, err = exact.read(number, c.shift)
		if _, fraction, _ := strings.Cut(number, "."); len(fraction)+c.shift > c.decimals && r.isPrice(field, c) {
			amount, _ = reconcile.FromDecimal(amount.Decimal().Round(int32(c.decimals))) //nolint:gosec // at most 18
		}
	} else if amount, err = r.numbers.read(text, c.shift); err != nil {
		amount, err = r.numbers.read(c.strip(text), c.shift)
	}
	if err != nil {
		r.reject(field, err)
		return reconcile.Amount{}, true
	}
	r.noteExample(&r.numbers.mark, field)
	return amount, true
}

// isPrice reports whether a workbook's cell holds a number that a buyer paid or got back. A formula may have given that
// a part of a cent, which nobody can pay. Fees may have such parts, and they add up.
func (r *rowReader) isPrice(field Field, c *currencyWord) bool {
	isMoney := c.symbol != "" // a coin's decimals are not known for sure
	return isMoney && slices.Contains(amountFields, field) && !r.row.Effect.isOtherBusiness() && r.sheet.rows.HoldsNumber(r.columns[field])
}

func (r *rowReader) storedNumber(field Field, text string, c *currencyWord) (string, bool) {
	if r.sheet == nil {
		return "", false
	}
	return r.sheet.number(text, r.columns[field], c.decimals)
}

// strip removes the currency's own code or symbol from either end of an amount. Another currency's stays, and is refused.
func (c *currencyWord) strip(text string) string {
	for _, sign := range []string{string(c.code), c.symbol} {
		before, after, found := strings.Cut(text, sign)
		if found && (strings.Trim(before, "-\u2212+( ") == "" || strings.Trim(after, "-) ") == "") {
			return strings.TrimSpace(before) + strings.TrimSpace(after)
		}
	}
	return text
}

func (r *rowReader) date(field Field, clock string) (stamp, bool) {
	zone := r.row.Text(Zone)
	at, err := r.dates.read(r.row.Text(field), clock, zone, r.homes[field])
	if err != nil {
		if clock+zone != "" {
			err = fmt.Errorf("with %s: %w", quote(strings.TrimSpace(clock+" "+zone)), err)
		}
		r.reject(field, err)
	}
	r.noteExample(&r.dates.order, field)
	return at, err == nil
}

// optionalTime is zero for a cell that is blank or absent.
func (r *rowReader) optionalTime(field Field) time.Time {
	if r.row.Text(field) != "" {
		if at, ok := r.date(field, ""); ok {
			return r.timeOf(at, field, "")
		}
	}
	return time.Time{}
}

func (r *rowReader) noteExample(c *choice, field Field) {
	if c.needsExample() {
		c.example = fmt.Sprintf("row %d: %s", r.rows.rowNumber(), r.describe(field))
	}
}
