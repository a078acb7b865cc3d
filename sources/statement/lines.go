package statement

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
)

// Line is what one row did to the provider's balance: Gross minus Fee was added to it.
type Line struct {
	// Effect is Skip for what is neither a payment's nor a fee nor a payout, and zero for a type that is not known.
	Effect Effect
	Type   string // the file's own word
	// ID is the row's own, where it has one. PaymentID is the id or one of the AltIDs of the payment, or that of an earlier movement of it.
	ID, PaymentID, OrderRef string
	// Status is Succeeded, except of a payout, which may be Pending, Failed or Canceled.
	Status reconcile.Status
	At     time.Time

	// Amount is in the currency of the payment, and negative for money that left.
	Currency reconcile.Currency
	Amount   reconcile.Amount
	// Gross is that amount in the currency of the balance. A Fee that was charged is positive.
	SettledIn  reconcile.Currency
	Gross, Fee reconcile.Amount
	// Balance is what the provider held after the row, if the file says.
	Balance *reconcile.Amount

	// PayoutID names the payout that carried the row, or that the row is.
	PayoutID string
	PayoutAt time.Time
	// Invalid names an unreadable cell.
	Invalid string

	payoutKey    uint64
	lacksSeconds bool
	// ofPaymentRow is set in a table with a row per payment, where row is the number of that row.
	ofPaymentRow bool
	row          int
	// total marks a sum of refunds or of lost disputes that a payment's row gives.
	total bool
	// feeAsWritten is set until the table's sales have shown what the sign of the fee means.
	feeAsWritten bool
	// doubt is why a run counts no row of the payment, although this one is readable.
	doubt string
}

// Net is what the line added to the balance.
func (l *Line) Net() reconcile.Amount { return l.Gross.Sub(l.Fee) }

// payoutName is the payout's id or, in a file that gives none, its date as it is written.
func (r *Row) payoutName() string { return cmp.Or(r.PayoutID, r.Text(PayoutAt)) }

// movedMoney reports whether a row changed the balance, or was meant to as a payout.
func (r *Row) movedMoney() bool {
	switch {
	case r.Memo || r.Status == reconcile.Ignored:
		return false
	case r.Effect == Payout:
		return true
	case r.Effect.isOtherBusiness():
		return r.Status != reconcile.Failed && !r.Status.Abandoned()
	case r.header.isLedger():
		return r.Status.Paid() && (r.Effect == 0 || r.Effect >= Capture)
	}
	return r.Fragment || r.Captured.Positive()
}

// isVoid reports whether a row says that its movement did not take place. An earlier export may have said that it did.
func (r *Row) isVoid() bool {
	isMovement := r.Effect.isOtherBusiness() || r.header.isLedger() && r.Effect >= Capture
	return (r.Status == reconcile.Failed || r.Status.Abandoned()) && isMovement && !r.Memo && r.Invalid == ""
}

// isVoid is false of a payout, which counts in any state.
func (l *Line) isVoid() bool { return l.Status != reconcile.Succeeded && l.Effect != Payout }

// line reads the columns that only lines need.
func (r *Row) line() *Line {
	reader := r.reader
	l := &Line{
		Effect: r.Effect, Type: r.RawStatus, ID: strings.Clone(r.MovementID), PaymentID: strings.Clone(r.ID), OrderRef: strings.Clone(r.OrderRef),
		Status: reconcile.Succeeded, At: r.CreatedAt, Currency: r.Currency, Amount: r.Amount, PayoutID: strings.Clone(r.PayoutID),
	}
	debit := r.Debit
	switch {
	case r.header.isLedger() && r.header.Signs == SignsByRule && r.Effect >= Capture:
		debit = r.Effect.takesMoney()
	case r.header.isLedger():
	case r.Effect.isOtherBusiness() || r.typing == typeUnknown:
		debit = r.Amount.Negative()
	case r.Fragment && len(r.Disputes) > 0:
		l.Effect, debit = Chargeback, true
	case r.Fragment:
		l.Effect, debit = Refund, true
	default:
		l.Effect, l.Amount, debit = Capture, r.Captured, false
	}
	if l.Effect.isOtherBusiness() {
		l.ID, l.PaymentID = cmp.Or(l.ID, l.PaymentID), ""
	}
	if l.Effect == Payout && r.Status != reconcile.Unknown && !r.Status.Paid() || r.isVoid() {
		l.Status = r.Status
	}
	currency := reader.currency(cmp.Or(r.Text(SettledIn), string(r.Currency)))
	gross, stated := reader.amount(Settled, currency)
	if !stated || currency.err != nil {
		currency = reader.currency(string(r.Currency))
		gross = l.Amount
	}
	l.SettledIn, l.Gross, l.Amount = currency.code, gross.Abs(), l.Amount.Abs()
	if debit {
		l.Gross, l.Amount = l.Gross.Neg(), l.Amount.Neg()
	}
	l.Fee, _ = reader.amount(Fee, currency)
	if r.header.FeesAreNegative {
		l.Fee = l.Fee.Neg()
	}
	l.PayoutAt = reader.optionalTime(PayoutAt)
	if name := r.payoutName(); name != "" {
		l.payoutKey = payoutKey(name)
		l.PayoutID = cmp.Or(l.PayoutID, "payout-"+l.PayoutAt.In(reader.homes[PayoutAt]).Format(time.DateOnly)+"-"+string(l.SettledIn))
	}
	if r.header.AdjustLine != nil {
		r.header.AdjustLine(r, l)
	}
	l.Invalid = r.Invalid
	return l
}

