package journal

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"payrecon/internal/report"
	"payrecon/reconcile"
)

// maxFiles caps the files of one journal, since a person must import each by hand.
const maxFiles = 100

// rowWriter keeps its first error for Error, as a csv.Writer does.
type rowWriter interface {
	Write(row []string) error
	Flush()
	Error() error
}

// table is a format with a row for each posting or booking.
type table struct {
	program string
	// begin writes a file's head.
	begin func(io.Writer) rowWriter
	rows  func(*Entry) ([][]string, error)
	// maxRows does not count the header. An entry is never divided between files.
	maxRows int
	// oneCurrency is set if the format has no currency column, so that each currency needs a file of its own.
	oneCurrency bool
}

func withHeader(header ...string) func(io.Writer) rowWriter {
	return func(w io.Writer) rowWriter {
		out := csv.NewWriter(bufio.NewWriterSize(w, 1<<16))
		_ = out.Write(header)
		return out
	}
}

// tableFiles divides entries among files.
type tableFiles struct {
	table
	next Files
	out  rowWriter
	left int
	// currencies has that of each file's first entry.
	currencies []string
}

func (f *tableFiles) finish() error {
	if f.out == nil {
		return nil
	}
	f.out.Flush()
	return f.out.Error()
}

func (f *tableFiles) beginFile(currency reconcile.Currency) error {
	if len(f.currencies) == maxFiles {
		return cannotHold("%s takes %d rows in a file, and this journal would need more than %d files; use --by day", f.program, f.maxRows, maxFiles)
	}
	if err := f.finish(); err != nil {
		return err
	}
	w, err := f.next()
	if err != nil {
		return err
	}
	f.out, f.left = f.begin(w), f.maxRows
	f.currencies = append(f.currencies, string(currency))
	return nil
}

func (f *tableFiles) add(e *Entry) error {
	rows, err := f.rows(e)
	if err == nil && len(rows) > f.left {
		err = f.beginFile(e.Currency)
	}
	if err != nil {
		return err
	}
	for _, row := range rows {
		_ = f.out.Write(row)
	}
	f.left -= len(rows)
	return nil
}

func (t table) write(j *Journal, next Files) (notes []string, err error) {
	f := &tableFiles{table: t, next: next}
	if t.oneCurrency {
		err = f.addByCurrency(j)
	} else {
		err = j.Entries(f.add)
	}
	if err == nil && f.out == nil {
		err = f.beginFile("")
	}
	if err != nil {
		return nil, err
	}
	if t.oneCurrency && f.currencies[0] != "" {
		notes = append(notes, t.program+"'s file names no currency, so each has a file of its own. In the order of the files, they are in "+
			strings.Join(f.currencies, ", ")+". Convert any that is not in the currency of your books.")
	}
	if len(f.currencies) > 1 {
		notes = append(notes, fmt.Sprintf("The journal has %d files, of at most %d rows each. Import them all.", len(f.currencies), t.maxRows))
	}
	return append(notes, j.openingNote()...), f.finish()
}

func (f *tableFiles) addByCurrency(j *Journal) error {
	currencies := map[reconcile.Currency]bool{}
	err := j.Entries(func(e *Entry) error {
		currencies[e.Currency] = true
		return nil
	})
	if err != nil {
		return err
	}
	for _, currency := range slices.Sorted(maps.Keys(currencies)) {
		f.left = 0
		err := j.Entries(func(e *Entry) error {
			if e.Currency != currency {
				return nil
			}
			return f.add(e)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// eachPosting makes a table's rows.
func eachPosting(row func(*Entry, Posting) ([]string, error)) func(*Entry) ([][]string, error) {
	return func(e *Entry) ([][]string, error) {
		rows := make([][]string, 0, len(e.Postings))
		for _, p := range e.postings() {
			cells, err := row(e, p)
			if err != nil {
				return nil, err
			}
			rows = append(rows, cells)
		}
		return rows, nil
	}
}

// debitAndCredit puts an amount's text under debit or credit.
func debitAndCredit(p Posting, unsigned string) (debit, credit string) {
	if p.Amount.Negative() {
		return "", unsigned
	}
	return unsigned, ""
}

func writeCSV(j *Journal, files Files) ([]string, error) {
	return table{
		program: "CSV", maxRows: math.MaxInt,
		begin: withHeader("entry", "date", "description", "provider", "account", "memo", "currency", "debit", "credit"),
		rows: eachPosting(func(e *Entry, p Posting) ([]string, error) {
			debit, credit := debitAndCredit(p, e.Currency.Format(p.Amount.Abs()))
			return []string{
				e.Number, e.Date.Format(time.DateOnly), report.Cell(e.Text), e.Provider, report.Cell(p.Account), p.Memo, report.Cell(string(e.Currency)), debit, credit,
			}, nil
		}),
	}.write(j, files)
}

const maxXeroCodeLength = 10

func writeXero(j *Journal, files Files) ([]string, error) {
	noCodes := map[string]bool{}
	notes, err := table{
		program: "Xero", maxRows: 299, oneCurrency: true,
		begin: withHeader("*Narration", "*Date", "Description", "*AccountCode", "*TaxRate", "*Amount"),
		rows: eachPosting(func(e *Entry, p Posting) ([]string, error) {
			if len(p.Account) > maxXeroCodeLength {
				noCodes[p.Account] = true
			}
			amount, err := cents("Xero", e, p.Amount)
			// Xero makes one journal of the rows that share a narration and a date.
			narration := report.Cell(e.Number + " " + string(e.Currency) + " " + e.Text)
			return []string{narration, e.Date.Format("2 Jan 2006"), p.Memo, report.Cell(p.Account), report.Cell(j.Xero.TaxRate), amount}, err
		}),
	}.write(j, files)
	if len(noCodes) > 0 {
		notes = append(notes, "Xero needs the code of each account. Under journal.accounts, give those of "+strings.Join(slices.Sorted(maps.Keys(noCodes)), ", ")+".")
	}
	return notes, err
}

func writeQuickBooks(j *Journal, files Files) ([]string, error) {
	return table{
		program: "QuickBooks", maxRows: 999, oneCurrency: true,
		begin: withHeader("Journal No.", "Journal Date", "Account Name", "Description", "Debits", "Credits", "Name"),
		rows: eachPosting(func(e *Entry, p Posting) ([]string, error) {
			amount, err := cents("QuickBooks", e, p.Amount.Abs())
			debit, credit := debitAndCredit(p, amount)
			var customer string
			if p.Role == Receivable {
				customer = report.Cell(j.QuickBooks.Customer)
			}
			text := report.Cell(string(e.Currency) + " " + e.Text + ": " + p.Memo)
			return []string{e.Number, e.Date.Format(time.DateOnly), report.Cell(p.Account), text, debit, credit, customer}, err
		}),
	}.write(j, files)
}
