package bank

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
)

// maxDepth is several times that of any ISO 20022 message.
const maxDepth = 64

var errTooDeep = fmt.Errorf("its elements are nested deeper than the limit of %d", maxDepth)

// camtFormats are by the element that holds one account's entries.
var camtFormats = map[string]format{"Stmt": camt053, "Rpt": camt052, "Ntfctn": camt054}

// The types below follow versions 02 to 13 of the messages, which moved some values into an element of their own.

type camtStatement struct {
	Account       camtAccount   `xml:"Acct"`
	Number        string        `xml:"ElctrncSeqNb"`
	PrintedNumber string        `xml:"LglSeqNb"`
	From          string        `xml:"FrToDt>FrDtTm"`
	To            string        `xml:"FrToDt>ToDtTm"`
	Balances      []camtBalance `xml:"Bal"`
	Entries       []camtEntry   `xml:"Ntry"`
}

type camtAccount struct {
	IBAN     string `xml:"Id>IBAN"`
	Other    string `xml:"Id>Othr>Id"`
	Currency string `xml:"Ccy"`
}

type camtAmount struct {
	Value    string `xml:",chardata"`
	Currency string `xml:"Ccy,attr"`
}

type camtDate struct {
	Date string `xml:"Dt"`
	Time string `xml:"DtTm"`
}

type camtBalance struct {
	Type      string     `xml:"Tp>CdOrPrtry>Cd"`
	Amount    camtAmount `xml:"Amt"`
	Direction string     `xml:"CdtDbtInd"`
	Date      camtDate   `xml:"Dt"`
}

type camtEntry struct {
	Amount    camtAmount `xml:"Amt"`
	Direction string     `xml:"CdtDbtInd"`
	Reversal  string     `xml:"RvslInd"`
	Status    struct {
		Text string `xml:",chardata"`
		Code string `xml:"Cd"`
	} `xml:"Sts"`
	Booked    camtDate      `xml:"BookgDt"`
	Value     camtDate      `xml:"ValDt"`
	Reference string        `xml:"AcctSvcrRef"`
	Kind      string        `xml:"BkTxCd>Domn>Fmly>SubFmlyCd"`
	Details   []camtDetails `xml:"NtryDtls>TxDtls"`
	Text      string        `xml:"AddtlNtryInf"`
}

type camtDetails struct {
	Reference       string      `xml:"Refs>AcctSvcrRef"`
	EndToEndID      string      `xml:"Refs>EndToEndId"`
	Amount          camtAmount  `xml:"Amt"`
	OlderAmount     camtAmount  `xml:"AmtDtls>TxAmt>Amt"`
	Instructed      camtAmount  `xml:"AmtDtls>InstdAmt>Amt"`
	Direction       string      `xml:"CdtDbtInd"`
	Kind            string      `xml:"BkTxCd>Domn>Fmly>SubFmlyCd"`
	Debtor          camtParty   `xml:"RltdPties>Dbtr"`
	DebtorAccount   camtAccount `xml:"RltdPties>DbtrAcct"`
	Creditor        camtParty   `xml:"RltdPties>Cdtr"`
	CreditorAccount camtAccount `xml:"RltdPties>CdtrAcct"`
	Titles          []string    `xml:"RmtInf>Ustrd"`
	CreditorRefs    []string    `xml:"RmtInf>Strd>CdtrRefInf>Ref"`
	Documents       []string    `xml:"RmtInf>Strd>RfrdDocInf>Nb"`
	Remarks         []string    `xml:"RmtInf>Strd>AddtlRmtInf"`
	Return          *struct{}   `xml:"RtrInf"`
	Text            string      `xml:"AddtlTxInf"`
}

type camtParty struct {
	OlderName string `xml:"Nm"`
	Name      string `xml:"Pty>Nm"`
}

func parseCamt(text string, currency reconcile.Currency) ([]*accountStatement, error) {
	source := xml.NewDecoder(strings.NewReader(text))
	source.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	decoder := xml.NewTokenDecoder(&depthLimit{source: source})
	var statements []*accountStatement
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, xmlError(source, err)
		}
		start, isStart := token.(xml.StartElement)
		format, known := camtFormats[start.Name.Local]
		if !isStart || !known {
			continue
		}
		var wire camtStatement
		if err := decoder.DecodeElement(&wire, &start); err != nil {
			return nil, xmlError(source, err)
		}
		s, err := wire.statement(format, currency)
		if err != nil {
			return nil, fmt.Errorf("statement %d: %w", len(statements)+1, err)
		}
		statements = append(statements, s)
	}
	if len(statements) == 0 {
		return nil, errors.New("it is XML or HTML, and holds no camt.053, camt.052 or camt.054 statement")
	}
	return statements, nil
}

