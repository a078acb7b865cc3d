package statement

import (
	"errors"
	"strings"

	"payrecon/reconcile"
)

// stripePayments is the export of the dashboard's Payments page.
var stripePayments = &Layout{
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
		SettledIn:     {"Converted Currency"},
	},
	Required: []Field{PaymentID, Status, Amount, Refunded, Currency, CreatedAt},
	Statuses: map[string]reconcile.Status{
		"Paid": reconcile.Succeeded, "Partial refund": reconcile.PartiallyRefunded, "Uncaptured": reconcile.Authorized,
		"Blocked": reconcile.Failed, "Incomplete": reconcile.Created, "processing": reconcile.Pending,
		"requires_payment_method": reconcile.Created, "requires_confirmation": reconcile.Created, "requires_capture": reconcile.Authorized,
	},
	Adjust: func(row *Row) {
		readStripeHold(row)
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

// stripeBalance is the itemized report "Balance change from activity", and the itemized payout reconciliation.
var stripeBalance = &Layout{
	Columns: map[Field][]string{
		PaymentID:  {"charge_id"},
		AltID:      {"payment_intent_id"},
		MovementID: {"balance_transaction_id"},
		OrderID:    {"payment_metadata[order_id]"},
		CustomerID: {"customer_id"},
		Method:     {"payment_method_type"},
		Type:       {"reporting_category"},
		Amount:     {"customer_facing_amount"},
		Currency:   {"customer_facing_currency"},
		CreatedAt:  {"created_utc", "created"},
	},
	Fallbacks: map[Field][]string{Amount: {"gross"}, Currency: {"currency"}},
	Required:  []Field{PaymentID, MovementID, Type, Amount, Currency, CreatedAt},
	Types: map[string]Rule{
		"charge":                   {Effect: Capture},
		"charge_failure":           {Effect: CaptureReversal},
		"partial_capture_reversal": {Effect: CaptureReversal},
		"refund":                   {Effect: Refund},
		"refund_failure":           {Effect: RefundReversal},
		"dispute":                  {Effect: Chargeback},
		"dispute_reversal":         {Effect: ChargebackReversal},

		"fee": {Effect: Skip}, "network_cost": {Effect: Skip}, "tax": {Effect: Skip}, "contribution": {Effect: Skip},
		"payout*": {Effect: Skip}, "topup*": {Effect: Skip}, "transfer*": {Effect: Skip}, "platform_earning*": {Effect: Skip},
		"connect_*": {Effect: Skip}, "risk_reserved_funds": {Effect: Skip}, "issuing_*": {Effect: Skip},
		"advance*": {Effect: Skip}, "anticipation_repayment": {Effect: Skip}, "climate_*": {Effect: Skip},
		"payment_network_reserve*": {Effect: Skip}, "stripe_balance_payment_debit*": {Effect: Skip}, "financing_*": {Effect: Skip},
		"revenue_share": {Effect: Skip}, "reward": {Effect: Skip},
	},
}
