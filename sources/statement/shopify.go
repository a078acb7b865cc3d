package statement

// shopify is the export of Shopify Payments' transactions. Its rows have no id, and a refund names only its order.
var shopify = &Layout{
	Title: "Shopify Payments' transactions",
	Columns: map[Field][]string{
		CreatedAt: {"Transaction Date"},
		Type:      {"Type"},
		OrderID:   {"Order"},
		Method:    {"Payment Method Name"},
		Amount:    {"Presentment Amount"},
		Currency:  {"Presentment Currency"},
		Settled:   {"Amount"},
		SettledIn: {"Currency"},
		Fee:       {"Fee"},
		PayoutID:  {"Payout ID"},
		PayoutAt:  {"Payout Date"},
	},
	Fallbacks: map[Field][]string{Amount: {"Amount"}, Currency: {"Currency"}},
	Required:  []Field{CreatedAt, Type, OrderID, Amount, Fee},
	Types: Rules(map[Rule]string{
		{Effect: Capture}:            "charge|shop_cash_credit",
		{Effect: Refund}:             "refund|shop_cash_refund_debit",
		{Effect: RefundReversal}:     "refund_failure",
		{Effect: Chargeback}:         "chargeback|dispute|dispute_withdrawal",
		{Effect: ChargebackReversal}: "chargeback won|dispute_reversal",
		{Effect: Cost}:               "chargeback_fee*|shop_cash_campaign_billing*|billing_debit*|shipping_label*",
		{Effect: Skip}: `payout*|transfer*|reserve*|risk_*|advance*|lending_*|marketplace*|tax_adjustment*|
			chargeback_hold*|balance_transfer*`,
	}),
	Signs: SignsAlways, RefundsByOrder: true, OfBalance: true,
}
