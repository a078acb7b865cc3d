package payouts

import (
	"cmp"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/bank"
	"payrecon/reconcile/check"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/internal/words"
)

// arrivals holds the rules of a payout's way to the bank. It reads nothing.
type arrivals struct {
	statements bank.Statements
	// since is the start of what was asked for. An earlier payout was only listed in case a line is its own.
	since time.Time
	now   time.Time
}

const (
	adviceAmbiguous   = "Find out which line is the payout, then run `payrecon cases link CASE LINE`. If none is, ask the provider."
	adviceUnconfirmed = "Read the line on the statement. If it is the payout, run `payrecon cases link CASE LINE`. If not, ask the provider for the payout."
	adviceOtherSum    = "Ask the bank or the provider for the difference. If it is a fee, book it and accept the case."
	adviceDeposit     = "Look the deposit up in the provider's panel. If it is of another account there, mark it as other business in the bank's settings. " +
		"If it pays payouts that have cases, run `payrecon cases link CASE LINE` for each."
	adviceDebit = "Look the debit up in the provider's panel. If it pays a bill or a purchase, accept the case. " +
		"To leave such debits out from now on, add words of their title to the bank's `lines`, as in `{counterparty: NAME, text: WORDS, is: other}`."
	adviceRecalled = "Ask the provider why it took the money back, and whether a later payout has it. If the debit was right, book it and accept the case."
)

// verdict is for a payout. It has no standing if the bank has nothing to say.
func (b *arrivals) verdict(t *transfer) (check.Verdict, *check.Disagreement) {
	p := t.payout
	switch {
	case t.fromStranger && b.now.Before(p.PaidAt.Add(bank.DueWithin)):
		// The payout's own line may yet come, or another payout from the same sender.
		return check.InFlight("", "a line has the payout's amount, but nothing shows yet that it is from the provider"), nil
	case t.fromStranger:
		return mismatch(reconcile.PayoutMismatch), unconfirmed(t)
	case t.lateAndUnequal:
		return mismatch(reconcile.PayoutMismatch), lateAndUnequal(t)
	case len(t.deposits) > 0:
		return mismatch(reconcile.PayoutMismatch), ambiguous(t)
	case slices.ContainsFunc(p.Received, func(r reconcile.Receipt) bool { return r.Pending }):
		return check.InFlight("", "the bank has not yet booked the payout"), nil
	case len(p.Received) > 0 && !arrivedInFull(p):
		return mismatch(reconcile.PayoutMismatch), otherSum(t)
	case len(p.Received) > 0 || p.Sent().IsZero() || p.Status == reconcile.Pending:
		// The provider's own status says whether a pending one is late.
		return check.Verdict{Standing: reconcile.Matched}, nil
	}
	due := p.PaidAt.Add(bank.DueWithin)
	reach, lacking := bank.Covers, ""
	holding := slices.DeleteFunc(slices.Clone(b.statements), func(s *bank.Statement) bool { return !s.Holds(p.Currency) })
	for _, s := range holding {
		if r := s.Reach(p.PaidAt, due); r > reach {
			reach, lacking = r, s.Bank
		}
	}
	switch {
	case (reach == bank.Lacks || len(holding) == 0) && p.PaidAt.Before(b.since):
		return check.Verdict{}, nil
	case len(holding) == 0:
		return check.Unchecked("", "", check.Unseen, "no bank statement has lines in "+string(p.Currency)), nil
	case reach == bank.Lacks:
		return check.Unchecked("", lacking, check.Unseen, "the statements do not cover the days in which the payout was due"), nil
	case reach == bank.NotYet || due.After(b.now):
		return check.InFlight("", "the statements do not yet cover the days in which the payout is due"), nil
	}
	return mismatch(reconcile.PayoutNotReceived), notReceived(t, due)
}

func arrivedInFull(p *reconcile.Payout) bool {
	return slices.Equal(withoutZeros(p.Arrived()), withoutZeros(reconcile.Sums{{Currency: p.Currency, Amount: p.Sent()}}))
}

func withoutZeros(sums reconcile.Sums) reconcile.Sums {
	return slices.DeleteFunc(sums, func(m reconcile.Money) bool { return m.Amount.IsZero() })
}

