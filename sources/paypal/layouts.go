package paypal

import (
	"strings"

	"payrecon/reconcile"
	"payrecon/sources/statement"
)

func init() { statement.Register("paypal", report, activity, monthly) }

var (
	received     = statement.Rule{Effect: statement.Capture, IfDebit: statement.Skip}
	refunded     = statement.Rule{Effect: statement.Skip, IfDebit: statement.Refund, OfParent: true}
	held         = statement.Rule{Effect: statement.Hold, OfParent: true}
	released     = statement.Rule{Effect: statement.Release, IfDebit: statement.Skip, OfParent: true}
	takenBack    = statement.Rule{Effect: statement.Skip, IfDebit: statement.Chargeback, OfParent: true}
	givenBack    = statement.Rule{Effect: statement.ChargebackReversal, IfDebit: statement.Skip, OfParent: true}
	eitherWay    = statement.Rule{Effect: statement.ChargebackReversal, IfDebit: statement.Chargeback, OfParent: true}
	notAboutSale = statement.Rule{Effect: statement.Skip}
)

// typeNames has PayPal's event codes, then its names for them in English, German and French, parted by |.
// Authorizations are left out of the ledger, as their rows do not say which were captured.
var typeNames = map[statement.Rule]string{
	received: `T00*|General Payment|Website Payment|Express Checkout Payment|Mobile Payment|Subscription Payment|Donation Payment|
		PreApproved Payment Bill User Payment|Direct Credit Card Payment|eBay Auction Payment|Mass Pay Payment|Virtual Terminal Payment|
		Allgemeine Zahlung|Website-Zahlung|PayPal Express-Zahlung|Handyzahlung|Abonnementzahlung|Spendenzahlung|Zahlung im Einzugsverfahren mit Zahlungsrechnung|
		Paiement standard|Paiement Express Checkout|Paiement sur site marchand|Paiement mobile|Paiement d'abonnement|Paiement de don|Paiement préapprouvé*`,
	refunded:  `T1107|Payment Refund|Rückzahlung|Remboursement de paiement`,
	held:      `T1110|Hold on Balance for Dispute Investigation|Guthabeneinbehaltung für Konfliktlösung`,
	released:  `T1111|Cancellation of Hold for Dispute Resolution|Aufhebung der Guthabeneinbehaltung für Konfliktlösung`,
	takenBack: `T1100|T1106|T1116|T1118|T1201|T1207|Payment Reversal|Instant Payment Review (IPR) reversal|Chargeback|Rückbuchung|Rétrofacturation`,
	givenBack: `T1202|T1205|Chargeback Reversal|Chargeback Reimbursement`,
	eitherWay: `T1208|Chargeback Cancellation`,
	notAboutSale: `T01*|T02*|T03*|T04*|T05*|T06*|T07*|T08*|T09*|T10*|T1101|T1102|T1103|T1104|T1105|T1108|T1109|T13*|T14*|T15*|T16*|T17*|T18*|T19*|T20*|T21*|T22*|T9800|T9900|
		General Currency Conversion|User Initiated Currency Conversion|General Withdrawal*|User Initiated Withdrawal|Auto-sweep|Bank Deposit to PP Account|
		General Card Deposit|General Card Withdrawal|General Credit Card Deposit|General Credit Card Withdrawal|General PayPal Debit Card Transaction|
		Payment Hold|Payment Release|Payment Review Hold|Payment Review Release|Reserve Hold|Reserve Release|General Hold*|General Account Hold|Account Hold for*|
		Hold on Available Balance|Reversal of General Account Hold|Reversal of ACH*|General Account Correction|General Authorization|Reauthorization|
		Void of Authorization|Order|Shopping Cart Item|Invoice Sent|Invoice Received|Request Sent|Request Received|
		Chargeback Fee|Dispute Fee|Partner Fee|Payment Fee|Fee Reversal|Fee Refund|
		Allgemeine Währungsumrechnung|Währungsumrechnung durch Nutzer|Allgemeine Abbuchung*|Von Nutzer eingeleitete Abbuchung|Bankgutschrift auf PayPal-Konto|
		Allgemeine Gutschrift auf Kreditkarte|Überweisung als Zahlungsquelle|Allgemeine Autorisierung|Allgemeine Einbehaltung|Freigabe allgemeiner Einbehaltung|
		Einbehaltung für offene Autorisierung|Rückbuchung allgemeiner Einbehaltung|Rückbuchung von ACH-Gutschrift|Konfliktgebühr|Warenkorbartikel|Rechnung gesendet|
		Conversion de devise*|Virement standard|Retrait initié par l'utilisateur|Virement bancaire sur le compte PayPal|Autorisation standard`,
}

