// Package journal turns a close's frozen balance lines into entries, and writes them for accounting programs.
// It books money against receivables, and computes neither revenue nor tax.
package journal

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"payrecon/reconcile"
)

// Grouping says which lines share an entry. A payout, its arrival and money without an order always have their own.
type Grouping string

const (
	ByDay     Grouping = "day"
	ByPayout  Grouping = "payout"
	ByPayment Grouping = "payment"
)

var Groupings = []Grouping{ByDay, ByPayout, ByPayment}

// Options are the choices that the command's flags and the page offer.
type Options struct {
	By Grouping
	// Continued is for books that have the months before, so that the opening balance is checked and not booked.
	Continued bool
	// AdjustmentsFrom, if set, leaves out all but the adjustments from that number on, for books that have the rest.
	AdjustmentsFrom int
}

// Journal is one month. Its entries follow from the close and the options alone.
type Journal struct {
	Close *reconcile.Close
	// Lines are in the order of time, and can be ranged over more than once.
	Lines iter.Seq2[reconcile.BalanceLine, error]
	Zone  *time.Location
	Settings
	Options
	// Elsewhere are other months' adjustments to arrivals. They only give notes.
	Elsewhere []OtherAdjustment
}

// OtherAdjustment is the adjustment of that number in another month.
type OtherAdjustment struct {
	Line   reconcile.BalanceLine
	Month  string
	Number int
}

// Entry moves money between one account and others, in one currency.
type Entry struct {
	Number   string
	Date     time.Time
	Text     string
	Provider string
	Currency reconcile.Currency
	// Postings add up to zero. The first is the account that all the others are booked against; only its amount can be zero.
	Postings []Posting
}

// Posting is a debit, or a credit if its amount is negative.
type Posting struct {
	Role    Role
	Account string
	Amount  reconcile.Amount
	Memo    string
}

// counterRoles are the accounts that a line's gross is booked against.
var counterRoles = map[reconcile.LineType]Role{
	reconcile.PaymentLine: Receivable, reconcile.RefundLine: Receivable, reconcile.DisputeLine: Receivable,
	reconcile.ConversionLine: Conversions, reconcile.AdjustmentLine: Adjustments, reconcile.PayoutLine: Transit, reconcile.ArrivalLine: Transit,
}

// group is the lines of one entry, summed. It has the date of the last.
type group struct {
	groupKey
	date  time.Time
	gross map[reconcile.LineType]reconcile.Amount
	fees  reconcile.Amount
}

type groupKey struct {
	provider string
	currency reconcile.Currency
	payout   string
}

func (g *group) add(l *reconcile.BalanceLine, date time.Time) {
	g.date = date
	g.fees = g.fees.Add(l.Fee)
	if l.Type == reconcile.FeeLine {
		g.fees = g.fees.Sub(l.Gross)
	} else {
		g.gross[l.Type] = g.gross[l.Type].Add(l.Gross)
	}
}

// entryBuilder makes entries. It remembers the names of the accounts, of which a month has few.
type entryBuilder struct {
	accounts Accounts
	names    map[[2]string]string
}

func (b entryBuilder) posting(role Role, provider string, amount reconcile.Amount, memo string) Posting {
	key := [2]string{string(role), provider}
	name, known := b.names[key]
	if !known {
		name = b.accounts.Name(role, provider)
		b.names[[2]string{string(role), strings.Clone(provider)}] = strings.Clone(name)
	}
	return Posting{role, name, amount, memo}
}

// addPosting adds a posting, and subtracts its amount from the entry's first posting so that the entry stays balanced.
func (b entryBuilder) addPosting(e *Entry, role Role, amount reconcile.Amount, memo string) {
	if !amount.IsZero() {
		e.Postings[0].Amount = e.Postings[0].Amount.Sub(amount)
		e.Postings = append(e.Postings, b.posting(role, e.Provider, amount, memo))
	}
}

func (b entryBuilder) begin(role Role, provider string, currency reconcile.Currency, date time.Time, text string) Entry {
	postings := append(make([]Posting, 0, 3), b.posting(role, provider, reconcile.Amount{}, "net"))
	return Entry{Date: date, Text: text, Provider: provider, Currency: currency, Postings: postings}
}

func (b entryBuilder) ofGroup(g *group) Entry {
	text := g.provider + " on " + g.date.Format(time.DateOnly)
	if g.payout != "" {
		text = g.provider + " money for payout " + g.payout
	}
	e := b.begin(Clearing, g.provider, g.currency, g.date, text)
	for _, kind := range reconcile.LineTypes {
		b.addPosting(&e, counterRoles[kind], g.gross[kind].Neg(), string(kind)+"s")
	}
	b.addPosting(&e, Fees, g.fees, "fees")
	return e
}

func (b entryBuilder) ofLine(l *reconcile.BalanceLine, date time.Time) Entry {
	own, counter := Clearing, counterRoles[l.Type]
	switch {
	case l.Type == reconcile.ArrivalLine:
		own = Bank
	case l.LacksOrder():
		counter = Suspense
	}
	e := b.begin(own, l.Provider, l.Currency, date, describe(l))
	fees := l.Fee
	if l.Type == reconcile.FeeLine {
		fees = fees.Sub(l.Gross)
	} else {
		b.addPosting(&e, counter, l.Gross.Neg(), string(l.Type))
	}
	b.addPosting(&e, Fees, fees, "fees")
	return e
}

