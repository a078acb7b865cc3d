// Package bank reads a bank's statements in the formats that banks deliver, and proves by their balances that no line is missing.
// Names, account numbers and titles are personal data: no error or note of this package quotes a file's contents.
package bank

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"payrecon/reconcile"
	"payrecon/sources/statement"
)

// format is a kind of file. Where several show one line, the first in this order is believed.
type format uint8

const (
	camt053 format = iota
	mt940
	camt052
	camt054
	ofx
	table
)

var formatNames = [...]string{camt053: "camt.053", mt940: "mt940", camt052: "camt.052", camt054: "camt.054", ofx: "ofx", table: "csv"}

// day counts days since 1970 on the bank's calendar. Zero is no day.
type day int32

const secondsPerDay = 24 * 60 * 60

// dayOf is the day that t shows in its own zone.
func dayOf(t time.Time) day {
	_, offset := t.Zone()
	return day((t.Unix() + int64(offset)) / secondsPerDay) //nolint:gosec // years have four digits
}

// parseDay reads a date at the start of text, and returns zero if there is none.
func parseDay(layout, text string) day {
	t, err := time.Parse(layout, text[:min(len(text), len(layout))])
	if err != nil || t.Year() <= 1970 || t.Year() > 2200 {
		return 0
	}
	return dayOf(t)
}

func (d day) start(location *time.Location) time.Time {
	return time.Date(1970, 1, 1+int(d), 0, 0, 0, 0, location)
}

func (d day) String() string { return d.start(time.UTC).Format(time.DateOnly) }

// entry is what a statement says of one movement.
type entry struct {
	reference         string // the bank's own
	day               day
	currency          reconcile.Currency
	amount            reconcile.Amount
	pending, reversal bool
	// balance is the account's after it, if a table says so.
	balance *reconcile.Amount

	title, creditorRef, endToEndID    string
	counterparty, counterpartyAccount string

	// parts are the movements of a batch, and add up to its amount.
	parts []entry
}

// withParts yields the parts of a batch, and then the entry itself.
func (e *entry) withParts(yield func(*entry) bool) {
	for i := range e.parts {
		if !yield(&e.parts[i]) {
			return
		}
	}
	yield(e)
}

// balance is what an account holds. The day may be unknown.
type balance struct {
	reconcile.Money
	day day
}

// accountStatement is one account's entries in one part of a file.
type accountStatement struct {
	*summary
	accountName      string // as it is written
	opening, closing *balance
	entries          []entry
	// stated is set when First and Last are a period that the statement names, and final when its last day was over.
	stated, final bool
	// unchecked is set when the balances were derived from the entries, so that their agreement proves nothing.
	unchecked bool
}

// summary is what is remembered of a statement, so that its file need not be read again.
type summary struct {
	// Place names the file, and the statement within it if there are several.
	Place  string `json:"place"`
	Format format `json:"format,omitzero"`
	// Layout tells apart tables with different headers.
	Layout  uint64  `json:"layout,omitzero,string"`
	Account account `json:"account,omitzero"`
	// First and Last are the days that it is about. Both are zero if nothing in it has a date.
	First day `json:"first"`
	Last  day `json:"last"`
	// Number is its place in the bank's own count, or zero. The pages of a statement may share one.
	Number int `json:"number,omitzero"`
	// Partial marks a report that need not show all entries of its days.
	Partial  bool               `json:"partial,omitzero"`
	Coverage statement.Coverage `json:"coverage,omitzero"`
	Days     []dayTotal         `json:"days,omitzero"`
	// Currencies are those of its entries.
	Currencies []reconcile.Currency `json:"currencies,omitzero"`

	Balances *balances `json:"balances,omitzero"`
	Proved   bool      `json:"proved,omitzero"`
	// Ledger is the balance after the entries of an OFX statement, which has no opening one.
	Ledger *reconcile.Money `json:"ledger,omitzero"`
	// Fault says how the entries fail to lead from the opening balance to the closing one.
	Fault string `json:"fault,omitzero"`

	HasReversals bool     `json:"reversals,omitzero"`
	Notes        []string `json:"notes,omitzero"`

	// rank is its file's place in the order of saving.
	rank int
	// likelyAccount is Account or, for a table that names none, the one whose sums it has.
	likelyAccount account
}

