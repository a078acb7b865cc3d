package bank

import (
	"archive/zip"
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"payrecon/internal/sandbox/fakebank"
	"payrecon/reconcile"
)

var writers = map[string]func(fakebank.Statement) []byte{
	"camt.053": fakebank.Statement.Camt053, "camt.052": fakebank.Statement.Camt052, "camt.054": fakebank.Statement.Camt054,
	"mt940": fakebank.Statement.MT940, "ofx": fakebank.Statement.OFX, "csv": fakebank.Statement.CSV,
}

func shortWeek() fakebank.Statement {
	account := fakebank.Account{OpeningMinor: -1000}
	account.Book(transfer(2, 4990, "Payment for my order SHOP-104217, thank you & regards"))
	account.Book(transfer(3, 4990, "order 1043"))
	account.Book(transfer(3, 4990, "order 1043"))
	account.Book(transfer(4, -123456, "rent"))
	return account.Statement(march(2), march(4))
}

func TestEveryFormatGivesTheSameMoney(t *testing.T) {
	t.Parallel()
	for format, write := range writers {
		found, err := Inspect(t.Context(), fileOf(t, "download", write(shortWeek())), Settings{})
		if err != nil {
			t.Fatal(err)
		}
		proof := "cannot tell"
		if format == "camt.053" || format == "mt940" || format == "csv" {
			proof = "balanced true"
		}
		equal(t, format, reading(found), format+", 4 rows, EUR +149.70 -1234.56, "+proof)
		first := linesOf(t, string(write(shortWeek())))[0]
		contains(t, first.Title, "Payment for my order SHOP-104217, thank you & regards")
		equal(t, format+": the name", first.Counterparty, "Ada Buyer")
		equal(t, format+": the id is the bank's", first.ID == "B000000001", format != "csv")
	}
}

func TestMT940Texts(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"166?00GUTSCHRIFT?20EREF+E-77?21SVWZ+Bestellung Nummer 1042\n?2217 danke?30BANKDEFF?31DE4\n4500105175407324931?32Erika Muster": "Bestellung Nummer 104217 danke|E-77||Erika Muster|DE44500105175407324931",
		"166?20Wie viel? 1042?21ok": "Wie viel? 1042 ok||||",
		"020~00VE02~20Zamowienie 1042~21~32Jan Nowak~38PL61109010140000071219812874":      "Zamowienie 1042|||Jan Nowak|PL61109010140000071219812874",
		"/EREF/NOTPROVIDED/ORDP//NAME/J DE VR\nIES/REMI/Order 10\n42/ISDT/2026-03-02":     "Order 1042|||J DE VRIES|",
		"/EREF/E1//CNTP/NL20INGB0001234567/INGBNL2A/P Smit///REMI/USTD//Order 2026/1042/": "Order 2026/1042|E1||P Smit|NL20INGB0001234567",
		"/CNTP/NL20INGB0001234567/INGBNL2A/P Smit///REMI/STRD/CUR/1042000000000001/":      "||1042000000000001|P Smit|NL20INGB0001234567",
		"911 COLLECT; Z RACH.: \n1234; OD: ANNA LIS; TYT.: ZAM 1042 ; \nTNR: 99":          "ZAM 1042|||ANNA LIS|1234",
		"ORDER 1042\n:86:12 MARCH":                "ORDER 1042 12 MARCH||||",
		strings.Repeat("X", 56) + " ORDER 10\n42": strings.Repeat("X", 56) + " ORDER 1042||||",
		"PAID AT 12\n:20:15 ORDER 1042":           "PAID AT 12 :20:15 ORDER 1042||||",
	} {
		l := linesOf(t, ":20:A\n:25:1\n:60F:C260301EUR0,\n:61:260302C5,NTRFNONREF\n:86:"+text+"\n:62F:C260302EUR5,\n")[0]
		equal(t, text, strings.Join([]string{l.Title, l.EndToEndID, l.CreditorRef, l.Counterparty, l.CounterpartyAccount}, "|"), want)
	}
}

