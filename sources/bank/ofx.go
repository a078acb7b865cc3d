package bank

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"iter"
	"slices"
	"strings"

	"payrecon/reconcile"
)

const ofxDate = "20060102"

// ofxTags yields each tag in upper case, with the text that follows it. OFX 1 closes no value's tag, so an XML decoder cannot read it.
func ofxTags(text string) iter.Seq2[string, string] {
	return func(yield func(tag, value string) bool) {
		for {
			_, rest, _ := strings.Cut(text, "<")
			tag, rest, found := strings.Cut(rest, ">")
			if !found {
				return
			}
			var value string
			if quoted, ok := strings.CutPrefix(strings.TrimSpace(rest), "<![CDATA["); ok {
				value, text, _ = strings.Cut(quoted, "]]>")
			} else {
				end := nextTag(rest)
				value, text = html.UnescapeString(rest[:end]), rest[end:]
			}
			if !yield(strings.ToUpper(strings.TrimSpace(tag)), strings.TrimSpace(value)) {
				return
			}
		}
	}
}

// nextTag passes over a bare < in a title, which banks do not always escape.
func nextTag(text string) int {
	for i := 0; i+1 < len(text); i++ {
		if next := text[i+1]; text[i] == '<' && (next == '/' || next == '!' || next == '?' || (next|' ')-'a' < 26) {
			return i
		}
	}
	return len(text)
}

// ofxStatement holds the first value of each tag: of the statement itself, of its ledger balance, and of each of its transactions.
type ofxStatement struct {
	values, ledger map[string]string
	transactions   []ofxTransaction
}

type ofxTransaction struct {
	values  map[string]string
	pending bool
}

func parseOFX(text string, currency reconcile.Currency) ([]*accountStatement, error) {
	var found []*ofxStatement
	var open *ofxStatement
	var values map[string]string // where the next value belongs
	closed := false
	for tag, value := range ofxTags(text) {
		closed = tag == "/OFX" || closed && tag != "OFX"
		switch tag {
		case "STMTRS", "CCSTMTRS":
			open = &ofxStatement{values: map[string]string{}}
			found = append(found, open)
			values = open.values
		case "/STMTRS", "/CCSTMTRS":
			open, values = nil, nil
		case "STMTTRN", "STMTTRNP":
			if open == nil {
				return nil, errors.New("it has transactions outside the statement of a bank account or card, such as an investment account's")
			}
			values = map[string]string{}
			open.transactions = append(open.transactions, ofxTransaction{values, tag == "STMTTRNP"})
		case "LEDGERBAL":
			if open != nil {
				open.ledger = map[string]string{}
				values = open.ledger
			}
		case "/STMTTRN", "/STMTTRNP", "/LEDGERBAL", "AVAILBAL":
			values = nil
		default:
			if values != nil && value != "" && values[tag] == "" {
				values[tag] = value
			}
		}
	}
	if !closed {
		return nil, errors.New("no </OFX> ends the file, so it is cut off; download it again")
	}
	if len(found) == 0 {
		return nil, errors.New("it is OFX, and holds no statement of a bank account or card")
	}
	statements := make([]*accountStatement, len(found))
	for i, wire := range found {
		var err error
		if statements[i], err = wire.statement(currency); err != nil {
			return nil, fmt.Errorf("statement %d: %w", i+1, err)
		}
	}
	return statements, nil
}

func (o *ofxStatement) statement(fallback reconcile.Currency) (*accountStatement, error) {
	s := &accountStatement{summary: &summary{Format: ofx}, accountName: tidy(o.values["ACCTID"])}
	s.First = parseDay(ofxDate, o.values["DTSTART"])
	s.Last = parseDay(ofxDate, o.values["DTEND"])
	for i, transaction := range o.transactions {
		e, err := transaction.entry(cmp.Or(o.values["CURDEF"], string(fallback)))
		if err != nil {
			return nil, fmt.Errorf("transaction %d: %w", i+1, err)
		}
		s.entries = append(s.entries, e)
	}
	s.Ledger = o.ledgerAfter(s.entries)
	return s, nil
}

// ledgerAfter returns the ledger balance if its time shows that it has the entries and no others.
// Many banks give the balance at the download, which may be long after the period.
func (o *ofxStatement) ledgerAfter(entries []entry) *reconcile.Money {
	asOf, end := o.ledger["DTASOF"], o.values["DTEND"]
	asOfDay := parseDay(ofxDate, asOf)
	if asOfDay == 0 || parseDay(ofxDate, end) == 0 || isLaterOFXTime(asOf, end) {
		return nil
	}
	currency, err := reconcile.ParseCurrency(o.values["CURDEF"])
	if err != nil || slices.ContainsFunc(entries, func(e entry) bool { return !e.pending && e.day > asOfDay }) {
		return nil
	}
	amount, err := parseOFXAmount(o.ledger["BALAMT"])
	if err != nil {
		return nil
	}
	return &reconcile.Money{Currency: currency, Amount: amount}
}

// isLaterOFXTime compares two times as far as both go, which may be only to the day.
func isLaterOFXTime(a, b string) bool {
	length := min(len(digitRuns(a, 1)[0]), len(digitRuns(b, 1)[0]))
	return a[:length] > b[:length]
}

func parseOFXAmount(text string) (reconcile.Amount, error) {
	return reconcile.ParseAmount(strings.Replace(strings.TrimPrefix(text, "+"), ",", ".", 1))
}

func (t ofxTransaction) entry(code string) (e entry, err error) {
	e = entry{
		reference: banksReference(t.values["FITID"]), day: parseDay(ofxDate, cmp.Or(t.values["DTPOSTED"], t.values["DTTRAN"])),
		pending: t.pending || t.values["TRNTYPE"] == "HOLD", endToEndID: givenReference(t.values["REFNUM"]),
		counterparty: tidy(cmp.Or(t.values["EXTDNAME"], t.values["NAME"])), counterpartyAccount: tidy(t.values["ACCTID"]),
		title: tidy(t.values["MEMO"]),
	}
	// Many banks begin the text in the name, and go on in the memo.
	if !strings.Contains(e.title, e.counterparty) {
		e.title = tidy(e.counterparty, e.title)
	}
	e.reversal = namesReturn(e.title)
	if e.currency, err = reconcile.ParseCurrency(cmp.Or(code, t.values["CURSYM"])); err != nil {
		return entry{}, errors.New("CURDEF names no currency; set currency, such as currency: USD")
	}
	if e.amount, err = parseOFXAmount(t.values["TRNAMT"]); err != nil {
		return entry{}, fmt.Errorf("TRNAMT: %w", err)
	}
	if e.day == 0 && !e.pending {
		return entry{}, errors.New("DTPOSTED is not a date")
	}
	return e, nil
}