// describe puts first what matters most, as some formats cut a text short.
func describe(l *reconcile.BalanceLine) string {
	var text string
	switch {
	case l.Type == reconcile.ArrivalLine:
		return l.Provider + " payout " + l.PayoutID + " in bank line " + l.BankLine
	case l.Type == reconcile.PayoutLine:
		return strings.TrimSpace(l.Provider + " payout " + l.PayoutID)
	case l.LacksOrder():
		text = strings.TrimSpace(l.Case+" no order") + ": "
	case l.OrderID != "":
		text = "order " + l.OrderID + ": "
	}
	text = strings.TrimSpace(text + l.Provider + " " + string(l.Type) + " " + cmp.Or(l.PaymentID, l.ID))
	if !l.Charged.Amount.IsZero() {
		text += " of " + l.Charged.String()
	}
	return text
}

func (j *Journal) dateOf(at time.Time) time.Time {
	year, month, day := at.In(j.Zone).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

func (j *Journal) firstDay() time.Time {
	first, _ := time.Parse("2006-01", j.Close.Month) // only a month can be closed
	return first
}

func (j *Journal) lastDay() time.Time { return j.firstDay().AddDate(0, 1, -1) }

// numberPrefix is the start of the entries' numbers, such as 202612-D. Each revision of a close and each grouping has its own.
func (j *Journal) numberPrefix(series string) string {
	prefix := strings.ReplaceAll(j.Close.Month, "-", "")
	if j.Close.Revision > 1 {
		prefix += "R" + strconv.FormatInt(j.Close.Revision, 10)
	}
	return prefix + "-" + series
}

var series = map[Grouping]string{ByDay: "D", ByPayout: "P", ByPayment: "M"}

func (j *Journal) entryBuilder() entryBuilder {
	return entryBuilder{j.Accounts, map[[2]string]string{}}
}

// frozenEntries visits the entries of the frozen lines. It holds only one day's groups, and those of the payouts.
func (j *Journal) frozenEntries(visit func(*Entry) error) error {
	if j.AdjustmentsFrom > 0 {
		return nil
	}
	b, prefix, count := j.entryBuilder(), j.numberPrefix(series[j.By]), 0
	emit := func(e Entry) error {
		if len(e.Postings) == 1 {
			return nil
		}
		count++
		e.Number = prefix + strconv.Itoa(count)
		return visit(&e)
	}
	flush := func(groups map[groupKey]*group) error {
		for _, g := range slices.SortedFunc(maps.Values(groups), compareGroups) {
			if err := emit(b.ofGroup(g)); err != nil {
				return err
			}
		}
		clear(groups)
		return nil
	}
	ofDay, ofPayouts := map[groupKey]*group{}, map[groupKey]*group{}
	var today time.Time
	for l, err := range j.Lines {
		date := j.dateOf(l.At)
		if err == nil && !date.Equal(today) {
			today = date
			err = flush(ofDay)
		}
		switch {
		case err != nil:
		case j.By == ByPayment || l.LacksOrder() || l.Type == reconcile.PayoutLine || l.Type == reconcile.ArrivalLine:
			err = emit(b.ofLine(&l, date))
		case j.By == ByPayout && l.PayoutID != "":
			groupFor(ofPayouts, groupKey{l.Provider, l.Currency, l.PayoutID}).add(&l, date)
		default:
			groupFor(ofDay, groupKey{l.Provider, l.Currency, ""}).add(&l, date)
		}
		if err != nil {
			return err
		}
	}
	if err := flush(ofDay); err != nil {
		return err
	}
	return flush(ofPayouts)
}

func groupFor(groups map[groupKey]*group, key groupKey) *group {
	if groups[key] == nil {
		groups[key] = &group{groupKey: key, gross: map[reconcile.LineType]reconcile.Amount{}}
	}
	return groups[key]
}

func compareGroups(a, b *group) int {
	return cmp.Or(a.date.Compare(b.date), cmp.Compare(a.provider, b.provider), cmp.Compare(a.currency, b.currency), cmp.Compare(a.payout, b.payout))
}

// adjustmentEntries are dated on the month's last day, so that the clearing account then holds what the provider did.
func (j *Journal) adjustmentEntries(visit func(*Entry) error) error {
	b := j.entryBuilder()
	for i, late := range j.Close.LateLines {
		if i+1 < j.AdjustmentsFrom {
			continue
		}
		e := b.ofLine(&late.BalanceLine, j.lastDay())
		e.Number = j.numberPrefix("A") + strconv.Itoa(i+1)
		e.Text += ", adjustment found on " + j.dateOf(late.Found.At).Format(time.DateOnly)
		if err := visit(&e); err != nil {
			return err
		}
	}
	return nil
}

// Entries visits the frozen entries, and then the adjustments. It stops at the first error.
func (j *Journal) Entries(visit func(*Entry) error) error {
	if err := j.frozenEntries(visit); err != nil {
		return err
	}
	return j.adjustmentEntries(visit)
}
