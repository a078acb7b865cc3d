package statement

import (
	"errors"
	"strings"

	"payrecon/reconcile"
)

// stripePayments is the export of the dashboard's Payments page.
var stripePayments = &Layout{
	Title: "Stripe's payments",
	Columns: map[Field][]string{
		PaymentID:  {"id"},
		AltID:      {"PaymentIntent ID"},
		OrderID:    {"order_id (metadata)"},
		CustomerID: {"Customer ID"},
		Status:     {"Status"},
		Method:     {"Payment Source Type"},
		Amount:     {"Amount"},
		Refunded:   {"Amount Refunded"},
		Currency:   {"Currency"},
		CreatedAt:  {"Created date (UTC)", "Created (UTC)"},
		UpdatedAt:  {"Refunded date (UTC)"},
		Extra:      {"Captured"},

		DisputeStatus: {"Dispute Status"},
		Disputed:      {"Disputed Amount"},
		DisputedAt:    {"Dispute Date (UTC)"},
		RespondBy:     {"Dispute Evidence Due (UTC)"},

		Settled:   {"Converted Amount"},
		SettledIn: {"Converted Currency"},
		Fee:       {"Fee"},
	},
	Without:   map[Field]string{DisputeStatus: "a Stripe export without the column Dispute Status may hide disputes; replace it with one that has all columns"},
	UniqueIDs: true,
	Required:  []Field{PaymentID, Status, Amount, Refunded, Currency, CreatedAt},
	Statuses: map[string]reconcile.Status{
		"Paid": reconcile.Succeeded, "Partial refund": reconcile.PartiallyRefunded, "Uncaptured": reconcile.Authorized,
		"Blocked": reconcile.Failed, "Incomplete": reconcile.Created, "processing": reconcile.Pending,
		"requires_payment_method": reconcile.Created, "requires_confirmation": reconcile.Created, "requires_capture": reconcile.Authorized,
	},
	Adjust: func(row *Row) {
		readStripeHold(row)
		readStripePartialCapture(row)
		readStripeDispute(row)
	},
}

// readStripeHold corrects an uncaptured payment, which the export shows as paid, and as refunded once it is released.
func readStripeHold(row *Row) {
	if !row.Status.Paid() || !strings.EqualFold(row.Text(Extra), "false") {
		return
	}
	row.Status = reconcile.Authorized
	if row.Refunded == row.Amount {
		row.Status = reconcile.Canceled
	}
	row.Captured, row.Refunded = reconcile.Amount{}, reconcile.Amount{}
}

var (
	errCapturedInPart = errors.New("far less than other payments were converted to, so the hold seems to be captured in part; " +
		"this export does not say how much, but Stripe's balance report does")
	errDisputedPart  = errors.New("a part of a converted payment, and this export does not say in which currency; Stripe's balance report does")
	errDisputeStatus = errors.New("not a status of a Stripe dispute")
)

func isConverted(row *Row) bool {
	settledIn := row.Text(SettledIn)
	return settledIn != "" && !strings.EqualFold(settledIn, string(row.Currency))
}

// readStripePartialCapture finds how much of a hold was captured in the amount that reached the balance.
// Where Stripe lists the rest as refunded, the row is right as it is.
func readStripePartialCapture(row *Row) {
	if !row.Status.Paid() || row.Invalid != "" || row.Text(SettledIn) == "" {
		return
	}
	r := row.reader
	if isConverted(row) {
		readStripeConversion(row)
		return
	}
	if row.Text(Settled) == row.Text(Amount) {
		return
	}
	settled, _ := r.amount(Settled, r.readCurrency())
	if settled.Positive() && row.Amount.Sub(settled).Exceeds(row.Refunded) {
		row.Captured = settled
	}
}

func readStripeConversion(row *Row) {
	r := row.reader
	currency := r.currency(row.Text(SettledIn))
	if currency.err != nil {
		r.reject(SettledIn, currency.err)
		return
	}
	settled, _ := r.amount(Settled, currency)
	if !settled.Positive() || !row.Amount.Positive() {
		return
	}
	r.conversions.add(row, r.rows.rowNumber(), reconcile.Money{Currency: currency.code, Amount: settled})
	if r.capturedInPart[r.rows.rowNumber()] {
		r.reject(Settled, errCapturedInPart)
	}
}

// disputesAllThatIsLeft is for a converted payment, whose disputed amount may be in either currency.
func disputesAllThatIsLeft(row *Row) bool {
	r, left := row.reader, row.Captured.Sub(row.Refunded)
	inOwnCurrency, given := r.amount(Disputed, r.readCurrency())
	if !given || inOwnCurrency.Abs() == left || inOwnCurrency.Abs() == row.Amount {
		return true
	}
	settledIn := r.currency(row.Text(SettledIn))
	disputed, _ := r.amount(Disputed, settledIn)
	settled, _ := r.amount(Settled, settledIn)
	return settled.Positive() && ratio(disputed.Abs(), settled) >= (1-rateDrift)*ratio(left, row.Amount)
}

// readStripeDispute reads the dispute's columns, because the status of a disputed payment may still say paid.
func readStripeDispute(row *Row) {
	if row.Text(DisputeStatus) == "" || !row.Status.Paid() || row.Invalid != "" {
		return
	}
	r, dispute := row.reader, reconcile.Dispute{State: reconcile.DisputeOpen, Amount: row.Captured.Sub(row.Refunded)}
	if !isConverted(row) {
		if amount, _ := r.amount(Disputed, r.readCurrency()); !amount.IsZero() {
			dispute.Amount = amount.Abs()
		}
	}
	dispute.At = r.optionalTime(DisputedAt)
	dispute.RespondBy = r.optionalTime(RespondBy)
	switch fold(row.Text(DisputeStatus)) {
	case "won", "warningclosed":
		dispute.State = reconcile.DisputeWon
		row.Status = row.PaidStatus()
	case "lost":
		dispute.State, row.Status = reconcile.DisputeLost, reconcile.Disputed
	case "needsresponse", "underreview", "warningneedsresponse", "warningunderreview", "prevented", "chargerefunded":
		row.Status = reconcile.Disputed
	default:
		r.reject(DisputeStatus, errDisputeStatus)
	}
	switch {
	case dispute.State == reconcile.DisputeWon || !isConverted(row) || disputesAllThatIsLeft(row):
	case dispute.State == reconcile.DisputeLost:
		r.reject(Disputed, errDisputedPart)
	default:
		// An open dispute has taken nothing yet, and its deadline must not be lost in an invalid record.
		r.addCaveat("The dispute may be about only a part: the export gives "+quote(row.Text(Disputed))+" without a currency.",
			"Look the dispute's amount up at Stripe, answer it there, and record its outcome on the order.")
	}
	row.Disputes = []reconcile.Dispute{dispute}
	row.ChangedAt = later(row.ChangedAt, dispute.At)
}
