package statement

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"payrecon/reconcile"
)

// states are rows that show one payment, from the oldest state to the newest. The engine counts only the newest.
type states []*tableRow

func (s states) newest() *tableRow { return s[len(s)-1] }

func byAge(a, b *tableRow) int {
	return cmp.Or(a.ChangedAt.Compare(b.ChangedAt), a.Refunded.Cmp(b.Refunded), cmp.Compare(a.Status, b.Status))
}

// groupBy keeps the order in which the groups first appear.
func groupBy[K comparable](rows []*tableRow, key func(*tableRow) K) (groups []states) {
	at := map[K]int{}
	for _, row := range rows {
		i, known := at[key(row)]
		if !known {
			i = len(groups)
			at[key(row)] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], row)
	}
	return groups
}

func rowID(row *tableRow) string { return row.ID }

// separatePayments gives the different payments that share an id one each, and returns them all by the id that the files have.
func separatePayments(rows []*tableRow) map[string][]states {
	payments := map[string][]states{}
	whole := slices.DeleteFunc(slices.Clone(rows), func(row *tableRow) bool { return row.Fragment })
	for _, sameID := range groupBy(whole, rowID) {
		switch id, table := sameID[0].ID, sameID[0].table; {
		case table.uniqueIDs:
			slices.SortStableFunc(sameID, byAge)
			payments[id] = []states{sameID}
		case table.derivedIDs:
			payments[id] = numberAlikeRows(sameID)
		default:
			payments[id] = splitByPayment(sameID)
		}
	}
	return payments
}

// numberAlikeRows is for rows without an id that are alike. Each in a table is a payment, and the same ones are in other tables.
// They are numbered from the furthest along, so that the numbers do not depend on the order of the rows.
func numberAlikeRows(rows []*tableRow) []states {
	for _, inTable := range groupBy(rows, func(row *tableRow) *paymentTable { return row.table }) {
		slices.SortStableFunc(inTable, func(a, b *tableRow) int {
			return cmp.Or(b.Captured.Cmp(a.Captured), b.Refunded.Cmp(a.Refunded), cmp.Compare(a.Status, b.Status))
		})
		for i, row := range inTable[1:] {
			row.ID += repeatMark + strconv.Itoa(i+2)
		}
	}
	return groupBy(rows, rowID)
}

type relation uint8

const (
	twoPayments relation = iota
	onePayment
	cannotTell
)

// splitByPayment decides which rows of one id are states of one payment.
func splitByPayment(rows []*tableRow) (payments []states) {
	// An id may be in very many rows, and a state is never far from the one before it.
	const lookBack = 8
	copies := groupBy(rows, func(row *tableRow) uint64 { return likeness(&row.Payment) })
	slices.SortStableFunc(copies, func(a, b states) int {
		return cmp.Or(a[0].CreatedAt.Compare(b[0].CreatedAt), cmp.Compare(likeness(&a[0].Payment), likeness(&b[0].Payment)))
	})
	for _, next := range copies {
		slices.SortStableFunc(next, byAge)
		unclear, joined := next.mayBeSeveral(), false
		for i := len(payments) - 1; i >= max(0, len(payments)-lookBack) && !joined; i-- {
			related := relationOf(payments[i], next)
			unclear = unclear || related == cannotTell
			if related == onePayment {
				payments[i] = append(payments[i], next...)
				unclear = next.mayBeSeveral()
				joined = true
			}
		}
		if unclear {
			rejectAll(rows)
			return nil
		}
		if !joined {
			payments = append(payments, next)
		}
	}
	for _, payment := range payments[1:] {
		id := fmt.Sprintf("%s%s%08x", payment[0].ID, repeatMark, likeness(payment[0].table.bareDates.asWritten(&payment[0].Payment))>>32)
		for _, row := range payment {
			row.ID = id
		}
	}
	return payments
}

// mayBeSeveral reports whether a table has the same paid row twice, with times too coarse to show that it is one payment.
func (s states) mayBeSeveral() bool {
	for i, row := range s[1:] {
		if before := s[i]; row.table == before.table && byAge(row, before) == 0 && row.Status.Paid() && row.table.precision > time.Second {
			return true
		}
	}
	return false
}

// relationOf compares the rows of a payment with later ones of the same id.
func relationOf(earlier, later states) relation {
	a, b := earlier.newest(), later.newest()
	sameMoney := a.Amount == b.Amount && a.Currency == b.Currency
	sameOrder := a.OrderRef == b.OrderRef || a.OrderRef == "" || b.OrderRef == ""
	inOneTable := slices.ContainsFunc(earlier, func(x *tableRow) bool {
		return slices.ContainsFunc(later, func(y *tableRow) bool { return x.table == y.table })
	})
	switch {
	case !inOneTable && (a.isDatedAs(b) || sameMoney && sameOrder && (a.table.spans(b) || b.table.spans(a))):
		return onePayment // another export of the same time, which has corrected it or dates it otherwise
	case !sameOrder || a.Invalid != "" || b.Invalid != "":
		return twoPayments
	case !a.Status.Paid() || a.CreatedAt.Equal(b.CreatedAt) && !a.ChangedAt.Equal(b.ChangedAt):
		return onePayment
	case !b.Status.Paid() && !b.CreatedAt.After(a.CreatedAt):
		return onePayment
	case b.Status == reconcile.Failed || b.Status.Abandoned():
		return cannotTell // the payment bounced, or another try failed
	case !b.Status.Paid():
		return twoPayments
	case sameMoney && (a.RawStatus != b.RawStatus || b.Refunded.Exceeds(a.Refunded)):
		return onePayment
	case b.Status == reconcile.Succeeded:
		return twoPayments
	}
	return cannotTell // a refund in a row of its own, or a second payment that was refunded
}

