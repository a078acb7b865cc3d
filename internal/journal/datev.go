package journal

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/charmap"

	"payrecon/internal/report"
)

const (
	datevBookings   = 99_999
	datevTextLength = 60
	datevDigits     = 10 // before the comma
	// These are the lowest numbers that DATEV accepts. They stand in where the settings have none.
	defaultConsultant, defaultClient = 1001, 1
)

// datevColumns are those of a Buchungsstapel in format version 9.
var datevColumns = slices.Concat(
	strings.Split("Umsatz (ohne Soll/Haben-Kz);Soll/Haben-Kennzeichen;WKZ Umsatz;Kurs;Basisumsatz;WKZ Basisumsatz;Konto;"+
		"Gegenkonto (ohne BU-Schlüssel);BU-Schlüssel;Belegdatum;Belegfeld 1;Belegfeld 2;Skonto;Buchungstext;Postensperre;"+
		"Diverse Adressnummer;Geschäftspartnerbank;Sachverhalt;Zinssperre;Beleglink", ";"),
	datevPairs("Beleginfo", 8),
	strings.Split("KOST1 - Kostenstelle;KOST2 - Kostenstelle;Kost Menge;EU-Land u. USt-IdNr.;EU-Steuersatz;Abw. Versteuerungsart;"+
		"Sachverhalt L+L;Funktionsergänzung L+L;BU 49 Hauptfunktionstyp;BU 49 Hauptfunktionsnummer;BU 49 Funktionsergänzung", ";"),
	datevPairs("Zusatzinformation", 20),
	strings.Split("Stück;Gewicht;Zahlweise;Forderungsart;Veranlagungsjahr;Zugeordnete Fälligkeit;Skontotyp;Auftragsnummer;Buchungstyp;"+
		"USt-Schlüssel (Anzahlungen);EU-Mitgliedstaat (Anzahlungen);Sachverhalt L+L (Anzahlungen);EU-Steuersatz (Anzahlungen);"+
		"Erlöskonto (Anzahlungen);Herkunft-Kz;Leerfeld;KOST-Datum;SEPA-Mandatsreferenz;Skontosperre;Gesellschaftername;Beteiligtennummer;"+
		"Identifikationsnummer;Zeichnernummer;Postensperre bis;Bezeichnung;Kennzeichen;Festschreibung;Leistungsdatum;Datum Zuord.;"+
		"Fälligkeit;Generalumkehr;Steuersatz;Land", ";"),
)

// Where the columns that payrecon fills are.
const (
	amountColumn, sideColumn, currencyColumn    = 0, 1, 2
	accountColumn, counterColumn                = 6, 7
	dateColumn, numberColumn, textColumn        = 9, 10, 13
	infoKindColumn, infoColumn, datevInfoLength = 20, 21, 210
	lockedColumn                                = 113
)

func datevPairs(name string, count int) (columns []string) {
	for i := 1; i <= count; i++ {
		columns = append(columns, fmt.Sprintf("%s - Art %d", name, i), fmt.Sprintf("%s - Inhalt %d", name, i))
	}
	return columns
}

// datevWriter writes cells as they are, in Windows-1252. DATEV wants quotes around every text and no number, which a csv.Writer cannot do.
type datevWriter struct{ out *bufio.Writer }

func (w datevWriter) Write(row []string) error {
	encoded, err := charmap.Windows1252.NewEncoder().String(strings.Join(row, ";") + "\r\n")
	_, _ = w.out.WriteString(encoded)
	return err
}

func (datevWriter) Flush()         {}
func (w datevWriter) Error() error { return w.out.Flush() }

// datevText has only what Windows-1252 can hold, and no more characters than the field. It reports whether that is all of the text.
func datevText(text string, length int) (quoted string, whole bool) {
	letters := []rune(report.Cell(text))
	whole = len(letters) <= length
	letters = letters[:min(len(letters), length)]
	for i, r := range letters {
		if _, held := charmap.Windows1252.EncodeRune(r); !held {
			letters[i], whole = '?', false
		}
	}
	return `"` + strings.ReplaceAll(string(letters), `"`, `""`) + `"`, whole
}

