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
	otherPayer    string // has another customer than a second payment, and together they hold too much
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

// roughLead allows for a payment that has a date and no time, in a zone that may be unknown.
const roughLead = 2 * times.Day

func compareReferences(g *match.Group, t *Tally, context *Context) references {
	r := references{strangeID: findStrangeID(g), otherCustomer: findOtherCustomer(g)}
	if r.otherCustomer == "" && t.holders > 1 && t.Held().Exceeds(t.Worth) {
		r.otherPayer = findOtherPayer(g)
	}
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

// paidTooEarly reports whether the payment was made before any of the orders existed, as when order numbers are used again.
func paidTooEarly(g *match.Group, t *Tally, p *reconcile.Payment, created time.Time, context *Context) bool {
	return beganTooEarly(g, t, p, created, context) || endedTooEarly(g, t, p, created, context) || openedForAnother(g, t, p, created, context)
}

// openedForAnother reports whether a checkout is older than an unpaid order that has a checkout of its own.
// Its age alone says nothing, since many shops open the checkout with the cart.
func openedForAnother(g *match.Group, t *Tally, p *reconcile.Payment, created time.Time, context *Context) bool {
	if !t.Unpaid || t.Paid || p.CreatedAt.IsZero() || context.account(p.Provider).RoughTimes || g.Stores(p) {
		return false
	}
	earliest := created.Add(-match.UsualLead)
	ordersOwn := func(other reconcile.Payment) bool { return other.CreatedAt.After(earliest) }
	return p.CreatedAt.Before(earliest) && slices.ContainsFunc(g.Payments, ordersOwn)
}

// beganTooEarly goes by when the buyer paid, however much later the money arrived.
func beganTooEarly(g *match.Group, t *Tally, p *reconcile.Payment, created time.Time, context *Context) bool {
	began := p.Began()
	if began.IsZero() || !began.Before(created) || g.Stores(p) {
		return false
	}
	lead := created.Sub(began)
	// The next step would complete an order or give money back, so the payment must be beyond doubt.
	wouldBeActedOn := t.Unpaid && !t.Paid || t.Held().Exceeds(t.Wanted)
	switch {
	case wouldBeActedOn && context.account(p.Provider).RoughTimes:
		return lead > roughLead
	case wouldBeActedOn:
		return lead > match.UsualLead
	}
	// A shop may create a paid order only when a debit settles. The time of that is lost once a refund or a dispute follows.
	reversed := p.Refunded.Positive() || len(p.Refunds)+len(p.Disputes) > 0
	arrivedAfterOrder := !reversed && p.LastChange().Sub(created) > match.UsualLead
	return arrivedAfterOrder && (lead > match.LongestLead || lead > paidLead && namesOrderID(g, p))
}

// endedTooEarly goes by the payment's last change, after which a shop has little reason to wait with its order.
func endedTooEarly(g *match.Group, t *Tally, p *reconcile.Payment, created time.Time, context *Context) bool {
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
		return lead > paidLead && namesOrderID(g, p)
	case !t.Unpaid:
		return false
	case context.account(p.Provider).RoughTimes:
		return lead > roughLead
	}
	return lead > unpaidLead
}

func namesOrderID(g *match.Group, p *reconcile.Payment) bool {
	return slices.ContainsFunc(g.Orders, func(o reconcile.Order) bool { return o.ID == p.OrderRef })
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

// findOtherPayer finds a payment whose customer is not that of another. It prefers one whose id no order stores.
func findOtherPayer(g *match.Group) string {
	var first *reconcile.Payment
	for i := range g.Payments {
		p := &g.Payments[i]
		switch {
		case !tookMoney(p) || !reconcile.IsKey(p.CustomerID):
		case first == nil:
			first = p
		case p.CustomerID == first.CustomerID:
		case g.Stores(first):
			return p.ID
		default:
			return first.ID
		}
	}
	return ""
}