func (r *tableRow) isDatedAs(other *tableRow) bool {
	return r.CreatedAt.IsZero() || other.CreatedAt.Sub(r.CreatedAt).Abs() < max(r.table.precision, other.table.precision)
}

func (t *paymentTable) spans(row *tableRow) bool {
	return !row.CreatedAt.Before(t.first) && !row.CreatedAt.After(t.last)
}

func rejectAll(rows []*tableRow) {
	const maxNamed = 4
	var named []string
	for _, row := range rows[:min(len(rows), maxNamed)] {
		named = append(named, fmt.Sprintf("%s %s at %s in %s", cmp.Or(row.RawStatus, row.Status.String()),
			reconcile.Money{Currency: row.Currency, Amount: row.Amount}, row.CreatedAt.Format(minuteLayout), printable(row.table.file.Name)))
	}
	reason := fmt.Sprintf("payment_id %s: its %d rows may be one payment or several (%s); "+
		`if each row is a movement, set columns.type and types, and if each is a payment, set columns.payment_id to ""`,
		quote(rows[0].ID), len(rows), strings.Join(named, ", "))
	for _, row := range rows {
		row.Invalid = reason
	}
}

// joinMoneyBack takes each row that is a refund or a chargeback off its payment: one with its id, or else one of its order.
// Those that find none become a fragment.
func joinMoneyBack(byID map[string][]states, moneyBack []*tableRow) {
	var payments []states
	ofID, ofOrder := map[string][]*sale{}, map[string][]*sale{}
	for id, sameID := range byID {
		for _, payment := range sameID {
			if p := payment.newest(); p.Captured.Positive() {
				s := &sale{payment: len(payments), name: p.ID, at: p.CreatedAt.Unix(), left: p.Captured, currency: p.Currency}
				payments = append(payments, payment)
				ofID[id] = append(ofID[id], s)
				ofOrder[p.OrderRef] = append(ofOrder[p.OrderRef], s)
			}
		}
	}
	fragments := map[string]states{}
	for _, back := range moneyBack {
		sales := ofID[back.ID]
		if len(sales) == 0 && reconcile.IsKey(back.OrderRef) {
			sales = ofOrder[back.OrderRef]
		}
		chosen := chooseSale(sales, back.CreatedAt.Unix(), back.Amount, back.Currency, true)
		switch {
		case chosen != nil && chosen.currency == back.Currency:
			payments[chosen.payment].takeBack(back, len(ofID[back.ID]) == 0)
		case chosen != nil:
			back.ID += repeatMark + "back"
			back.Invalid = fmt.Sprintf("currency %q: money back from a payment in %s", back.Currency, chosen.currency)
			back.dropped = false
		case fragments[back.ID] != nil:
			fragments[back.ID].takeBack(back, false)
		default:
			fragments[back.ID] = states{back}
			back.Amount = reconcile.Amount{}
			back.dropped = false
		}
	}
}

// distinctMoneyBack drops all such rows from their tables, and returns them in the order of time, each once however the exports overlap.
func distinctMoneyBack(rows []*tableRow) (distinct []*tableRow) {
	type identity struct {
		id       string
		likeness uint64
		status   reconcile.Status
	}
	back := slices.DeleteFunc(slices.Clone(rows), func(row *tableRow) bool { return !row.Fragment || row.Invalid != "" })
	for _, alike := range groupBy(back, func(row *tableRow) identity { return identity{row.ID, likeness(&row.Payment), row.Status} }) {
		inTables := groupBy(alike, func(row *tableRow) *paymentTable { return row.table })
		slices.Reverse(inTables) // the latest export may have filled in the payout
		distinct = append(distinct, slices.MaxFunc(inTables, func(a, b states) int { return cmp.Compare(len(a), len(b)) })...)
	}
	for _, row := range back {
		row.dropped = true
	}
	slices.SortStableFunc(distinct, func(a, b *tableRow) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return distinct
}

// takeBack enters a refund or a chargeback in every state of a payment. A state may already count the refund in its own column.
func (s states) takeBack(back *tableRow, underOtherID bool) {
	for _, p := range s {
		p.Refunds = slices.Concat(p.Refunds, back.Refunds)
		var refunded reconcile.Amount
		for _, refund := range p.Refunds {
			refunded = refunded.Add(refund.Amount)
		}
		if refunded.Exceeds(p.Refunded) {
			p.Refunded = refunded
		}
		if len(back.Disputes) > 0 {
			decided := slices.DeleteFunc(slices.Clone(p.Disputes), func(d reconcile.Dispute) bool { return d.At.IsZero() })
			p.Disputes = slices.Concat(decided, back.Disputes)
			p.Status = reconcile.Disputed
		} else if p.Status.Paid() && p.Status != reconcile.Disputed {
			p.Status = p.PaidStatus()
		}
		p.ChangedAt = later(p.ChangedAt, back.ChangedAt)
		if underOtherID && !slices.Contains(p.AltIDs, back.ID) {
			p.AltIDs = append(p.AltIDs, back.ID) // a case may know the refund by it
		}
	}
}