func TestMT940Entries(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"2601020102C49,9NTRFNONREF//R1":   "2026-01-02 49.9 false R1",
		"2601021231DR7,NMSCNONREF//R1":    "2025-12-31 -7 false R1",
		"2512310102CD500NTRFX//R1":        "2026-01-02 500 false R1",
		"2602300302D6,00N024NONREF//R1":   "2026-03-02 -6 false R1",
		"260102    RCR1,50NTRFNONREF//R1": "2026-01-02 -1.5 true R1",
		"260102RD1,50NTRFNONREF//R1":      "2026-01-02 1.5 true R1",
		"260415C1,NTRFNONREF//R1":         "2026-03-31 1 false R1",
	} {
		l := linesOf(t, "{1:F01X}{2:O940X}{4:\r\n:20:A\r\n:25:1\r\n:60F:C251230EUR0,\r\n:61:"+line+"\r\n:62F:C260331EUR5,\r\n-}")[0]
		equal(t, line, fmt.Sprint(l.BookedAt.Format("2006-01-02"), " ", l.Amount, " ", l.Reversal, " ", l.ID), want)
	}
}

func TestTablesAsBanksWriteThem(t *testing.T) {
	t.Parallel()
	const both = "csv, 2 rows, EUR +1049.90 -12.50, "
	for content, want := range map[string]string{
		"Umsätze;Girokonto\n\nBuchungstag;Valuta;Verwendungszweck;Betrag (€)\n03.03.26;04.03.26;Miete;-12,50\n02.03.26;02.03.26;1042;1.049,90\n":        both + "cannot tell",
		"Buchung;Buchungstext;Betrag;W\xe4hrung;Saldo\n03.03.2026;Geb\xfchr;-12,50;EUR;1.037,40\n02.03.2026;1042;1.049,90;EUR;1.049,90\n":               both + "balanced true",
		"Datum,Af Bij,Bedrag (EUR),Mededelingen\n20260302,Bij,\"1049,90\",1042\n20260303,Af,\"12,50\",huur\n":                                           both + "cannot tell",
		"Date,Details,Paid out,Paid in,Balance\n1 Mar 2026,Opening balance,,,€5.00\n2 Mar 2026,1042,,\"€1,049.90\",\n3 Mar 2026,x,€12.50,,€1042.40\n":   both + "balanced true",
		"Opening balance,5.00 EUR\nDate,Title,Amount\n2026-03-02,1042,1049.90\n2026-03-03,x,-12.50\n,Total,1037.40\nClosing balance,1042.40\n":          both + "balanced true",
		"Opening balance,5.00 EUR\nDate,Title,Amount\n2026-03-02,1042,1049.90\n2026-03-03,x,-12.50\nClosing balance,1042.41\n":                          both + "balanced false",
		"Date,Title,Amount,Currency,Balance\n2026-03-02,a,1049.90,EUR,1049.90\n2026-03-03,b,-12.50,EUR,1000.00\n":                                       both + "balanced false",
		"Date,Title,Amount,Currency,Status\n2026-03-02,a,1049.90 CR,EUR,\n2026-03-03,b,12.50 DR,EUR,Posted\n2026-03-03,c,9,EUR,Declined\n":              both + "cannot tell",
		"Date,Title,Amount (EUR)\n2026-03-01,Opening balance,5\n2026-03-02,closing balance,2\n2026-03-03,Closing balance,7\n":                           "csv, 1 rows, EUR +2.00 -0.00, balanced true",
		"Date,Title,Amount,Fee,Currency,Balance\n2026-03-01,z,0,0,EUR,0\n2026-03-02,a,1049.90,12.50,EUR,1037.40\n":                                      "csv, 3 rows, EUR +1049.90 -12.50, balanced true",
		"Date,Title,Amount (EUR),Balance\n2026-03-02,b,2,3\n2026-03-03,c,4,7\n2026-03-02,a,1,1\n2026-03-04,d,8,15\n":                                    "csv, 4 rows, EUR +15.00 -0.00, balanced true",
		"Date,Title,Amount (EUR),Balance\n2026-03-02,a,1,3\n2026-03-02,b,2,3\n2026-03-03,c,4,15\n2026-03-03,d,8,15\n":                                   "csv, 4 rows, EUR +15.00 -0.00, balanced true",
		"Date,Title,Amount,Currency,Balance\n2026-03-02,a,1,EUR,1\n2026-03-02,b,2,USD,2\n2026-03-03,c,4,EUR,5\n2026-03-03,d,8,USD,10\n":                 "csv, 4 rows, EUR +5.00 -0.00, USD +10.00 -0.00, balanced true",
		"Date,Title,Amount (EUR),Balance\n03/04/2026,a,1,1\n03/13/2026,Closing balance,2,3\nPending,b,5,\n":                                             "csv, 3 rows, EUR +3.00 -0.00, balanced true",
		"#Data operacji;#Opis operacji;#Tytuł;#Kwota;\n2026-03-02;PRZELEW;zam 1042;1 049,90 PLN;\n2026-03-03;OPŁATA;;-12,50 PLN;\n\nDokument z 2026 r;": "csv, 2 rows, PLN +1049.90 -12.50, cannot tell",
	} {
		found, err := Inspect(t.Context(), fileOf(t, "bank.csv", []byte(content)), Settings{})
		if err != nil {
			t.Errorf("%s: %v", content, err)
			continue
		}
		equal(t, content, reading(found), want)
	}
}

