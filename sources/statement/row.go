package statement

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"payrecon/internal/wordcache"
	"payrecon/reconcile"
)

// Row is a line of a file, read by its layout. Its text is valid until the next row is read.
//
// In a ledger it is a movement: ID names its payment, Amount has no sign, CreatedAt is its time,
// and Status says whether it took place.
type Row struct {
	reconcile.Payment
	Effect     Effect
	MovementID string
	Debit      bool

	ofParent bool
	cells    []string
	header   *header
	reader   *rowReader
}

// Text returns a field's cell without the space around it, and "" if there is no such column.
func (r *Row) Text(field Field) string {
	if r.header.columns[field] < 0 {
		return ""
	}
	return r.trimmed(field)
}

func (r *Row) trimmed(field Field) string {
	text := r.cells[r.header.columns[field]]
	if text != "" && text[0]-'!' < 0x5e && text[len(text)-1]-'!' < 0x5e {
		return text
	}
	text = strings.TrimSpace(text)
	if text == "" && r.header.fallback[field] >= 0 {
		return strings.TrimSpace(r.cells[r.header.fallback[field]])
	}
	return text
}

// rowReader turns the cells of one table into rows.
type rowReader struct {
	header
	place string
	rows  table
	sheet *sheet // nil for text

	row            Row
	altIDs         [1]string
	err            error // what makes the whole file unreadable
	lastUnreadable bool  // the row's last cell

	numbers    numberReader
	dates      dateReader
	floatIDs   [fieldCount]choice // the first side keeps the .0
	homes      [fieldCount]*time.Location
	days       days
	statuses   wordcache.Cache[statusWord]
	currencies wordcache.Cache[currencyWord]
	types      wordcache.Cache[typeWord]
	methods    wordcache.Cache[string]
	named      wordcache.Cache[int] // columns, by header
}

func (r *rowReader) prepare(place string, rows table, h header) {
	r.place = place
	r.rows = rows
	r.header = h
	r.row.header, r.row.reader = &r.header, r
	r.dates.zones.aliases = h.Zones
	if s, ok := rows.(*sheet); ok {
		r.sheet, r.dates.from1904 = s, s.from1904
	}
	for _, field := range []Field{CreatedAt, UpdatedAt, DisputedAt, RespondBy} {
		r.homes[field] = h.location
		if h.columns[field] >= 0 && strings.HasSuffix(fold(h.names[h.columns[field]]), "utc") {
			r.homes[field] = time.UTC
		}
	}
}

// parse returns the same Row each time.
func (r *rowReader) parse(cells []string) (*Row, error) {
	row := &r.row
	row.Payment = reconcile.Payment{}
	row.cells = cells
	r.err = nil
	r.lastUnreadable = false
	if at, ok := r.date(CreatedAt, row.Text(Time)); ok {
		row.CreatedAt = at.time()
		row.ChangedAt = at.time()
		r.days.add(at)
	}
	if r.isLedger() {
		r.readMovement()
	} else {
		r.readPayment()
	}
	if r.Adjust != nil && row.Effect != Skip {
		r.Adjust(row)
	}
	return row, r.err
}

func (r *rowReader) readKeys() {
	row := &r.row
	row.ID = r.id(PaymentID)
	row.OrderRef = r.id(OrderID)
	row.CustomerID = r.id(CustomerID)
	if alt := r.id(AltID); row.ID == "" {
		row.ID = alt
	} else if alt != "" && alt != row.ID {
		r.altIDs[0] = alt
		row.AltIDs = r.altIDs[:]
	}
	if row.ID == "" {
		r.reject(PaymentID, errBlank)
		row.ID = fmt.Sprintf("%s, row %d", r.place, r.rows.rowNumber())
	}
	if method := row.Text(Method); method != "" {
		row.Method = *r.methods.Get(method, func(word string) string { return strings.ToLower(printable(word)) })
	}
}