// lineTable is the lines of one table, or of one of its sections.
type lineTable struct {
	rank  int
	lines []*Line
	// refundRows is set when a table with a row per payment has rows for refunds too, which its totals would repeat.
	refundRows bool
	feeVotes   feeVotes
	// payments is nil for a ledger.
	payments *paymentTable
}

// lineReader is the sink that gathers lines.
type lineReader struct {
	tables        []lineTable
	payments      paymentTables
	file          *File
	mark, section int

	someLackSeconds, someHaveSeconds bool
}

func (r *lineReader) begin(file *File, _ *header, again bool) {
	if again {
		r.tables = r.tables[:r.mark]
	}
	r.file = file
	r.mark = len(r.tables)
	r.section = -1
	r.payments.begin(file, again)
}

func (r *lineReader) add(row *Row) {
	if row.section != r.section {
		r.section = row.section
		r.tables = append(r.tables, lineTable{rank: r.file.rank})
	}
	table := &r.tables[len(r.tables)-1]
	isPaymentRow := !row.header.isLedger() && !row.Effect.isOtherBusiness()
	if isPaymentRow {
		r.payments.add(row)
		table.payments = r.payments.all[len(r.payments.all)-1]
	}
	if !row.movedMoney() && !row.isVoid() {
		return
	}
	l := row.line()
	l.lacksSeconds = row.lacksSeconds()
	r.someLackSeconds = r.someLackSeconds || l.lacksSeconds
	r.someHaveSeconds = r.someHaveSeconds || !l.lacksSeconds
	if isGeneric(row.header.original) {
		table.readGenericFee(row, l)
	}
	table.lines = append(table.lines, l)
	if !isPaymentRow {
		return
	}
	l.ofPaymentRow, l.row = true, table.payments.rows.Len()-1
	table.refundRows = table.refundRows || row.Fragment
	if l.Effect != Capture {
		return
	}
	lost := row.Captured.Sub(row.Refunded).Sub(row.Net())
	for effect, amount := range []reconcile.Amount{Refund: row.Refunded, Chargeback: lost} {
		if amount.Positive() {
			table.lines = append(table.lines, &Line{
				Effect: Effect(effect), Type: l.Type, PaymentID: l.PaymentID, OrderRef: l.OrderRef, Status: reconcile.Succeeded, //nolint:gosec // an Effect
				At: row.ChangedAt, Currency: l.Currency, Amount: amount.Neg(), SettledIn: l.Currency, Gross: amount.Neg(),
				total: true, ofPaymentRow: true, row: l.row, doubt: l.Invalid,
			})
		}
	}
}

// lineIdentity is the same for a row in every export that holds it.
type lineIdentity struct {
	effect        Effect
	id, paymentID string
	at            int64
	amount        reconcile.Amount
	nth           int // among rows of one table that have no id and are alike
}

