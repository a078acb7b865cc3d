package bank

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"payrecon/reconcile"
)

// field is what a column holds, by its name under `columns:`.
type field string

const (
	fieldDate                field = "date"
	fieldAmount              field = "amount"
	fieldCredit              field = "credit"
	fieldDebit               field = "debit"
	fieldDirection           field = "direction"
	fieldFee                 field = "fee"
	fieldCurrency            field = "currency"
	fieldBalance             field = "balance"
	fieldID                  field = "id"
	fieldTitle               field = "title"
	fieldCreditorRef         field = "creditor_ref"
	fieldEndToEndID          field = "end_to_end_id"
	fieldCounterparty        field = "counterparty"
	fieldPayer               field = "payer"
	fieldPayee               field = "payee"
	fieldCounterpartyAccount field = "counterparty_account"
	fieldAccount             field = "account"
	fieldStatus              field = "status"
	fieldType                field = "type"
)

// usualHeaders are those of banks' exports in several languages, the likeliest first. A column serves only one field, the first in this list.
var usualHeaders = []struct {
	field   field
	headers []string
}{
	{fieldDate, keys(`booking date, booked, booked at, book date, date booked, posting date, post date, posted date, date posted, completed date, date completed (utc),
		date completed, buchungstag, buchungsdatum, buchung, boekingsdatum, boekdatum, data księgowania, data ksiegowania, date de comptabilisation, date comptable,
		fecha contable, data contabile, bokföringsdag, bokföringsdatum, kirjauspäivä, date, datum, transaction date, operation date, data operacji, data transakcji,
		transactiedatum, date opération, date d'opération, date operation, fecha, fecha operación, data operazione, data, dato, value date, valutadatum, wertstellung`)},
	{fieldAmount, keys(`amount, transaction amount, betrag, umsatz, bedrag, transactiebedrag, kwota, kwota operacji, kwota transakcji, kwota transakcji (waluta rachunku),
		montant, importe, importo, belopp, beløb, beløp, määrä, summa, částka`)},
	{fieldCredit, keys(`credit, credits, credit amount, paid in, money in, deposit, deposits, haben, gutschrift, eingang, uznania, uznanie, wpływy, crédit, accrediti, entrate`)},
	{fieldDebit, keys(`debit, debits, debit amount, paid out, money out, withdrawal, withdrawals, soll, belastung, lastschrift, ausgang, obciążenia, obciążenie, wydatki, débit,
		addebiti, uscite`)},
	{fieldDirection, keys(`debit/credit, credit/debit, credit debit indicator, debit credit indicator, credit or debit, debit or credit, dr/cr, cr/dr, d/c, c/d, cdtdbtind, direction,
		soll/haben, soll/haben-kennzeichen, s/h, af bij, creditdebet, sens`)},
	{fieldFee, keys(`fee`)},
	{fieldCurrency, keys(`currency, ccy, currency code, payment currency, währung, waehrung, munt, muntsoort, waluta, waluta operacji, devise, moneda, divisa, měna, valuta`)},
	{fieldBalance, keys(`balance, running balance, running bal., balance after, balance after transaction, balance after booking, resulting balance, saldo nach buchung, saldo,
		kontostand, saldo na mutatie, saldo na trn, saldo po operacji, saldo po transakcji, solde`)},
	{fieldID, keys(`bank reference, bank ref, transaction id, transaction reference number, transaction number, fitid, entry id, transferwise id, id, transaktions-id, bankreferenz,
		volgnr, nr transakcji, numer transakcji, identyfikator transakcji, numer referencyjny, arkistointitunnus`)},
	{fieldTitle, keys(`title, transfer title, payment reference, remittance information, remittance info, purpose, description, transaction description, details, transaction details,
		narrative, memo, message, text, reference, verwendungszweck, mitteilung, mitteilungen, zahlungsreferenz, beschreibung, mededelingen, mededeling, omschrijving, omschrijving-1,
		omschrijving-2, omschrijving-3, tytuł, tytul, tytułem, tytuł operacji, tytuł przelewu, opis, opis transakcji, libellé, libelle, communication, concepto, causale, descrizione,
		viesti, meddelande`)},
	{fieldCreditorRef, keys(`creditor reference, structured reference, betalingskenmerk, viitenumero, qr-referenz, variabilní symbol`)},
	{fieldEndToEndID, keys(`end-to-end id, end-to-end reference, kundenreferenz (end-to-end), end-to-end-referenz, kundenreferenz, transactiereferentie`)},
	{fieldCounterparty, keys(`counterparty, counterparty name, partner name, payer/payee, payee/payer, sender/recipient, name zahlungsbeteiligter, beguenstigter/zahlungspflichtiger,
		begünstigter/zahlungspflichtiger, auftraggeber/empfänger, auftraggeber/begünstigter, begünstigter/auftraggeber, naam tegenpartij, naam/omschrijving, nadawca/odbiorca,
		dane kontrahenta, kontrahent, nazwa kontrahenta, contrepartie, name, naam`)},
	{fieldPayer, keys(`payer, payer name, sender, sender name, zahlungspflichtige*r, zahlungspflichtiger, auftraggeber, nadawca, nazwa nadawcy, maksaja`)},
	{fieldPayee, keys(`payee, payee name, recipient, beneficiary, zahlungsempfänger*in, zahlungsempfänger, empfänger, odbiorca, nazwa odbiorcy, saajan nimi`)},
	{fieldAccount, keys(`own account, account iban, iban auftragskonto, auftragskonto, iban kontoinhaber, iban/bban, rekening, rekeningnummer`)},
	{fieldCounterpartyAccount, keys(`counterparty account, counterparty iban, partner iban, iban zahlungsbeteiligter, kontonummer/iban, tegenrekening, tegenrekening iban/bban,
		tegenrekeningnummer, rachunek kontrahenta, numer konta, nr rachunku, iban, kontonummer`)},
	{fieldStatus, keys(`status, state, booking status, info`)},
	{fieldType, keys(`type, transaction type, umsatzart, umsatztyp, buchungstext, mutatiesoort, typ transakcji, typ operacji, opis operacji`)},
}