func (r *rowReader) readPayment() {
	row := &r.row
	r.readKeys()
	r.readStatus()
	currency := r.readCurrency()
	row.ChangedAt = later(row.ChangedAt, r.optionalTime(UpdatedAt))
	var hasAmount, hasCaptured, hasRefunded bool
	row.Amount, hasAmount = r.amount(Amount, currency)
	if !hasAmount {
		r.reject(Amount, errBlank)
	}
	row.Captured, hasCaptured = r.amount(Captured, currency)
	row.Refunded, hasRefunded = r.amount(Refunded, currency)
	row.Refunded = row.Refunded.Abs()
	if row.Amount.Negative() && !r.Signed {
		r.reject(Amount, errNegative)
	} else if row.Captured.Negative() {
		r.reject(Captured, errNegative)
	}
	if !hasCaptured && row.Status.Paid() {
		row.Captured = row.Amount
	}
	row.Unmeasured = !hasCaptured && row.Status == reconcile.Underpaid
	switch row.Status { //nolint:exhaustive // the others say nothing of refunds or disputes
	case reconcile.Succeeded:
		row.Status = row.PaidStatus()
	case reconcile.Refunded, reconcile.PartiallyRefunded:
		if !hasRefunded && row.Status == reconcile.Refunded {
			row.Refunded = row.Captured
		} else if row.Refunded.IsZero() && !row.Captured.IsZero() {
			r.reject(Status, errNoRefund)
		}
	case reconcile.Disputed:
		row.Disputes = []reconcile.Dispute{{State: reconcile.DisputeOpen, Amount: row.Captured.Sub(row.Refunded)}}
	}
}

func (r *rowReader) readMovement() {
	row := &r.row
	rule := r.types.Get(row.Text(Type), r.decideType)
	row.Effect = rule.Effect
	row.Debit = false
	row.ofParent = false
	if row.Effect == Skip && rule.IfDebit == 0 {
		return
	}
	if !rule.known {
		r.reject(Type, errUnknownType)
	}
	r.readKeys()
	row.MovementID = r.id(MovementID)
	if parent := r.id(ParentID); rule.OfParent {
		row.MovementID = cmp.Or(row.MovementID, row.ID)
		row.ofParent = parent != ""
		row.ID = cmp.Or(parent, row.ID)
	}
	row.Status = reconcile.Succeeded
	if r.columns[Status] >= 0 {
		r.readStatus()
	}
	row.RawStatus = rule.word
	r.readSignedAmount(rule.From, r.readCurrency())
	if row.Debit {
		row.Effect = cmp.Or(rule.IfDebit, rule.Effect)
	}
}

func (r *rowReader) readSignedAmount(from Field, currency *currencyWord) {
	row := &r.row
	amount, given := r.amount(from, currency)
	if debit, ok := r.amount(Debit, currency); ok && amount.IsZero() {
		amount = debit.Abs().Neg()
		given = true
	}
	if !given && row.Effect >= Capture {
		r.reject(from, errBlank)
	}
	row.Amount = amount.Abs()
	row.Debit = amount.Negative()
	if direction := row.Text(Direction); direction != "" {
		isDirection := func(word string) bool { return strings.EqualFold(word, direction) }
		if slices.ContainsFunc(r.DebitWords, isDirection) {
			row.Debit = true
		} else if !slices.ContainsFunc(r.CreditWords, isDirection) {
			r.reject(Direction, errDirection)
		}
	}
}

var (
	errBlank         = errors.New("blank")
	errNegative      = errors.New("negative, but each row must be a payment, with its refunds in the refunded column")
	errNoRefund      = errors.New("the row does not say how much was refunded; set columns.refunded")
	errUnknownStatus = errors.New("not mapped in statuses")
	errUnknownType   = errors.New("not mapped in types")
	errDirection     = errors.New("neither debit nor credit")
	errControl       = errors.New("holds a control character")
)

// reject makes the row invalid. The first reason stands, and is the same for the same value.
func (r *rowReader) reject(field Field, reason error) {
	r.lastUnreadable = r.lastUnreadable || r.columns[field] == len(r.row.cells)-1
	if r.row.Invalid == "" {
		r.row.Invalid = fmt.Sprintf("%s %s: %v", r.name(field), quote(r.row.Text(field)), reason)
	}
}

func (r *rowReader) describe(field Field) string {
	return fmt.Sprintf("column %s: %s", quote(r.names[r.columns[field]]), quote(r.row.Text(field)))
}
