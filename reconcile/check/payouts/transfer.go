package payouts

import (
	"cmp"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/internal/words"
)

// transfer is both sides of one payout. Either may be missing.
type transfer struct {
	id      string
	entries []reconcile.Entry
	payout  *reconcile.Payout
	cases   []*reconcile.Case

	// deposits are the bank's lines that the payout could be or, without a payout, the line that has the id.
	deposits []reconcile.Receipt
	// senders are the providers that such a line may be from, and sender is the one that its case names.
	senders []string
	sender  string
	// newlyTied is set when the payout's lines are not those of the last run.
	newlyTied bool
	// fromStranger is set if its only deposit has its amount, and an unknown sender.
	fromStranger bool
	// lateAndUnequal is set if its only deposit is the provider's, with nearly its amount, from after its due days.
	lateAndUnequal bool
}

func (t *transfer) subject() check.Subject {
	return check.Subject{Topic: topic, ID: t.id, Sides: reconcile.Sides{Entries: t.entries, Payout: t.payout, Deposits: t.deposits}, Cases: t.cases}
}

// provider is blank when any may have paid it.
func (t *transfer) provider() string {
	switch {
	case t.payout != nil:
		return t.payout.Provider
	case len(t.entries) > 0:
		return t.entries[0].Provider
	}
	return t.sender
}

// booked leaves out a currency whose entries cancel out.
func (t *transfer) booked() (sums reconcile.Sums) {
	for _, e := range t.entries {
		sums.Add(e.Currency, e.Amount)
	}
	return withoutZeros(sums)
}

func (t *transfer) paidAt() (at time.Time) {
	if t.payout != nil {
		return t.payout.PaidAt
	}
	for _, e := range t.entries {
		at = times.Later(at, e.PaidAt)
	}
	for _, r := range t.deposits {
		at = times.Later(at, r.BookedAt)
	}
	return at
}

// judge holds the rules of payouts. It reads nothing.
type judge struct {
	settle, grace time.Duration
	now           time.Time
	// books are the spans that the books are complete for, in order.
	books        []reconcile.Window
	withoutBooks bool
	bank         *banked // nil without one
}

func (j judge) verdict(t *transfer) (check.Verdict, *check.Disagreement) {
	if i := slices.IndexFunc(t.entries, func(e reconcile.Entry) bool { return e.Invalid != "" }); i >= 0 {
		return mismatch(reconcile.InvalidRecord), check.InvalidRow(topic, t.id, t.entries[i].Invalid)
	}
	v := j.standing(t)
	if v.Standing != reconcile.Mismatched {
		return v, nil
	}
	return v, t.disagreement(j.withoutBooks)
}

func mismatch(kind reconcile.Kind) check.Verdict {
	return check.Verdict{Standing: reconcile.Mismatched, Kind: kind}
}

func (j judge) standing(t *transfer) check.Verdict {
	p, booked := t.payout, t.booked()
	age := j.now.Sub(t.paidAt())
	switch {
	case p == nil && len(booked) == 0:
		return check.Verdict{Standing: reconcile.Matched}
	case p == nil && age < j.settle && age > -compare.LongestProcessing:
		return check.InFlight("", "the entry is too recent to judge")
	case p == nil,
		!p.Sent().IsZero() && !p.Unproven().IsZero(),
		len(booked) > 0 && !slices.Equal(booked, reconcile.Sums{{Currency: p.Currency, Amount: p.Sent()}}),
		p.Status == reconcile.Pending && age > compare.LongestProcessing:
		return mismatch(reconcile.PayoutMismatch)
	case p.Status == reconcile.Pending:
		return check.InFlight("", "the payout is still on its way")
	case len(booked) > 0 || p.Sent().IsZero() || j.withoutBooks:
		return check.Verdict{Standing: reconcile.Matched}
	case age < j.grace+j.settle:
		return check.InFlight("", "the books still have time to record the payout")
	case !slices.ContainsFunc(j.books, func(w reconcile.Window) bool { return w.Contains(p.PaidAt) && w.Contains(p.PaidAt.Add(j.grace)) }):
		return check.Unchecked("", "", check.Unseen, "the files of the books do not cover the time of the payout")
	}
	return mismatch(reconcile.PayoutNotRecorded)
}

func (t *transfer) disagreement(withoutBooks bool) *check.Disagreement {
	p, booked := t.payout, t.booked()
	d := &check.Disagreement{Since: t.paidAt()}
	f := &d.Finding
	f.Provider = t.provider()
	var sent reconcile.Amount
	if p == nil {
		f.Currency = booked[0].Currency
	} else {
		f.Currency = p.Currency
		f.Link = p.Link
		sent = p.Sent()
	}
	d.Amount = cmp.Or(sent.Abs(), booked.Of(f.Currency).Abs())
	d.Stake = d.Stake.Amount(sent)
	f.Difference = sent.Sub(booked.Of(f.Currency))
	if withoutBooks {
		f.Difference = reconcile.Amount{}
	}
	f.AtRisk = f.Difference.Abs()
	f.Charge = reconcile.Charge{Amount: d.Amount, At: t.paidAt()}
	var inBooks []string
	for _, m := range booked {
		inBooks = append(inBooks, m.String())
		d.Stake = d.Stake.Text(m.String())
		if m.Currency != f.Currency {
			f.Elsewhere.Add(m.Currency, m.Amount.Neg())
		}
	}
	if p == nil {
		f.Explanation = "The books have " + words.Few(inBooks) + " for payout " + t.id + ", but no provider knows it."
		return d
	}

	f.Explanation = p.Describe()
	switch {
	case withoutBooks:
		f.Explanation += "."
	case len(booked) == 0:
		f.Explanation += ", but the books do not have it."
	case !f.Difference.IsZero() || len(f.Elsewhere) > 0:
		f.Explanation += ", but the books have " + words.Few(inBooks) + "."
	default:
		f.Explanation += ", and the books have that amount."
	}
	if p.Status == reconcile.Pending {
		f.AtRisk = cmp.Or(f.AtRisk, sent.Abs())
	}
	if unproven := p.Unproven(); !unproven.IsZero() && !sent.IsZero() {
		f.AtRisk = cmp.Or(f.AtRisk, unproven.Abs())
		d.Stake = d.Stake.Amount(unproven)
		f.Explanation += " " + sayItems(p.Breakdown, p.Currency)
	}
	return d
}

func sayItems(b *reconcile.Breakdown, c reconcile.Currency) string {
	return "Its items add up to " + reconcile.Money{Currency: c, Amount: b.Net()}.String() + ": payments " + c.Format(b.Payments) +
		", less refunds " + c.Format(b.Refunds) + ", disputes " + c.Format(b.Disputes) +
		" and fees " + c.Format(b.Fees) + ", plus adjustments " + c.Format(b.Adjustments) + "."
}

func (t *transfer) dossier(a *check.Assessment) *reconcile.Dossier {
	d := t.subject().Dossier(a)
	switch {
	case d == nil:
	case a.Standing == reconcile.Excluded:
		d.Summary = "The configuration leaves this payout out."
	case t.payout != nil && len(t.payout.Received) > 0:
		d.Summary = t.payout.Describe() + ", and arrived as " + describe(t.payout.Received) + "."
		if len(t.entries) > 0 {
			d.Summary += " The books agree."
		}
	case t.payout != nil && len(t.entries) == 0:
		d.Summary = t.payout.Describe() + ", and no money is expected."
	case t.payout != nil:
		d.Summary = t.payout.Describe() + ", and the books agree."
	default:
		d.Summary = "The entries of the books cancel out, and no provider knows the payout."
	}
	return d
}
