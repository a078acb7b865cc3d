package adyen

import (
	"slices"
	"strings"

	"payrecon/reconcile"
	"payrecon/sources/statement"
)

func init() { statement.Register("adyen", accounting, settlement) }

const (
	received       = "Received" // the type of a payment's first row
	merchantPayout = "MerchantPayout"
	returnedPayout = "BankInstructionReturned"

	settledInstallment, refundedInstallment = "SettledInstallment", "RefundedInstallment"
)

// accounting is the Payment accounting report. Its (PC) columns are ledger movements: a capture enters
// Captured on SentForSettle and leaves it on Settled. Both rows have one reference, so they count once.
var accounting = &statement.Layout{
	Title: "Adyen's Payment accounting report",
	Columns: map[statement.Field][]string{
		statement.PaymentID:  {"Psp Reference"},
		statement.OrderID:    {"Merchant Reference"},
		statement.CustomerID: {"Shopper Reference"},
		statement.Method:     {"Payment Method"},
		statement.CreatedAt:  {"Booking Date"},
		statement.Zone:       {"TimeZone"},
		statement.Type:       {"Record Type"},
		statement.MovementID: {"Modification Psp Reference"},
		statement.Currency:   {"Payment Currency"},
		statement.Amount:     {"Received (PC)"},
		statement.Authorized: {"Authorised (PC)"},
		statement.Captured:   {"Captured (PC)"},
	},
	Required: []statement.Field{
		statement.PaymentID, statement.OrderID, statement.CreatedAt, statement.Zone, statement.Type, statement.MovementID,
		statement.Currency, statement.Amount, statement.Authorized, statement.Captured,
	},
	Types: withMovements(statement.Captured, map[string]statement.Rule{
		received:            {Effect: statement.Receive},
		"AuthorisedPending": {Effect: statement.Receive},
		"Authorised":        {Effect: statement.Authorize, From: statement.Authorized},
		"Refused":           {Effect: statement.Fail},
		"Error":             {Effect: statement.Fail},
		"Cancelled":         {Effect: statement.Cancel, From: statement.Authorized},
		"Expired":           {Effect: statement.Expire, From: statement.Authorized},
	}),
	Format: statement.Format{FloatIDs: statement.Keep},

	InAccountZone: true,
	Adjust:        adjust,
}

// settlement is the Settlement details report. Its gross columns are in the payment's currency.
var settlement = &statement.Layout{
	Title: "Adyen's Settlement details report",
	Columns: map[statement.Field][]string{
		statement.PaymentID:  {"Psp Reference"},
		statement.OrderID:    {"Merchant Reference"},
		statement.Method:     {"Payment Method"},
		statement.CreatedAt:  {"Creation Date"},
		statement.Zone:       {"TimeZone"},
		statement.Type:       {"Type"},
		statement.MovementID: {"Modification Reference"},
		statement.Currency:   {"Gross Currency"},
		statement.Amount:     {"Gross Credit (GC)"},
		statement.Debit:      {"Gross Debit (GC)"},
	},
	Required: []statement.Field{
		statement.PaymentID, statement.OrderID, statement.CreatedAt, statement.Zone, statement.Type, statement.MovementID,
		statement.Currency, statement.Amount, statement.Debit,
	},
	Types: withMovements(statement.Amount, map[string]statement.Rule{
		"Settled": {Effect: statement.Capture, IfDebit: statement.CaptureReversal},
	}),
	Partial: true,
	Format:  statement.Format{FloatIDs: statement.Keep},

	InAccountZone: true,
	Adjust:        adjust,
	AdjustLine:    settleLine,
}

