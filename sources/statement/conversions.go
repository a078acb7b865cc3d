package statement

import (
	"slices"

	"payrecon/reconcile"
)

// rateDrift is more than a rate of exchange moves within rateDays, or between a payment and its dispute.
const (
	rateDrift = 0.1
	rateDays  = 3
)

// conversions are the rates of a table's converted payments. Stripe's export gives the amount of a hold even if only a part
// was captured, and after a conversion that shows only as a rate far below those of the other rows.
type conversions struct {
	rows []conversion
	best map[rateDay]float64
}

type rateDay struct {
	from, to reconcile.Currency
	day      int64
}

type conversion struct {
	rateDay
	row int
	// rate is for what was not refunded, since the released part of a hold may be listed as a refund.
	rate float64
}

func ratio(a, b reconcile.Amount) float64 {
	return a.Decimal().InexactFloat64() / b.Decimal().InexactFloat64()
}

func (c *conversions) add(row *Row, number int, settled reconcile.Money) {
	if c.best == nil {
		c.best = map[rateDay]float64{}
	}
	day := rateDay{row.Currency, settled.Currency, row.CreatedAt.Unix() / secondsPerDay}
	rate := ratio(settled.Amount, row.Amount)
	c.best[day] = max(c.best[day], rate)
	if row.Refunded.Positive() {
		rate = ratio(settled.Amount, row.Amount.Above(row.Refunded))
	}
	c.rows = append(c.rows, conversion{day, number, rate})
}

// capturedInPart returns the numbers of the rows whose rate is too low.
func (c *conversions) capturedInPart() map[int]bool {
	rows := map[int]bool{}
	for _, row := range c.rows {
		for near := row.day - rateDays; near <= row.day+rateDays; near++ {
			if row.rate < (1-rateDrift)*c.best[rateDay{row.from, row.to, near}] {
				rows[row.row] = true
			}
		}
	}
	return rows
}

// currencies are those that were converted.
func (c *conversions) currencies() (all []reconcile.Currency) {
	for day := range c.best {
		all = append(all, day.from)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
