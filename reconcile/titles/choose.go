package titles

import (
	"slices"

	"payrecon/reconcile"
)

// mostDoubtful bounds the mentions of which every combination is tried.
const mostDoubtful = 8

// Choose returns the orders that a transfer is certainly for, or none.
//
// Full mentions always count. The others count only if exactly one combination of them makes the amount agree.
func Choose(mentions []Mention, paid reconcile.Money, price func(order int) reconcile.Money) (orders []int) {
	var doubtful []Mention
	for _, m := range mentions {
		if m.Strength == Full && !slices.Contains(orders, m.Order) {
			orders = append(orders, m.Order)
		}
	}
	for _, m := range mentions {
		known := slices.Contains(orders, m.Order) || slices.ContainsFunc(doubtful, func(d Mention) bool { return d.Order == m.Order })
		if m.Strength != Hint && !known && price(m.Order).Currency == paid.Currency && price(m.Order).Amount.Positive() {
			doubtful = append(doubtful, m)
		}
	}
	if len(doubtful) == 0 || len(doubtful) > mostDoubtful {
		return orders
	}
	lacking := paid.Amount
	for _, order := range orders {
		lacking = lacking.Sub(price(order).Amount)
	}
	var only []Mention
	for combination := 1; combination < 1<<len(doubtful); combination++ {
		some, possible := pick(doubtful, combination)
		var sum reconcile.Amount
		for _, m := range some {
			sum = sum.Add(price(m.Order).Amount)
		}
		if !possible || sum != lacking {
			continue
		}
		if only != nil {
			return orders
		}
		only = some
	}
	for _, m := range only {
		orders = append(orders, m.Order)
	}
	return orders
}

// pick returns the mentions whose bits are set. They are not possible together if two of them read the same place.
func pick(mentions []Mention, bits int) (some []Mention, possible bool) {
	for i, m := range mentions {
		if bits&(1<<i) == 0 {
			continue
		}
		if slices.ContainsFunc(some, func(other Mention) bool { return other.at.overlaps(m.at) }) {
			return nil, false
		}
		some = append(some, m)
	}
	return some, true
}
