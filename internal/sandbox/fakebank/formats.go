package fakebank

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"html"
	"slices"
	"strings"
	"time"
)

// unsigned writes an amount without its sign.
func unsigned(minor int64, mark string) string {
	minor = max(minor, -minor)
	return fmt.Sprintf("%d%s%02d", minor/100, mark, minor%100)
}

func bySign(minor int64, credit, debit string) string {
	if minor < 0 {
		return debit
	}
	return credit
}

func signed(minor int64) string { return bySign(minor, "", "-") + unsigned(minor, ".") }

// element is blank without content.
func element(path, content string) string {
	if content == "" {
		return ""
	}
	for _, name := range slices.Backward(strings.Split(path, "/")) {
		content = "<" + name + ">" + content + "</" + name + ">"
	}
	return content
}

func textElement(path, text string) string { return element(path, html.EscapeString(text)) }

// Camt053 is the statement, with its balances.
func (s Statement) Camt053() []byte {
	balance := func(kind string, minor int64, day time.Time) string {
		return element("Bal", element("Tp/CdOrPrtry/Cd", kind)+s.camtAmount(minor)+element("Dt/Dt", day.Format(time.DateOnly))) + "\n"
	}
	return s.camt("053", "BkToCstmrStmt", "Stmt", balance("OPBD", s.OpeningMinor, s.First.AddDate(0, 0, -1))+balance("CLBD", s.ClosingMinor, s.Last))
}

// Camt052 is the report of a day that is not over, without balances.
func (s Statement) Camt052() []byte { return s.camt("052", "BkToCstmrAcctRpt", "Rpt", "") }

// Camt054 is a notification of the lines.
func (s Statement) Camt054() []byte { return s.camt("054", "BkToCstmrDbtCdtNtfctn", "Ntfctn", "") }

func (s Statement) camtAmount(minor int64) string {
	return fmt.Sprintf(`<Amt Ccy="%s">%s</Amt>`, s.Currency, unsigned(minor, ".")) + element("CdtDbtInd", bySign(minor, "CRDT", "DBIT"))
}

func (s Statement) camt(number, message, report, balances string) []byte {
	id, created := s.Last.Format("20060102"), element("CreDtTm", s.Last.AddDate(0, 0, 1).Format(time.RFC3339))
	var body strings.Builder
	body.WriteString(element("Id", id) + created + element("Acct/Id/IBAN", s.IBAN) + "\n" + balances)
	for _, line := range s.Lines {
		status, details := "BOOK", ""
		if line.Pending {
			status = "PDNG"
		}
		if len(line.Parts) == 0 {
			details = s.camtDetails(line)
		}
		for _, part := range line.Parts {
			details += s.camtDetails(part)
		}
		body.WriteString(element("Ntry", s.camtAmount(line.AmountMinor)+element("RvslInd", fmt.Sprint(line.Reversal))+element("Sts/Cd", status)+
			element("BookgDt/Dt", line.At.Format(time.DateOnly))+textElement("AcctSvcrRef", line.Reference)+element("BkTxCd/Prtry/Cd", "NTRF")+
			element("NtryDtls", details)) + "\n")
	}
	return fmt.Appendf(nil, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<Document xmlns=\"urn:iso:std:iso:20022:tech:xsd:camt.%s.001.08\">%s</Document>\n",
		number, element(message, element("GrpHdr", element("MsgId", id)+created)+"\n"+element(report, body.String())))
}

func (s Statement) camtDetails(line Line) string {
	party := "Cdtr"
	if line.AmountMinor < 0 == line.Reversal {
		party = "Dbtr"
	}
	return element("TxDtls", textElement("Refs/EndToEndId", cmp.Or(line.EndToEndID, "NOTPROVIDED"))+s.camtAmount(line.AmountMinor)+
		element("RltdPties", textElement(party+"/Pty/Nm", line.Name)+textElement(party+"Acct/Id/IBAN", line.IBAN))+
		element("RmtInf", textElement("Ustrd", line.Title)+textElement("Strd/CdtrRefInf/Ref", line.CreditorRef)))
}

func (s Statement) booked() []Line {
	return slices.DeleteFunc(slices.Clone(s.Lines), func(line Line) bool { return line.Pending })
}

// wrap cuts a text into pieces of a width, wherever that falls.
func wrap(text string, width int) (pieces []string) {
	for piece := range slices.Chunk([]rune(text), width) {
		pieces = append(pieces, string(piece))
	}
	return pieces
}

