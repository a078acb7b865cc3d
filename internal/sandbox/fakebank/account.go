// Package fakebank keeps a bank account, and writes its statements in the formats that banks deliver.
package fakebank

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// IBAN is the number of an account that has no other.
const IBAN = "DE02120300000000202051"

// Account is in a currency with two decimals. The zero value is an empty account in euros, whose days are those of UTC.
type Account struct {
	IBAN, Currency string
	Location       *time.Location
	OpeningMinor   int64

	lines []Line
}

// Line is one movement. Its amount is negative for money that leaves the account.
type Line struct {
	// Reference is the bank's own. Book gives one to a line without it.
	Reference                      string
	At                             time.Time
	AmountMinor                    int64
	Title, CreditorRef, EndToEndID string
	Name, IBAN                     string
	Pending, Reversal              bool
	// Parts make it a batch, whose amount Book sets to their sum. Only camt shows them.
	Parts []Line
}

// Book adds a line, and returns it as it was booked.
func (a *Account) Book(line Line) Line {
	line.Reference = cmp.Or(line.Reference, fmt.Sprintf("B%09d", len(a.lines)+1))
	if len(line.Parts) > 0 {
		line.AmountMinor = 0
	}
	for _, part := range line.Parts {
		line.AmountMinor += part.AmountMinor
	}
	a.lines = append(a.lines, line)
	return line
}

// Reverse books the line that undoes another.
func (a *Account) Reverse(line Line, at time.Time) Line {
	line.Reference = ""
	line.At = at
	line.AmountMinor = -line.AmountMinor
	line.Reversal = true
	return a.Book(line)
}

// Statement is the account over some whole days.
type Statement struct {
	IBAN, Currency             string
	First, Last                time.Time // the starts of the days
	OpeningMinor, ClosingMinor int64
	Lines                      []Line
}

func (a *Account) midnightBefore(t time.Time) time.Time {
	location := cmp.Or(a.Location, time.UTC)
	year, month, day := t.In(location).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, location)
}

// Statement covers the days of first and last, and those between.
func (a *Account) Statement(first, last time.Time) Statement {
	s := Statement{
		IBAN: cmp.Or(a.IBAN, IBAN), Currency: cmp.Or(a.Currency, "EUR"), First: a.midnightBefore(first), Last: a.midnightBefore(last),
		OpeningMinor: a.OpeningMinor, ClosingMinor: a.OpeningMinor,
	}
	end := s.Last.AddDate(0, 0, 1)
	for _, line := range a.lines {
		if !line.At.Before(end) {
			continue
		}
		if !line.Pending {
			s.ClosingMinor += line.AmountMinor
		}
		if !line.At.Before(s.First) {
			line.At = line.At.In(end.Location())
			s.Lines = append(s.Lines, line)
		} else if !line.Pending {
			s.OpeningMinor += line.AmountMinor
		}
	}
	slices.SortStableFunc(s.Lines, func(a, b Line) int { return a.At.Compare(b.At) })
	return s
}

// Deliver writes a camt.053 such as 2026-03-04.xml for each day since from that is over by now, unless its file is there.
func (a *Account) Deliver(dir string, from, now time.Time) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for day := a.midnightBefore(from); day.Before(a.midnightBefore(now)); day = day.AddDate(0, 0, 1) {
		path := filepath.Join(dir, day.Format(time.DateOnly)+".xml")
		if _, err := os.Stat(path); err == nil {
			continue
		}
		if err := os.WriteFile(path, a.Statement(day, day).Camt053(), 0o600); err != nil {
			return err
		}
	}
	return nil
}
