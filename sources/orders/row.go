package orders

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"payrecon/internal/database"
	"payrecon/internal/wordcache"
	"payrecon/reconcile"
)

var (
	errRequired   = errors.New("a value is required")
	errUnmapped   = errors.New("not mapped in orders.statuses")
	errNegative   = errors.New("negative")
	errNotATime   = errors.New("not a time such as 2026-01-31 14:05:00")
	errOutOfRange = errors.New("not between the years 1 and 9999")
)

// The range of times that a case can be stored with.
var firstSecond, lastSecond = time.Time{}.Unix(), time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC).Unix()

// decoder turns rows into orders, for any dialect, and allocates nothing for an everyday row.
type decoder struct {
	conventions
	dialect *dialect
	columns *columns

	// sent is what the driver fills: the row itself, or one value for unpack to split.
	sent   []database.Value
	unpack func(packed string) error
	// binary are the fields whose columns may hold bytes that are no text.
	binary []field
	// row is the start of values, whose last element stays NULL for absent fields.
	row      []database.Value
	values   [fieldCount + 1]database.Value
	position [fieldCount]int
	digits   [fieldCount][]byte

	statusOf   wordcache.Cache[reconcile.Status]
	currencyOf wordcache.Cache[knownCurrency]
	accountOf  wordcache.Cache[account]

	order reconcile.Order
}

type knownCurrency struct {
	code  reconcile.Currency
	scale scale
	err   error
}

func newDecoder(c conventions, d *dialect, cs *columns) *decoder {
	dec := &decoder{conventions: c, dialect: d, columns: cs}
	for f, c := range cs {
		dec.position[f] = int(fieldCount)
		if c.present() {
			dec.position[f] = len(dec.row)
			dec.row = dec.values[:len(dec.row)+1]
		}
		if c.typeName == "BINARY" || c.typeName == "VARBINARY" {
			dec.binary = append(dec.binary, field(f))
		}
	}
	dec.sent = dec.row
	if d.unpacker != nil {
		dec.sent = make([]database.Value, 1)
		dec.unpack = d.unpacker(cs, dec.row)
	}
	return dec
}

// binaryError is a column whose bytes no provider could know the record by, so that every payment would seem to lack its order.
type binaryError struct{ field field }

func (e binaryError) Error() string {
	return e.field.String() + " holds bytes that are not text; convert it to what the provider was given, as with BIN_TO_UUID() or HEX()"
}

// receive makes a row of what the driver has sent.
func (d *decoder) receive() error {
	if d.unpack != nil {
		return d.unpack(d.sent[0].Text)
	}
	for _, f := range d.binary {
		if !utf8.ValidString(d.text(f)) {
			return binaryError{f}
		}
	}
	return nil
}

// decode reads d.row. The order and its text last until the next row is fetched.
func (d *decoder) decode() *reconcile.Order {
	o := &d.order
	o.Invalid = ""
	o.ID = d.text(orderID)
	o.Reference = d.text(reference)
	o.PaymentID = d.text(paymentID)
	o.CustomerID = d.text(customerID)
	o.RawStatus = d.text(status)
	o.Status = *d.statusOf.Get(o.RawStatus, d.findStatus)
	if strings.TrimSpace(o.ID) == "" {
		d.reject(orderID, errRequired)
	}
	if o.Status == reconcile.Unknown {
		d.reject(status, errUnmapped)
	}

	paidThrough := d.account()
	o.Provider = paidThrough.name
	o.Excluded = paidThrough.excluded
	o.Unmapped = paidThrough.unmapped
	c := d.currency()
	o.Currency = c.code
	var hasAmount bool
	o.Amount, hasAmount = d.amount(amount, c.scale)
	if !hasAmount {
		d.reject(amount, errRequired)
	}
	o.Captured, o.HasCaptured = d.amount(captured, c.scale)
	o.Refunded, _ = d.amount(refunded, c.scale)

	if d.null(createdAt) {
		d.reject(createdAt, errRequired)
	}
	o.CreatedAt = d.time(createdAt)
	o.UpdatedAt = d.time(updatedAt)
	return o
}

func (d *decoder) account() *account { return d.accountOf.Get(d.text(provider), d.findAccount) }

func (d *decoder) currency() *knownCurrency {
	c := d.currencyOf.Get(d.text(currency), d.findCurrency)
	if c.err != nil {
		d.reject(currency, c.err)
	}
	return c
}

