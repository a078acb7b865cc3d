package reconcile

import (
	"cmp"
	"slices"
	"time"
)

// transfer is both sides of one payout. Either may be missing.
type transfer struct {
	key     string
	entries []Entry
	payout  *Payout
}

func (t *transfer) id() string   { return t.key }
func (t *transfer) sides() Sides { return Sides{Entries: t.entries, Payout: t.payout} }

// provider is blank when any may have paid it.
func (t *transfer) provider() string {
	switch {
	case t.payout != nil:
		return t.payout.Provider
	case len(t.entries) > 0:
		return t.entries[0].Provider
	}
	return ""
}

// booked leaves out a currency whose entries cancel out.
func (t *transfer) booked() (sums Sums) {
	for _, e := range t.entries {
		sums.Add(e.Currency, e.Amount)
	}
	return slices.DeleteFunc(sums, func(m Money) bool { return m.Amount.IsZero() })
}

func (t *transfer) paidAt() (at time.Time) {
	if t.payout != nil {
		return t.payout.PaidAt
	}
	for _, e := range t.entries {
		at = later(at, e.PaidAt)
	}
	return at
}

// sent is what reaches the bank.
func (p *Payout) sent() Amount {
	if p.Status == Succeeded || p.Status == Pending {
		return p.Amount
	}
	return Amount{}
}

// Unproven is the payout less what its items add up to.
func (p *Payout) Unproven() Amount {
	if p.Breakdown == nil {
		return Amount{}
	}
	return p.Amount.Sub(p.Breakdown.Net())
}

// judgeTransfer compares a payout with books that are complete for some spans.
func (s *survey) judgeTransfer(t *transfer, books []Window) (verdict, *disagreement) {
	if i := slices.IndexFunc(t.entries, func(e Entry) bool { return e.Invalid != "" }); i >= 0 {
		return verdict{standing: Mismatched, kind: InvalidRecord}, invalid(PayoutTopic, t.key, t.entries[i].Invalid)
	}
	p, booked, age := t.payout, t.booked(), s.now.Sub(t.paidAt())
	mismatch := func(kind Kind) (verdict, *disagreement) {
		return verdict{standing: Mismatched, kind: kind}, t.disagreement()
	}
	wait := func(standing Standing, reason string) (verdict, *disagreement) {
		return verdict{standing: standing, reasons: []string{reason}}, nil
	}
	switch {
	case p == nil && len(booked) == 0:
		return verdict{standing: Matched}, nil
	case p == nil && age < s.Settle && age > -otherProcessing:
		return wait(InFlight, "the entry is too recent to judge")
	case p == nil || !p.sent().IsZero() && !p.Unproven().IsZero() || len(booked) > 0 && !slices.Equal(booked, Sums{{p.Currency, p.sent()}}):
		return mismatch(PayoutMismatch)
	case p.Status == Pending && age > otherProcessing:
		return mismatch(PayoutMismatch)
	case p.Status == Pending:
		return wait(InFlight, "the payout is still on its way")
	case len(booked) > 0 || p.sent().IsZero():
		return verdict{standing: Matched}, nil
	case age < s.BookingGrace+s.Settle:
		return wait(InFlight, "the books still have time to record the payout")
	case !slices.ContainsFunc(books, func(w Window) bool { return w.Contains(p.PaidAt) && w.Contains(p.PaidAt.Add(s.BookingGrace)) }):
		return wait(Unchecked, "the files of the books do not cover the time of the payout")
	}
	return mismatch(PayoutNotRecorded)
}

func (t *transfer) disagreement() *disagreement {
	p, booked := t.payout, t.booked()
	d := &disagreement{since: t.paidAt()}
	d.Provider = t.provider()
	var sent Amount
	if p == nil {
		d.Currency = booked[0].Currency
	} else {
		d.Currency = p.Currency
		d.Link = p.Link
		sent = p.sent()
	}
	d.Difference = sent.Sub(booked.Of(d.Currency))
	d.amount = cmp.Or(sent.Abs(), booked.Of(d.Currency).Abs())
	d.AtRisk, d.stake, d.Charge = d.Difference.Abs(), d.stake.amount(sent), Charge{d.amount, t.paidAt()}
	var inBooks []string
	for _, m := range booked {
		inBooks = append(inBooks, m.String())
		d.stake = d.stake.text(m.String())
		if m.Currency != d.Currency {
			d.Elsewhere.Add(m.Currency, m.Amount.Neg())
		}
	}
	if p == nil {
		d.Explanation = "The books have " + few(inBooks) + " for payout " + t.key + ", but no provider knows it."
		return d
	}

	d.Explanation = p.story()
	switch {
	case len(booked) == 0:
		d.Explanation += ", but the books do not have it."
	case !d.Difference.IsZero() || len(d.Elsewhere) > 0:
		d.Explanation += ", but the books have " + few(inBooks) + "."
	default:
		d.Explanation += ", and the books have that amount."
	}
	if p.Status == Pending {
		d.AtRisk = cmp.Or(d.AtRisk, sent.Abs())
	}
	if unproven := p.Unproven(); !unproven.IsZero() && !sent.IsZero() {
		d.AtRisk, d.stake = cmp.Or(d.AtRisk, unproven.Abs()), d.stake.amount(unproven)
		d.Explanation += " Its items add up to " + Money{p.Currency, p.Breakdown.Net()}.String() + ": " + p.Breakdown.sum(p.Currency) + "."
	}
	return d
}

func (p *Payout) story() string {
	story := "Payout " + p.ID + " of " + Money{p.Currency, p.Amount}.String()
	switch p.Status {
	case Succeeded:
		return story + " was paid on " + date(p.PaidAt)
	case Pending:
		return story + ", due on " + date(p.PaidAt) + ", has not arrived"
	case Failed:
		return story + " failed"
	}
	return story + " is " + cmp.Or(p.RawStatus, p.Status.String())
}

func (b *Breakdown) sum(c Currency) string {
	return "payments " + c.Format(b.Payments) + ", less refunds " + c.Format(b.Refunds) + ", disputes " + c.Format(b.Disputes) +
		" and fees " + c.Format(b.Fees) + ", plus adjustments " + c.Format(b.Adjustments)
}

func (t *transfer) describe(d *Dossier, _ time.Time) {
	d.Topic, d.Summary = PayoutTopic, "The entries of the books cancel out, and no provider knows the payout."
	if p := t.payout; p != nil {
		d.Summary = p.story() + ", and the books agree."
	}
	d.Timeline = t.sides().Moments()
}

func (s Sides) transferMoments() (moments []Moment) {
	if p := s.Payout; p != nil {
		moments = append(moments, Moment{p.PaidAt, p.Provider, p.story()})
	}
	for _, e := range s.Entries {
		moments = append(moments, Moment{e.PaidAt, "books", Money{e.Currency, e.Amount}.String() + " booked"})
	}
	return moments
}
