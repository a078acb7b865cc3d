package compare

import (
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/match"
)

// references is what disagrees apart from money. Unless it says otherwise, each text is the id of a payment.
type references struct {
	strangeID     string // that an order stores, although it is not the order's payment
	otherCustomer string
	paidTooEarly  string
	otherAccount  string // the name of the account that has the money
	rivalOrder    string // the id of an order outside the group that the payment may just as well be for
	misplaced     misplacedID

	// earlierPayment holds earlierHeld for earlierOrder, which is none of the group's.
	earlierPayment, earlierOrder string
	earlierHeld                  reconcile.Amount
	// mayBeOwn is set if earlierOrder may be one of the group's after all, with another created_at.
	mayBeOwn bool
}

// unpaidLead allows for two clocks, and for times in whole seconds. A payment that ended longer before an unpaid order,
// which does not store its id, may be that of an earlier order with the same number.
const unpaidLead = 5 * time.Second

// paidLead allows for a shop that creates its order from the payment's notification, which providers retry for three days.
// It holds for a paid order that only its id ties to the payment.
const paidLead = 4 * times.Day

func compareReferences(g *match.Group, t *Tally, context *Context) references {
	r := references{strangeID: findStrangeID(g), otherCustomer: findOtherCustomer(g)}
	if misplaced := findMisplacedIDs(g, t); len(misplaced) > 0 {
		r.misplaced = misplaced[0]
	}
	created, _ := g.Life()
	for i := range g.Payments {
		p := &g.Payments[i]
		if !tookMoney(p) {
			continue
		}
		if r.paidTooEarly == "" && paidTooEarly(g, t, p, created, context) {
			r.paidTooEarly = p.ID
		}
		if paidToOtherAccount(g, p, context) {
			r.otherAccount = p.Provider
		}
		if context.EarlierOrder == nil || p.Currency != t.Currency {
			continue
		}
		if id := context.EarlierOrder(g, p, t.claimsAll()); id != "" && (r.earlierOrder == "" || p.ID < r.earlierPayment) {
			r.earlierPayment = p.ID
			r.earlierOrder = id
			r.earlierHeld = p.Net()
		}
	}
	r.mayBeOwn = r.earlierOrder != "" && mayBeOwn(g, t, earlierPayments(g, t, context))
	return r
}

func tookMoney(p *reconcile.Payment) bool { return p.Net().Positive() || p.Unverified }

// paidTooEarly reports whether the payment ended before any of the orders existed, as when order numbers are used again.
func paidTooEarly(g *match.Group, t *Tally, p *reconcile.Payment, created time.Time, context *Context) bool {
	ended := p.LastChange()
	if ended.IsZero() || !ended.Before(created) {
		return false
	}
	lead := created.Sub(ended)
	switch {
	case lead > match.LongestLead:
		return true
	case g.Stores(p):
		return false
	case t.Paid:
		return lead > paidLead && slices.ContainsFunc(g.Orders, func(o reconcile.Order) bool { return o.ID == p.OrderRef })
	case !t.Unpaid:
		return false
	case context.account(p.Provider).RoughTimes:
		return lead > 2*times.Day
	}
	return lead > unpaidLead
}

// paidToOtherAccount reports whether the orders name only other accounts, and one at the company that has the payment.
func paidToOtherAccount(g *match.Group, p *reconcile.Payment, context *Context) bool {
	namesSibling := false
	for row := range g.AllRows {
		if row.Provider == "" || row.Provider == p.Provider {
			return false
		}
		namesSibling = namesSibling || slices.Contains(context.account(p.Provider).Siblings, row.Provider)
	}
	return namesSibling
}

func findStrangeID(g *match.Group) string {
	if len(g.Orders) > 1 || len(g.Rows) > 0 {
		return findStrangeIDAmongRows(g)
	}
	id := g.Orders[0].PaymentID
	for i := range g.Payments {
		if g.Payments[i].HasID(id) {
			return ""
		}
	}
	if reconcile.IsKey(id) {
		return id
	}
	return ""
}

func findStrangeIDAmongRows(g *match.Group) string {
	refOf := map[string]string{}
	paidFor := map[string]bool{}
	for _, p := range g.Payments {
		for _, id := range append([]string{p.ID}, p.AltIDs...) {
			refOf[id] = p.OrderRef
		}
		if reconcile.IsKey(p.OrderRef) && p.Captured.Positive() {
			paidFor[p.OrderRef] = true
		}
	}
	// An order with several rows stores its attempts, and one true id among them is enough.
	sound := map[string]bool{}
	strange := map[string]string{}
	for row := range g.AllRows {
		ref, known := refOf[row.PaymentID]
		// Orders may share a payment, but not while one of them was paid by another that names it.
		namesAnother := len(g.Orders) > 1 && reconcile.IsKey(ref) && ref != row.ID && ref != row.Reference
		hasOwn := paidFor[row.ID] || paidFor[row.Reference]
		if known && (!namesAnother || !hasOwn) {
			sound[row.ID] = true
		} else if reconcile.IsKey(row.PaymentID) {
			strange[row.ID] = max(strange[row.ID], row.PaymentID)
		}
	}
	for i := range g.Orders {
		if id := g.Orders[i].ID; strange[id] != "" && !sound[id] {
			return strange[id]
		}
	}
	return ""
}

// findOtherCustomer finds a payment by someone who placed none of the orders.
func findOtherCustomer(g *match.Group) string {
	var buffer [4]string
	customers := buffer[:0]
	for i := range g.Orders {
		if id := g.Orders[i].CustomerID; reconcile.IsKey(id) {
			customers = append(customers, id)
		}
	}
	if len(customers) == 0 {
		return ""
	}
	slices.Sort(customers)
	for i := range g.Payments {
		p := &g.Payments[i]
		if _, same := slices.BinarySearch(customers, p.CustomerID); !same && tookMoney(p) && reconcile.IsKey(p.CustomerID) {
			return p.ID
		}
	}
	return ""
}
