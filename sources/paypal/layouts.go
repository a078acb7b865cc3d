package paypal

import (
	"slices"
	"strings"

	"payrecon/reconcile"
	"payrecon/sources/statement"
)

func init() { statement.Register("paypal", activity, monthly, report) }

var (
	received     = statement.Rule{Effect: statement.Capture, IfDebit: statement.Skip}
	refunded     = statement.Rule{Effect: statement.Skip, IfDebit: statement.Refund, OfParent: true}
	held         = statement.Rule{Effect: statement.Hold, OfParent: true}
	released     = statement.Rule{Effect: statement.Release, IfDebit: statement.Skip, OfParent: true}
	takenBack    = statement.Rule{Effect: statement.Skip, IfDebit: statement.Chargeback, OfParent: true}
	givenBack    = statement.Rule{Effect: statement.ChargebackReversal, IfDebit: statement.Skip, OfParent: true}
	eitherWay    = statement.Rule{Effect: statement.ChargebackReversal, IfDebit: statement.Chargeback, OfParent: true}
	notAboutSale = statement.Rule{Effect: statement.Skip}
	memo         = statement.Rule{Effect: statement.Skip, Memo: true}
	feeRow       = statement.Rule{Effect: statement.Cost}
	withdrawn    = statement.Rule{Effect: statement.Payout}
)

// types has PayPal's event codes, then its names for them in English, German, French, Spanish, Italian, Portuguese, Dutch and Polish.
// PayPal publishes no translations, so the row itself decides a name that is not here.
// Authorizations are left out of the ledger, as their rows do not say which were captured.
//
//nolint:misspell // other languages
var types = statement.Rules(map[statement.Rule]string{
	received: `T00*|General Payment|Website Payment|Express Checkout Payment*|Mobile Payment|Subscription Payment|Donation Payment|
		PreApproved Payment Bill User Payment|Direct Credit Card Payment|eBay Auction Payment|Mass Pay Payment|Virtual Terminal Payment|
		PayPal Here Payment|Payment Received|Web Accept Payment*|Shopping Cart Payment*|Mobile Express Checkout Payment*|
		Allgemeine Zahlung|Website-Zahlung|PayPal Express-Zahlung|Handyzahlung|Abonnementzahlung|Spendenzahlung|Zahlung im Einzugsverfahren mit Zahlungsrechnung|
		Paiement standard|Paiement Express Checkout|Paiement express|Paiement sur site marchand|Paiement mobile|Paiement d'abonnement|Paiement de don|
		Paiement préapprouvé*|Paiement reçu|
		Pago estándar|Pago general|Pago con Pago exprés|Pago exprés|Pago en sitio web|Pago móvil|Pago de suscripción|Pago con Pago de usuario*|
		Pagamento generico|Pagamento Express Checkout|Pagamento su sito web|Pagamento sul sito web|Pagamento da cellulare|Pagamento abbonamento|
		Pagamento preautorizzato*|
		Pagamento geral|Pagamento do Express Checkout|Pagamento no site|Pagamento móvel|Pagamento de assinatura|Pagamento de doação|
		Algemene betaling|Express Checkout-betaling|Websitebetaling|Mobiele betaling|Abonnementsbetaling|Vooraf goedgekeurde betaling*|
		Płatność ogólna|Płatność Express Checkout|Płatność w witrynie|Płatność mobilna|Płatność subskrypcji`,
	refunded: `T1107|Payment Refund|Refund|Rückzahlung|Remboursement de paiement|Remboursement|Reembolso de pago|Reembolso|Rimborso di pagamento|
		Rimborso pagamento|Rimborso|Reembolso de pagamento|Terugbetaling|Zwrot płatności|Zwrot pieniędzy`,
	held:     `T1110|Hold on Balance for Dispute Investigation|Guthabeneinbehaltung für Konfliktlösung`,
	released: `T1111|Cancellation of Hold for Dispute Resolution|Aufhebung der Guthabeneinbehaltung für Konfliktlösung`,
	takenBack: `T1100|T1106|T1116|T1118|T1201|T1207|Payment Reversal|Instant Payment Review (IPR) reversal|Chargeback|Rückbuchung|Rétrofacturation|
		Devolución de cargo|Contracargo|Storno di pagamento|Terugvordering|Obciążenie zwrotne`,
	givenBack: `T1202|T1205|Chargeback Reversal|Chargeback Reimbursement`,
	eitherWay: `T1208|Chargeback Cancellation`,
	feeRow:    `T01*|T1108|T1109|Chargeback Fee|Dispute Fee|Partner Fee|Payment Fee|Fee Reversal|Fee Refund|Konfliktgebühr`,
	withdrawn: `T04*|General Withdrawal*|User Initiated Withdrawal|Auto-sweep|Withdraw Funds to*|Allgemeine Abbuchung*|Von Nutzer eingeleitete Abbuchung|
		Virement standard|Retrait initié par l'utilisateur|Retirada iniciada por el usuario|Retirada general|Trasferimento avviato dall'utente|
		Prelievo generico|Trasferimento standard al conto bancario|Retirada geral|Saque iniciado pelo usuário|Algemene opname|
		Door gebruiker gestarte opname|Wypłata ogólna|Wypłata zainicjowana przez użytkownika`,
	memo: `T13*|General Authorization|Authorization|Reauthorization|Void of Authorization|Order|Shopping Cart Item|Invoice Sent|Invoice Received|Invoice item|
		Request Sent|Request Received|Allgemeine Autorisierung|Warenkorbartikel|Rechnung gesendet|Autorisation standard|Autorización general|
		Autorizzazione generica|Autorização geral|Algemene autorisatie|Autoryzacja ogólna`,
	notAboutSale: `T02*|T03*|T05*|T06*|T07*|T08*|T09*|T10*|T1101|T1102|T1103|T1104|T1105|T14*|T15*|T16*|T17*|T18*|T19*|T20*|T21*|T22*|T9800|T9900|
		General Currency Conversion|User Initiated Currency Conversion|Currency Conversion|Bank Deposit to PP Account|Funds Added*|Add Funds*|
		General Card Deposit|General Card Withdrawal|General Credit Card Deposit|General Credit Card Withdrawal|General PayPal Debit Card Transaction|
		Debit Card Cash Back Bonus|General Bonus|Non Reference Credit Payment|General Buyer Credit Payment|General Incentive*|Charge From*|
		Payment Hold|Payment Release|Payment Review Hold|Payment Review Release|Reserve Hold|Reserve Release|General Hold*|General Account Hold|Account Hold for*|
		Hold on Available Balance|Reversal of General Account Hold|Reversal of ACH*|General Account Correction|Pending Balance Payment|
		Allgemeine Währungsumrechnung|Währungsumrechnung durch Nutzer|Bankgutschrift auf PayPal-Konto|
		Allgemeine Gutschrift auf Kreditkarte|Überweisung als Zahlungsquelle|Allgemeine Einbehaltung|Freigabe allgemeiner Einbehaltung|
		Einbehaltung für offene Autorisierung|Rückbuchung allgemeiner Einbehaltung|Rückbuchung von ACH-Gutschrift|
		Conversion de devise*|Virement bancaire sur le compte PayPal|Virement par carte*|Approvisionnement*|Débit sur carte bancaire|
		Conversión de divisas*|Depósito bancario*|Depósito general con tarjeta*|Depósito con tarjeta*|
		Conversione di valuta*|Bonifico bancario*|Versamento generico*|Blocco conto per autorizzazione*|Storno di blocco conto generico|Storno di versamento*|
		Conversão de moeda*|Conversão geral de moeda*|Depósito bancário*|Depósito geral*|
		Algemene valutaomrekening|Valutaomrekening*|Bankstorting*|Algemene creditcardstorting|Algemene kaartstorting|
		Ogólne przeliczenie waluty|Przeliczenie waluty*|Wpłata z rachunku bankowego*|Ogólna wpłata*`,
})