// MT940 is the statement as German banks write it.
func (s Statement) MT940() []byte {
	balance := func(tag string, minor int64, day time.Time) string {
		return tag + bySign(minor, "C", "D") + day.Format("060102") + s.Currency + unsigned(minor, ",")
	}
	lines := []string{":20:STARTUMSE", ":25:" + s.IBAN[4:12] + "/" + s.IBAN[12:], ":28C:00000/001", balance(":60F:", s.OpeningMinor, s.First.AddDate(0, 0, -1))}
	for _, line := range s.booked() {
		mark := bySign(line.AmountMinor, "C", "D")
		if line.Reversal {
			mark = bySign(line.AmountMinor, "RD", "RC")
		}
		lines = append(lines, ":61:"+line.At.Format("0601020102")+mark+unsigned(line.AmountMinor, ",")+"NTRFNONREF//"+line.Reference)
		text := bySign(line.AmountMinor, "166?00GUTSCHRIFT", "116?00UEBERWEISUNG")
		title := wrap("SVWZ+"+strings.TrimSpace(line.Title+" "+line.CreditorRef), 27)
		for i, piece := range append(wrap("EREF+"+cmp.Or(line.EndToEndID, "NOTPROVIDED"), 27), title...) {
			text += fmt.Sprintf("?2%d%s", i, piece)
		}
		text += "?31" + line.IBAN
		for i, piece := range wrap(line.Name, 27) {
			text += fmt.Sprintf("?3%d%s", 2+i, piece)
		}
		lines = append(lines, wrap(":86:"+text, 65)...)
	}
	return []byte(strings.Join(append(lines, balance(":62F:", s.ClosingMinor, s.Last), "-", ""), "\r\n"))
}

// OFX is the statement in version 1, whose values have no closing tags.
func (s Statement) OFX() []byte {
	const date = "20060102"
	text := fmt.Appendf(nil, "OFXHEADER:100\nDATA:OFXSGML\nVERSION:102\nENCODING:UTF-8\n\n<OFX>\n<BANKMSGSRSV1><STMTTRNRS><STMTRS>\n<CURDEF>%s\n"+
		"<BANKACCTFROM><ACCTID>%s</BANKACCTFROM>\n<BANKTRANLIST><DTSTART>%s<DTEND>%s\n", s.Currency, s.IBAN[12:], s.First.Format(date), s.Last.Format(date))
	for _, line := range s.booked() {
		text = fmt.Appendf(text, "<STMTTRN>\n<TRNTYPE>%s\n<DTPOSTED>%s\n<TRNAMT>%s\n<FITID>%s\n<NAME>%s\n<MEMO>%s\n</STMTTRN>\n", bySign(line.AmountMinor, "CREDIT", "DEBIT"),
			line.At.Format(date), signed(line.AmountMinor), line.Reference, html.EscapeString(line.Name), html.EscapeString(line.Title+" "+line.CreditorRef))
	}
	return fmt.Appendf(text, "</BANKTRANLIST>\n<LEDGERBAL><BALAMT>%s<DTASOF>%s</LEDGERBAL>\n</STMTRS></STMTTRNRS></BANKMSGSRSV1>\n</OFX>\n",
		signed(s.ClosingMinor), s.Last.Format(date))
}

// CSV is the download of online banking: the newest row first, with a running balance and without the bank's references.
func (s Statement) CSV() []byte {
	var rows [][]string
	held := s.OpeningMinor
	for _, line := range s.Lines {
		status, balance, kind := "Pending", "", "Transfer"
		if !line.Pending {
			held += line.AmountMinor
			status, balance = "Booked", signed(held)
		}
		if line.Reversal {
			kind = "Reversal"
		}
		title := strings.TrimSpace(line.Title + " " + line.CreditorRef)
		rows = append(rows, []string{line.At.Format(time.DateOnly), status, kind, line.Name, line.IBAN, title, signed(line.AmountMinor), s.Currency, balance})
	}
	rows = append(rows, []string{"Booking date", "Status", "Type", "Counterparty", "Counterparty IBAN", "Title", "Amount", "Currency", "Balance"})
	slices.Reverse(rows)
	var text bytes.Buffer
	_ = csv.NewWriter(&text).WriteAll(rows) // a buffer cannot fail
	return text.Bytes()
}