// xmlError leaves out the decoder's own words, which may quote a title.
func xmlError(source *xml.Decoder, err error) error {
	line, _ := source.InputPos()
	switch {
	case errors.Is(err, errTooDeep):
		return err
	case strings.Contains(err.Error(), "invalid UTF-8"):
		return fmt.Errorf("line %d is not UTF-8; set encoding, such as windows-1252", line)
	}
	return fmt.Errorf("line %d: the XML is cut off or damaged; download the file again", line)
}

type depthLimit struct {
	source *xml.Decoder
	depth  int
}

func (l *depthLimit) Token() (xml.Token, error) {
	token, err := l.source.RawToken()
	switch token.(type) {
	case xml.StartElement:
		l.depth++
	case xml.EndElement:
		l.depth--
	}
	if l.depth > maxDepth {
		return nil, errTooDeep
	}
	return token, err
}

func (c *camtStatement) statement(format format, currency reconcile.Currency) (*accountStatement, error) {
	s := &accountStatement{summary: &summary{Format: format}, accountName: c.Account.number()}
	s.Number = statementNumber(cmp.Or(c.Number, c.PrintedNumber))
	s.First = camtDate{Time: c.From}.day()
	s.Last = camtDate{Time: c.To}.day()
	fallback := cmp.Or(c.Account.Currency, string(currency))
	opening, closing := c.bracket()
	var err error
	if s.opening, err = opening.balance(fallback); err != nil {
		return nil, fmt.Errorf("opening balance: %w", err)
	}
	if s.closing, err = closing.balance(fallback); err != nil {
		return nil, fmt.Errorf("closing balance: %w", err)
	}
	if s.opening != nil && s.First != 0 && s.opening.day == s.First && strings.Contains(c.From, "T00:") {
		// The period begins with this day, so the balance is the one that the day before ended with.
		s.opening.day--
	}
	s.final = format == camt053
	s.Partial = format != camt053 && (opening == nil || closing == nil || closing.Type != "CLBD")
	for i := range c.Entries {
		wire := &c.Entries[i]
		if wire.status() == "INFO" {
			continue
		}
		e, err := wire.entry(s.accountName, fallback)
		if err != nil {
			return nil, fmt.Errorf("entry %d: %w", i+1, err)
		}
		if len(wire.Details) > 1 && e.parts == nil && e.amount.Positive() {
			s.Notes = append(s.Notes, "the details of a batch do not add up to it, so it counts as one line")
		}
		s.entries = append(s.entries, e)
	}
	return s, nil
}

// bracket finds the booked balances before and after the entries. A page of a statement, or a day so far, has interim ones.
func (c *camtStatement) bracket() (opening, closing *camtBalance) {
	byType := map[string][]*camtBalance{}
	for i := range c.Balances {
		b := &c.Balances[i]
		b.Type = strings.TrimSpace(b.Type)
		byType[b.Type] = append(byType[b.Type], b)
	}
	if found := slices.Concat(byType["OPBD"], byType["PRCD"], byType["ITBD"]); len(found) > 0 {
		opening = found[0]
	}
	if found := slices.Concat(byType["ITBD"], byType["CLBD"]); len(found) > 0 {
		closing = found[len(found)-1]
	}
	if opening == closing {
		opening = nil
	}
	return opening, closing
}

func (b *camtBalance) balance(fallback string) (*balance, error) {
	if b == nil {
		return nil, nil
	}
	money, err := b.Amount.money(b.Direction, fallback)
	return &balance{money, b.Date.day()}, err
}

func (a camtAmount) money(direction, fallback string) (reconcile.Money, error) {
	currency, err := reconcile.ParseCurrency(cmp.Or(a.Currency, fallback))
	if err != nil {
		return reconcile.Money{}, fmt.Errorf("its currency is %w", err)
	}
	amount, err := reconcile.ParseAmount(strings.TrimSpace(a.Value))
	if err != nil {
		return reconcile.Money{}, fmt.Errorf("Amt: %w", err) //nolint:staticcheck // the element's name
	}
	switch strings.TrimSpace(direction) {
	case "CRDT":
		return reconcile.Money{Currency: currency, Amount: amount}, nil
	case "DBIT":
		return reconcile.Money{Currency: currency, Amount: amount.Abs().Neg()}, nil
	}
	return reconcile.Money{}, errors.New("CdtDbtInd is neither CRDT nor DBIT")
}

