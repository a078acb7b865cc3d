package report

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"io"
	"iter"
	"strings"
	"time"

	"payrecon/reconcile"
)

// MovementFormats write a row for each change of a provider's balance in a closed month.
var MovementFormats = []Format{
	{"csv", "CSV", "text/csv; charset=utf-8", movementsCSV},
	{"json", "JSON", "application/json", movementsJSON},
}

// MovementFormat goes by a format's name.
func MovementFormat(name string) (Format, bool) {
	for _, f := range MovementFormats {
		if strings.EqualFold(f.Name, name) {
			return f, true
		}
	}
	return Format{}, false
}

// allLines yields the frozen lines, with no finder or time of finding, and then the adjustments.
func (d *Document) allLines() iter.Seq2[reconcile.LateLine, error] {
	return func(yield func(reconcile.LateLine, error) bool) {
		for l, err := range d.Lines {
			if !yield(reconcile.LateLine{BalanceLine: l}, err) || err != nil {
				return
			}
		}
		for _, l := range d.Close.LateLines {
			if !yield(l, nil) {
				return
			}
		}
	}
}

type lineJSON struct {
	Entry           string             `json:"entry"`
	At              string             `json:"at"`
	Provider        string             `json:"provider"`
	Type            reconcile.LineType `json:"type"`
	ID              string             `json:"id"`
	Order           string             `json:"order"`
	Payment         string             `json:"payment"`
	Currency        reconcile.Currency `json:"currency"`
	Gross           string             `json:"gross"`
	Fee             string             `json:"fee"`
	Net             string             `json:"net"`
	ChargedCurrency reconcile.Currency `json:"charged_currency"`
	Charged         string             `json:"charged"`
	Payout          string             `json:"payout"`
	BankLine        string             `json:"bank_line"`
	Case            string             `json:"case"`
}

var lineHeader = []string{
	"entry", "at", "provider", "type", "id", "order", "payment", "currency", "gross", "fee", "net", "charged_currency", "charged", "payout", "bank_line", "case",
}

func entryOf(l *reconcile.LateLine) string {
	if l.Found.By == "" {
		return "frozen"
	}
	return "adjustment"
}

func newLineJSON(l *reconcile.LateLine, zone *time.Location) lineJSON {
	format := l.Currency.Format
	charged := cmp.Or(l.Charged, reconcile.Money{Currency: l.Currency, Amount: l.Gross})
	return lineJSON{
		entryOf(l), l.At.In(zone).Format(time.RFC3339), l.Provider, l.Type, l.ID, l.OrderID, l.PaymentID, l.Currency,
		format(l.Gross), format(l.Fee), format(l.Net()), charged.Currency, charged.Currency.Format(charged.Amount), l.PayoutID, l.BankLine, l.Case,
	}
}

func movementsCSV(w io.Writer, d *Document) error {
	out := csv.NewWriter(bufio.NewWriterSize(w, 1<<16))
	// A csv.Writer keeps its first error for Error.
	_ = out.Write(lineHeader)
	for line, err := range d.allLines() {
		if err != nil {
			return err
		}
		l := newLineJSON(&line, d.Zone)
		_ = out.Write([]string{
			l.Entry, l.At, cell(l.Provider), string(l.Type), cell(l.ID), cell(l.Order), cell(l.Payment), cell(string(l.Currency)),
			l.Gross, l.Fee, l.Net, cell(string(l.ChargedCurrency)), l.Charged, cell(l.Payout), cell(l.BankLine), l.Case,
		})
	}
	out.Flush()
	return out.Error()
}

func movementsJSON(w io.Writer, d *Document) error {
	// A bufio.Writer keeps its first error for Flush.
	out := bufio.NewWriterSize(w, 1<<16)
	_, _ = out.WriteString(`{"close": "` + d.Close.Ref() + `", "movements": [`)
	separator := "\n"
	for line, err := range d.allLines() {
		if err != nil {
			return err
		}
		encoded, _ := json.Marshal(newLineJSON(&line, d.Zone)) // texts always encode
		_, _ = out.WriteString(separator)
		_, _ = out.Write(escapeInvisible(encoded))
		separator = ",\n"
	}
	_, _ = out.WriteString("\n]}\n")
	return out.Flush()
}

func (b bookLayout) balanceLines() sheet {
	return sheet{name: "Balance lines", widths: []float64{19, 13, 13, 13, 20, 33, 11, 15, 13, 15, 18, 33, 20, 12}, list: &table{
		Title: "What changed the providers' balances", Empty: "No money moved.",
		Note:    "A blank bank line means that no bank statement was seen to have the payout.",
		columns: []string{"Date", "+Entry", "Provider", "+Type", "Order", "+Payment", "Currency", "Gross", "Fee", "Net", "+Charged", "Payout", "+Bank line", "+Case"},
		rows: streamed(b.allLines(), func(l reconcile.LateLine) []value {
			var charged string
			if l.Charged.Currency != "" {
				charged = l.Charged.String()
			}
			return []value{
				b.timeCell(l.At), words(entryOf(&l)), words(l.Provider), words(l.Type), words(l.OrderID), words(l.PaymentID), words(l.Currency),
				money(l.Currency, l.Gross), money(l.Currency, l.Fee), money(l.Currency, l.Net()), words(charged), words(l.PayoutID), words(l.BankLine), words(l.Case),
			}
		}),
	}}
}

// Cell makes a user's text safe in a CSV file that a spreadsheet may open.
func Cell(text string) string { return cell(text) }
