package reconcile

import "time"

const day = 24 * time.Hour

// How long money may take before it is a finding.
const (
	cardProcessing  = day
	otherProcessing = 14 * day // debits, and methods that the provider does not name
	holdAge         = 5 * day
	holdNotice      = 2 * day // before a deadline that the provider states
)

// tally is a group's money, summed in the currency of its orders.
type tally struct {
	currency Currency
	invalid  string

	// The shop's side.
	hasOrder                   bool
	worth                      Amount // of all orders
	wanted                     Amount // of those not canceled or expired
	collected, paidBack        Amount
	paid, unpaid, abandoned    bool
	awaitsCapture, disputed    bool
	refundUnstated, partlyPaid bool // the status says so, and no column says how much
	mixedCurrencies            bool
	// filledIn is what fillIn added to the shop's net.
	filledIn Amount

	// The providers' side.
	captured, refunded, lost Amount
	contested                Amount // in open disputes
	unverified               Amount
	holders                  int // payments that hold money
	billed                   int // those of them that a subscription billed
	openDispute              bool
	unmeasured, fragment     bool
	// Money on its way, and money that has been on its way for too long.
	incoming, refunding          Amount
	incomingCount                int
	lapsing, stuck, stuckRefunds Amount

	// elsewhere is provider minus shop in other currencies.
	elsewhere                 Sums
	heldElsewhere, paidAbroad bool

	// What disagrees apart from money.
	strangeID, otherCustomer, paidTooEarly string
}

func (t *tally) count(g *group, now time.Time) {
	*t = tally{currency: g.mainCurrency(), hasOrder: len(g.orders) > 0}
	for i := range g.orders {
		t.countOrder(&g.orders[i])
	}
	for i := range g.payments {
		t.countPayment(&g.payments[i], now)
	}
	t.fillIn()
	if t.hasOrder && (t.captured.Positive() || t.unverified.Positive()) {
		t.strangeID = g.findStrangeID()
		t.otherCustomer = g.findOtherCustomer()
		t.paidTooEarly = g.findEarlyPayment()
	}
}

func (g *group) mainCurrency() Currency {
	for i := range g.orders {
		if c := g.orders[i].Currency; c != "" {
			return c
		}
	}
	var last Currency
	for _, p := range g.telling() {
		last = p.Currency
		if p.Net().Positive() {
			break
		}
	}
	return last
}

func (t *tally) countOrder(o *Order) {
	if o.Invalid != "" {
		t.invalid = o.Invalid
		return
	}
	if o.Currency != t.currency {
		t.mixedCurrencies = true
		t.elsewhere.Add(o.Currency, o.Net().Neg())
		return
	}
	t.worth, t.collected, t.paidBack = t.worth.Add(o.Amount), t.collected.Add(o.Collected()), t.paidBack.Add(o.PaidBack())
	if o.Status.Abandoned() {
		t.abandoned = true
		return
	}
	t.wanted = t.wanted.Add(o.Amount)
	// Nothing is owed on a free order, whatever its status.
	if owed := o.Amount.Positive(); o.Status.Paid() {
		t.paid = t.paid || owed
	} else {
		t.unpaid = t.unpaid || owed
	}
	t.awaitsCapture = t.awaitsCapture || o.Status == Authorized && o.Amount.Positive()
	t.disputed = t.disputed || o.Status == Disputed
	t.refundUnstated = t.refundUnstated || o.Status == PartiallyRefunded && o.Refunded.IsZero()
	t.partlyPaid = t.partlyPaid || o.Status == Underpaid && !o.HasCaptured
}

