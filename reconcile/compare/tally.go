package compare

import (
	"cmp"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/match"
)

// How long money may take before it is a finding.
const (
	cardProcessing = times.Day
	// LongestProcessing is for debits, and methods that the provider does not name.
	LongestProcessing = 14 * times.Day
	HoldAge           = 5 * times.Day
	holdNotice        = 2 * times.Day // before a deadline that the provider states
)

// Tally is a group's money, summed in the currency of its orders.
type Tally struct {
	Currency reconcile.Currency
	Invalid  string

	// The shop's side.
	HasOrder            bool
	Worth               reconcile.Amount // of all orders
	Wanted              reconcile.Amount // of those not canceled or expired
	Collected, PaidBack reconcile.Amount
	uncollected         reconcile.Amount // of the price of orders that read as paid
	// What the shop shows as refunded on canceled or expired orders, and of the price of the others.
	paidBackOfAbandoned, paidBackOfWanted reconcile.Amount
	// refundedOrder is one of several that was asked about and is refunded in full; see forShipping.
	refundedOrder string
	// Whether any order is in that state.
	Paid, Unpaid, Abandoned bool
	awaitsCapture, disputed bool
	onHold                  bool
	// The status says so, and no column says how much.
	refundUnstated, partlyPaid bool
	mixedCurrencies            bool
	// FilledIn is what was added to the shop's net from the provider's figures; see fillIn.
	FilledIn reconcile.Amount

	// The providers' side.
	Captured, Refunded, Lost reconcile.Amount
	Contested                reconcile.Amount // in open disputes
	Unverified               reconcile.Amount
	holders                  int // payments that hold money
	billed                   int // those of them that a subscription billed
	OpenDispute              bool
	Unmeasured, Fragment     bool
	mayBePartial             bool // Captured may be too high
	// Unread is the part of Captured that is taken from the shop's word, because only a later refund or dispute was read.
	Unread reconcile.Amount
	// Money on its way, and money that has been on its way for too long.
	incoming, refunding          reconcile.Amount
	incomingCount                int
	lapsing, stuck, stuckRefunds reconcile.Amount
	// unreplaced is what a failed refund was to give back, and no later refund has.
	unreplaced   reconcile.Amount
	refundFailed bool

	// Elsewhere is provider minus shop in other currencies.
	Elsewhere                 reconcile.Sums
	heldElsewhere, paidAbroad bool
	refundingElsewhere        bool

	references references
	retry      retry
}

func (t *Tally) count(g *match.Group, now time.Time) {
	*t = Tally{Currency: mainCurrency(g), HasOrder: len(g.Orders) > 0}
	for i := range g.Orders {
		t.countOrder(&g.Orders[i])
	}
	for i := range g.Payments {
		t.countPayment(&g.Payments[i], now)
	}
	if t.refundFailed {
		t.unreplaced = unreplacedRefund(g.Payments, t.Currency)
	}
	if t.Fragment {
		t.Unread = t.Collected.Above(t.Captured)
		t.Captured = t.Captured.Add(t.Unread)
	}
	t.fillIn()
}

func mainCurrency(g *match.Group) reconcile.Currency {
	for i := range g.Orders {
		if c := g.Orders[i].Currency; c != "" {
			return c
		}
	}
	var last reconcile.Currency
	for _, p := range g.Relevant() {
		last = p.Currency
		if p.Net().Positive() {
			break
		}
	}
	return last
}

