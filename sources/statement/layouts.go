package statement

import (
	"strings"

	"payrecon/reconcile"
)

var generic = &Layout{
	Columns:  ownNames(PaymentID, AltID, OrderID, CustomerID, Status, Method, Amount, Currency, Captured, Refunded, CreatedAt, UpdatedAt),
	Required: []Field{PaymentID, OrderID, Status, Amount, Currency, CreatedAt},
}

func ownNames(fields ...Field) map[Field][]string {
	columns := map[Field][]string{}
	for _, field := range fields {
		columns[field] = []string{field.String()}
	}
	return columns
}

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
	},
	Required: []Field{PaymentID, Status, Amount, Refunded, Currency, CreatedAt},
	Statuses: map[string]reconcile.Status{
		"Paid": reconcile.Succeeded, "Partial refund": reconcile.PartiallyRefunded, "Uncaptured": reconcile.Authorized,
		"Blocked": reconcile.Failed, "Incomplete": reconcile.Created, "processing": reconcile.Pending,
		"requires_payment_method": reconcile.Created, "requires_confirmation": reconcile.Created, "requires_capture": reconcile.Authorized,
	},
	Adjust: func(row *Row) {
		if !row.Status.Paid() || !strings.EqualFold(row.Text(Extra), "false") {
			return
		}
		// Stripe calls a hold paid, and its release a refund.
		row.Status = reconcile.Authorized
		if row.Refunded == row.Amount {
			row.Status = reconcile.Canceled
		}
		row.Captured, row.Refunded = reconcile.Amount{}, reconcile.Amount{}
	},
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
	},
}
