package statement

import (
	"maps"
	"regexp"
	"slices"
	"time"

	"payrecon/reconcile"
)

// Without ids, a ledger's row is known by its time and amount. So a row that a second export has corrected, or dates
// in another zone, counts twice. Which export is right cannot be told from the files.

// orderRow is a movement without an id of its own, among the others of its order.
type orderRow struct {
	movement
	paymentID string
	// namesPayment is false if the payment has no id either.
	namesPayment bool
}

// foundPayment is a ledger's payment with all its rows, duplicates too.
type foundPayment struct {
	account   account
	movements []movement
}

// rowsByOrder gathers the rows that may have a rival.
type rowsByOrder map[string][]orderRow

var madeUpID = regexp.MustCompile(`^\d{8}-[0-9a-f]{12}\b`)

func (rows rowsByOrder) add(l *ledger, payment foundPayment) {
	// An order may have very many rows, and comparing each with each would take too long.
	const mostCompared = 50
	a := payment.account
	order := a.orderRef
	if !reconcile.IsKey(order) {
		order = a.id
	}
	for _, m := range payment.movements {
		namesPayment := !madeUpID.MatchString(l.accounts[m.named].id)
		if m.effect >= Capture && m.status.Paid() && (m.id == "" || !namesPayment) && len(rows[order]) < mostCompared {
			rows[order] = append(rows[order], orderRow{m, a.id, namesPayment})
		}
	}
}

// rivalLedgers returns a caveat for each order with two rows that may be the same money.
func (r *run) rivalLedgers(found map[string]foundPayment) (caveats []reconcile.Caveat) {
	orders := rowsByOrder{}
	for _, id := range slices.Sorted(maps.Keys(found)) {
		orders.add(r.ledger, found[id])
	}
	for _, rows := range orders {
		for _, older := range rows {
			i := slices.IndexFunc(rows, func(newer orderRow) bool {
				return r.mayBeOneRow(older, newer) && !holdsCopy(rows, newer.fileRank(), older) && !holdsCopy(rows, older.fileRank(), newer)
			})
			if i >= 0 {
				first, second := r.files[older.fileRank()], r.files[rows[i].fileRank()]
				caveats = append(caveats, reconcile.RivalExports(older.paymentID, printable(first.Name), printable(second.Name)))
				break
			}
		}
	}
	return caveats
}

func (r *run) mayBeOneRow(older, newer orderRow) bool {
	samePayment := older.named == newer.named || !older.namesPayment && !newer.namesPayment
	if older.fileRank() >= newer.fileRank() || older.effect != newer.effect || !samePayment {
		return false
	}
	shift := newer.time().Sub(older.time()).Abs()
	// Times without seconds are whole quarters of an hour apart too often to suggest another zone.
	inAnotherZone := older.amount == newer.amount && shift <= zoneLead && shift%(15*time.Minute) == 0 && older.time().Second() != 0
	return inAnotherZone || r.hasRowsAround(older.fileRank(), newer.time()) || r.hasRowsAround(newer.fileRank(), older.time())
}

func (r *run) hasRowsAround(fileRank int, at time.Time) bool {
	file := r.summaries[r.files[fileRank]]
	return file.Times.Contains(at) || slices.ContainsFunc(file.Coverage, func(s span) bool {
		return reconcile.Window{From: s.First, To: s.To}.Contains(at)
	})
}

func holdsCopy(rows []orderRow, fileRank int, of orderRow) bool {
	return slices.ContainsFunc(rows, func(row orderRow) bool {
		return row.fileRank() == fileRank && row.effect == of.effect && row.at == of.at && row.amount == of.amount
	})
}
