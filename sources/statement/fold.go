package statement

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"payrecon/reconcile"
)

// folder makes one payment of its movements, and reuses its memory for the next.
type folder struct {
	payment           reconcile.Payment
	scratch, distinct []movement
	altIDs            []string
	exported          time.Time       // when the newest file was saved
	exports           map[int]*export // by the rank of the file
	captured          bool            // a capture was read, even if it failed
	denied            bool            // the last capture was read as failed
}

func (f *folder) fold(a *account, movements []movement) *reconcile.Payment {
	p := &f.payment
	*p = reconcile.Payment{ID: a.id, OrderRef: a.orderRef, CustomerID: a.customerID}
	f.captured, f.denied = false, false
	for i := range movements {
		m := &movements[i]
		if p.Invalid == "" {
			p.Invalid = m.invalid
		}
		if at := m.time(); !at.IsZero() {
			p.ChangedAt = later(p.ChangedAt, at)
			if p.CreatedAt.IsZero() || at.Before(p.CreatedAt) {
				p.CreatedAt = at
			}
		}
	}
	separateRetries(movements)
	f.dropDuplicates(movements)
	slices.SortStableFunc(f.distinct, func(a, b movement) int {
		return cmp.Or(cmp.Compare(stage(a.effect), stage(b.effect)), cmp.Compare(a.at, b.at), cmp.Compare(a.effect, b.effect))
	})
	f.awaitClearing()
	for i := range f.distinct {
		f.apply(&f.distinct[i])
	}
	f.followSaleStatus()
	// An unreadable row may be the capture, and must be reported as what it is.
	p.Fragment = p.Fragment && p.Invalid == ""
	if p.Captured.Exceeds(p.Amount) {
		p.Amount = p.Captured
	}
	if p.Captured.Positive() || p.Fragment {
		p.Status = p.PaidStatus()
	}
	if slices.ContainsFunc(p.Disputes, func(d reconcile.Dispute) bool { return d.State != reconcile.DisputeWon }) {
		p.Status = reconcile.Disputed
	}
	return p
}

// followSaleStatus believes a sale's row that says refunded or disputed, for as long as no row shows that movement itself.
func (f *folder) followSaleStatus() {
	p := &f.payment
	hasRefund := len(p.Refunds) > 0 || p.InDispute(reconcile.DisputeLost).Positive()
	hasDispute := len(p.Disputes) > 0
	for i := range f.distinct {
		m := &f.distinct[i]
		switch {
		case m.effect != Capture || m.status == reconcile.Succeeded || m.amount.Exceeds(p.Net()):
		case m.status == reconcile.Refunded && !hasRefund:
			p.Refunded = p.Refunded.Add(m.amount)
		case m.status == reconcile.PartiallyRefunded && !hasRefund:
			f.reject("its status says that a part was refunded, but no file has the refund's row; add the export that has it")
		case m.status == reconcile.Disputed && !hasDispute:
			p.Disputes = append(p.Disputes, reconcile.Dispute{State: reconcile.DisputeOpen, Amount: m.amount})
		}
	}
}

// awaitClearing keeps a debit pending until it is available. Had it failed or been refunded, a later movement would say so.
func (f *folder) awaitClearing() {
	last := &f.distinct[len(f.distinct)-1]
	if last.effect != Capture || !last.status.Paid() || last.availableAt <= f.exported.Unix() {
		return
	}
	pending := *last.label
	pending.status = reconcile.Pending
	last.label = &pending
}

// stage puts a capture before what undoes it, even where the files give only days or list it later.
func stage(e Effect) Effect { return min(max(e, Expire), Refund) }

// dropDuplicates keeps each movement once. Rows without an id that are alike are distinct within
// one table and the same across tables, so the table that has most of them counts.
func (f *folder) dropDuplicates(movements []movement) {
	identity := func(a, b movement) int {
		if order := cmp.Or(cmp.Compare(a.effect, b.effect), cmp.Compare(a.id, b.id)); order != 0 || a.id != "" {
			return order
		}
		return cmp.Or(cmp.Compare(a.at, b.at), a.amount.Cmp(b.amount))
	}
	slices.SortFunc(movements, func(a, b movement) int {
		return cmp.Or(identity(a, b), cmp.Compare(a.table, b.table), cmp.Compare(a.at, b.at))
	})
	f.distinct = f.distinct[:0]
	var start, nth int // where the run of alike rows begins in distinct, and the place in it
	for i, m := range movements {
		switch {
		case i == 0 || identity(movements[i-1], m) != 0:
			start = len(f.distinct)
			nth = 0
		case m.id == "" && m.table == movements[i-1].table:
			nth++
		default:
			nth = 0
		}
		if start+nth == len(f.distinct) {
			f.distinct = append(f.distinct, m)
			continue
		}
		kept := &f.distinct[start+nth]
		if m.table == kept.table && m.amount != kept.amount {
			f.reject("%s %s: listed with the amounts %s and %s", m.effect, quote(m.id), kept.amount, m.amount)
		}
		if before := &movements[i-1]; m.repeats(before) {
			f.reject(`%s %s: listed at %s and at %s; if those are two, set columns.movement_id to a column that tells them apart, or to ""`,
				m.effect, quote(m.id), before.time().Format(minuteLayout), m.time().Format(minuteLayout))
		}
		// Tables are in the order of saving. Where one has several rows that are alike, nothing says which is the copy of which.
		last := i+1 == len(movements) || movements[i+1].table != m.table || identity(m, movements[i+1]) != 0
		m.at = min(m.at, kept.at)
		kept.at = m.at
		if last && len(f.distinct) == start+1 {
			*kept = *f.newerCopy(kept, &m)
		} else if m.status != reconcile.Pending || kept.status == reconcile.Pending {
			*kept = m
		}
	}
}

