package statement

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"payrecon/reconcile"
)

// stripeTypes has the reporting categories of Stripe's reports, and the types of its balance history.
var stripeTypes = Rules(map[Rule]string{
	{Effect: Capture}:            "charge|payment",
	{Effect: CaptureReversal}:    "charge_failure|partial_capture_reversal|payment_failure_refund|payment_reversal",
	{Effect: Refund}:             "refund|payment_refund",
	{Effect: RefundReversal}:     "refund_failure",
	{Effect: Chargeback}:         "dispute",
	{Effect: ChargebackReversal}: "dispute_reversal",
	{Effect: Cost}:               "fee|network_cost|tax|stripe_fee|stripe_fx_fee|tax_fee",
	{Effect: Payout}:             "payout|payout_reversal|payout_cancel|payout_failure",
	{Effect: Skip}: `contribution|payout*|topup*|transfer*|platform_earning*|application_fee*|connect_*|risk_reserved_funds|reserve*|issuing_*|
		advance*|anticipation_repayment|climate_*|payment_network_reserve*|stripe_balance_payment_debit*|financing_*|revenue_share|reward|
		currency_conversion|obligation_*`,
})

// stripeBalance is the itemized report "Balance change from activity", and the itemized payout reconciliation.
var stripeBalance = &Layout{
	Title: "Stripe's itemized balance or payout reconciliation report",
	Columns: map[Field][]string{
		PaymentID:   {"charge_id"},
		AltID:       {"payment_intent_id"},
		MovementID:  {"balance_transaction_id"},
		OrderID:     {"payment_metadata[order_id]"},
		CustomerID:  {"customer_id"},
		Method:      {"payment_method_type"},
		Type:        {"reporting_category"},
		Amount:      {"customer_facing_amount"},
		Currency:    {"customer_facing_currency"},
		CreatedAt:   {"created_utc", "created"},
		AvailableAt: {"available_on_utc", "available_on"},
		Settled:     {"gross"},
		SettledIn:   {"currency"},
		Fee:         {"fee"},
		PayoutID:    {"automatic_payout_id"},
		PayoutAt:    {"automatic_payout_effective_at_utc", "automatic_payout_effective_at"},
		Remark:      {"source_id"},
	},
	Fallbacks: map[Field][]string{Amount: {"gross"}, Currency: {"currency"}},
	Required:  []Field{PaymentID, MovementID, Type, Amount, Currency, CreatedAt},
	Remedies:  map[Field]string{PaymentID: "export it again with charge_id, which alone ties a refund to its payment"},
	Types:     stripeTypes,
	Signs:     SignsAlways,

	OfBalance: true,

	Adjust: func(row *Row) {
		if row.Effect == Payout {
			row.PayoutID = cmp.Or(row.Text(Remark), row.PayoutID)
		}
		adjustStripeCapture(row)
	},
}

// stripeBySource is such a report without charge_id. Its source_id is the charge only in a charge's own row.
var stripeBySource = func() *Layout {
	layout := *stripeBalance
	layout.Columns = maps.Clone(layout.Columns)
	layout.Columns[PaymentID] = []string{"source_id"}
	layout.Columns[Remark] = []string{"description"}
	layout.Adjust = adjustStripeSource
	return &layout
}()

// stripeHistory is the export of the dashboard's balance transactions.
var stripeHistory = &Layout{
	Title: "Stripe's balance history",
	Columns: map[Field][]string{
		PaymentID:   {"Source"},
		MovementID:  {"id"},
		OrderID:     {"order_id (metadata)"},
		Type:        {"Type"},
		Amount:      {"Customer Facing Amount"},
		Currency:    {"Customer Facing Currency"},
		CreatedAt:   {"Created (UTC)", "Created date (UTC)", "Created"},
		AvailableAt: {"Available On (UTC)", "Available On"},
		Settled:     {"Amount"},
		SettledIn:   {"Currency"},
		Fee:         {"Fee"},
		PayoutID:    {"Transfer"},
		PayoutAt:    {"Transfer Date (UTC)", "Transfer Date"},
		Remark:      {"Description"},
	},
	Fallbacks: map[Field][]string{Amount: {"Amount"}, Currency: {"Currency"}},
	Required:  []Field{PaymentID, MovementID, Type, Amount, Currency, CreatedAt, Fee},
	Types:     stripeTypes,
	Signs:     SignsAlways,

	OfBalance: true,

	Adjust: adjustStripeSource,
}

