package statement

import (
	"regexp"
	"strings"

	"payrecon/reconcile"
)

// mollie is the export of Mollie's payments or of a settlement. The latter also has rows for refunds, chargebacks and fees.
var mollie = &Layout{
	Title: "Mollie's payments or settlement",
	Columns: map[Field][]string{
		PaymentID: {"ID"},
		Status:    {"Status"},
		Method:    {"Payment method", "Betaalmethode"},
		Amount:    {"Amount", "Bedrag"},
		Currency:  {"Currency", "Valuta"},
		Refunded:  {"Amount refunded", "Teruggestort bedrag"},
		CreatedAt: {"Date", "Datum"},
		Settled:   {"Settlement amount", "Uitbetalingsbedrag"},
		SettledIn: {"Settlement currency", "Uitbetalingsvaluta"},
		PayoutID:  {"Settlement reference", "Uitbetalingsreferentie"},
		Remark:    {"Description", "Omschrijving"},
	},
	Required: []Field{PaymentID, Status, Amount, Currency, CreatedAt, PayoutID},
	Statuses: StatusWords(map[reconcile.Status]string{
		reconcile.Succeeded: "paid|paidout|settled", reconcile.Created: "open", reconcile.Disputed: "charged_back|chargeback",
	}),
	Format:    Format{Timezone: "Europe/Amsterdam"},
	UniqueIDs: true,
	Adjust:    adjustMollie,
}

var (
	molliePayment = regexp.MustCompile(`\btr_[0-9A-Za-z]+`)
	mollieCost    = regexp.MustCompile(`(?i)\b(fees?|costs?|kosten|invoice)\b`)
)

// adjustMollie goes by the id, since the rows that are no payments have no status.
func adjustMollie(row *Row) {
	amount, _ := row.reader.amount(Amount, row.reader.readCurrency())
	refund := strings.HasPrefix(row.ID, "re_") || row.Method == "refund"
	chargeback := strings.HasPrefix(row.ID, "chb_") || row.Method == "chargeback"
	switch {
	case amount.IsZero() || row.CreatedAt.IsZero() || row.Currency == "":
	case refund || chargeback && amount.Negative():
		row.Status, row.Invalid, row.Amount = reconcile.Refunded, "", amount
		row.Details = reconcile.Details{}
		if chargeback {
			row.Status = reconcile.Disputed
		}
		row.readAsMoneyBack()
		if payment := molliePayment.FindString(row.Text(Remark)); payment != "" {
			row.ID = payment
		}
	case row.ID == "":
		row.Effect, row.Invalid, row.Status = Skip, "", reconcile.Succeeded
		if mollieCost.MatchString(row.Text(Remark)) {
			row.Effect = Cost
		}
		if row.isNegative(Settled) {
			row.Amount = amount.Abs().Neg()
		}
	case row.Status == reconcile.Disputed && !row.Fragment:
		row.Disputes[0].State = reconcile.DisputeLost // charged back: the money has gone
	}
}