type balances struct {
	Currency reconcile.Currency `json:"currency"`
	Opening  reconcile.Amount   `json:"opening"`
	Closing  reconcile.Amount   `json:"closing"`
}

// dayTotal is a day that has entries, and the sum of the booked ones.
type dayTotal struct {
	Day day              `json:"day"`
	Net reconcile.Amount `json:"net"`
}

// balanceBefore is the balance at the start of a day, or at the statement's own start if that is later. It needs Balances.
func (s *summary) balanceBefore(d day) reconcile.Amount {
	held := s.Balances.Opening
	for _, total := range s.Days {
		if total.Day < d {
			held = held.Add(total.Net)
		}
	}
	return held
}

// maxText bounds an entry's title and names. SEPA allows 140 characters.
const maxText = 16 << 10

// complete fills in the summary, once a parser has given the entries, the balances and any stated period.
func (s *accountStatement) complete(file *statement.File, location *time.Location) error {
	s.Account = accountOf(s.accountName)
	s.findPeriod()
	s.dropRowNumbers()
	nets := map[day]reconcile.Amount{}
	booked := make([]time.Time, 0, len(s.entries))
	for i := range s.entries {
		e := &s.entries[i]
		e.day = cmp.Or(e.day, s.Last, dayOf(file.SavedAt.In(location)))
		if !slices.Contains(s.Currencies, e.currency) {
			s.Currencies = append(s.Currencies, e.currency)
		}
		if e.pending {
			nets[e.day] = nets[e.day].Add(reconcile.Amount{})
		} else {
			nets[e.day] = nets[e.day].Add(e.amount)
			booked = append(booked, e.day.start(location))
		}
		for p := range e.parts {
			e.parts[p].day = e.day
		}
		for part := range e.withParts {
			s.HasReversals = s.HasReversals || part.reversal
			if len(part.title)+len(part.creditorRef)+len(part.endToEndID)+len(part.counterparty)+len(part.reference) > maxText {
				return fmt.Errorf("%s: entry %d has more text than the limit of %d KiB", s.Place, i+1, maxText>>10)
			}
		}
	}
	for _, d := range slices.Sorted(maps.Keys(nets)) {
		s.Days = append(s.Days, dayTotal{d, nets[d]})
	}
	s.prove()
	s.noteRepeats()
	s.Coverage = s.cover(file, booked, location)
	return nil
}

// dropRowNumbers forgets references that only count the entries from 1, since the next download gives the same ones to other entries.
func (s *accountStatement) dropRowNumbers() {
	seen := make([]bool, len(s.entries)+1)
	for i := range s.entries {
		reference := s.entries[i].reference
		n, _ := strconv.Atoi(reference)
		if n < 1 || n >= len(seen) || seen[n] || strconv.Itoa(n) != reference {
			return
		}
		seen[n] = true
	}
	for i := range s.entries {
		s.entries[i].reference = ""
	}
}

// noteRepeats tells of entries that are alike even in their reference, if no balance proves that each is a payment.
func (s *accountStatement) noteRepeats() {
	if s.Proved {
		return
	}
	first := map[string]*entry{}
	for i := range s.entries {
		e := &s.entries[i]
		if e.reference == "" || e.pending {
			continue
		}
		if other := first[e.reference]; other != nil && other.digest(s.Account) == e.digest(s.Account) {
			s.Notes = append(s.Notes, fmt.Sprintf("%s has a line twice on %s, with one reference; both count, so look at the account before you send one back", s.Place, e.day))
			return
		}
		first[e.reference] = e
	}
}