// A payment that was refunded or reversed was still received. What went back has its own row.
var fileStatuses = statement.StatusWords(map[reconcile.Status]string{
	reconcile.Succeeded: `S|V|F|Completed|Refunded|Partially Refunded|Reversed|Held|Abgeschlossen|Zurückgezahlt|Teilweise zurückgezahlt|
		Terminé|Remboursé|Partiellement remboursé|Completado|Completada|Reembolsado|Reembolsado parcialmente|Completata|Completato|Rimborsato|Rimborsata|
		Concluído|Concluída|Voltooid|Terugbetaald|Gedeeltelijk terugbetaald|Zakończono|Zakończona|Zakończone|Zwrócono`,
	reconcile.Pending:  "P|Pending|Unclaimed|Uncleared|Ausstehend|En attente|Pendiente|In sospeso|Pendente|In behandeling|Oczekująca|Oczekujące|W toku",
	reconcile.Failed:   "D|Denied|Abgelehnt|Refusé|Denegado|Rechazado|Negata|Rifiutata|Negado|Recusado|Geweigerd|Odrzucono",
	reconcile.Canceled: "Cancelled|Removed|Storniert|Entfernt|Annulé|Cancelado|Annullata|Annullato|Geannuleerd|Anulowano",
})

var memoWords = []string{"memo", "mémo", "promemoria", "memorando", "nota", "notatka"}