func (t *tally) countPayment(p *Payment, now time.Time) {
	if p.Invalid != "" {
		t.invalid = p.Invalid
	}
	t.fragment, t.unmeasured = t.fragment || p.Fragment, t.unmeasured || p.Unmeasured
	contested, open := p.contested()
	t.openDispute = t.openDispute || open
	net := p.Net()
	if p.Currency != t.currency {
		t.elsewhere.Add(p.Currency, net)
		t.heldElsewhere = t.heldElsewhere || !net.IsZero() || p.Status == Authorized || p.Status == Pending
		t.paidAbroad = t.paidAbroad || p.Captured.Positive()
		return
	}
	t.captured, t.refunded = t.captured.Add(p.Captured), t.refunded.Add(p.Refunded)
	t.lost, t.contested = t.lost.Add(p.disputed(DisputeLost)), t.contested.Add(contested)
	if net.Positive() {
		t.holders = t.holders + 1
		t.billed = t.billed + int(bit(p.Subscription != "", 1))
	}

	switch {
	case p.Unverified:
		t.unverified = t.unverified.Add(p.Amount)
	case p.Status == Authorized && p.aboutToLapse(now):
		t.lapsing = t.lapsing.Add(excess(p.Amount, p.Captured))
	case p.Status == Pending && p.overdue(p.lastChange(), now):
		t.stuck = t.stuck.Add(p.Amount)
	case p.Status == Authorized || p.Status == Pending:
		t.incoming = t.incoming.Add(excess(p.Amount, p.Captured))
		t.incomingCount = t.incomingCount + 1
	}
	for _, refund := range p.Refunds {
		switch {
		case refund.Status != Pending:
		case p.overdue(later(refund.At, p.CreatedAt), now):
			t.stuckRefunds = t.stuckRefunds.Add(refund.Amount)
		default:
			t.refunding = t.refunding.Add(refund.Amount)
		}
	}
}

// contested is the money in open disputes. A file that only has the status disputes the whole payment.
func (p *Payment) contested() (sum Amount, open bool) {
	if p.Status == Disputed && len(p.Disputes) == 0 {
		return p.Net(), true
	}
	for i := range p.Disputes {
		open = open || p.Disputes[i].State == DisputeOpen
	}
	return p.disputed(DisputeOpen), open
}

func (p *Payment) aboutToLapse(now time.Time) bool {
	if p.CaptureBy.IsZero() {
		return now.Sub(p.lastChange()) >= holdAge
	}
	return p.CaptureBy.Sub(now) <= holdNotice
}

func (p *Payment) overdue(since, now time.Time) bool {
	if p.Method == "card" {
		return now.Sub(since) > cardProcessing
	}
	return now.Sub(since) > otherProcessing
}

// fillIn takes the provider's figure where the shop's status states a fact without its amount.
func (t *tally) fillIn() {
	before := t.shopNet()
	if refunded := t.refundedOfPrice(); t.refundUnstated && refunded.Exceeds(t.paidBack) && t.held().Positive() {
		t.paidBack, t.refundUnstated = refunded, false
	}
	if t.partlyPaid && t.held().Positive() && t.wanted.Exceeds(t.held()) {
		t.collected = t.held().Add(t.paidBack)
	}
	if t.disputed && t.held() != t.shopNet() {
		t.paidBack = t.paidBack.Add(t.lost)
	}
	if !t.paid && t.refunded.Positive() && t.held().IsZero() {
		t.paidBack = t.collected
	}
	t.filledIn = t.shopNet().Sub(before)
}

func (t *tally) held() Amount       { return t.captured.Sub(t.refunded).Sub(t.lost) }
func (t *tally) shopNet() Amount    { return t.collected.Sub(t.paidBack) }
func (t *tally) difference() Amount { return t.held().Sub(t.shopNet()) }

// returnedSurplus is the refunds that only gave back what was taken beyond the price, such as a second charge.
func (t *tally) returnedSurplus() Amount {
	return smaller(t.refunded, smaller(excess(t.captured, t.worth), excess(t.captured, t.collected)))
}

func (t *tally) refundedOfPrice() Amount { return t.refunded.Sub(t.returnedSurplus()) }

// waiting reports whether money is on its way.
func (t *tally) waiting() bool { return t.incomingCount > 0 || t.refunding.Positive() }

// arrived is the tally once all money on its way has got there.
func (t tally) arrived() *tally {
	t.captured, t.refunded, t.holders = t.captured.Add(t.incoming), t.refunded.Add(t.refunding), t.holders+t.incomingCount
	t.incoming = Amount{}
	t.refunding = Amount{}
	t.incomingCount = 0
	t.fillIn()
	return &t
}
