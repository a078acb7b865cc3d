package statement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"payrecon/reconcile"
)

// A payment usually moves one way: from pending to paid, and from there to refunded. So of two rows that do not say when they
// changed, the one that is further along counts. But a debit can bounce and a refund can fail, and then only the files can tell.

// export says when a table was exported: after its last row, and before it was saved. Copying a file can only delay the saving.
type export struct {
	name             string
	lastRow, savedAt int64 // Unix times
}

func newExport(file *File) *export {
	return &export{name: printable(file.Name), savedAt: file.SavedAt.Unix()}
}

// noteRow passes over a row that is dated ahead.
func (e *export) noteRow(changed time.Time) {
	if at := changed.Unix(); at > e.lastRow && at <= e.savedAt {
		e.lastRow = at
	}
}

func (e *export) isSurelyNewerThan(other *export) bool { return e.lastRow > other.savedAt }

// compareSaving gives no order to files that may have been copied together.
func (e *export) compareSaving(other *export) int {
	const copyingSeconds = 10 * 60
	if max(e.savedAt-other.savedAt, other.savedAt-e.savedAt) < copyingSeconds {
		return 0
	}
	return cmp.Compare(e.savedAt, other.savedAt)
}

// progress is how far along one export shows a payment.
type progress struct {
	status   reconcile.Status
	disputed bool
	refunded reconcile.Amount
}

func progressOf(p *reconcile.Payment) progress {
	return progress{p.Status, len(p.Disputes) > 0, p.Refunded}
}

func (p progress) hasFailed() bool { return p.status == reconcile.Failed || p.status.Abandoned() }

// lacksMoneyBack reports whether a paid row lacks a refund or a dispute that the other has.
func (p progress) lacksMoneyBack(other progress) bool {
	return p.status.Paid() && (other.refunded.Exceeds(p.refunded) || other.disputed && !p.disputed)
}

func (p progress) isBehind(other progress) bool {
	return p.lacksMoneyBack(other) || min(p.status, reconcile.Succeeded) < min(other.status, reconcile.Succeeded)
}

type precedence uint8

const (
	furtherCounts precedence = iota
	behindCounts
	eitherMayCount
)

// precedenceOf decides between two exports of a payment, of which the first shows it less far along.
func precedenceOf(behind progress, behindIn *export, further progress, furtherIn *export) precedence {
	saving := behindIn.compareSaving(furtherIn)
	reach := cmp.Compare(behindIn.lastRow, furtherIn.lastRow)
	switch {
	case behindIn.isSurelyNewerThan(furtherIn):
		return behindCounts
	case furtherIn.isSurelyNewerThan(behindIn):
		return furtherCounts
	case behind.hasFailed() && further.status.Paid() && (saving > 0 || reach >= 0):
		// A second try that succeeds is no more usual than a payment that bounces, so every sign must speak for it.
		return eitherMayCount
	case behind.lacksMoneyBack(further) && cmp.Or(saving, reach, cmp.Compare(behindIn.savedAt, furtherIn.savedAt)) > 0:
		return eitherMayCount
	}
	return furtherCounts
}

func unclearPrecedence(one string, oneIn *export, other string, otherIn *export) string {
	return fmt.Sprintf("%s shows it as %s and %s as %s, and nothing proves which export is newer; "+
		"look it up at the provider, and delete the outdated row", oneIn.name, one, otherIn.name, other)
}

// refundsLacking counts the refunds that the first of two exports lacks and the second has.
type refundsLacking map[[2]*export]int

// precedenceOf takes an export that lacks several refunds for the older one, since refunds seldom fail.
// Otherwise an old file that is brought back would open a case for each.
func (lacking refundsLacking) precedenceOf(behind, further *tableRow) precedence {
	const tooManyToFail = 3
	behindIn, furtherIn := behind.table.export, further.table.export
	found := precedenceOf(progressOf(&behind.Payment), behindIn, progressOf(&further.Payment), furtherIn)
	if found == eitherMayCount && lacking[[2]*export{behindIn, furtherIn}] >= tooManyToFail {
		return furtherCounts
	}
	return found
}

