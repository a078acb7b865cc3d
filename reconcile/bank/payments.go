package bank

import (
	"cmp"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
)

// Method is that of every payment which is made from a bank's line. Rules may ask for it.
const Method = "transfer"

// head is the line whose payment this one is a part of.
func (l *line) head() *line {
	for l.partOf != nil {
		l = l.partOf
	}
	return l
}

// parts are the line, its refunds, and the reversals of each.
func (l *line) parts() []*line {
	parts := []*line{l}
	for _, refund := range l.refunds {
		parts = append(parts, refund.parts()...)
	}
	if l.undoneBy != nil {
		parts = append(parts, l.undoneBy)
	}
	return parts
}

// payment is a head line with all that happened to it. It holds no name, account or title.
func (s *Sorted) payment(l *line) reconcile.Payment {
	p := reconcile.Payment{
		ID: l.ID, Method: Method, Status: reconcile.Succeeded, RawStatus: "booked",
		Currency: l.Currency, Amount: l.Amount.Abs(), CreatedAt: l.BookedAt,
	}
	for _, part := range l.parts() {
		p.ChangedAt = times.Later(p.ChangedAt, part.BookedAt)
		p.AltIDs = append(p.AltIDs, part.AltIDs...)
		if part != l {
			p.AltIDs = append(p.AltIDs, part.ID)
		}
	}
	if len(l.orders) > 0 {
		p.OrderRef = s.orders.get(l.orders[0]).number()
	}
	refunds := l.refunds
	switch {
	case l.role != buyers && l.role != unplaced && l.role != withheld:
		p.Excluded = true
		return p
	case !l.credit():
		// The order was paid in another way, or before the statements begin.
		refunds = []*line{l}
	case l.Pending:
		p.Status = reconcile.Pending
		p.RawStatus = "pending"
		return p
	case l.undoneBy != nil:
		p.Status = reconcile.Failed
		p.RawStatus = "reversed"
		return p
	default:
		p.Captured = p.Amount
	}
	for _, debit := range refunds {
		refund := reconcile.Refund{ID: debit.ID, Status: reconcile.Succeeded, Amount: debit.Amount.Abs(), At: debit.BookedAt}
		switch {
		case debit.undoneBy != nil:
			refund.Status = reconcile.Failed
		case debit.Pending:
			refund.Status = reconcile.Pending
		default:
			p.Refunded = p.Refunded.Add(refund.Amount)
		}
		p.Refunds = append(p.Refunds, refund)
	}
	p.Status = p.PaidStatus()
	return p
}

// OrdersOf are the ids of the orders that a line pays or refunds.
func (s *Sorted) OrdersOf(key reconcile.Keyed) (ids []string) {
	if l := s.byID[key]; l != nil {
		for _, at := range l.head().orders {
			ids = append(ids, s.orders.id(at))
		}
	}
	return ids
}

// answer has the payments of the lines, each once, and the links of those that are for several orders.
func (s *Sorted) answer(lines []*line, batch *reconcile.Payments) reconcile.Answer {
	answer := reconcile.Answer{Payments: []*reconcile.Payments{batch}}
	added := make([]bool, len(s.lines))
	for _, l := range lines {
		l = l.head()
		if added[l.place] {
			continue
		}
		added[l.place] = true
		batch.Add(new(s.payment(l)))
		if len(l.orders) > 1 {
			answer.Links = append(answer.Links, reconcile.Link{Payment: l.key(), Orders: s.OrdersOf(l.key())})
		}
	}
	return answer
}

// Proved reports whether the payment is a line of a statement whose balances agree with its lines.
func (s *Sorted) Proved(key reconcile.Keyed) bool {
	l := s.byID[key]
	return l != nil && !slices.ContainsFunc(l.parts(), func(part *line) bool { return !part.Proved })
}

// HasRefunds reports whether any debit is taken for a refund of the payment.
func (s *Sorted) HasRefunds(key reconcile.Keyed) bool {
	l := s.byID[key]
	return l != nil && len(l.refunds) > 0
}

// PayoutOf is the payout that a line is tied to, or could be. Without one it is the line's own id, if it is a provider's deposit.
func (s *Sorted) PayoutOf(key reconcile.Keyed) (ids []string) {
	l := s.byID[key]
	if l != nil && l.role == deposit {
		return []string{l.ID}
	}
	for payout, tied := range s.Ties {
		if slices.ContainsFunc(slices.Concat(tied.Received, tied.Candidates), func(r reconcile.Receipt) bool {
			return r.Bank == key.Provider && r.LineID == key.ID
		}) {
			ids = append(ids, payout.ID)
		}
	}
	slices.SortFunc(ids, cmp.Compare)
	return ids
}