// againstBank is the payout less what arrived.
func againstBank(t *transfer, explanation string) *check.Disagreement {
	p, arrived := t.payout, t.payout.Arrived()
	d := &check.Disagreement{Since: p.PaidAt, Amount: p.Amount.Abs()}
	d.Stake = d.Stake.Text("bank").Amount(p.Sent())
	f := &d.Finding
	f.Provider = p.Provider
	f.Currency = p.Currency
	f.Link = p.Link
	f.Difference = p.Sent().Sub(arrived.Of(p.Currency))
	f.AtRisk = f.Difference.Abs()
	f.Charge = reconcile.Charge{Amount: d.Amount, At: p.PaidAt}
	f.Explanation = p.Describe() + explanation
	for _, m := range arrived {
		d.Stake = d.Stake.Text(m.String())
		if m.Currency != p.Currency {
			f.Elsewhere.Add(m.Currency, m.Amount.Neg())
		}
	}
	// Accepting the bank's difference must not hide a later one in the books.
	for _, m := range t.booked() {
		d.Stake = d.Stake.Text(m.String())
		f.Explanation += " The books have " + m.String() + "."
	}
	if !p.Unproven().IsZero() {
		f.Explanation += " " + sayItems(p.Breakdown, p.Currency)
	}
	return d
}

func notReceived(t *transfer, due time.Time) *check.Disagreement {
	return againstBank(t, ", but no line of the bank's statements is its own. It was due by "+words.Date(due)+".")
}

func otherSum(t *transfer) *check.Disagreement {
	d := againstBank(t, ", but the bank has "+describe(t.payout.Received)+".")
	d.Advice = adviceOtherSum
	if slices.ContainsFunc(t.payout.Received, func(r reconcile.Receipt) bool { return r.Amount == t.payout.Amount.Neg() && r.Amount.Negative() }) {
		d.Advice = adviceRecalled
	}
	return d
}

func ambiguous(t *transfer) *check.Disagreement {
	d := againstBank(t, ". The bank has "+describe(t.deposits)+", but another line, another payout or a buyer's payment fits as well.")
	d.Advice = adviceAmbiguous
	return d
}

func unconfirmed(t *transfer) *check.Disagreement {
	d := againstBank(t, ". The bank has "+describe(t.deposits)+", but nothing shows that it is from "+t.payout.Provider+", so the payout may be missing.")
	d.Advice = adviceUnconfirmed
	return d
}

func lateAndUnequal(t *transfer) *check.Disagreement {
	d := againstBank(t, ", and did not arrive when it was due. The bank has the later "+describe(t.deposits)+" from "+t.payout.Provider+", which may be it.")
	d.Stake = d.Stake.Text(t.deposits[0].LineID)
	d.Advice = adviceUnconfirmed
	return d
}

func describe(receipts []reconcile.Receipt) string {
	texts := make([]string, len(receipts))
	for i, r := range receipts {
		texts[i] = r.Describe()
	}
	return words.Few(texts)
}

// depositVerdict is for money from or to a provider that is none of its payouts. payers are those that it may be from.
func (b *arrivals) depositVerdict(t *transfer, payers []*payer) (check.Verdict, *check.Disagreement) {
	first := t.deposits[0]
	if first.Pending {
		return check.InFlight("", "the bank has not yet booked the deposit"), nil
	}
	payers = slices.DeleteFunc(slices.Clone(payers), (*payer).showsNone)
	if len(payers) == 0 {
		return check.Verdict{Standing: reconcile.Excluded}, nil
	}
	for _, p := range payers {
		switch name := p.feed.Account.Name; {
		case p.span.From.IsZero() || first.BookedAt.Add(-bank.DueWithin).Before(p.span.From):
			return check.Unchecked("", name, check.Unseen, "its payouts of the time of a deposit were not read"), nil
		case first.BookedAt.Add(times.Day).After(p.span.To):
			return check.InFlight("", name+": its payouts do not reach the day of the deposit yet"), nil
		}
	}
	d := &check.Disagreement{Since: first.BookedAt, Advice: adviceDeposit}
	var sums reconcile.Sums
	for _, r := range t.deposits {
		sums.Add(r.Currency, r.Amount)
	}
	net, direction := sums.Of(first.Currency), " from "
	if net.Negative() {
		direction = " to "
		d.Advice = adviceDebit
	}
	d.Amount = net.Abs()
	d.Finding = reconcile.Finding{
		Provider: t.sender, Currency: first.Currency, Difference: net.Neg(), AtRisk: d.Amount,
		Charge:      reconcile.Charge{Amount: d.Amount, At: first.BookedAt},
		Explanation: "The bank has " + describe(t.deposits) + direction + cmp.Or(t.sender, "a provider") + ", but no payout fits it.",
	}
	return mismatch(reconcile.PayoutMismatch), d
}

// worse returns the bank's verdict or the books', whichever says more. A payout that never arrived is one finding, and not two.
func worse(ofBank, ofBooks check.Verdict) (v check.Verdict, isBanks bool) {
	order := []reconcile.Standing{reconcile.Matched, reconcile.InFlight, reconcile.Unchecked, reconcile.Mismatched}
	if ofBooks.Kind != reconcile.InvalidRecord && slices.Index(order, ofBank.Standing) >= slices.Index(order, ofBooks.Standing) {
		return ofBank, true
	}
	return ofBooks, false
}