// findPeriod goes by the balances' days, then by a stated period, and last by the booked entries.
func (s *accountStatement) findPeriod() {
	var first, last day
	for i := range s.entries {
		if e := &s.entries[i]; !e.pending && e.day != 0 {
			first, last = min(cmp.Or(first, e.day), e.day), max(last, e.day)
		}
	}
	switch {
	case s.opening != nil && s.closing != nil && s.opening.day != 0 && s.closing.day != 0:
		// An opening balance may be dated on the first day or on the day before.
		s.First, s.Last = min(s.opening.day+1, s.closing.day), s.closing.day
		if first == s.opening.day {
			s.First = min(s.First, first)
		}
		s.stated = true
	case s.First != 0 && s.First <= s.Last:
		s.First, s.Last = min(s.First, cmp.Or(first, s.First)), max(s.Last, last)
		s.stated = true
	case s.closing != nil && s.closing.day != 0:
		s.First, s.Last = min(cmp.Or(first, s.closing.day), s.closing.day), s.closing.day
		s.stated = true
	default:
		s.First, s.Last = first, last
	}
}

func (s *accountStatement) prove() {
	if s.opening == nil || s.closing == nil {
		return
	}
	currency := s.opening.Currency
	if s.closing.Currency != currency {
		s.Fault = fmt.Sprintf("it opens in %s and closes in %s", currency, s.closing.Currency)
		return
	}
	reached := s.opening.Amount
	for i := range s.entries {
		switch e := &s.entries[i]; {
		case e.pending:
		case e.currency != currency:
			s.Fault = fmt.Sprintf("its balances are in %s, and entry %d is in %s", currency, i+1, e.currency)
			return
		default:
			reached = reached.Add(e.amount)
		}
	}
	s.Balances = &balances{currency, s.opening.Amount, s.closing.Amount}
	if s.Fault == "" && reached != s.closing.Amount {
		s.Fault = fmt.Sprintf("its closing balance is %s its opening balance and entries add up to", difference(currency, s.closing.Amount, reached))
	}
	s.Proved = s.Fault == "" && !s.unchecked
}

// difference names no balance, as it may be shown to people who should not know it.
func difference(currency reconcile.Currency, found, expected reconcile.Amount) string {
	by := reconcile.Money{Currency: currency, Amount: found.Sub(expected).Abs()}
	if found.Exceeds(expected) {
		return by.String() + " more than"
	}
	return by.String() + " less than"
}

func (s *accountStatement) cover(file *statement.File, booked []time.Time, location *time.Location) statement.Coverage {
	switch {
	case s.Partial:
		return nil
	case !s.stated && (!s.Proved || s.First == 0):
		return statement.CoverRows(file, booked, location)
	}
	period := reconcile.Window{From: s.First.start(location), To: (s.Last + 1).start(location)}
	if !s.final && period.Contains(file.SavedAt) {
		// The day of the download may get more lines.
		period.To = dayOf(file.SavedAt.In(location)).start(location)
	}
	return statement.CoverPeriod(period)
}

// account is the digits of an account's number, without leading zeros. It is blank if the statement does not name one.
type account string

// accountOf leaves out a bank's code before a slash.
func accountOf(written string) account {
	parts := strings.Split(written, "/")
	for _, part := range slices.Backward(parts) {
		if digits := strings.TrimLeft(strings.Join(digitRuns(part, 1), ""), "0"); digits != "" {
			return account(digits)
		}
	}
	return account(reconcile.FoldReference(written))
}

// is allows for one format to have the IBAN, and another the national number that stands within it.
// It ends a short IBAN, and may be followed by check digits in a long one.
func (a account) is(other account) bool {
	const shortest, checkDigits, longIBAN = 5, 2, 20
	long, short := string(a), string(other)
	if len(long) < len(short) {
		long, short = short, long
	}
	if len(short) < shortest || len(long) < len(short)+checkDigits {
		return long == short
	}
	return strings.HasSuffix(long, short) || len(long) >= longIBAN && strings.HasSuffix(long[:len(long)-checkDigits], short)
}

func (a account) mayBe(other account) bool { return a == "" || other == "" || a.is(other) }