var types = func() map[string]statement.Rule {
	rules := map[string]statement.Rule{}
	for rule, names := range typeNames {
		for name := range strings.SplitSeq(names, "|") {
			rules[strings.TrimSpace(name)] = rule
		}
	}
	return rules
}()

// A payment that was refunded or reversed was still received. What went back has its own row.
var fileStatuses = func() map[string]reconcile.Status {
	statuses := map[string]reconcile.Status{}
	for status, words := range map[reconcile.Status]string{
		reconcile.Succeeded: "S|V|F|Completed|Refunded|Partially Refunded|Reversed|Held|Abgeschlossen|Zurückgezahlt|Teilweise zurückgezahlt|Terminé|Remboursé",
		reconcile.Pending:   "P|Pending|Unclaimed|Uncleared|Ausstehend|En attente",
		reconcile.Failed:    "D|Denied|Abgelehnt|Refusé",
		reconcile.Canceled:  "Cancelled|Removed|Storniert|Entfernt|Annulé",
	} {
		for word := range strings.SplitSeq(words, "|") {
			statuses[word] = status
		}
	}
	return statuses
}()

// endHold overrules the status of the row that ends a hold, which PayPal may write as denied.
func endHold(row *statement.Row) {
	if row.Effect == statement.Release {
		row.Status = reconcile.Succeeded
	}
}

// download is a layout of the dashboard. Only the activity download has statuses, and it must, or pending money would count.
func download(typeHeaders []string, required ...statement.Field) *statement.Layout {
	return &statement.Layout{
		Columns: map[statement.Field][]string{
			statement.PaymentID: {"Transaction ID", "Transaktionscode", "Numéro de transaction"},
			statement.ParentID:  {"Reference Txn ID", "Zugehöriger Transaktionscode", "Numéro de la transaction de référence"},
			statement.OrderID:   {"Invoice Number", "Invoice ID", "Rechnungsnummer", "Numéro de facture", "Identifiant de facture"},
			statement.Type:      typeHeaders,
			statement.Status:    {"Status", "État"},
			statement.Amount:    {"Gross", "Brutto", "Avant commission", "Brut"},
			statement.Currency:  {"Currency", "Währung", "Devise"},
			statement.CreatedAt: {"Date", "Datum"},
			statement.Time:      {"Time", "Uhrzeit", "Heure"},
			statement.Zone:      {"Time Zone", "Zeitzone", "Fuseau horaire"},
		},
		// PayPal translates "Custom Number" as a customs number in German, and a customer's in French.
		Fallbacks: map[statement.Field][]string{statement.OrderID: {"Custom Number", "Zollnummer", "Numéro de client"}},
		Required: append([]statement.Field{
			statement.PaymentID, statement.ParentID, statement.Type, statement.Amount, statement.Currency, statement.CreatedAt,
		}, required...),
		Statuses: fileStatuses, Types: types, Adjust: endHold,
	}
}

var (
	activity = download([]string{"Type", "Typ"}, statement.Status)
	monthly  = download([]string{"Description", "Beschreibung"})
)

// report is the Settlement (STL) and the Transaction Detail (TRR) report.
var report = &statement.Layout{
	Columns: map[statement.Field][]string{
		statement.PaymentID: {"Transaction ID"},
		statement.ParentID:  {"PayPal Reference ID"},
		statement.OrderID:   {"Invoice ID"},
		statement.Type:      {"Transaction Event Code"},
		statement.Status:    {"Transactional Status"},
		statement.Direction: {"Transaction Debit or Credit"},
		statement.Amount:    {"Gross Transaction Amount"},
		statement.Currency:  {"Gross Transaction Currency"},
		statement.CreatedAt: {"Transaction Completion Date"},
	},
	Fallbacks: map[statement.Field][]string{statement.OrderID: {"Custom Field"}, statement.CreatedAt: {"Transaction Initiation Date"}},
	Required: []statement.Field{
		statement.PaymentID, statement.ParentID, statement.Type, statement.Direction, statement.Amount, statement.Currency, statement.CreatedAt,
	},
	Statuses: fileStatuses, Types: types, DebitWords: []string{"DR"}, CreditWords: []string{"CR"},
	Marks: &statement.Marks{
		Header: "CH", Data: "SB", Period: "SH", Skip: []string{"RH", "FH", "SF", "SC", "RF", "RC", "FF"}, Opening: "FH", Closing: "FF",
	},
	Format: statement.Format{AmountUnit: statement.Hundredths},
	Adjust: func(row *statement.Row) {
		// Only rows that moved money are left without a status.
		if row.Text(statement.Status) == "" && strings.HasPrefix(row.Invalid, statement.Status.String()+" ") {
			row.Status, row.Invalid = reconcile.Succeeded, ""
		}
		endHold(row)
	},
}