// lastResortTitles say what kind of entry it is where another column has the title, and hold the title where none has.
var lastResortTitles = keys(`buchungstext, opis operacji`)

func keys(list string) (all []string) {
	for word := range strings.SplitSeq(list, ",") {
		all = append(all, asciiKey(word))
	}
	return all
}

// status is what a table's word for the state of a row means.
type status string

const (
	booked  status = "booked"
	pending status = "pending"
	ignored status = "ignored"
)

var (
	usualStatuses = map[status][]string{
		booked: keys(`, booked, book, completed, complete, posted, cleared, settled, executed, processed, reconciled, gebucht, umsatz gebucht, geboekt, zaksięgowana, zaksięgowano,
			zrealizowana, zrealizowano, exécuté`),
		pending: keys(`pending, pdng, processing, reserved, hold, uncleared, scheduled, vorgemerkt, umsatz vorgemerkt, offen, in behandeling, oczekująca, oczekujące, blokada, en attente`),
		ignored: keys(`declined, failed, rejected, reverted, cancelled, canceled, abgelehnt, odrzucona`),
	}
	debitWords  = keys(`d, dr, db, dbit, debit, débit, debet, out, outgoing, withdrawal, s, soll, ausgang, belastung, af, obciążenie, wn`)
	creditWords = keys(`c, cr, crdt, credit, crédit, in, incoming, deposit, h, haben, eingang, gutschrift, bij, uznanie, ma`)

	openingLabels = keys(`opening balance, beginning balance, starting balance, balance brought forward, anfangssaldo, alter kontostand, beginsaldo, saldo początkowe, solde initial`)
	closingLabels = keys(`closing balance, ending balance, balance carried forward, endsaldo, schlusssaldo, neuer kontostand, eindsaldo, saldo końcowe, solde final`)
	totalLabels   = keys(`total, totals, sum, summe, gesamt, totaal, suma, razem, kontostand, saldo, balance`)

	// A shop's own refund may be called a return too, so a title counts only if it begins with one of the bank's own terms.
	returnTitles = keys(`rücklastschrift, ruecklastschrift, lastschriftrückgabe, rückbelastung, returned direct debit, direct debit return, unpaid direct debit, ach return,
		returned item, returned deposit, reversal`)
	returnTypes = append(keys(`storno, retoure, stornering, terugboeking, returned, rücküberweisung, rueckueberweisung, ls rueckbelastung`), returnTitles...)
)

func beginsWithAny(text string, starts []string) bool {
	key := asciiKey(text)
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(key, start) })
}

func namesReturn(title string) bool { return beginsWithAny(title, returnTitles) }

// header places the fields in a table. Only the title can have several columns.
type header struct {
	names   []string
	columns map[field][]int
	// currency is the one that the amounts' header names, as in "Amount (EUR)".
	currency reconcile.Currency
	missing  []field
}

var currencyInText = regexp.MustCompile(`\b[A-Z]{3}\b|[€£]|zł`)

