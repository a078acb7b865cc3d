package balances

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
)

// Fees compares what the providers charged with what was agreed.
type Fees struct {
	// Expected are tried in order, and the first that fits a payment counts.
	Expected []reconcile.ExpectedFee
	Zone     *time.Location
}

// Month names the calendar month that a window is. It is blank for any other window, and where no fee is expected.
func (f Fees) Month(w reconcile.Window) string {
	if len(f.Expected) == 0 || w.Empty() {
		return ""
	}
	year, month, _ := w.From.Add(time.Hour).In(f.Zone).Date()
	if !w.From.Equal(time.Date(year, month, 1, 0, 0, 0, 0, f.Zone)) || !w.To.Equal(time.Date(year, month+1, 1, 0, 0, 0, 0, f.Zone)) {
		return ""
	}
	return fmt.Sprintf("%04d-%02d", year, month)
}

// charge is the fee for one capture.
type charge struct {
	paymentID, method string
	currency          reconcile.Currency
	gross, fee        reconcile.Amount
}

// overcharge is a charge with the fee that was expected for it.
type overcharge struct {
	charge
	expected reconcile.Amount
}

func (o overcharge) excess() reconcile.Amount { return o.fee.Sub(o.expected) }

// Assess has an assessment for each provider whose fees of the month are known. The notes name those whose fees are not.
func (f Fees) Assess(r Reading, month *reconcile.MonthDetails, open []*reconcile.Case, rules reconcile.Classifier, now time.Time) (all []check.Assessment, notes []string) {
	name := f.Month(r.month)
	for _, a := range r.accounts {
		expected := slices.DeleteFunc(slices.Clone(f.Expected), func(e reconcile.ExpectedFee) bool { return e.Provider != a.name })
		if name == "" || len(expected) == 0 || a.err != nil {
			continue
		}
		charges := a.charges(r.month, month.Owners)
		if !slices.ContainsFunc(charges, func(c charge) bool { return !c.fee.IsZero() }) {
			notes = append(notes, a.name+": shows no fee for any payment of "+name+", so its fees were not checked")
			continue
		}
		cases := slices.DeleteFunc(check.CasesByID(open, reconcile.FeeTopic)[name], func(c *reconcile.Case) bool { return c.Provider != a.name })
		subject := check.Subject{Topic: reconcile.FeeTopic, ID: name, Cases: cases}
		if over := overcharges(charges, expected); len(over) > 0 {
			verdict := check.Verdict{Standing: reconcile.Mismatched, Kind: reconcile.FeeOvercharge}
			all = append(all, subject.Assess(verdict, disagreement(a.name, name, over, r.month.To), rules, now))
		} else if len(cases) > 0 {
			all = append(all, subject.Assess(check.Verdict{Standing: reconcile.Matched}, nil, rules, now))
		}
	}
	return all, notes
}

func (a *account) charges(month reconcile.Window, owners map[reconcile.Keyed]*reconcile.Owner) (charges []charge) {
	add := func(c charge) {
		if owner := owners[reconcile.Keyed{Provider: a.name, ID: c.paymentID}]; owner != nil {
			c.paymentID, c.method = owner.PaymentID, owner.Method
		}
		if c.gross.Positive() {
			charges = append(charges, c)
		}
	}
	for _, l := range a.listing.Lines {
		if l.Type == reconcile.PaymentLine {
			add(charge{paymentID: l.PaymentID, currency: l.Currency, gross: l.Gross, fee: l.Fee})
		}
	}
	for _, p := range a.payouts {
		for _, item := range p.Items {
			if item.Type == reconcile.PaymentItem && month.Contains(p.PaidAt) {
				add(charge{paymentID: item.PaymentID, currency: p.Currency, gross: item.Gross, fee: item.Fee})
			}
		}
	}
	return charges
}

// overcharges has the largest first.
func overcharges(charges []charge, agreed []reconcile.ExpectedFee) (over []overcharge) {
	for _, c := range charges {
		at := slices.IndexFunc(agreed, func(e reconcile.ExpectedFee) bool {
			return (e.Method == "" || strings.EqualFold(e.Method, c.method)) && (e.Currency == "" || e.Currency == c.currency)
		})
		if at < 0 {
			continue
		}
		share := c.gross.Decimal().Mul(agreed[at].Percent.Decimal()).Shift(-2).Round(int32(c.currency.Decimals())) //nolint:gosec // at most 18
		expected, _ := reconcile.FromDecimal(share)                                                                // it is no more than the gross
		if o := (overcharge{c, expected.Add(agreed[at].Fixed)}); o.excess().Exceeds(agreed[at].Tolerance) {
			over = append(over, o)
		}
	}
	slices.SortFunc(over, func(a, b overcharge) int {
		return cmp.Or(cmp.Compare(a.currency, b.currency), b.excess().Cmp(a.excess()), cmp.Compare(a.paymentID, b.paymentID))
	})
	return over
}

// The explanation has the amounts of this many payments. The case has the ids of all.
const examples = 5

func disagreement(provider, month string, over []overcharge, since time.Time) *check.Disagreement {
	d := &check.Disagreement{Since: since}
	f := &d.Finding
	var excess reconcile.Sums
	var shown, sums []string
	payments := map[string]bool{}
	for i, o := range over {
		excess.Add(o.currency, o.excess())
		payments[o.paymentID] = true
		d.Stake = d.Stake.Text(o.paymentID).Amount(o.excess())
		if i < examples {
			shown = append(shown, fmt.Sprintf("%s cost %s instead of %s", o.paymentID, reconcile.Money{Currency: o.currency, Amount: o.fee}, o.currency.Format(o.expected)))
		}
	}
	for i, m := range excess {
		sums = append(sums, m.String())
		if i > 0 {
			f.Elsewhere.Add(m.Currency, m.Amount.Neg())
		}
	}
	f.Provider = provider
	f.PaymentIDs = slices.Sorted(maps.Keys(payments))
	f.Currency = excess[0].Currency
	f.AtRisk = excess[0].Amount
	f.Difference = f.AtRisk.Neg()
	f.Explanation = fmt.Sprintf("In %s, %s charged %s more than expected, on %d of its payments: %s.",
		month, provider, strings.Join(sums, " and "), len(payments), strings.Join(shown, "; "))
	d.Amount = f.AtRisk
	return d
}