var (
	stripeCharge     = regexp.MustCompile(`^(ch|py)_`)
	stripeChargeback = regexp.MustCompile(`^Chargeback (?:withdrawal|reversal) for ((?:ch|py)_\w+)`)
)

// adjustStripeSource deals with Source, which is a charge in some rows, and the refund, dispute or payout itself in others.
func adjustStripeSource(row *Row) {
	if dispute := stripeChargeback.FindStringSubmatch(row.Text(Remark)); dispute != nil && !row.Effect.isOtherBusiness() {
		row.ID, row.Effect = dispute[1], ChargebackReversal
		if row.Debit {
			row.Effect = Chargeback
		}
	}
	switch {
	case row.Effect == Payout:
		row.PayoutID = cmp.Or(row.ID, row.PayoutID)
	case row.Effect > Capture && !stripeCharge.MatchString(row.ID):
		row.NamesOnlyItself()
	}
	adjustStripeCapture(row)
}

var stripeDebits = []string{"sepa_debit", "us_bank_account", "ach_debit", "bacs_debit", "au_becs_debit", "acss_debit", "nz_bank_account", "sofort"}

func adjustStripeCapture(row *Row) {
	if row.Effect != Capture {
		return
	}
	// A debit enters the balance before the buyer's bank has paid. Where a file does not give the method, any that is no card may be one.
	if slices.Contains(stripeDebits, row.Method) || row.Method == "" && strings.HasPrefix(row.ID, "py_") {
		row.AvailableAt = row.reader.optionalTime(AvailableAt)
	}
	// Only an id can lead to the order, and the shop may store that of the balance transaction.
	if row.OrderRef == "" && row.MovementID != "" {
		row.ofParent = true
		row.storable = true
	}
}

var stripePayoutStatuses = StatusWords(map[reconcile.Status]string{reconcile.Succeeded: "paid", reconcile.Pending: "in_transit"})

// stripePayoutReport is the itemized report "Payouts".
var stripePayoutReport = &Layout{
	Title: "Stripe's itemized payouts report",
	Columns: map[Field][]string{
		PayoutID:  {"payout_id"},
		Type:      {"reporting_category"},
		Amount:    {"gross"},
		Currency:  {"currency"},
		Fee:       {"fee"},
		Status:    {"payout_status"},
		CreatedAt: {"effective_at_utc", "effective_at"},
		PayoutAt:  {"payout_expected_arrival_date"},
	},
	Required: []Field{PayoutID, Type, Amount, Currency, CreatedAt},
	Types:    map[string]Rule{"*": {Effect: Payout}},
	Statuses: stripePayoutStatuses,
	Partial:  true,
	Adjust:   func(row *Row) { row.Debit = fold(row.RawStatus) == "payout" },
}

// stripePayouts is the export of the dashboard's Payouts page.
var stripePayouts = &Layout{
	Title: "Stripe's payouts",
	Columns: map[Field][]string{
		PayoutID:  {"id"},
		Amount:    {"Amount"},
		Currency:  {"Currency"},
		Status:    {"Status"},
		CreatedAt: {"Created (UTC)", "Created date (UTC)"},
		PayoutAt:  {"Arrival Date (UTC)"},
	},
	Required: []Field{PayoutID, Amount, Currency, Status, CreatedAt, PayoutAt},
	Types:    map[string]Rule{"*": {Effect: Payout}},
	Statuses: stripePayoutStatuses,
	Partial:  true,
	Adjust:   func(row *Row) { row.Debit = !row.Debit },
}
