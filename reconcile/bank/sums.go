package bank

import (
	"slices"
	"time"

	"payrecon/reconcile"
)

// This file is about a line that pays several payouts and names none of them.

// mostInASum bounds how far apart, among the payouts without a line, those of one sum may be.
const mostInASum = 10

// batch is several payouts of one provider and currency, the oldest first.
type batch []*reconcile.Payout

// whole is one payout of their sum, on the day of the first.
func (b batch) whole() *reconcile.Payout {
	whole := *b[0]
	for _, p := range b[1:] {
		whole.Amount = whole.Amount.Add(p.Amount)
	}
	return &whole
}

// batches are made of the payouts that have no line: any two, or more in a row. Other choices would often fit by chance.
func (t ties) batches(payouts []reconcile.Payout) (all []batch) {
	type account struct {
		provider string
		currency reconcile.Currency
	}
	waiting := map[account][]*reconcile.Payout{}
	for i := range payouts {
		p := &payouts[i]
		if t[keyOf(p)] != nil || p.Sent().IsZero() {
			continue
		}
		key := account{p.Provider, p.Currency}
		waiting[key] = append(waiting[key], p)
		row := waiting[key]
		for first := max(0, len(row)-mostInASum); first < len(row)-1; first++ {
			all = append(all, batch{row[first], p})
			if len(row)-first > 2 {
				all = append(all, slices.Clone(row[first:]))
			}
		}
	}
	return all
}

// sumFit is a line that has the sum of a batch.
type sumFit struct {
	line  *line
	batch batch
}

// sumFits are those that are in time for each payout of the batch, and to which the fit applies as to one payout of their sum.
func (t ties) sumFits(free []*line, payouts []reconcile.Payout, within time.Duration, applies func(*line, *reconcile.Payout) bool) (fits []sumFit) {
	lines := byAmount{}
	for _, l := range free {
		lines.add(l)
	}
	for _, b := range t.batches(payouts) {
		whole := b.whole()
		for _, l := range bookedAround(lines[reconcile.Money{Currency: whole.Currency, Amount: whole.Amount.Abs()}], whole, within) {
			if l.BookedAt.After(b[len(b)-1].PaidAt.Add(-earlyBy)) && applies(l, whole) {
				fits = append(fits, sumFit{l, b})
			}
		}
	}
	return fits
}

// addBySum ties a line and a batch only if neither fits anything else. Otherwise it leaves them to a person.
func (t ties) addBySum(f fit, free []*line, payouts []reconcile.Payout) {
	fits := t.sumFits(free, payouts, f.within, f.applies)
	ofLine, ofPayout := map[*line]int{}, map[*reconcile.Payout]int{}
	for _, fit := range fits {
		ofLine[fit.line]++
		for _, p := range fit.batch {
			ofPayout[p]++
		}
	}
	for _, fit := range fits {
		if ofLine[fit.line] == 1 && !slices.ContainsFunc(fit.batch, func(p *reconcile.Payout) bool { return ofPayout[p] > 1 }) {
			t.share(fit.line, fit.batch, f.by)
		} else {
			t.offer(fit.line, fit.batch...)
		}
	}
}

// addStrangersSums offers the payouts of a batch a line that has only their sum.
func (s *Sorted) addStrangersSums(t ties, free []*line, payouts []reconcile.Payout) {
	applies := func(l *line, whole *reconcile.Payout) bool {
		return l.role == unplaced && l.hasOnlyAmountOf(whole) && !s.looksLikeBuyers(l)
	}
	for _, fit := range t.sumFits(free, payouts, DueWithin, applies) {
		t.offer(fit.line, fit.batch...)
		for _, p := range fit.batch {
			t.of(p).FromStranger = len(t.of(p).Candidates) == 1
		}
	}
}
