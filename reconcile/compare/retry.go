package compare

import (
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/match"
)

// retry describes unpaid orders that share one payment, which is too small for them all.
// A shop that keeps one payment for a cart, and makes an order for each try, leaves such orders behind.
type retry struct {
	found bool
	// price is set if the payment is exactly the price of one of the orders.
	price reconcile.Amount
	// order is the id of that one, if the payment names it and no other is newer.
	order string
}

func findRetry(g *match.Group, t *Tally) retry {
	if len(g.Orders) < 2 || t.Paid || !t.Collected.IsZero() {
		return retry{}
	}
	at := slices.IndexFunc(g.Payments, func(p reconcile.Payment) bool { return tookMoney(&p) })
	if at < 0 || t.holders > 1 {
		return retry{}
	}
	p, paid := &g.Payments[at], t.Held().Add(t.Unverified)
	if !t.Wanted.Exceeds(p.Amount) || !t.Wanted.Exceeds(paid) {
		return retry{}
	}
	unpaid := slices.DeleteFunc(slices.Clone(g.Orders), func(o reconcile.Order) bool { return o.Status.Abandoned() })
	isApart := func(o reconcile.Order) bool { return !names(p, &o) && !p.HasID(o.PaymentID) }
	if len(unpaid) < 2 || slices.ContainsFunc(unpaid, isApart) {
		return retry{}
	}
	r := retry{found: true}
	for _, o := range unpaid {
		if o.Amount != paid {
			continue
		}
		r.price = paid
		hasRival := slices.ContainsFunc(unpaid, func(other reconcile.Order) bool {
			return other.ID != o.ID && (names(p, &other) || other.CreatedAt.After(o.CreatedAt))
		})
		if names(p, &o) && !hasRival {
			r.order = o.ID
		}
	}
	return r
}

func names(p *reconcile.Payment, o *reconcile.Order) bool {
	return reconcile.IsKey(p.OrderRef) && (p.OrderRef == o.ID || p.OrderRef == o.Reference)
}

func (r retry) advice(kind reconcile.Kind) string {
	switch {
	case kind == reconcile.AmountMismatch:
		return "Move no money yet. The orders may be tries at one purchase. Find out which of them the buyer wants, and settle only the difference from that price."
	case r.order != "":
		return "Complete order " + r.order + " by hand, and no other. The buyer has paid its price, so move no money."
	}
	return "Move no money. Find out which order the payment is for, and complete only that one by hand."
}
