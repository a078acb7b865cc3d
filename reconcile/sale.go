package reconcile

// Sale is all that is left to compare of the usual order or payment: one that was paid in full, and to which nothing happened since.
// Reading one takes a fraction of the time of reading the whole record.
type Sale struct {
	Currency   Currency
	CustomerID string
	Amount     Amount
	// Created and Changed are Unix times, or 0 if they are unknown.
	Created, Changed int64
}

// ReadSale reports whether the order is a sale, and only then fills it in.
func (b *Orders) ReadSale(r Record, sale *Sale) bool {
	r.skipText()
	r.skipText()
	r.skipText()
	l := &b.labels[r.number()]
	flags := r.byte()
	if l.status != Succeeded || flags&flagExcluded != 0 {
		return false
	}
	sale.read(&r, l)
	var captured Amount
	if flags&flagRare != 0 {
		sale.CustomerID = r.text()
		invalid := r.text()
		captured = r.amount()
		refunded := r.amount()
		if invalid != "" || !refunded.IsZero() {
			return false
		}
	}
	return flags&flagHasCaptured == 0 || captured == sale.Amount
}

// ReadSale reports whether the payment is a sale, and only then fills it in.
func (b *Payments) ReadSale(r Record, sale *Sale) bool {
	r.skipText()
	r.skipText()
	flags := r.byte()
	if flags&^(flagRare|flagAltIDs|flagDetails) != flagHasCaptured {
		return false
	}
	if flags&flagAltIDs != 0 {
		for range r.number() {
			r.skipText()
		}
	}
	l := &b.labels[r.number()]
	if l.status != Succeeded {
		return false
	}
	sale.read(&r, l)
	if flags&flagRare != 0 {
		sale.CustomerID = r.text()
		subscription := r.text()
		invalid := r.text()
		r.amount() // what was captured, which the flags have said is the whole
		refunded := r.amount()
		if subscription != "" || invalid != "" || !refunded.IsZero() {
			return false
		}
	}
	if flags&flagDetails != 0 {
		details := &b.details[r.number()]
		return len(details.Refunds)+len(details.Disputes)+len(details.Lacks) == 0 && !details.InReview
	}
	return true
}

// read takes the part that orders and payments have in common.
func (s *Sale) read(r *Record, l *labels) {
	s.Currency = l.currency
	s.CustomerID = ""
	s.Amount = r.amount()
	created := r.moment()
	s.Created = int64(created)
	s.Changed = int64(created + r.number())
}