// movements are the types that both reports share.
var movements = map[statement.Effect][]string{
	statement.Capture:            {"SentForSettle", "Settled", "SettledBulk", "SettledExternally", "SettledExternallyWithInfo"},
	statement.CaptureReversal:    {"CaptureFailed", "SettledReversed"},
	statement.Refund:             {"SentForRefund", "Refunded", "RefundedBulk", "RefundedExternally", "RefundedExternallyWithInfo"},
	statement.RefundReversal:     {"RefundFailed", "RefundedReversed", "RefundNotCleared"},
	statement.Chargeback:         {"Chargeback", "ChargebackExternally", "ChargebackExternallyWithInfo", "SecondChargeback"},
	statement.ChargebackReversal: {"ChargebackReversed", "ChargebackReversedExternallyWithInfo"},
	statement.Skip: append([]string{
		merchantPayout, returnedPayout, "DepositCorrection", "BalanceTransfer", "ReserveAdjustment", "PaidOut", "PaidOutReversed", "Retried",
		// SentForSettle and SentForRefund have the whole amounts of these.
		"RefundAuthorised", "SettledInInstallments", "RefundedInInstallments", "OpenInstallment", settledInstallment, refundedInstallment,
	}, costs...),
}

var costs = []string{"Fee", "InvoiceDeduction", "MiscCosts", "PaymentCost", "SettleCost", "AuthorisationSchemeFee"}

func withMovements(from statement.Field, rules map[string]statement.Rule) map[string]statement.Rule {
	for effect, types := range movements {
		for _, name := range types {
			if _, own := rules[name]; !own {
				rules[name] = statement.Rule{Effect: effect, From: from}
			}
		}
	}
	return rules
}

func adjust(row *statement.Row) {
	if isEmail(row.CustomerID) {
		row.CustomerID = ""
	}
	switch row.Effect { // the others are right as read
	case 0:
		// An unknown type that names no payment is a cost or a transfer.
		if row.Text(statement.PaymentID) == "" {
			row.Effect = statement.Skip
		}
	case statement.Receive:
		// Every checkout is Received, also one that the buyer abandons.
		if strings.EqualFold(row.RawStatus, received) {
			row.Status = reconcile.Created
		}
	case statement.Capture, statement.Refund:
		// Without a reference, the rows for sending and for settling would count twice.
		if row.MovementID == "" {
			row.MovementID = row.ID
		}
	case statement.CaptureReversal, statement.RefundReversal:
		withoutAmount(row, row.Effect)
	case statement.Chargeback:
		if row.MovementID != "" && strings.EqualFold(row.RawStatus, "SecondChargeback") {
			row.MovementID += "/2" // it may repeat the first one's reference
		}
		withoutAmount(row, statement.Hold)
	case statement.ChargebackReversal:
		withoutAmount(row, statement.Release)
	}
}

// settleLine reads the net columns, which are in the currency of the balance, and are all that a fee or a payout has.
func settleLine(row *statement.Row, line *statement.Line) {
	currency, err := reconcile.ParseCurrency(row.TextUnder(netCurrencyColumn))
	if err != nil {
		return
	}
	hasGross := !line.Amount.IsZero()
	net := row.AmountUnder(netCreditColumn).Sub(row.AmountUnder(netDebitColumn).Abs())
	if hasGross && currency == line.Currency {
		line.Fee = line.Amount.Sub(net)
	} else if hasGross {
		for _, column := range feeColumns {
			line.Fee = line.Fee.Add(row.AmountUnder(column))
		}
	}
	line.SettledIn, line.Gross = currency, net.Add(line.Fee)
	if !hasGross && line.Effect == statement.Skip {
		line.Currency, line.Amount, row.Invalid = currency, line.Gross, ""
	}
	switch {
	case slices.Contains(costs, row.RawStatus):
		line.Effect = statement.Cost
	case row.RawStatus == merchantPayout:
		line.Effect = statement.Payout
		line.PayoutID, _, _ = strings.Cut(line.ID, " ") // the transfer's id comes first in the reference
	}
}

// withoutAmount is for rows that move only what is payable, which is net of fees. A dispute stays open until a settlement
// report has its amount, and a reversal takes the amount of what it reverses.
func withoutAmount(row *statement.Row, effect statement.Effect) {
	if row.Amount.IsZero() && (row.Invalid == "" || strings.HasPrefix(row.Invalid, statement.Captured.String()+` "":`)) {
		row.Effect, row.Invalid = effect, ""
	}
}

// isEmail spots the shops that use the buyer's address as the shopper reference. It is never kept.
func isEmail(reference string) bool { return strings.Contains(reference, "@") }