func (t *Tally) countOrder(o *reconcile.Order) {
	if o.Invalid != "" {
		t.Invalid = o.Invalid
		return
	}
	if o.Currency != t.Currency {
		t.mixedCurrencies = true
		t.Elsewhere.Add(o.Currency, o.Net().Neg())
		return
	}
	t.Worth = t.Worth.Add(o.Amount)
	t.Collected = t.Collected.Add(o.Collected())
	t.PaidBack = t.PaidBack.Add(o.PaidBack())
	if o.Status.Abandoned() {
		t.Abandoned = true
		t.paidBackOfAbandoned = t.paidBackOfAbandoned.Add(o.PaidBack())
		return
	}
	if o.PaidBack().Positive() {
		t.paidBackOfWanted = t.paidBackOfWanted.Add(refundedOfItsPrice(o))
	}
	t.Wanted = t.Wanted.Add(o.Amount)
	// Nothing is owed on a free order, whatever its status.
	owed := o.Amount.Positive()
	if o.Status.Paid() {
		t.Paid = t.Paid || owed
		t.uncollected = t.uncollected.Add(o.Amount.Above(o.Collected()))
	} else {
		t.Unpaid = t.Unpaid || owed
	}
	t.awaitsCapture = t.awaitsCapture || o.Status == reconcile.Authorized && owed
	t.onHold = t.onHold || o.Status == reconcile.PaidOnHold
	t.disputed = t.disputed || o.Status == reconcile.Disputed
	t.refundUnstated = t.refundUnstated || o.Status == reconcile.PartiallyRefunded && o.Refunded.IsZero()
	t.partlyPaid = t.partlyPaid || o.Status == reconcile.Underpaid && !o.HasCaptured
}

func (t *Tally) countPayment(p *reconcile.Payment, now time.Time) {
	if p.Invalid != "" {
		t.Invalid = p.Invalid
	}
	t.Fragment = t.Fragment || p.Fragment
	t.Unmeasured = t.Unmeasured || p.Unmeasured
	t.mayBePartial = t.mayBePartial || p.MayBePartial
	contested, open := p.Contested()
	t.OpenDispute = t.OpenDispute || open
	net := p.Net()
	underWay := p.Status == reconcile.Authorized || p.Status == reconcile.Pending
	if p.Currency != t.Currency {
		t.Elsewhere.Add(p.Currency, net)
		t.heldElsewhere = t.heldElsewhere || !net.IsZero() || underWay
		t.paidAbroad = t.paidAbroad || p.Captured.Positive()
		t.refundingElsewhere = t.refundingElsewhere || slices.ContainsFunc(p.Refunds, func(r reconcile.Refund) bool { return r.Status == reconcile.Pending })
		return
	}
	t.Captured = t.Captured.Add(p.Captured)
	t.Refunded = t.Refunded.Add(p.Refunded)
	t.Lost = t.Lost.Add(p.InDispute(reconcile.DisputeLost))
	t.Contested = t.Contested.Add(contested)
	if net.Positive() {
		t.holders++
		if p.Subscription != "" {
			t.billed++
		}
	}

	switch {
	case p.Unverified:
		t.Unverified = t.Unverified.Add(p.Amount)
	case p.Status == reconcile.Authorized && aboutToLapse(p, now):
		t.lapsing = t.lapsing.Add(p.Amount.Above(p.Captured))
	case p.Status == reconcile.Pending && overdue(p, p.LastChange(), now):
		t.stuck = t.stuck.Add(p.Amount)
	case underWay:
		t.incoming = t.incoming.Add(p.Amount.Above(p.Captured))
		t.incomingCount++
	}
	for _, refund := range p.Refunds {
		switch {
		case refund.Status == reconcile.Failed:
			t.refundFailed = true
		case refund.Status != reconcile.Pending:
		case overdue(p, times.Later(refund.At, p.CreatedAt), now):
			t.stuckRefunds = t.stuckRefunds.Add(refund.Amount)
		default:
			t.refunding = t.refunding.Add(refund.Amount)
		}
	}
}

func aboutToLapse(p *reconcile.Payment, now time.Time) bool {
	if p.CaptureBy.IsZero() {
		return now.Sub(p.LastChange()) >= HoldAge
	}
	return p.CaptureBy.Sub(now) <= holdNotice
}

func overdue(p *reconcile.Payment, since, now time.Time) bool {
	if p.Method == "card" {
		return now.Sub(since) > cardProcessing
	}
	return now.Sub(since) > LongestProcessing
}

// fillIn takes the provider's figure where the shop's status states a fact without its amount.
func (t *Tally) fillIn() {
	if !t.refundUnstated && !t.partlyPaid && !t.disputed && t.Refunded.IsZero() {
		return
	}
	before := t.ShopNet()
	if t.refundUnstated && t.refundedOfPrice().Exceeds(t.PaidBack) && t.Held().Positive() {
		t.PaidBack = t.refundedOfPrice()
		t.refundUnstated = false
	}
	if t.partlyPaid && t.Held().Positive() && t.Wanted.Exceeds(t.Held()) {
		t.Collected = t.Held().Add(t.PaidBack)
	}
	if t.disputed && t.Held() != t.ShopNet() {
		t.PaidBack = t.PaidBack.Add(t.Lost)
	}
	if !t.Paid && t.Refunded.Positive() && t.Held().IsZero() {
		t.PaidBack = t.Collected
	}
	t.FilledIn = t.ShopNet().Sub(before)
}