func TestOwnColumnsStatusesAndEncoding(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.save("a.csv", []byte("Den;Objem;Zpr\xe1va;Stav\n2.3.2026;49,90;\xe8\xedslo 1042;hotovo\n3.3.2026;5,00;1043;\xe8ek\xe1\n"))
	f.settings.Reading = Reading{
		Currency: "czk", Encoding: "windows-1250", Statuses: map[string]string{"Hotovo": "booked", "čeká": "pending"},
		Columns: map[string]string{"date": "Den", "amount": "Objem", "title": "Zpráva", "status": "Stav"},
	}
	equal(t, "the lines", brief(f.lines()), "03-02 49.90 číslo 1042; 03-03 5.00 1043 (pending)")
}

func TestDeclaredEncodingsAreRead(t *testing.T) {
	t.Parallel()
	latin := func(content []byte, from, to string) string {
		return strings.NewReplacer(from, to, "Ada Buyer", "J\xfcrgen").Replace(string(content))
	}
	equal(t, "camt", linesOf(t, latin(shortWeek().Camt053(), "UTF-8", "ISO-8859-1"))[0].Counterparty, "Jürgen")
	equal(t, "OFX", linesOf(t, latin(shortWeek().OFX(), "UTF-8", "USASCII\nCHARSET:1252"))[0].Counterparty, "Jürgen")
	f := newFolder(t)
	f.save("a.sta", []byte(latin(shortWeek().MT940(), "UTF-8", "")))
	contains(t, strings.Join(f.run(march(5)).Notes, ""), "set encoding")
}

