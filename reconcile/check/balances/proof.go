package balances

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
)

// AssessProofs has an assessment for each provider whose balance of the month differs, or has a case and is now proved.
// A balance that cannot be proved neither opens a case nor ends one.
func (r Reading) AssessProofs(month string, all []reconcile.Balance, open []*reconcile.Case, rules reconcile.Classifier, now time.Time) (assessments []check.Assessment) {
	for _, a := range r.accounts {
		own := slices.DeleteFunc(slices.Clone(all), func(b reconcile.Balance) bool { return b.Provider != a.name })
		differing := slices.DeleteFunc(slices.Clone(own), func(b reconcile.Balance) bool { return b.Proof() != reconcile.Differs })
		unproved := a.err != nil || a.listing.NotItemized || slices.ContainsFunc(own, func(b reconcile.Balance) bool { return b.Proof() == reconcile.NotProved })
		cases := slices.DeleteFunc(check.CasesByID(open, reconcile.BalanceTopic)[month], func(c *reconcile.Case) bool { return c.Provider != a.name })
		subject := check.Subject{Topic: reconcile.BalanceTopic, ID: month, Cases: cases}
		if len(differing) > 0 {
			verdict := check.Verdict{Standing: reconcile.Mismatched, Kind: reconcile.BalanceMismatch}
			assessments = append(assessments, subject.Assess(verdict, differenceOf(month, differing, r.month.To), rules, now))
		} else if len(cases) > 0 && !unproved {
			assessments = append(assessments, subject.Assess(check.Verdict{Standing: reconcile.Matched}, nil, rules, now))
		}
	}
	return assessments
}

// differenceOf takes one provider's balances.
func differenceOf(month string, differing []reconcile.Balance, since time.Time) *check.Disagreement {
	d := &check.Disagreement{Since: since}
	f := &d.Finding
	f.Provider = differing[0].Provider
	var sentences []string
	for i, b := range differing {
		money := func(a reconcile.Amount) reconcile.Money { return reconcile.Money{Currency: b.Currency, Amount: a} }
		if !b.Difference().IsZero() {
			sentences = append(sentences, fmt.Sprintf("%s states a balance of %s for the end of %s, and its lines lead to %s.",
				b.Provider, money(*b.Stated), month, money(b.Closing())))
		}
		if !b.OpeningDifference().IsZero() {
			sentences = append(sentences, fmt.Sprintf("At %s, %s opens with %s, and the month before closed with %s.",
				b.Provider, month, money(b.Opening), money(*b.LastMonth)))
		}
		d.Stake = d.Stake.Text(string(b.Currency)).Amount(b.Difference()).Amount(b.OpeningDifference())
		difference := b.Difference().Add(b.OpeningDifference())
		if i > 0 {
			f.Elsewhere.Add(b.Currency, difference)
			continue
		}
		f.Currency = b.Currency
		f.Difference = difference
		f.AtRisk = b.Difference().Abs().Add(b.OpeningDifference().Abs())
	}
	f.Explanation = strings.Join(sentences, " ")
	d.Amount = f.AtRisk
	return d
}
