package statement

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"payrecon/internal/duration"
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
	// Memo marks a row that shows an amount and moved no money.
	Memo bool
	// PayoutID names the payout that carried the row, or that the row is.
	PayoutID string
	// AvailableAt, if set, is when a debit from the buyer's bank will have cleared.
	AvailableAt time.Time

	ofParent  bool // MovementID is a name by which other rows may refer to the payment
	storable  bool // and orders may store it
	ownID     bool // ID may name only this row, and not its payment
	untied    bool // ID is certain to name only this row
	hasParent bool
	typing    typing
	section   int // counts the headers that the table has repeated

	cells  []string
	header *header
	reader *rowReader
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
	lacksCurrency  bool
	// signed says that money which leaves is written as a debit. The other two are the evidence for it.
	signed, sawDebit, sawUnsignedDebit bool
	alike                              map[string]int // counts a ledger's rows that have no id, by what they hold
	// precision is how exactly the table gives its times.
	precision time.Duration
	caveats   []reconcile.Caveat
	// lastUnknownDebit is the time of the last debit of an unknown type.
	lastUnknownDebit time.Time
	// capturedInPart has the numbers of the rows that the conversions of an earlier pass have shown to be so.
	conversions    conversions
	capturedInPart map[int]bool

	numbers    numberReader
	dates      dateReader
	floatIDs   [fieldCount]choice // the first side keeps the .0
	homes      [fieldCount]*time.Location
	days       days
	bareDates  bareDates
	statuses   wordcache.Cache[statusWord]
	currencies wordcache.Cache[currencyWord]
	types      wordcache.Cache[typeWord]
	methods    wordcache.Cache[string]
	named      wordcache.Cache[int] // columns, by header
	readByName []int                // those columns
}

func (r *rowReader) prepare(place string, rows table, h header) {
	r.place = place
	r.rows = rows
	r.header = h
	r.row.header, r.row.reader = &r.header, r
	r.bareDates.shop = h.shopZone
	r.dates.zones.aliases = h.Zones
	r.dates.zones.unknownIsHome = h.InAccountZone
	r.dates.zones.named = h.options.Zones
	if s, ok := rows.(*sheet); ok {
		r.sheet, r.dates.from1904 = s, s.from1904
	}
	for _, field := range []Field{CreatedAt, UpdatedAt, DisputedAt, RespondBy, PayoutAt, AvailableAt} {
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
	row.Effect = 0
	row.cells = cells
	r.err = nil
	r.lastUnreadable = false
	clock := row.Text(Time)
	if at, ok := r.date(CreatedAt, clock); ok {
		row.CreatedAt = r.timeOf(at, CreatedAt, clock)
		row.ChangedAt = row.CreatedAt
		r.days.add(at)
		if r.precision == 0 {
			r.precision = precisionOf(row.Text(CreatedAt)+clock, at)
		}
	}
	row.PayoutID = row.Text(PayoutID)
	if r.isLedger() {
		r.readMovement()
	} else {
		r.readPayment()
	}
	if r.Adjust != nil && row.Effect != Skip {
		r.Adjust(row)
	}
	if r.isLedger() {
		r.finishMovement()
	} else if row.ID == "" {
		r.identifyPayment()
	}
	if row.Effect.isOtherBusiness() {
		// No payment depends on this row, so its faults stop nothing.
		r.lastUnreadable = false
		return row, nil
	}
	return row, r.err
}

func precisionOf(text string, at stamp) time.Duration {
	switch colons := strings.Count(text, ":"); {
	case colons == 1:
		return time.Minute
	case colons == 0 && (at.unix+at.offset)%secondsPerDay == 0:
		return duration.Day
	}
	return time.Second
}

// derivedID stands in for the id of a row that has none. Every export that holds the row gives it the same one.
func derivedID(p *reconcile.Payment) string {
	return fmt.Sprintf("%s-%012x", p.CreatedAt.Format("20060102"), likeness(p)>>16)
}

// likeness is a hash of what no later state of a payment changes.
func likeness(p *reconcile.Payment) uint64 {
	text := binary.AppendVarint(make([]byte, 0, 128), p.CreatedAt.Unix())
	text, _ = p.Amount.AppendText(text) // it cannot fail
	text = append(text, p.Currency...)
	return xxhash.Sum64(append(text, p.OrderRef...))
}

// identifyPayment deals with a row that has no id.
func (r *rowReader) identifyPayment() {
	row := &r.row
	switch status := row.Status; {
	case row.Effect.isOtherBusiness():
	case r.columns[PaymentID] < 0:
		row.ID = derivedID(r.bareDates.asWritten(&row.Payment))
	case row.Invalid == "" && !status.Paid() && status != reconcile.Pending && status != reconcile.Authorized && status != reconcile.Underpaid:
		row.Status = reconcile.Ignored // a checkout that never became a payment
	default:
		r.rejectBlankID()
	}
}

func (r *rowReader) rejectBlankID() {
	r.reject(PaymentID, errBlank)
	r.row.ID = fmt.Sprintf("%s, row %d", r.place, r.rows.rowNumber())
}

func (r *rowReader) readKeys() {
	row := &r.row
	row.ID = r.id(PaymentID)
	row.OrderRef = r.id(OrderID)
	row.CustomerID = r.id(CustomerID)
	if alt := r.id(AltID); row.ID == "" && r.columns[PaymentID] >= 0 {
		row.ID = alt
	} else if alt != "" && alt != row.ID {
		r.altIDs[0] = alt
		row.AltIDs = r.altIDs[:]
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
	if r.columns[Type] >= 0 && r.original == generic {
		r.followType()
		if row.Fragment {
			return
		}
	}
	if row.Amount.Negative() && !r.Signed {
		if row.readAsMoneyBack() {
			return
		}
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

// readAsMoneyBack turns a negative row into the fragment of a payment, if its status says how the money went back.
func (r *Row) readAsMoneyBack() bool {
	amount := r.Amount.Abs()
	switch r.Status { //nolint:exhaustive // the others do not say
	case reconcile.Refunded, reconcile.PartiallyRefunded:
		r.Refunds = []reconcile.Refund{{Status: reconcile.Succeeded, Amount: amount, At: r.ChangedAt}}
		r.Refunded = amount
	case reconcile.Disputed:
		r.Disputes = []reconcile.Dispute{{State: reconcile.DisputeLost, Amount: amount, At: r.ChangedAt}}
		r.Refunded = reconcile.Amount{}
	default:
		return false
	}
	r.Fragment = true
	r.Amount = amount // tells rows without an id apart, until the fragment meets its payment
	r.Captured = reconcile.Amount{}
	return true
}

var (
	errBlank         = errors.New("blank")
	errNegative      = errors.New("negative, and its status is not that of a refund; if each row is a movement, set columns.type and types")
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
