package compare

import (
	"maps"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/match"
)

// misplacedID is a payment's id on an order that is not paid, while all of the money is for other orders.
type misplacedID struct {
	order, payment string
	// named is set if the payment names that order all the same, so that it is unclear whose money it is.
	named bool
	// onlyNamed is set if the order does not store the id, and a paid order does.
	onlyNamed bool
}

func findMisplacedIDs(g *match.Group, t *Tally) (found []misplacedID) {
	unclearRetry := t.retry.found && t.retry.order == ""
	if len(g.Orders) < 2 || !t.Unpaid && !t.Abandoned || unclearRetry {
		return nil
	}
	var charged, priceOfPaid reconcile.Amount
	payments := map[string]*reconcile.Payment{}
	for i := range g.Payments {
		p := &g.Payments[i]
		if !p.Captured.Positive() || p.Currency != t.Currency {
			continue
		}
		charged = charged.Add(p.Amount)
		for _, id := range append([]string{p.ID}, p.AltIDs...) {
			payments[id] = p
		}
	}
	// Orders may share a payment that was made for them all.
	if !t.Worth.Exceeds(charged) {
		return nil
	}
	prices := map[string]reconcile.Amount{} // by id and by reference
	for i := range g.Orders {
		o := &g.Orders[i]
		prices[o.ID] = o.Amount
		if reconcile.IsKey(o.Reference) {
			prices[o.Reference] = o.Amount
		}
		if o.Status.Paid() {
			priceOfPaid = priceOfPaid.Add(o.Amount)
		}
	}
	for row := range g.AllRows {
		p := payments[row.PaymentID]
		if p == nil || row.Status.Paid() || row.Collected().Positive() || !row.Amount.Positive() {
			continue
		}
		named := names(p, row)
		allForAnother := !named && !t.Captured.Exceeds(prices[p.OrderRef])
		if allForAnother || t.Captured == priceOfPaid {
			found = append(found, misplacedID{order: row.ID, payment: p.ID, named: named})
		}
	}
	if len(found) == 0 && t.Captured == priceOfPaid {
		return findNamedAndWaiting(g)
	}
	return found
}

// findNamedAndWaiting finds an order that still waits for a payment that names it, while a paid order stores that payment's id.
// If the shop has the named order as failed or canceled, the paid one is its retry.
func findNamedAndWaiting(g *match.Group) []misplacedID {
	for i := range g.Payments {
		p := &g.Payments[i]
		named := slices.IndexFunc(g.Orders, func(o reconcile.Order) bool { return o.ID == p.OrderRef })
		if named < 0 || !tookMoney(p) || !g.Stores(p) {
			continue
		}
		o := &g.Orders[named]
		if holdsNothing(o) && o.Amount.Positive() && o.Status != reconcile.Failed && !o.Status.Abandoned() {
			return []misplacedID{{order: o.ID, payment: p.ID, named: true, onlyNamed: true}}
		}
	}
	return nil
}

func holdsNothing(o *reconcile.Order) bool {
	return !o.Status.Paid() && o.Status != reconcile.Underpaid && o.Collected().IsZero()
}

// unpaidSharers are the orders without money that share a reference or a payment with a paid one, while all of the money is for the paid orders.
// A buyer who checks out one cart twice leaves such an order behind.
func (c *Comparison) unpaidSharers() map[string]bool {
	g, t := &c.Group, &c.Tally
	sharers := map[string]bool{}
	if len(g.Orders) < 2 || !t.Paid || t.Kind() != "" || t.Waiting() {
		return sharers
	}
	for i := range g.Orders {
		o := &g.Orders[i]
		named := slices.ContainsFunc(g.Payments, func(p reconcile.Payment) bool {
			return p.Captured.Positive() && (p.OrderRef == o.ID || p.HasID(o.PaymentID))
		})
		// It may have had a payment of its own, which has gone back.
		wasCharged := named && t.Captured.Exceeds(t.Collected)
		if holdsNothing(o) && !wasCharged {
			sharers[o.ID] = true
		}
	}
	return sharers
}

// About narrows a group to what support asked for by the keys.
func (c *Comparison) About(keys []string, context *Context) *Comparison {
	return c.withoutStrangers(keys, context).forShipping(keys)
}

// withoutStrangers lets an order that only has another's payment id or reference stand alone and without money,
// and the other orders without it. Any other group is returned whole.
func (c *Comparison) withoutStrangers(keys []string, context *Context) *Comparison {
	g := &c.Group
	sharers := c.unpaidSharers()
	apart := maps.Clone(sharers)
	for _, m := range findMisplacedIDs(g, &c.Tally) {
		if m.named {
			return c
		}
		apart[m.order] = true
	}
	if len(apart) == 0 {
		return c
	}
	asked := slices.IndexFunc(g.Orders, func(o reconcile.Order) bool { return slices.Contains(keys, o.ID) })
	if asked < 0 {
		asked = slices.IndexFunc(g.Orders, func(o reconcile.Order) bool { return slices.Contains(keys, o.Reference) })
	}
	isPaidOrders := slices.ContainsFunc(g.Orders, func(o reconcile.Order) bool { return o.Status.Paid() && slices.Contains(keys, o.Reference) })
	if asked >= 0 && !slices.Contains(keys, g.Orders[asked].ID) && sharers[g.Orders[asked].ID] && isPaidOrders {
		// The reference is the paid order's too.
		asked = -1
	}
	part := &Comparison{}
	if asked >= 0 && apart[g.Orders[asked].ID] {
		part.Group.Orders = g.Orders[asked : asked+1]
	} else {
		isApart := func(o reconcile.Order) bool { return apart[o.ID] }
		part.Group = *g
		part.Group.Orders = slices.DeleteFunc(slices.Clone(g.Orders), isApart)
		part.Group.Rows = slices.DeleteFunc(slices.Clone(g.Rows), isApart)
	}
	part.Count(context)
	return part
}