// repeats reports whether one table lists a movement as done at two times.
func (m *movement) repeats(other *movement) bool {
	return m.signed && m.id != "" && m.table == other.table && m.word == other.word && m.at != other.at && m.status.Paid() && other.status.Paid()
}

func (f *folder) reject(format string, args ...any) {
	if f.payment.Invalid == "" {
		f.payment.Invalid = fmt.Sprintf(format, args...)
	}
}

var statusAfter = [...]reconcile.Status{
	Receive: reconcile.Pending, Authorize: reconcile.Authorized, Fail: reconcile.Failed, Cancel: reconcile.Canceled,
	Expire: reconcile.Expired, Capture: reconcile.Succeeded,
}

func (f *folder) apply(m *movement) {
	p := &f.payment
	p.RawStatus = m.word
	p.Method = cmp.Or(p.Method, m.method)
	p.Currency = cmp.Or(p.Currency, m.currency)
	if m.invalid != "" {
		return
	}
	if m.currency != p.Currency {
		f.reject("currency %q: a %s of a payment in %s", m.currency, m.effect, p.Currency)
		return
	}
	done := m.status.Paid()
	p.Fragment = m.effect > Capture && !f.captured
	switch {
	case m.effect <= Capture:
		p.Status = statusAfter[m.effect]
		if !done && (m.effect == Capture || m.status != reconcile.Pending) {
			p.Status = m.status
		}
		if p.Amount.IsZero() || m.effect == Authorize && !m.amount.IsZero() {
			p.Amount = m.amount
		}
		f.captured = m.effect == Capture
		f.denied = f.captured && m.status == reconcile.Failed
		if f.captured && done {
			p.Captured = p.Captured.Add(m.amount)
			p.DateCapture(m.amount, m.time())
		}
	case m.effect == Refund:
		refund := reconcile.Refund{ID: m.id, Status: reconcile.Failed, Amount: m.amount, At: m.time(), Canceled: m.status == reconcile.Canceled}
		if done {
			refund.Status = reconcile.Succeeded
			p.Refunded = p.Refunded.Add(m.amount)
		} else if m.status == reconcile.Pending {
			refund.Status = reconcile.Pending
		}
		p.Refunds = append(p.Refunds, refund)
	case m.effect == Hold && m.amount.IsZero() && m.id != "" && slices.ContainsFunc(p.Disputes, func(d reconcile.Dispute) bool { return d.ID == m.id }):
		// Another file has told of this dispute, with its amount and an earlier time.
	case m.effect == Hold:
		m.amount = cmp.Or(m.amount, p.Net()) // a hold that names no amount is on all of it
		f.addDispute(m, reconcile.DisputeOpen)
	case done:
		f.undo(m)
	}
}

// undo applies the movements that take an earlier one back, or decide it.
func (f *folder) undo(m *movement) {
	p := &f.payment
	switch m.effect { //nolint:exhaustive // apply has the others
	case CaptureReversal:
		if p.Fragment || m.amount.IsZero() {
			f.unmatched(m)
			return
		}
		p.DateCapture(m.amount.Neg(), m.time())
		p.Captured = p.Captured.Sub(m.amount)
		if !p.Captured.Positive() {
			p.Status = reconcile.Failed
		}
	case RefundReversal:
		alike := func(r reconcile.Refund) bool { return r.Status == reconcile.Succeeded && r.Amount == m.amount }
		i := slices.IndexFunc(p.Refunds, func(r reconcile.Refund) bool { return alike(r) && r.ID == m.id })
		if i < 0 {
			i = slices.IndexFunc(p.Refunds, alike)
		}
		if i >= 0 {
			p.Refunds[i].Status = reconcile.Failed
			p.Refunds[i].ReversedAt = m.time()
			p.Refunded = p.Refunded.Sub(m.amount)
		} else {
			f.unmatched(m)
		}
	case Release:
		f.decide(m, reconcile.DisputeOpen, reconcile.DisputeWon)
	case Chargeback:
		if f.denied && p.Captured.IsZero() {
			return // the capture's own row was denied, which has taken its money off already
		}
		if !f.decide(m, reconcile.DisputeOpen, reconcile.DisputeLost) {
			f.addDispute(m, reconcile.DisputeLost)
		}
	case ChargebackReversal:
		if !f.decide(m, reconcile.DisputeLost, reconcile.DisputeWon) {
			f.unmatched(m)
		}
	}
}

func (f *folder) unmatched(m *movement) {
	if !f.payment.Fragment {
		f.reject("%s of %s: no file holds what it reverses", m.effect, m.amount)
	}
}

func (f *folder) addDispute(m *movement, state reconcile.DisputeState) {
	f.payment.Disputes = append(f.payment.Disputes, reconcile.Dispute{ID: m.id, State: state, Amount: m.amount, At: m.time()})
}

// decide moves a dispute of the movement's amount to another state. A hold may be net of fees, so any amount ends one.
func (f *folder) decide(m *movement, from, to reconcile.DisputeState) bool {
	disputes := f.payment.Disputes
	i := slices.IndexFunc(disputes, func(d reconcile.Dispute) bool { return d.State == from && d.Amount == m.amount })
	if i < 0 && from == reconcile.DisputeOpen {
		i = slices.IndexFunc(disputes, func(d reconcile.Dispute) bool { return d.State == from })
	}
	if i < 0 {
		return false
	}
	disputes[i].State = to
	if from == reconcile.DisputeLost {
		disputes[i].ReversedAt = m.time()
	}
	if to == reconcile.DisputeLost {
		disputes[i].Amount, disputes[i].At = m.amount, m.time()
	}
	return true
}