func (d camtDate) day() day {
	return parseDay(time.DateOnly, strings.TrimSpace(cmp.Or(d.Date, d.Time)))
}

func (a camtAccount) number() string { return tidy(cmp.Or(a.IBAN, a.Other)) }

func (c *camtEntry) status() string { return strings.TrimSpace(cmp.Or(c.Status.Code, c.Status.Text)) }

// isReturn knows the codes for a returned transfer, an unpaid direct debit or cheque, and a reversed one.
func isReturn(kind string) bool {
	return slices.Contains([]string{"RRTN", "ARET", "UPDD", "UPCQ", "PRDD", "RCDD", "RPCR"}, strings.TrimSpace(kind))
}

func (c *camtEntry) entry(ownAccount, fallback string) (entry, error) {
	money, err := c.Amount.money(c.Direction, fallback)
	if err != nil {
		return entry{}, err
	}
	indicator := strings.TrimSpace(c.Reversal)
	e := entry{
		reference: banksReference(c.Reference), day: cmp.Or(c.Booked.day(), c.Value.day()), currency: money.Currency, amount: money.Amount,
		pending: c.status() == "PDNG" || c.status() == "FUTR", reversal: indicator == "true" || indicator == "1" || isReturn(c.Kind),
		title: tidy(c.Text),
	}
	if c.Booked != (camtDate{}) && c.Booked.day() == 0 {
		return entry{}, errors.New("BookgDt is not a date")
	}
	if len(c.Details) == 1 {
		e = c.Details[0].describe(e, ownAccount)
		e.reference = cmp.Or(e.reference, banksReference(c.Details[0].Reference))
	} else {
		e.parts = c.parts(e, ownAccount)
	}
	return e, nil
}

// parts returns none unless they add up to the batch.
func (c *camtEntry) parts(batch entry, ownAccount string) []entry {
	var parts []entry
	var sum reconcile.Amount
	uses := map[string]int{batch.reference: 1, "": 1}
	for i := range c.Details {
		details := &c.Details[i]
		money, err := cmp.Or(details.Amount, details.OlderAmount, details.Instructed).money(cmp.Or(details.Direction, c.Direction), string(batch.currency))
		if err != nil || money.Currency != batch.currency {
			return nil
		}
		part := batch
		part.amount = money.Amount
		part.reference = banksReference(details.Reference)
		part.title = ""
		parts = append(parts, details.describe(part, ownAccount))
		sum = sum.Add(money.Amount)
		uses[part.reference]++
	}
	if sum != batch.amount {
		return nil
	}
	for i := range parts {
		if part := &parts[i]; uses[part.reference] > 1 && batch.reference != "" {
			part.reference = fmt.Sprintf("%s/%d", batch.reference, i+1)
		}
	}
	return parts
}

func (d *camtDetails) party(debtor bool) (camtParty, camtAccount) {
	if debtor {
		return d.Debtor, d.DebtorAccount
	}
	return d.Creditor, d.CreditorAccount
}

// describe returns the entry with the details' texts and counterparty.
func (d *camtDetails) describe(e entry, ownAccount string) entry {
	const ustrdWidth = 140
	e.reversal = e.reversal || d.Return != nil || isReturn(d.Kind)
	e.title = cmp.Or(tidy(slices.Concat([]string{unwrap(d.Titles, ustrdWidth, ustrdWidth)}, d.Documents, d.Remarks)...), tidy(d.Text), e.title)
	e.creditorRef = tidy(d.CreditorRefs...)
	e.endToEndID = givenReference(d.EndToEndID)
	// A reversal keeps the roles of the payment that it undoes, though not at every bank.
	fromDebtor := e.amount.Negative() == e.reversal
	if ownAccount != "" && d.DebtorAccount != d.CreditorAccount {
		fromDebtor = d.CreditorAccount.number() == ownAccount || fromDebtor && d.DebtorAccount.number() != ownAccount
	}
	party, account := d.party(fromDebtor)
	if e.reversal && party == (camtParty{}) && account.number() == "" {
		// Some banks name only the other party, in whichever role.
		if only, its := d.party(!fromDebtor); its.number() == "" || its.number() != ownAccount {
			party, account = only, its
		}
	}
	e.counterparty = tidy(cmp.Or(party.Name, party.OlderName))
	e.counterpartyAccount = account.number()
	return e
}