func (j *Journal) datevHead(w io.Writer) rowWriter {
	const day = "20060102"
	first, settings := j.firstDay(), j.DATEV
	fiscalYear := time.Date(first.Year(), time.Month(settings.FirstMonth), 1, 0, 0, 0, 0, time.UTC)
	if fiscalYear.After(first) {
		fiscalYear = fiscalYear.AddDate(-1, 0, 0)
	}
	out := datevWriter{bufio.NewWriterSize(w, 1<<16)}
	// The file bears the time of the close's reading, so that it is the same whenever it is written.
	_ = out.Write([]string{fmt.Sprintf(`"EXTF";700;21;"Buchungsstapel";9;%s000;;"RE";"payrecon";"";%d;%d;%s;%d;%s;%s;"payrecon %s";"";1;;0;"EUR";"";"";"";"";"";;;"";""`,
		j.Close.Report.StartedAt.In(j.Zone).Format("20060102150405"), cmp.Or(settings.Consultant, defaultConsultant), cmp.Or(settings.Client, defaultClient),
		fiscalYear.Format(day), settings.AccountLength, first.Format(day), j.lastDay().Format(day), j.Close.Ref())})
	_ = out.Write(datevColumns)
	return out
}

var datevAccount = regexp.MustCompile(`^\d{1,9}$`)

// checkDATEVAccounts names all the accounts that lack a number at once.
func (j *Journal) checkDATEVAccounts() error {
	accounts := map[string]bool{}
	err := j.Entries(func(e *Entry) error {
		for _, p := range e.Postings {
			accounts[p.Account] = true
		}
		return nil
	})
	lacking := slices.DeleteFunc(slices.Sorted(maps.Keys(accounts)), datevAccount.MatchString)
	if err == nil && len(lacking) > 0 {
		return cannotHold("DATEV knows accounts only by number; under journal.accounts, give the numbers of %s", strings.Join(lacking, ", "))
	}
	return err
}

// datevRows books each posting against the entry's first. It reports whether all of the entry's text found room.
func datevRows(e *Entry) (rows [][]string, whole bool, err error) {
	if len(e.Currency) != 3 {
		return nil, false, cannotHold("DATEV cannot hold the currency %q; use hledger, beancount or csv", e.Currency)
	}
	info, whole := datevText(e.Text, datevInfoLength)
	for _, p := range e.Postings[1:] {
		amount, err := cents("DATEV", e, p.Amount.Abs())
		if err != nil {
			return nil, false, err
		}
		if len(amount) > datevDigits+len(".00") {
			return nil, false, cannotHold("DATEV holds %d digits before the comma, and entry %s has %s; use --by payment", datevDigits, e.Number, amount)
		}
		row := make([]string, len(datevColumns))
		row[amountColumn] = strings.Replace(amount, ".", ",", 1)
		// The debit or credit mark refers to the entry's first account.
		row[sideColumn] = `"H"`
		if p.Amount.Negative() {
			row[sideColumn] = `"S"`
		}
		row[currencyColumn] = `"` + string(e.Currency) + `"`
		row[accountColumn], row[counterColumn] = e.Postings[0].Account, p.Account
		row[dateColumn], row[numberColumn] = e.Date.Format("0201"), `"`+e.Number+`"`
		row[textColumn], _ = datevText(e.Text+": "+p.Memo, datevTextLength)
		row[infoKindColumn], row[infoColumn] = `"Beschreibung"`, info
		row[lockedColumn] = "0" // a blank would lock the bookings against correction
		rows = append(rows, row)
	}
	return rows, whole, nil
}

func writeDATEV(j *Journal, files Files) ([]string, error) {
	if err := j.checkDATEVAccounts(); err != nil {
		return nil, err
	}
	altered, foreign := 0, false
	notes, err := table{program: "DATEV", maxRows: datevBookings, begin: j.datevHead, rows: func(e *Entry) ([][]string, error) {
		rows, whole, err := datevRows(e)
		if !whole {
			altered++
		}
		foreign = foreign || e.Currency != "EUR"
		return rows, err
	}}.write(j, files)
	if altered > 0 {
		notes = append(notes, "DATEV cannot hold every character of "+report.Count(altered, "text")+". The csv journal has them whole, under the same numbers.")
	}
	if foreign {
		notes = append(notes, "Bookings that are not in EUR have no rate, as payrecon knows none. Give DATEV the month's rates.")
	}
	if j.DATEV.Consultant == 0 || j.DATEV.Client == 0 {
		notes = append(notes, "Set journal.datev.consultant and journal.datev.client. Until then the header has numbers that are not yours.")
	}
	return notes, err
}
