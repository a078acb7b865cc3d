package journal

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"payrecon/internal/report"
	"payrecon/reconcile"
)

// Format is a kind of journal.
type Format struct {
	Name, Label, Extension, ContentType string
	write                               func(*Journal, Files) (notes []string, err error)
}

// Files begins the next file. The one before is complete by then.
type Files func() (io.Writer, error)

const plainText, csvText = "text/plain; charset=utf-8", "text/csv; charset=utf-8"

var Formats = []Format{
	{"hledger", "hledger", "journal", plainText, writeHledger},
	{"beancount", "Beancount", "beancount", plainText, writeBeancount},
	{"datev", "DATEV", "csv", "text/csv; charset=windows-1252", writeDATEV},
	{"xero", "Xero", "csv", csvText, writeXero},
	{"quickbooks", "QuickBooks", "csv", csvText, writeQuickBooks},
	{"csv", "CSV", "csv", csvText, writeCSV},
}

func FormatNamed(name string) (Format, bool) {
	if i := slices.IndexFunc(Formats, func(f Format) bool { return strings.EqualFold(f.Name, name) }); i >= 0 {
		return Formats[i], true
	}
	return Format{}, false
}

// Write makes one file, or more where the format limits what a file may hold. The notes are for whoever imports them.
func (f Format) Write(j *Journal, files Files) (notes []string, err error) {
	moved, err := j.movedArrivalNotes()
	if err != nil {
		return nil, err
	}
	notes, err = f.write(j, files)
	return slices.Concat(j.commonNotes(), moved, notes), err
}

// Try writes the journal and discards the output, to learn the number of files and any error before a real file is begun.
func (f Format) Try(j *Journal) (files int, notes []string, err error) {
	notes, err = f.Write(j, func() (io.Writer, error) {
		files++
		return io.Discard, nil
	})
	return files, notes, err
}

// CannotHold means that a format has no place for something in the journal. What was written by then is of no use.
type CannotHold struct{ Reason string }

func (e *CannotHold) Error() string { return e.Reason }

func cannotHold(format string, args ...any) error { return &CannotHold{fmt.Sprintf(format, args...)} }

// commonNotes are the notes that apply in every format.
func (j *Journal) commonNotes() (notes []string) {
	if j.Close.Approved.By == "" {
		notes = append(notes, "The close "+j.Close.Ref()+" is not approved yet, so its figures can still be replaced.")
	}
	for _, b := range j.Close.Latest {
		if b.Proof() != reconcile.Proved {
			notes = append(notes, report.Plain(b.Provider+" "+string(b.Currency)+": "+report.ProofOf(&b))+".")
		}
	}
	return notes
}

// movedArrivalNotes name the other months' adjustments without which the books would have one of this month's arrivals twice.
func (j *Journal) movedArrivalNotes() (notes []string, err error) {
	if len(j.Elsewhere) == 0 {
		return nil, nil
	}
	note := func(l *reconcile.BalanceLine) {
		for _, other := range j.Elsewhere {
			if l.IsSameArrival(other.Line) && l.Gross == other.Line.Gross.Neg() {
				notes = append(notes, report.Plain(fmt.Sprintf("The arrival of payout %s has moved between two months. Import adjustment %d of %s too.",
					l.PayoutID, other.Number, other.Month)))
			}
		}
	}
	for l, err := range j.Lines {
		if err != nil {
			return nil, err
		}
		note(&l)
	}
	for _, late := range j.Close.LateLines {
		note(&late.BalanceLine)
	}
	return notes, nil
}

// openingNote states the opening balances, for the formats that do not book them because the books already have them.
func (j *Journal) openingNote() []string {
	var openings []string
	for _, b := range j.Close.Latest {
		if amount, certain := opening(&b); certain && !amount.IsZero() {
			openings = append(openings, j.Accounts.Name(Clearing, b.Provider)+" "+reconcile.Money{Currency: b.Currency, Amount: b.Opening}.String())
		}
	}
	if len(openings) == 0 || j.AdjustmentsFrom > 0 {
		return nil
	}
	return []string{"The opening balances are not booked. Your books should have: " + strings.Join(openings, ", ") + "."}
}

// postings leaves out the first posting if its amount is zero.
func (e *Entry) postings() []Posting {
	if e.Postings[0].Amount.IsZero() {
		return e.Postings[1:]
	}
	return e.Postings
}

// cents writes an amount for a format that has two decimals, and will not round.
func cents(program string, e *Entry, a reconcile.Amount) (string, error) {
	text := a.Format(2)
	if text[len(text)-3] != '.' {
		return "", cannotHold("%s holds two decimals, and entry %s has %s; use hledger, beancount or csv", program, e.Number, reconcile.Money{Currency: e.Currency, Amount: a})
	}
	return text, nil
}