func TestWorkbooksAndArchives(t *testing.T) {
	t.Parallel()
	book := excelize.NewFile()
	_, err := book.NewSheet("Lines")
	for i, row := range [][]any{{"Date", "Description", "Amount (EUR)"}, {march(9), "order 1050", 19.99}} {
		if err == nil {
			err = book.SetSheetRow("Lines", fmt.Sprintf("A%d", i+1), &row)
		}
	}
	workbook, writeErr := book.WriteToBuffer()
	if err != nil || writeErr != nil {
		t.Fatal(err, writeErr)
	}
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for name, content := range map[string][]byte{"march/a.C53": shortWeek().Camt053(), "b.xlsx": workbook.Bytes(), "a.pdf": []byte("%PDF-1.7"), "march/": nil} {
		member, err := archive.Create(name)
		if err == nil {
			_, err = member.Write(content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	lines := linesOf(t, packed.String())
	equal(t, "lines", len(lines), 5)
	equal(t, "the workbook's", brief(lines[4:]), "03-09 19.99 order 1050")
}

func TestBadFilesAreRefusedWithoutQuotingThem(t *testing.T) {
	t.Parallel()
	const header = "Date,Title,Amount,Currency\n"
	camt, sta, ofx := string(shortWeek().Camt053()), string(shortWeek().MT940()), string(shortWeek().OFX())
	for content, reason := range map[string]string{
		"":                         "no row is a known header",
		"2026-03-02,Ada Buyer,5\n": "set columns.date, columns.amount, columns.title",
		"Date,Ada,Amount,Balance\n2026-03-02,x,5,5\n":                  "set columns.title",
		header + "2026-03-02,x,Ada Buyer,EUR\n":                        `row 2: column "Amount": not a number`,
		header + "Ada Buyer,x,5,EUR\n":                                 `row 2: column "Date": not a date`,
		header + "2026-03-02,x,,EUR\n":                                 `row 2: column "Amount": blank`,
		header + "2026-03-02,x,5,Ada Buyer\n":                          "not an ISO 4217 code",
		header + "2026-03-02,Ada, Buyer,5,EUR\n":                       "more cells than the header",
		header + "2026-03-02,Ada Buyer,5":                              "cut off",
		"Date,Title,Amount (EUR)\n2026-03-02,x,5.00\n2026-03-02,x,4":   "cut off",
		header + "03/04/2026,Ada Buyer,5,EUR\n":                        "set date_order",
		header + "2026-03-02,Ada Buyer,1.234,EUR\n":                    "set decimal_mark",
		header + "2026-03-02," + strings.Repeat("a", 2e4) + ",5,EUR\n": "limit of 16 KiB",
		"Date,Title,Amount\n2026-03-02,Ada Buyer,5\n":                  "set currency",
		"Date,Title,Amount (EUR),Status\n2026-03-02,x,5,Ada\n":         "set statuses",
		camt[:len(camt)/2]:                                             "cut off or damaged",
		strings.TrimSuffix(camt, "</Document>\n"):                      "cut off or damaged",
		strings.Replace(camt, "Ada Buyer", "&Ada Buyer;", 1):           "cut off or damaged",
		strings.Replace(camt, ">49.90<", ">Ada Buyer<", 1):             "entry 1: Amt: not a number",
		strings.Repeat("<Ada>", 100):                                   "limit of 64",
		"<html>Ada Buyer</html>":                                       "holds no camt",
		strings.Split(sta, ":62F:")[0]:                                 "no closing balance",
		sta + ":20:NEXT\r\n:25:1\r\n":                                  "cut off",
		strings.Replace(sta, ":61:2603", ":61:Ada Buyer", 1):           "line 5: not an entry",
		strings.Replace(sta, ":60F:", ":34F:", 1):                      "no opening balance",
		ofx[:len(ofx)/2]:                                               "cut off",
		strings.Replace(ofx, "<TRNAMT>", "<TRNAMT>Ada Buyer", 1):       "transaction 1: TRNAMT: not a number",
	} {
		f := newFolder(t)
		f.save("20260302_"+fakebank.IBAN+".dat", []byte(content))
		_, err := f.provider().FindLines(t.Context(), everything)
		contains(t, fmt.Sprint(err), "20260302_DE…2051.dat", reason)
		if strings.Contains(fmt.Sprint(err), "Ada") {
			t.Errorf("the error quotes the file: %v", err)
		}
	}
}

// fuzz checks that no file makes the reader panic, and that the lines of any that it takes have distinct ids by which they are found.
func fuzz(f *testing.F, seeds ...[]byte) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		files := newFolder(t)
		files.save("file", content)
		p := files.provider()
		listing, err := p.ListDays(t.Context(), reconcile.ListRequest{Window: reconcile.Window{From: march(1), To: march(9)}, Resume: true})
		if err != nil {
			return
		}
		all := files.find(reconcile.BankQuery{Spans: listing.Days})
		ids := map[string]bool{}
		var query reconcile.BankQuery
		for _, l := range all.Lines {
			if ids[l.ID] || l.ID == "" || l.Currency == "" {
				t.Fatalf("line %+v is incomplete, or has another's id", l)
			}
			ids[l.ID] = true
			query.IDs = append(query.IDs, l.ID)
		}
		equal(t, "the lines found by id", brief(files.find(query).Lines), brief(all.Lines))
	})
}

func withBatchAndReversal() fakebank.Statement {
	var account fakebank.Account
	account.Book(fakebank.Line{At: march(2), Parts: []fakebank.Line{transfer(2, 100, "1042"), transfer(2, 200, "1043")}})
	account.Reverse(account.Book(transfer(2, 500, "1044")), march(3))
	account.Book(fakebank.Line{At: march(3), AmountMinor: 700, Pending: true})
	return account.Statement(march(2), march(3))
}

func FuzzCamt(f *testing.F) {
	fuzz(f, withBatchAndReversal().Camt053(), withBatchAndReversal().Camt054())
}
func FuzzOFX(f *testing.F) { fuzz(f, withBatchAndReversal().OFX()) }
func FuzzTable(f *testing.F) {
	fuzz(f, withBatchAndReversal().CSV(), []byte("Anfangssaldo;1,00 EUR\nDatum;Text;Soll;Haben;ID\n2.3.26;a;1,00;;7\nEndsaldo;0\n"))
}

func FuzzMT940(f *testing.F) {
	fuzz(f, withBatchAndReversal().MT940(), []byte(":20:A\n:25:1\n:60F:C260301EUR0,\n:61:260302C5,NTRFNONREF\n:86:/CNTP/a/b/c//REMI/STRD/x/1/\n:62F:C260302EUR5,\n"))
}
