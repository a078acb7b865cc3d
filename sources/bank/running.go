package bank

import (
	"cmp"
	"fmt"
	"slices"

	"payrecon/reconcile"
)

// runningBalances is what a table's column of balances shows.
type runningBalances struct {
	opening, closing reconcile.Amount
	// fault names the first row whose balance does not follow from the one before.
	fault string
	// unchecked is set when only one row has a balance.
	unchecked bool
}

func (r *tableRow) net() reconcile.Amount { return r.amount.Sub(r.fee) }

// oldestFirst turns round a table that begins with its newest row. Where the dates do not show the order, the balances may.
func oldestFirst(rows []*tableRow) []*tableRow {
	settled := slices.DeleteFunc(slices.Clone(rows), func(r *tableRow) bool { return r.pending })
	if len(settled) == 0 {
		return rows
	}
	reversed := slices.Clone(rows)
	slices.Reverse(reversed)
	first, last := settled[0].day, settled[len(settled)-1].day
	if first > last || first == last && followInOrder(settled).fault != "" {
		return reversed
	}
	return rows
}

// followBalances reports false for rows without balances.
func followBalances(rows []*tableRow) (runningBalances, bool) {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r *tableRow) bool { return r.pending })
	if !slices.ContainsFunc(rows, func(r *tableRow) bool { return r.balance != nil }) {
		return runningBalances{}, false
	}
	inOrder := followInOrder(rows)
	if inOrder.fault == "" {
		return inOrder, true
	}
	if unordered, ok := followInAnyOrder(rows); ok {
		return unordered, true
	}
	if daily, ok := withDailyBalances(rows); ok {
		return followInOrder(daily), true
	}
	return inOrder, true
}

func followInOrder(rows []*tableRow) (found runningBalances) {
	given := 0
	for _, row := range rows {
		found.closing = found.closing.Add(row.net())
		if row.balance == nil {
			continue
		}
		given++
		if given == 1 {
			found.opening = row.balance.Sub(found.closing)
		} else if *row.balance != found.closing && found.fault == "" {
			found.fault = fmt.Sprintf("the balance in row %d is %s the earlier rows add up to", row.number, difference(row.currency, *row.balance, found.closing))
		}
		found.closing = *row.balance
	}
	found.unchecked = given == 1
	return found
}

// followInAnyOrder is for rows that were sorted anew. They are whole if each but one begins with a balance that another ends with.
func followInAnyOrder(rows []*tableRow) (found runningBalances, ok bool) {
	surplus := map[reconcile.Amount]int{}
	for _, row := range rows {
		if row.balance == nil {
			return found, false
		}
		surplus[row.balance.Sub(row.net())]--
		surplus[*row.balance]++
	}
	ends := 0
	for held, count := range surplus {
		ends += max(count, -count)
		if count < 0 {
			found.opening = held
		} else if count > 0 {
			found.closing = held
		}
	}
	return found, ends == 2
}

// withDailyBalances is for a table that repeats the day's closing balance in each of its rows. It keeps that of the last.
func withDailyBalances(rows []*tableRow) ([]*tableRow, bool) {
	rows = slices.Clone(rows)
	slices.SortStableFunc(rows, func(a, b *tableRow) int { return cmp.Compare(a.day, b.day) })
	repeats := false
	for i := 1; i < len(rows); i++ {
		before, row := rows[i-1], rows[i]
		if before.day != row.day {
			continue
		}
		if before.balance == nil || row.balance == nil || *before.balance != *row.balance {
			return nil, false
		}
		rows[i-1] = new(*before)
		rows[i-1].balance = nil
		repeats = true
	}
	return rows, repeats
}
