package paypal

import (
	"cmp"
	"slices"
	"time"

	"payrecon/reconcile"
)

const (
	// PayPal bills at its own hour of the day that a cycle starts, and retries twice, 5 days apart.
	billedEarly = day
	billedLate  = 11 * day
)

// tenure is a run of equal cycles in a plan: a trial, or the regular ones.
type tenure struct {
	Type      string `json:"tenure_type"`
	Sequence  int    `json:"sequence"`
	Cycles    int    `json:"total_cycles"` // zero is endless
	Frequency struct {
		Unit  string `json:"interval_unit"`
		Count int    `json:"interval_count"`
	} `json:"frequency"`
	Pricing struct {
		Price money      `json:"fixed_price"`
		Tiers []struct{} `json:"tiers"`
	} `json:"pricing_scheme"`
}

type plan struct {
	object
	Tenures []tenure `json:"billing_cycles"`
}

// after adds cycles to a time. A month that is too short ends on its last day. An unknown unit adds nothing.
func (t *tenure) after(from time.Time, cycles int) time.Time {
	n := cycles * max(t.Frequency.Count, 1)
	days, months := map[string]int{"DAY": n, "WEEK": 7 * n}[t.Frequency.Unit], map[string]int{"MONTH": n, "YEAR": 12 * n}[t.Frequency.Unit]
	to := from.AddDate(0, months, 0)
	if to.Day() != from.Day() {
		to = to.AddDate(0, 0, -to.Day())
	}
	return to.AddDate(0, 0, days)
}

func (t *tenure) free() bool {
	price, err := reconcile.ParseAmount(cmp.Or(t.Pricing.Price.Value, "0"))
	return err == nil && price.IsZero() && len(t.Pricing.Tiers) == 0
}

func (p *plan) readable() bool {
	return len(p.Tenures) > 0 && !slices.ContainsFunc(p.Tenures, func(t tenure) bool { return t.Cycles < 0 || t.after(time.Time{}, 1).IsZero() })
}

type cycle struct {
	reconcile.Window
	*tenure
}

// schedule has at least one cycle. PayPal states no periods, so they are counted from the start by the plan.
type schedule []cycle

// schedule returns the cycles that begin by the time.
func (p *plan) schedule(start, until time.Time) (s schedule) {
	tenures := slices.SortedFunc(slices.Values(p.Tenures), func(a, b tenure) int { return a.Sequence - b.Sequence })
	for i := range tenures {
		t, first := &tenures[i], start
		for n := 1; (t.Cycles == 0 || n <= t.Cycles) && (len(s) == 0 || !start.After(until)); n++ {
			s = append(s, cycle{between(start, t.after(first, n)), t})
			start = s[len(s)-1].To
		}
	}
	return s
}

// billedAt returns the cycle that a charge at the time is for, and false if it buys no time, as a set-up fee does.
func (s schedule) billedAt(at time.Time) (cycle, bool) {
	next := slices.IndexFunc(s, func(c cycle) bool { return c.From.Add(-min(billedEarly, c.To.Sub(c.From)/2)).After(at) })
	if next == 0 {
		return s[0], false
	} else if next < 0 {
		next = len(s)
	}
	c := s[next-1]
	if at.Sub(c.From) > billedLate || !at.Before(c.To) {
		// A pause or a change of plan has moved the billing day.
		c.Window = between(at, c.after(at, 1))
	}
	return c, !c.free()
}

func (s schedule) endOf(t *tenure) time.Time {
	return t.after(s[slices.IndexFunc(s, func(c cycle) bool { return c.tenure == t })].From, t.Cycles)
}
