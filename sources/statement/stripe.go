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
	Without:   map[Field]string{DisputeStatus: "a Stripe export without the column Dispute Status may hide disputes; export it with all columns"},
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

// readStripeHold undoes that Stripe calls a hold paid, and its release a refund.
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

// readStripePartialCapture finds how much of a hold was captured in the amount that reached the balance, if no conversion lies between.
// Where Stripe lists the rest as refunded, the row is right as it is.
func readStripePartialCapture(row *Row) {
	if !row.Status.Paid() || row.Invalid != "" || row.Text(Settled) == row.Text(Amount) || !strings.EqualFold(row.Text(SettledIn), string(row.Currency)) {
		return
	}
	settled, _ := row.reader.amount(Settled, row.reader.readCurrency())
	if settled.Positive() && row.Amount.Sub(settled).Exceeds(row.Refunded) {
		row.Captured = settled
	}
}

var errDisputeStatus = errors.New("not a status of a Stripe dispute")

// readStripeDispute reads the columns that alone may tell of a dispute, while the status still says paid.
func readStripeDispute(row *Row) {
	if row.Text(DisputeStatus) == "" || !row.Status.Paid() || row.Invalid != "" {
		return
	}
	r, dispute := row.reader, reconcile.Dispute{State: reconcile.DisputeOpen, Amount: row.Captured.Sub(row.Refunded)}
	// The export does not say in which currency a converted payment's dispute is.
	if settled := row.Text(SettledIn); settled == "" || strings.EqualFold(settled, string(row.Currency)) {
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
	row.Disputes = []reconcile.Dispute{dispute}
	row.ChangedAt = later(row.ChangedAt, dispute.At)
}