func (l *Line) identity() lineIdentity {
	switch {
	case l.total:
		return lineIdentity{effect: l.Effect, paymentID: l.PaymentID, nth: -1}
	case l.Effect == Payout && l.PayoutID != "":
		return lineIdentity{effect: l.Effect, id: l.PayoutID, paymentID: l.PaymentID, amount: l.Gross}
	case l.ID != "":
		return lineIdentity{effect: l.Effect, id: l.ID, paymentID: l.PaymentID, amount: l.Amount}
	}
	return lineIdentity{effect: l.Effect, paymentID: l.PaymentID, at: l.At.Unix(), amount: l.Amount, nth: 1}
}

// distinct returns each line once, as the latest export has it, in the order of time.
func (r *lineReader) distinct() []*Line {
	slices.SortStableFunc(r.tables, func(a, b lineTable) int { return cmp.Compare(a.rank, b.rank) })
	r.settleFeeSigns()
	r.keepCountedRows()
	r.restoreSeconds()
	r.dropCorrected()
	return withPayouts(byTime(slices.DeleteFunc(r.withoutRepeats(), (*Line).isVoid)))
}

// withoutRepeats puts the last copy of each line in the place of the first.
func (r *lineReader) withoutRepeats() (lines []*Line) {
	at, alike := map[lineIdentity]int{}, map[lineIdentity]int{}
	for _, table := range r.tables {
		clear(alike)
		for _, l := range voidLast(table.lines) {
			if l.total && table.refundRows {
				continue
			}
			identity := l.identity()
			if identity.nth > 0 && len(r.tables) == 1 {
				// Only another table can repeat such a row, so one long export is spared both maps.
				lines = append(lines, l)
				continue
			}
			switch {
			case identity.nth > 0:
				alike[identity]++
				identity.nth = alike[identity]
			case !l.isVoid():
				alike[identity] = 1
			case alike[identity] > 0:
				continue // a try that failed, beside the one that did not
			}
			if i, known := at[identity]; known {
				lines[i] = l
			} else {
				at[identity] = len(lines)
				lines = append(lines, l)
			}
		}
	}
	return lines
}

// voidLast lets the rows that moved money take the places of their copies first.
func voidLast(lines []*Line) []*Line {
	void := slices.DeleteFunc(slices.Clone(lines), func(l *Line) bool { return !l.isVoid() })
	return append(slices.DeleteFunc(lines, (*Line).isVoid), void...)
}

// byTime keeps the order of lines with the same time. Sorting their places is several times as quick as a stable sort of the lines.
func byTime(lines []*Line) []*Line {
	type place struct {
		at    time.Time
		index int
	}
	places := make([]place, len(lines))
	for i, l := range lines {
		places[i] = place{l.At, i}
	}
	slices.SortFunc(places, func(a, b place) int { return cmp.Or(a.at.Compare(b.at), a.index-b.index) })
	sorted := make([]*Line, len(lines))
	for i, p := range places {
		sorted[i] = lines[p.index]
	}
	return sorted
}

// withPayouts is for files that list a payout as a row for each payment that it carried.
func withPayouts(lines []*Line) []*Line {
	carriers := map[string]*Line{}
	for _, l := range lines {
		if l.Effect == Payout && l.PaymentID != "" {
			carriers[l.PaymentID] = l
		}
	}
	for _, l := range lines {
		if payout, ok := carriers[l.PaymentID]; ok && l.Effect == Capture && l.PayoutID == "" {
			l.PayoutID, l.PayoutAt = payout.PayoutID, payout.PayoutAt
		}
	}
	return lines
}

// Lines returns the rows of a window that moved money, each once however the exports overlap, in the order of time.
// A row whose date is unreadable is in every window.
func (p *Provider) Lines(ctx context.Context, w reconcile.Window) ([]*Line, error) {
	return p.newRun().lines(ctx, w)
}

func (r *run) lines(ctx context.Context, w reconcile.Window) ([]*Line, error) {
	if err := r.findFiles(ctx); err != nil {
		return nil, err
	}
	var reader lineReader
	err := r.readLines(ctx, &reader, r.filesThat(func(file *File) bool {
		known, ok := r.summaries[file]
		return !ok || known.overlaps(w)
	}))
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(reader.distinct(), func(l *Line) bool {
		return !w.Contains(l.At) && !l.At.IsZero() || l.Status == reconcile.Failed || l.Status.Abandoned()
	}), nil
}

func (r *run) readLines(ctx context.Context, into *lineReader, files []*File) error {
	for _, file := range files {
		s, err := r.read(ctx, file, into)
		if err != nil {
			return err
		}
		r.note(file, s)
	}
	return r.checkDates()
}