func adjustRow(row *statement.Row) {
	switch row.Effect { // the others are right as read
	case statement.Release:
		row.Status = reconcile.Succeeded // PayPal may write the row that ends a hold as denied
	case statement.Capture:
		row.MovementID = row.ID // however often and with whatever time it is listed
	case 0:
		row.Memo = slices.Contains(memoWords, strings.ToLower(row.Text(statement.Extra)))
		// Billing agreements and subscriptions are no transactions.
		if parent := row.Text(statement.ParentID); strings.HasPrefix(parent, "B-") || strings.HasPrefix(parent, "I-") {
			row.NamesNoParent()
		}
	}
}

// download is a layout of the dashboard. Only the activity download has statuses, and it must, or pending money would count.
func download(title string, typeHeaders []string, required ...statement.Field) *statement.Layout {
	return &statement.Layout{
		Title: title,
		Columns: map[statement.Field][]string{
			statement.PaymentID: {
				"Transaction ID", "Transaktionscode", "Numéro de transaction", "N° de transaction", "Nº de transaction", "Id. de transacción",
				"Codice transazione", "ID da transação", "Transactiereferentie", "Numer transakcji", "Numer identyfikacyjny transakcji",
			},
			statement.ParentID: {
				"Reference Txn ID", "Zugehöriger Transaktionscode", "Numéro de la transaction de référence", "N° de transaction de référence",
				"Nº de transaction de référence", "Id. de referencia de trans.", "Codice transazione di riferimento", "ID de referência da transação",
				"Pomocniczy numer transakcji", "Pomocniczy numer identyfikacyjny transakcji",
			},
			statement.OrderID: {
				"Invoice Number", "Invoice ID", "Rechnungsnummer", "Numéro de facture", "Identifiant de facture", "N° de facture", "Nº de facture",
				"Id. de factura", "Número de factura", "N° ordine commerciante", "N. fattura pro-forma", "Numero fattura", "ID da fatura", "Número da fatura",
				"Factuurreferentie", "Factuurnummer", "Numer faktury",
			},
			statement.Type:      typeHeaders,
			statement.Status:    {"Status", "État", "Estado", "Stato"},
			statement.Amount:    {"Gross", "Brutto", "Avant commission", "Brut", "Bruto", "Lordo"},
			statement.Fee:       {"Fee", "Gebühr", "Entgelt", "Commission", "Frais", "Comisión", "Tarifa", "Tariffa", "Kosten", "Opłata"},
			statement.Currency:  {"Currency", "Währung", "Devise", "Divisa", "Valuta", "Moeda", "Waluta"},
			statement.CreatedAt: {"Date", "Datum", "Fecha", "Data"},
			statement.Time:      {"Time", "Uhrzeit", "Heure", "Hora", "Orario", "Ora", "Horário", "Tijd", "Godzina"},
			statement.Zone:      {"Time Zone", "Zeitzone", "Fuseau horaire", "Zona horaria", "Fuso orario", "Fuso horário", "Tijdzone", "Strefa czasowa"},
			statement.Extra: {
				"Balance Impact", "Auswirkung auf Guthaben", "Impact sur le solde", "Repercusiones en el saldo", "Impatto sul saldo",
				"Impacto no saldo", "Effect op saldo", "Wpływ na saldo",
			},
		},
		// PayPal translates "Custom Number" as a customs number in German, and a customer's in French.
		Fallbacks: map[statement.Field][]string{statement.OrderID: {
			"Custom Number", "Zollnummer", "Numéro de client", "Número personalizado", "Numero personalizzato", "Aangepast nummer", "Numer niestandardowy",
		}},
		Required: append([]statement.Field{
			statement.PaymentID, statement.ParentID, statement.Type, statement.Amount, statement.Currency, statement.CreatedAt,
		}, required...),
		Statuses: fileStatuses, Types: types, Signs: statement.SignsOfWallet, RefundsByOrder: true, FeesAreNegative: true, Adjust: adjustRow,
		AdjustLine: readBalance,
	}
}

var (
	activity = download("PayPal's activity download", []string{"Type", "Typ", "Tipo"}, statement.Status)
	monthly  = download("PayPal's monthly statement", []string{"Description", "Beschreibung", "Descripción", "Descrizione", "Descrição", "Omschrijving", "Opis"})
)

// report is the Settlement (STL) and the Transaction Detail (TRR) report.
var report = &statement.Layout{
	Title: "PayPal's Settlement or Transaction Detail report",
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
		statement.Fee:       {"Fee Amount"},
		statement.Remark:    {"Fee Debit or Credit"},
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
	Signs:  statement.SignsOfWallet,
	AdjustLine: func(row *statement.Row, line *statement.Line) {
		if row.Text(statement.Remark) == "CR" {
			line.Fee = line.Fee.Neg()
		}
	},
	Adjust: func(row *statement.Row) {
		// Only rows that moved money are left without a status.
		if row.Text(statement.Status) == "" && strings.HasPrefix(row.Invalid, statement.Status.String()+" ") {
			row.Status, row.Invalid = reconcile.Succeeded, ""
		}
		adjustRow(row)
	},
}
