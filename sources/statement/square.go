package statement

import "payrecon/reconcile"

// square is the Transactions CSV of Square's dashboard.
var square = &Layout{
	Title: "Square's transactions",
	Columns: map[Field][]string{
		PaymentID: {"Payment ID"},
		AltID:     {"Transaction ID"},
		OrderID:   {"Order Reference ID"},
		Type:      {"Event Type"},
		Status:    {"Transaction Status"},
		Amount:    {"Total Collected"},
		Currency:  {"Currency"},
		CreatedAt: {"Date"},
		Time:      {"Time"},
		Zone:      {"Time Zone"},
		Fee:       {"Fees"},
		PayoutID:  {"Deposit ID"},
		PayoutAt:  {"Deposit Date"},
	},
	Required: []Field{PaymentID, Amount, CreatedAt, Time, Zone},
	Types:    Rules(map[Rule]string{{Effect: Capture}: "Payment|", {Effect: Refund}: "Refund"}),
	Statuses: StatusWords(map[reconcile.Status]string{
		reconcile.Succeeded: "Complete|Completed|", reconcile.Authorized: "Awaiting Capture", reconcile.Canceled: "Voided", reconcile.Failed: "Declined",
	}),
	Signs: SignsAlways, RefundsByOrder: true, FeesAreNegative: true,
	// A dollar may be that of the US, Canada or Australia.
	Symbols: map[string]string{"€": "EUR", "£": "GBP", "¥": "JPY"},
	Adjust: func(row *Row) {
		if row.Amount.IsZero() && row.Invalid == "" {
			row.Effect = Skip // an exchange, or a sale that a discount paid for
		}
	},
	AdjustLine: func(row *Row, line *Line) {
		// These never pass through Square's balance.
		for _, tender := range []string{"Cash", "Square Gift Card", "Other Tender"} {
			line.Gross = line.Gross.Sub(row.AmountUnder(tender))
		}
	},
}
