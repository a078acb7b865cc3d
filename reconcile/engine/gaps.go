package engine

import (
	"context"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/bank"
	"payrecon/reconcile/check"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/internal/times"
)

// A statement that is missing may have the very refund or payment that a case would advise, however its order was paid.

// withGaps takes back all advice that moves money, where the statements lack a day since the order began.
func withGaps(ctx context.Context, result check.Result, reading *bank.Reading) check.Result {
	gaps := reading.Gaps(ctx)
	if len(gaps) == 0 {
		return result
	}
	for i := range result.Assessments {
		a := &result.Assessments[i]
		if a.Dossier != nil && (movesMoney(a.Kind) || isAtBank(&a.Dossier.Sides, reading)) {
			a.Dossier.Gap = gapSince(gaps, &a.Dossier.Sides)
		}
		switch {
		case a.Found != nil:
			if advice := adviceInGap(gaps, a.Found, reading); advice != "" {
				found := *a.Found
				found.NextStep = advice
				a.Found = &found
				a.Advice = advice
			}
		case !a.Settled() || a.Blind:
			a.Waits = waitsInGap(gaps, a, reading)
		}
	}
	return result
}

// movesMoney is true of the kinds whose advice may be to send money or to ask for it.
func movesMoney(kind reconcile.Kind) bool {
	others := []reconcile.Kind{reconcile.MissingOrder, reconcile.CurrencyMismatch, reconcile.NotCaptured, reconcile.PaidWithoutPayment}
	return leadsToRefund(kind) || slices.Contains(others, kind)
}

func isAtBank(sides *reconcile.Sides, reading *bank.Reading) bool {
	return slices.ContainsFunc(sides.Orders, func(o reconcile.Order) bool { return reading.IsBank(o.Provider) }) ||
		slices.ContainsFunc(sides.Payments, func(p reconcile.Payment) bool { return reading.IsBank(p.Provider) })
}

// gapSince is a sentence on the first gap that may hide a line of the records, or blank.
func gapSince(gaps []bank.Gap, sides *reconcile.Sides) string {
	var began time.Time
	var currencies []reconcile.Currency
	for i := range sides.Orders {
		began = times.Earlier(began, sides.Orders[i].CreatedAt)
		currencies = append(currencies, sides.Orders[i].Currency)
	}
	for i := range sides.Payments {
		began = times.Earlier(began, sides.Payments[i].CreatedAt)
		currencies = append(currencies, sides.Payments[i].Currency)
	}
	for _, gap := range gaps {
		if slices.ContainsFunc(currencies, func(c reconcile.Currency) bool { return gap.MayHide(c, began) }) {
			return gap.String()
		}
	}
	return ""
}

const adviceMendStatements = "Add or replace the bank's files, and run again."

// adviceInGap is blank if the case's own advice stands.
func adviceInGap(gaps []bank.Gap, c *reconcile.Case, reading *bank.Reading) string {
	if !movesMoney(c.Kind) {
		return ""
	}
	sides, _ := c.Sides() // Evidence that cannot be read has already ended the check.
	gap := gapSince(gaps, &sides)
	if gap == "" {
		return ""
	}
	advice := "Move no money yet. " + gap + " " + adviceMendStatements
	switch {
	case c.Kind == reconcile.PaidWithoutPayment:
		advice += " " + compare.AdviceHoldGoods
	case isOfOneLine(c, reading):
		advice += " If you know this transfer's order, run `payrecon cases link CASE ORDER`."
	}
	return advice
}

// waitsInGap is for a group that cannot be judged, whose cases would otherwise keep the advice of an earlier run.
func waitsInGap(gaps []bank.Gap, a *check.Assessment, reading *bank.Reading) []check.Wait {
	waits := slices.Clone(a.Waits)
	for _, c := range a.Cases {
		waitsAlready := slices.ContainsFunc(waits, func(w check.Wait) bool { return w.Case == c })
		if waitsAlready || c.State != reconcile.CaseOpen {
			continue
		}
		if advice := adviceInGap(gaps, c, reading); advice != "" {
			waits = append(waits, check.Wait{Case: c, Advice: advice})
		}
	}
	return waits
}

// withGap has a look-up say what the statements lack.
func withGap(d reconcile.Dossier) reconcile.Dossier {
	if d.Gap == "" {
		return d
	}
	d.Summary += " " + d.Gap
	if d.Standing == reconcile.Unchecked {
		d.NextStep = "Move no money yet. " + adviceMendStatements
	}
	return d
}
