package rollforward

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"payrecon/reconcile"
)

var figureOf = map[reconcile.LineType]reconcile.Line{
	reconcile.PaymentLine: reconcile.LineCaptured, reconcile.RefundLine: reconcile.LineRefunded,
	reconcile.DisputeLine: reconcile.LineDisputed, reconcile.PayoutLine: reconcile.LinePaidOut,
}

type figure struct {
	account
	line reconcile.Line
}

// pendingTie is a TermTie that is still being summed.
type pendingTie struct {
	reconcile.TermTie
	// timing is, for each payment or payout, the balance's amount less the figure's.
	timing map[string]reconcile.Amount
}

// Ties explains, payment by payment, why each frozen figure differs from the same term in the provider's balance. It leaves out the
// figures that agree for every payment.
func Ties(r *reconcile.Report) (ties []reconcile.TermTie) {
	month := &r.Month
	all := map[figure]*pendingTie{}
	of := func(provider string, currency reconcile.Currency, line reconcile.Line) *pendingTie {
		key := figure{account{provider, currency}, line}
		if all[key] == nil {
			all[key] = &pendingTie{reconcile.TermTie{Provider: provider, Currency: currency, Line: line}, map[string]reconcile.Amount{}}
		}
		return all[key]
	}
	for _, m := range r.Movements {
		if m.Line != reconcile.LineOrdered {
			t := of(m.Provider, m.Currency, m.Line)
			t.Figure = t.Figure.Add(m.Amount)
			t.timing[m.ID] = t.timing[m.ID].Sub(m.Amount)
		}
	}
	for _, l := range month.Lines {
		var terms reconcile.Balance
		terms.Add(&l)
		fees := of(l.Provider, l.Currency, reconcile.LineFees)
		fees.timing[l.PayoutID] = fees.timing[l.PayoutID].Add(terms.Fees)

		line, tied := figureOf[l.Type]
		if !tied {
			continue
		}
		if l.Type != reconcile.PaymentLine {
			l.Gross, l.Charged.Amount = l.Gross.Neg(), l.Charged.Amount.Neg()
		}
		t := of(l.Provider, l.Currency, line)
		switch {
		case l.Type == reconcile.PayoutLine:
			t.timing[l.PayoutID] = t.timing[l.PayoutID].Add(l.Gross)
		case month.Owners[reconcile.Keyed{Provider: l.Provider, ID: l.PaymentID}] == nil:
			t.Unmatched = t.Unmatched.Add(l.Gross)
		case l.Charged.Currency != "":
			t.Converted = t.Converted.Add(l.Gross)
			from := of(l.Provider, l.Charged.Currency, line)
			from.Converted = from.Converted.Sub(l.Charged.Amount)
			from.timing[l.PaymentID] = from.timing[l.PaymentID].Add(l.Charged.Amount)
		default:
			t.timing[l.PaymentID] = t.timing[l.PaymentID].Add(l.Gross)
		}
	}
	for _, t := range all {
		ofPayouts := t.Line == reconcile.LinePaidOut || t.Line == reconcile.LineFees
		hasPayouts := slices.ContainsFunc(r.Coverage, func(c reconcile.Covered) bool { return c.Provider == t.Provider && c.Topic == reconcile.PayoutTopic })
		if ofPayouts && !hasPayouts {
			continue // there is no such figure
		}
		if done := t.finish(); done.TimingOf != "" || !done.Converted.IsZero() || !done.Unmatched.IsZero() {
			ties = append(ties, done)
		}
	}
	slices.SortFunc(ties, func(a, b reconcile.TermTie) int {
		return cmp.Or(cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Currency, b.Currency),
			slices.Index(reconcile.Lines, a.Line)-slices.Index(reconcile.Lines, b.Line))
	})
	return ties
}

const idsShown = 5

func (t *pendingTie) finish() reconcile.TermTie {
	done := t.TermTie
	var ids []string
	for id, amount := range t.timing {
		if !amount.IsZero() {
			done.Timing = done.Timing.Add(amount)
			ids = append(ids, cmp.Or(id, "no payout or payment"))
		}
	}
	slices.Sort(ids)
	done.TimingOf = strings.Join(ids[:min(len(ids), idsShown)], ", ")
	if len(ids) > idsShown {
		done.TimingOf += fmt.Sprintf(" and %d more", len(ids)-idsShown)
	}
	return done
}