// Held is what the providers hold for the shop.
func (t *Tally) Held() reconcile.Amount { return t.Captured.Sub(t.Refunded).Sub(t.Lost) }

// ShopNet is what the shop believes it holds.
func (t *Tally) ShopNet() reconcile.Amount { return t.Collected.Sub(t.PaidBack) }

func (t *Tally) Difference() reconcile.Amount { return t.Held().Sub(t.ShopNet()) }

// Owed is what the buyer should have paid in the end: the price, less what the shop chose to give back.
// A refund of what the shop collected above the price, as after an order was edited down, does not lower it again.
func (t *Tally) Owed() reconcile.Amount {
	abovePrice := t.Collected.Min(t.Captured).Above(t.Worth)
	return t.Wanted.Above(t.PaidBack.Above(abovePrice))
}

// overpaid is what both sides show to be held above the price, as after an order was edited down.
func (t *Tally) overpaid() reconcile.Amount { return t.Held().Min(t.ShopNet()).Above(t.Worth) }

// overRefunded is what went back beyond all that was paid, which a bank does not prevent.
// Where no payment was read, the shop's word on what was paid must do.
func (t *Tally) overRefunded() reconcile.Amount {
	paid := cmp.Or(t.Captured, t.Collected)
	if paid.IsZero() || t.Unmeasured {
		return reconcile.Amount{}
	}
	return t.Refunded.Above(paid)
}

// shortfall is what both sides show to be lacking from orders that read as paid, as after an order was edited up.
// Nothing is lacking once all has gone back, or while the rest is on its way.
func (t *Tally) shortfall() reconcile.Amount {
	if t.uncollected.IsZero() || !t.ShopNet().Positive() {
		return reconcile.Amount{}
	}
	return t.uncollected.Min(t.Owed().Above(t.Held().Add(t.incoming)))
}

// NoMoney reports whether nothing was collected for orders that have a price.
func (t *Tally) NoMoney() bool { return t.Captured.IsZero() && t.Worth.Positive() }

// returnedSurplus is the refunds that only gave back what was taken beyond the price, such as a second charge.
func (t *Tally) returnedSurplus() reconcile.Amount {
	return t.Refunded.Min(t.Captured.Above(t.Worth)).Min(t.Captured.Above(t.Collected))
}

func (t *Tally) refundedOfPrice() reconcile.Amount { return t.Refunded.Sub(t.returnedSurplus()) }

// Waiting reports whether money is on its way.
func (t *Tally) Waiting() bool { return t.incomingCount > 0 || t.refunding.Positive() }

// MayBeUndone reports whether the money on its way could end a finding of the kind, or make it one of another kind.
// A paid order stays short of its price if too little is on its way.
func (t *Tally) MayBeUndone(kind reconcile.Kind) bool {
	if kind == reconcile.RefundNotSent && t.incoming.Positive() && t.nothingToRefundYet() {
		return true
	}
	arrived := t.Arrived()
	if kind == reconcile.PaidWithoutPayment && arrived.Kind() == reconcile.AmountMismatch && arrived.Owed().Exceeds(arrived.Held().Add(t.stuck).Add(t.lapsing)) {
		return false
	}
	return arrived.Kind() != kind
}

// nothingToRefundYet reports whether the providers hold no more than the buyer owes, so that a refund would have to come from money that is still to arrive.
func (t *Tally) nothingToRefundYet() bool {
	return t.HasOrder && !t.Unmeasured && !t.Held().Exceeds(t.Owed())
}

// Arrived is the tally once all money on its way has got there.
func (t Tally) Arrived() *Tally {
	t.Captured = t.Captured.Add(t.incoming)
	t.Refunded = t.Refunded.Add(t.refunding)
	t.holders += t.incomingCount
	t.incoming = reconcile.Amount{}
	t.refunding = reconcile.Amount{}
	t.incomingCount = 0
	t.fillIn()
	return &t
}
