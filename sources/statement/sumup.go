package statement

import (
	"strings"

	"payrecon/reconcile"
)

// sumup is SumUp's transactions report. Each sale that was paid out has a second row, for its share of the payout.
var sumup = &Layout{
	Title: "SumUp's transactions report",
	Columns: map[Field][]string{
		PaymentID: {"Transaction ID", "Transaction code", "Transaktions-ID", "Réf. transaction", "Codice transazione", "Transactie-ID"},
		Type:      {"Transaction type", "Transaktionsart", "Zahlungsart", "Type de transaction", "Tipo transazione", "Transactietype"},
		Status:    {"Status", "Stato"},
		Method:    {"Payment method", "Zahlungsmethode", "Méthode de paiement", "Metodo di pagamento", "Betaalmethode"},
		Amount:    {"Total amount", "Transaction amount", "Betrag inkl. MwSt.", "Montant total", "Importo transazione", "Totaal bedrag"},
		Currency:  {"Currency"},
		CreatedAt: {"Date", "Timestamp", "Datum"},
		Fee:       {"Fee", "Fee amount", "Gebühr", "Frais", "Importo commissione", "Transactiekosten"},
		PayoutID:  {"Payout ID", "Auszahlungs-ID", "ID Pagamento", "Uitbetalingsnummer"},
		PayoutAt:  {"Payout date", "Auszahlungsdatum", "Date du virement", "Data Pagamento", "Uitbetaling datum"},
	},
	Required: []Field{PaymentID, Type, Status, Amount, CreatedAt, PayoutID},
	Types: Rules(map[Rule]string{
		{Effect: Capture}:                         "Sale|Payment|Umsatz|Vente|Pagamento|Omzet",
		{Effect: Refund, IfDebit: Refund}:         "Refund|Refunded|Rückerstattung|Rückerstattet|Remboursé|Remboursement|Rimborso|Terugbetaling",
		{Effect: Chargeback, IfDebit: Chargeback}: "Chargeback|Rückbuchung|Terugboeking",
		{Effect: Payout, IfDebit: Payout}:         "Payout|Auszahlung|Virement|Versamento|Uitbetaling",
	}),
	Statuses: StatusWords(map[reconcile.Status]string{
		reconcile.Succeeded: "|Successful|Paid|Erfolgreich|Gezahlt|Accepté|Riuscita|Pagato|Succesvol|Betaald|Terugbetaald",
		reconcile.Pending:   "Scheduled|Geplant",
		reconcile.Failed:    "Fehlgeschlagen|Échoué|Refusé|Non riuscita|Mislukt",
		reconcile.Canceled:  "Abgebrochen|Annulé|Annullata|Geannuleerd",
	}),
	Signs: SignsAlways,
	Adjust: func(row *Row) {
		row.Debit = row.Effect.takesMoney() || row.Debit
		// A sale that was refunded before its payout has such a row too, without a payout's id.
		if row.Effect == Payout && row.Text(PayoutID) == "" {
			row.Effect = Skip
			row.Memo = true
		}
	},
	AdjustLine: func(row *Row, line *Line) {
		switch {
		case row.Effect == Payout:
			// The row repeats the sale's amount and fee.
			line.PaymentID, line.ID = line.ID, ""
			line.Gross, line.Fee = line.Gross.Add(line.Fee), reconcile.Amount{}
			line.Amount = line.Gross
		case strings.EqualFold(row.Method, "cash"):
			line.Gross = reconcile.Amount{}
		}
	},
}
