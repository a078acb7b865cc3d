package reconcile

// obviouslyAgrees recognizes the everyday group without unpacking it: a paid order, and one payment of its amount
// to which nothing else has happened. It is a short cut to plainlyAgrees, which a property test holds it to.
func (s *survey) obviouslyAgrees(root node) bool {
	payment, order := root, s.entry(root).next
	if s.origin(payment).payments == nil {
		payment, order = order, payment
	}
	payments, orders := s.origin(payment), s.origin(order).orders
	if payments.payments == nil || orders == nil || s.entry(s.entry(root).next).next != root || (s.marks[payment]|s.marks[order])&(extraRow|annotated) != 0 {
		return false
	}
	p, o := s.record(s.entry(payment).location), s.record(s.entry(order).location)
	id, _ := p.text(), p.text()
	_, _, storedID := o.text(), o.text(), o.text()
	if p.byte() != flagHasCaptured || storedID != "" && storedID != id {
		return false
	}
	paid, ordered := &payments.payments.labels[p.number()], &orders.labels[o.number()]
	if o.byte() != 0 || paid.status != Succeeded || ordered.status != Succeeded || paid.currency != ordered.currency {
		return false
	}
	if amount := o.amount(); amount != p.amount() || !amount.Positive() {
		return false
	}
	created := o.moment()
	if created > p.moment()+uint64(longestLead.Seconds()) {
		return false
	}
	for _, v := range s.views {
		if fromSeconds(created).Before(v.since) && (v.mayBe(ordered.other) || v.Name == payments.provider) {
			return false
		}
	}
	return true
}