// dropOutdated applies states.dropOutdated to every payment.
func dropOutdated(byID map[string][]states) {
	payments := slices.Concat(slices.Collect(maps.Values(byID))...)
	lacking := refundsLacking{}
	for _, payment := range payments {
		for behind, further := range payment.rivals {
			if behind.Status.Paid() && further.Refunded.Exceeds(behind.Refunded) {
				lacking[[2]*export{behind.table.export, further.table.export}]++
			}
		}
	}
	for _, payment := range payments {
		payment.dropOutdated(lacking)
	}
}

// dropOutdated leaves of a payment's rows those that no newer export has overruled. Where that is unclear, it makes them invalid.
func (s states) dropOutdated(lacking refundsLacking) {
	var unclear [][2]*tableRow
	for behind, further := range s.rivals {
		switch lacking.precedenceOf(behind, further) {
		case behindCounts:
			s.dropRowsOf(further.table)
		case furtherCounts:
			s.dropRowsOf(behind.table)
		case eitherMayCount:
			unclear = append(unclear, [2]*tableRow{behind, further})
		}
	}
	for _, pair := range unclear {
		// A third export may have settled it.
		if a, b := pair[0], pair[1]; !a.dropped && !b.dropped {
			s.reject(unclearPrecedence(a.state(), a.table.export, b.state(), b.table.export))
			return
		}
	}
	if !slices.ContainsFunc(s, func(row *tableRow) bool { return !row.dropped }) {
		a, b := s[0], s.newest() // three exports overrule each other in a circle
		s.reject(unclearPrecedence(a.state(), a.table.export, b.state(), b.table.export))
	}
}

// rivals yields each export's last state of the payment with those of the others that it may overrule.
func (s states) rivals(yield func(behind, further *tableRow) bool) {
	var rows []*tableRow
	for _, inTable := range groupBy(s, func(row *tableRow) *paymentTable { return row.table }) {
		rows = append(rows, slices.MaxFunc(inTable, byAge))
	}
	for _, behind := range rows {
		for _, further := range rows {
			if behind.mayOverrule(further) && !yield(behind, further) {
				return
			}
		}
	}
}

// mayOverrule reports whether a row is behind another export's copy of it, and their times of change do not put them in order.
func (r *tableRow) mayOverrule(other *tableRow) bool {
	if r.Invalid != "" || other.Invalid != "" || !r.isDatedAs(other) || !progressOf(&r.Payment).isBehind(progressOf(&other.Payment)) {
		return false
	}
	saysNoChange := r.table.rows.Snapshot && r.ChangedAt.Equal(r.CreatedAt)
	return saysNoChange || r.ChangedAt.Equal(other.ChangedAt)
}

func (r *tableRow) state() string {
	if r.Status == reconcile.PartiallyRefunded {
		return "refunded by " + reconcile.Money{Currency: r.Currency, Amount: r.Refunded}.String()
	}
	return r.Status.String()
}

func (s states) dropRowsOf(table *paymentTable) {
	for _, row := range s {
		row.dropped = row.dropped || row.table == table
	}
}

func (s states) reject(reason string) {
	for _, row := range s {
		row.Invalid = reason
		row.dropped = false
	}
}

// progress counts a sale's whole amount as refunded if its status says that any was.
func (m *movement) progress() progress {
	p := progress{status: m.status, disputed: m.effect == Capture && m.status == reconcile.Disputed}
	if m.effect == Capture && (m.status == reconcile.Refunded || m.status == reconcile.PartiallyRefunded) {
		p.refunded = m.amount
	}
	return p
}

// newerCopy chooses between two exports of a ledger's row, of which the second was saved later.
func (f *folder) newerCopy(first, second *movement) *movement {
	firstIn, secondIn := f.exports[first.fileRank()], f.exports[second.fileRank()]
	a, b := first.progress(), second.progress()
	unclear := false
	switch {
	case second.status == reconcile.Pending && first.status != reconcile.Pending:
		return first
	case a == b || firstIn == secondIn:
	case a.hasFailed() && b.status.Paid():
		unclear = precedenceOf(a, firstIn, b, secondIn) == eitherMayCount
	case b.hasFailed() && a.status.Paid():
		unclear = precedenceOf(b, secondIn, a, firstIn) == eitherMayCount
	case b.lacksMoneyBack(a) && !secondIn.isSurelyNewerThan(firstIn):
		return first // a refund that failed has a row of its own
	}
	if unclear {
		f.reject("%s", unclearPrecedence(a.status.String(), firstIn, b.status.String(), secondIn))
	}
	return second
}