// reject keeps the first fault of a row that matters.
func (d *decoder) reject(f field, cause error) {
	if d.order.Invalid != "" || d.order.Status == reconcile.Ignored {
		return
	}
	switch {
	case d.null(f):
		d.order.Invalid = fmt.Sprintf("%s NULL: %v", f, errRequired)
	case errors.Is(cause, errOutOfRange): // the value may be binary
		d.order.Invalid = fmt.Sprintf("%s: %v", f, cause)
	default:
		d.order.Invalid = fmt.Sprintf("%s %.64q: %v", f, d.text(f), cause)
	}
}

func (d *decoder) value(f field) *database.Value { return &d.values[d.position[f]] }
func (d *decoder) null(f field) bool             { return d.value(f).Kind == database.Null }
func (d *decoder) blank(f field) bool            { return strings.TrimSpace(d.text(f)) == "" }

// text is "" for NULL. It borrows the memory of the driver or the decoder.
func (d *decoder) text(f field) string {
	if value := &d.values[d.position[f]]; value.Kind <= database.Text {
		return value.Text
	}
	return d.numberAsText(f)
}

func (d *decoder) numberAsText(f field) string {
	switch value := d.value(f); value.Kind {
	case database.Numeric:
		d.digits[f] = appendNumeric(d.digits[f][:0], value.Text)
		return database.Borrow(d.digits[f])
	case database.Integer:
		d.digits[f] = strconv.AppendInt(d.digits[f][:0], value.Integer, 10)
		return database.Borrow(d.digits[f])
	case database.Float:
		return strconv.FormatFloat(value.Float, 'f', -1, 64)
	}
	return ""
}

func (d *decoder) amount(f field, s scale) (reconcile.Amount, bool) {
	if d.null(f) {
		return reconcile.Amount{}, false
	}
	if a, ok := d.signedAmount(f, s); !a.Negative() {
		return a, ok
	}
	d.reject(f, errNegative)
	return reconcile.Amount{}, false
}

func (d *decoder) signedAmount(f field, s scale) (a reconcile.Amount, ok bool) {
	var err error
	switch value := d.value(f); value.Kind {
	case database.Null:
		return a, false
	case database.Integer:
		a, err = s.integer(value.Integer)
	case database.Float:
		a, err = s.float(value.Float)
	case database.Numeric:
		if n, small := tenThousandths(value.Text); small && s.shift <= maxFiatDecimals {
			return reconcile.MinorUnits(n, 4+s.shift), true
		}
		a, err = s.text(d.text(f))
	case database.Text:
		a, err = s.text(value.Text)
		if err != nil && d.blank(f) {
			return a, false
		}
	}
	if err != nil {
		d.reject(f, err)
		return reconcile.Amount{}, false
	}
	return a, true
}

func (d *decoder) time(f field) time.Time {
	if d.null(f) {
		return time.Time{}
	}
	s, err := d.stamp(f)
	if err != nil {
		d.reject(f, err)
	}
	// The zero time is how some programs write "never", in any zone.
	if s.reading.IsZero() {
		return time.Time{}
	}
	return s.in(d.zone)
}

func (d *decoder) stamp(f field) (stamp, error) {
	s, ok := d.dialect.readTime(&d.columns[f], d.value(f))
	if !ok {
		return stamp{}, errNotATime
	}
	if second := s.reading.Unix(); second < firstSecond || second > lastSecond {
		return stamp{}, errOutOfRange
	}
	return s, nil
}

// mayBeIn reports whether the row is in the window, or has a time that cannot be read.
func (d *decoder) mayBeIn(w *window) bool {
	passes := func(f field) bool {
		s, err := d.stamp(f)
		return err != nil || w.contains(s)
	}
	return passes(createdAt) || !d.null(updatedAt) && passes(updatedAt)
}

func (c *conventions) findStatus(word string) reconcile.Status {
	found, ok := c.statuses[fold(word)]
	if !ok {
		found, _ = reconcile.ParseStatus(word)
	}
	return found
}

// findCurrency gives an unknown currency the usual two decimals, so that its row still shows an amount.
func (c *conventions) findCurrency(word string) knownCurrency {
	code, err := reconcile.ParseCurrency(word)
	decimals := code.Decimals()
	if err != nil {
		decimals = 2
	}
	return knownCurrency{code, scale{decimals, c.unit(decimals)}, err}
}