// currencyIn finds a currency's code, or a symbol that has only one meaning. Rest is the text without it.
func currencyIn(text string) (currency reconcile.Currency, rest string) {
	for _, word := range currencyInText.FindAllString(text, 4) {
		code := map[string]string{"€": "EUR", "£": "GBP", "zł": "PLN"}[word]
		if code == "" {
			// A cell's memory is used again for later rows, and the currency outlives it.
			code = strings.Clone(word)
		}
		if currency, err := reconcile.ParseCurrency(code); err == nil {
			return currency, strings.Replace(text, word, "", 1)
		}
	}
	return "", text
}

// locate reads a row as a header. The user's own columns come first, and a blank one turns its field off.
func locate(cells []string, own map[field]string) header {
	h := header{columns: map[field][]int{}}
	var whole, bare []string // each name's key, with and without a currency
	for _, cell := range cells {
		_, rest := currencyIn(cell)
		h.names = append(h.names, tidy(cell))
		whole = append(whole, asciiKey(cell))
		bare = append(bare, asciiKey(rest))
	}
	taken := map[int]bool{}
	for _, usual := range usualHeaders {
		name := own[usual.field]
		if name == "" {
			continue
		}
		column := slices.IndexFunc(h.names, func(written string) bool { return strings.EqualFold(written, name) })
		if column < 0 && asciiKey(name) != "" {
			column = slices.Index(whole, asciiKey(name))
		}
		if column < 0 {
			h.missing = append(h.missing, usual.field)
			continue
		}
		h.columns[usual.field] = []int{column}
		taken[column] = true
	}
	find := func(f field, headers []string) {
		for _, key := range headers {
			for column := range cells {
				if !taken[column] && (whole[column] == key || bare[column] == key) && (f == fieldTitle || !h.has(f)) {
					h.columns[f] = append(h.columns[f], column)
					taken[column] = true
				}
			}
		}
	}
	for _, usual := range usualHeaders {
		if _, set := own[usual.field]; set {
			continue
		}
		find(usual.field, usual.headers)
		if usual.field == fieldTitle && !h.has(fieldTitle) {
			find(fieldTitle, lastResortTitles)
		}
	}
	h.settle(own, whole)
	return h
}

// settle chooses between one column of amounts and two, and names what is missing.
func (h *header) settle(own map[field]string, keys []string) {
	slices.Sort(h.columns[fieldTitle])
	// In German, Valuta is the value date.
	if own[fieldCurrency] == "" && h.has(fieldCurrency) && keys[h.column(fieldCurrency)] == "valuta" && strings.Contains(keys[max(h.column(fieldDate), 0)], "buchung") {
		delete(h.columns, fieldCurrency)
	}
	if own[fieldAmount] == "" && h.has(fieldCredit) && h.has(fieldDebit) {
		delete(h.columns, fieldAmount)
	}
	for _, f := range []field{fieldBalance, fieldDebit, fieldCredit, fieldAmount} {
		if h.has(f) {
			if currency, _ := currencyIn(h.names[h.column(f)]); currency != "" {
				h.currency = currency
			}
		}
	}
	lacks := func(f field) {
		if !slices.Contains(h.missing, f) {
			h.missing = append(h.missing, f)
		}
	}
	if !h.has(fieldDate) {
		lacks(fieldDate)
	}
	if !h.has(fieldAmount) && (!h.has(fieldCredit) || !h.has(fieldDebit)) {
		lacks(fieldAmount)
	}
	// Without a text no transfer could be linked, so a header that is merely unknown must not pass for none.
	if _, set := own[fieldTitle]; !set && !h.has(fieldTitle) && !h.has(fieldCreditorRef) {
		lacks(fieldTitle)
	}
}

func (h *header) has(f field) bool { return len(h.columns[f]) > 0 }

// column is -1 for a field that the table lacks.
func (h *header) column(f field) int {
	if !h.has(f) {
		return -1
	}
	return h.columns[f][0]
}

func (h *header) layout() uint64 { return xxhash.Sum64String(asciiKey(strings.Join(h.names, ""))) }

// headerError says that no row has the columns that are needed. It quotes none, as a row that is no header may hold names.
type headerError struct {
	place   string
	missing []field
	near    bool // most of them are there
}

func (e *headerError) Error() string {
	var settings []string
	for _, f := range e.missing {
		settings = append(settings, "columns."+string(f))
	}
	if e.near {
		return fmt.Sprintf("%s: no column has a known header for the %s; set %s to the file's own header",
			e.place, strings.ReplaceAll(strings.Join(settings, " or the "), "columns.", ""), strings.Join(settings, ", "))
	}
	return fmt.Sprintf("%s: it is not camt, MT940 or OFX, and no row is a known header of a table; set %s to the file's own headers",
		e.place, strings.Join(settings, ", "))
}
