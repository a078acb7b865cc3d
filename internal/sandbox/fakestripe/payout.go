package fakestripe

import (
	"strings"
	"time"
)

// DisputeFee is kept for each chargeback.
const DisputeFee = 1500

// Fee is what Stripe keeps of a charge: 1.5% and 25 cents.
func Fee(amount int64) int64 { return amount*15/1000 + 25 }

// Payout is a transfer to the bank. It is in transit until Arrive or Fail.
type Payout struct {
	steps  *Payment // is never paid
	object *payout
	// own takes the payout out of the balance.
	own *movement
}

type payout struct {
	header
	Livemode       bool     `json:"livemode"`
	Amount         int64    `json:"amount"`
	Currency       string   `json:"currency"`
	ArrivalDate    int64    `json:"arrival_date"`
	Automatic      bool     `json:"automatic"`
	Status         string   `json:"status"`
	Reconciliation string   `json:"reconciliation_status"`
	FailureCode    nullable `json:"failure_code"`
	Original       nullable `json:"original_payout"`
	Trace          struct {
		Status string   `json:"status"`
		Value  nullable `json:"value"`
	} `json:"trace_id"`

	reversedBy *payout
}

// PayOut sends all that was collected before the time and not yet paid out, less refunds, disputes and fees.
// Its items can be listed from Reconcile on.
func (a *Account) PayOut(at time.Time, currency string) *Payout {
	o := a.ManualPayout(at, 0, currency)
	return o.step(at, func(p *payout) {
		p.Automatic, p.Reconciliation = true, "in_progress"
		for _, of := range []kind{kindCharge, kindRefund, kindDispute} {
			for _, source := range a.lists[of].between(0, at.Unix()-1) {
				if h := source.head(); !h.paidOut && h.payment.settledIn() == p.Currency {
					h.paidOut = o.carry(source)
				}
			}
		}
	})
}

// ManualPayout sends an amount of the shop's choice, which Stripe cannot itemize.
func (a *Account) ManualPayout(at time.Time, amount int64, currency string) *Payout {
	o := &Payout{steps: a.newPayment(0, currency, nil)}
	o.steps.step(at, func() {
		o.object = &payout{
			header: o.steps.newHeader(kindPayout, "po"), Livemode: a.key.live, Amount: amount, Currency: o.steps.sale.Currency,
			ArrivalDate: at.Add(24 * time.Hour).Unix(), Status: "in_transit", Reconciliation: "not_applicable",
		}
		o.object.Trace.Status = "pending"
		a.add(o.object)
		o.own = o.steps.bookOther(o.object, "payout", "payout", -amount)
	})
	return o
}

func (o *Payout) ID() string { return o.object.ID }

// Amount is what the bank receives.
func (o *Payout) Amount() int64 { return o.object.Amount }

// BankReference is its trace id, which Stripe shows once it has arrived.
func (o *Payout) BankReference() string { return strings.ToUpper(strings.TrimPrefix(o.ID(), "po_")) }

// Adjust adds an item that belongs to no payment, in a reporting category such as fee or risk_reserved_funds.
func (o *Payout) Adjust(category string, amount int64) *Payout {
	return o.step(time.Unix(o.object.Created, 0), func(*payout) { o.take(o.steps.bookOther(nil, "adjustment", category, amount)) })
}

// Withhold lowers the amount with no item to show for it.
func (o *Payout) Withhold(amount int64) *Payout {
	return o.step(time.Time{}, func(p *payout) { p.Amount -= amount })
}

// Reconcile makes the items of an automatic payout available. As at Stripe, the payout itself is one of them.
func (o *Payout) Reconcile(at time.Time) *Payout {
	return o.step(at, func(p *payout) {
		require(p.Reconciliation == "in_progress", "only an automatic payout is reconciled, and only once")
		o.own.payout = p
		p.Reconciliation = "completed"
	}, "payout.reconciliation_completed")
}

// Arrive marks it paid.
func (o *Payout) Arrive(at time.Time) *Payout {
	return o.step(at, func(p *payout) {
		p.Status, p.ArrivalDate, p.Trace.Status, p.Trace.Value = "paid", at.Unix(), "supported", nullable(o.BankReference())
	}, "payout.paid")
}

// Fail has the bank return it, even if it had arrived.
func (o *Payout) Fail(at time.Time) *Payout {
	return o.step(at, func(p *payout) {
		p.Status, p.FailureCode = "failed", "account_closed"
		o.steps.bookOther(p, "payout_failure", "payout_reversal", p.Amount)
	}, "payout.failed")
}

// Reverse draws the money back from the bank by another payout, which it returns.
func (o *Payout) Reverse(at time.Time) *Payout {
	reversal := o.steps.account.ManualPayout(at, -o.Amount(), o.object.Currency)
	reversal.step(at, func(p *payout) { p.Original, o.object.reversedBy = nullable(o.ID()), p })
	return reversal
}

func (o *Payout) step(at time.Time, change func(*payout), eventTypes ...string) *Payout {
	o.steps.step(at, func() {
		change(o.object)
		o.own.Amount, o.own.Net = -o.object.Amount, -o.object.Amount
		changed(o.object, eventTypes...)
	})
	return o
}

// carry adds the source's items, and reports whether it has any.
func (o *Payout) carry(source object) bool {
	switch s := source.(type) {
	case *charge:
		if s.Status != "succeeded" || !s.Captured {
			return false
		}
		o.take(s.booked...)
	case *refund:
		if s.Status != "succeeded" || s.moved == nil || s.moved.Category != "refund" {
			return false
		}
		o.take(s.moved)
	case *dispute:
		o.take(s.booked...)
	}
	return true
}

func (o *Payout) take(movements ...*movement) {
	for _, m := range movements {
		m.payout = o.object
		o.object.Amount += m.Net
	}
}

// book adds what the latest charge has just collected to the balance.
func (p *Payment) book(amount int64) {
	amount = p.settle(amount)
	c := p.charge
	_, id, _ := strings.Cut(c.ID, "_")
	_, chargeType, _ := p.names()
	m := &movement{
		header: header{ID: "txn_" + id, Object: kindMovement, Created: p.now.Unix(), serial: c.serial}, source: c,
		Amount: amount, Fee: Fee(amount), Net: amount - Fee(amount), Currency: p.settledIn(),
		AvailableOn: p.now.Unix(), BalanceType: "payments", Category: "charge", Status: "available", Type: chargeType,
	}
	if c.moved == nil {
		c.moved = m // The charge names only its first.
	} else {
		m.header = p.newHeader(kindMovement, "txn")
	}
	c.booked = append(c.booked, m)
	p.account.add(m)
}

// names are the prefix of a refund's id and the types of the balance transactions, which differ for what is not a card.
func (p *Payment) names() (refundPrefix, chargeType, refundType string) {
	if p.method == "card" {
		return "re", "charge", "refund"
	}
	return "pyr", "payment", "payment_refund"
}

func (p *payout) appendLinks(out []byte, server *Server, expand expansion) []byte {
	return server.link(append(out, `,"reversed_by":`...), present(p.reversedBy), expand["reversed_by"])
}

func (m *movement) appendLinks(out []byte, server *Server, expand expansion) []byte {
	return server.link(append(out, `,"source":`...), m.source, expand["source"])
}

func (p *payout) field(string) string { return p.Status }

func (m *movement) field(name string) string {
	switch {
	case name == "type":
		return m.Type
	case m.payout != nil && m.payout.Reconciliation == "completed":
		return m.payout.ID
	}
	return ""
}
