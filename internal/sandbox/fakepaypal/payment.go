package fakepaypal

import (
	"cmp"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

// Purchase is what a buyer pays for.
type Purchase struct {
	At               time.Time
	Amount, Currency string // the amount as PayPal writes it: 19.99
	Invoice, Custom  string
	Code             string // the event code; T0006 if blank
	// Status is that of the capture: COMPLETED if blank, PENDING or DECLINED.
	Status string
	API    API
}

// API is the generation of PayPal's interface that took a payment.
type API int

const (
	Orders  API = iota // v2: a checkout with captures
	Sales              // v1: a sale, which can also be read as a capture
	Classic            // only in the ledger, and with no webhook event
)

// checkout is what PayPal calls an order.
type checkout struct {
	Purchase
	id            string
	authorization *Authorization
	captures      []*Capture
}

func (a *Account) newCheckout(p Purchase) *checkout {
	c := &checkout{Purchase: p}
	if p.API == Orders {
		c.id = a.newID()
		a.objects["/v2/checkout/orders/"+c.id] = c.render
	}
	return c
}

func (c *checkout) render() object {
	var authorizations, captures, refunds []object
	if c.authorization != nil {
		authorizations = append(authorizations, c.authorization.render())
	}
	for _, capture := range c.captures {
		captures = append(captures, capture.render())
		for _, refund := range capture.refunds {
			refunds = append(refunds, refund.render())
		}
	}
	return object{"id": c.id, "status": "COMPLETED", "purchase_units": []object{withoutBlanks(object{
		"invoice_id": c.Invoice, "custom_id": c.Custom, "amount": money(c.Amount, c.Currency),
		"payments": object{"authorizations": authorizations, "captures": captures, "refunds": refunds},
	})}}
}

// related adds what an object has when it is read by itself.
func (c *checkout) related(render func() object) func() object {
	return func() object {
		o, ids := render(), object{"order_id": c.id}
		if c.authorization != nil && o["id"] != c.authorization.ID {
			ids["authorization_id"] = c.authorization.ID
		}
		o["supplementary_data"] = object{"related_ids": withoutBlanks(ids)}
		return o
	}
}

// resource has the fields that captures, authorizations and refunds share.
func (r *row) resource(status string, updated time.Time) object {
	return withoutBlanks(object{
		"id": r.id, "status": status, "amount": money(strings.TrimPrefix(r.amount, "-"), r.currency),
		"invoice_id": r.invoice, "custom_id": r.custom, "create_time": stamp(r.created), "update_time": stamp(updated),
	})
}

var rowStatuses = map[string]string{"COMPLETED": "S", "PENDING": "P", "DECLINED": "D", "FAILED": "D"}

type Capture struct {
	ID, CheckoutID string

	account  *Account
	checkout *checkout
	row      *row
	status   string
	held     bool // for a dispute
	updated  time.Time
	refunds  []*Refund
	returned decimal.Decimal
}

// Pay makes a checkout and captures it.
func (a *Account) Pay(p Purchase) *Capture {
	defer a.lock()()
	return a.capture(a.newCheckout(p), p.At, p.Amount, "")
}

func (a *Account) capture(from *checkout, at time.Time, amount, parent string) *Capture {
	c := &Capture{ID: a.newID(), CheckoutID: from.id, account: a, checkout: from}
	c.row = a.book(row{
		id: c.ID, parent: parent, code: cmp.Or(from.Code, "T0006"), amount: amount, currency: from.Currency,
		invoice: from.Invoice, custom: from.Custom, created: at,
	})
	from.captures = append(from.captures, c)
	if from.API != Classic {
		a.objects["/v2/payments/captures/"+c.ID] = from.related(c.render)
	}
	if from.API == Sales {
		a.objects["/v1/payments/sale/"+c.ID] = c.renderSale
	}
	c.become(at, cmp.Or(from.Status, "COMPLETED"))
	return c
}

// Settle ends a pending capture as COMPLETED or DECLINED.
func (c *Capture) Settle(at time.Time, status string) {
	defer c.account.lock()()
	c.become(at, status)
}

func (c *Capture) become(at time.Time, status string) {
	c.status, c.updated, c.row.status, c.row.updated = status, at, rowStatuses[status], at
	switch c.checkout.API {
	case Orders:
		c.account.raise(at, "PAYMENT.CAPTURE."+status, c.checkout.related(c.render)())
	case Sales:
		c.account.raise(at, "PAYMENT.SALE."+status, c.renderSale())
	case Classic:
	}
}

func (c *Capture) render() object {
	o := c.row.resource(c.status, c.updated)
	if c.held {
		o["status"], o["status_details"] = "PENDING", object{"reason": "BUYER_COMPLAINT"}
	}
	return o
}

func (c *Capture) renderSale() object {
	return withoutBlanks(object{
		"id": c.ID, "state": strings.ToLower(c.status), "amount": object{"total": c.row.amount, "currency": c.row.currency},
		"invoice_number": c.row.invoice, "custom": c.row.custom, "billing_agreement_id": c.row.parent,
		"create_time": stamp(c.row.created), "update_time": stamp(c.updated),
	})
}

// bookChild adds a row that refers to the capture.
func (c *Capture) bookChild(at time.Time, code, amount string) *row {
	return c.account.book(row{
		id: c.account.newID(), parent: c.ID, code: code, status: "S", amount: amount, currency: c.row.currency,
		invoice: c.row.invoice, custom: c.row.custom, created: at,
	})
}

func (c *Capture) giveBack(at time.Time, amount string) {
	c.returned, c.status, c.row.status, c.updated = c.returned.Add(decimal.RequireFromString(amount)), "PARTIALLY_REFUNDED", "F", at
	if c.returned.Equal(decimal.RequireFromString(c.row.amount)) {
		c.status, c.row.status = "REFUNDED", "V"
	}
}

// Reverse takes the whole amount back without a dispute, as when the buyer's bank returns a debit.
func (c *Capture) Reverse(at time.Time) {
	defer c.account.lock()()
	c.bookChild(at, "T1106", "-"+c.row.amount)
	c.giveBack(at, c.row.amount)
}

// Adjust adds a row about the capture that changes nothing else. A debit has a negative amount.
func (c *Capture) Adjust(at time.Time, code, amount string) *Capture {
	defer c.account.lock()()
	c.bookChild(at, code, amount)
	return c
}

type Refund struct {
	capture *Capture
	row     *row
	status  string
}

// StartRefund leaves a refund pending.
func (c *Capture) StartRefund(at time.Time, amount string) *Refund {
	defer c.account.lock()()
	r := &Refund{c, c.bookChild(at, "T1107", "-"+amount), "PENDING"}
	r.row.status, c.refunds = "P", append(c.refunds, r)
	return r
}

func (c *Capture) Refund(at time.Time, amount string) {
	c.StartRefund(at, amount).Settle(at, "COMPLETED")
}

// Settle ends a pending refund as COMPLETED or FAILED.
func (r *Refund) Settle(at time.Time, status string) {
	defer r.capture.account.lock()()
	r.status, r.row.status, r.row.updated = status, rowStatuses[status], at
	if status == "COMPLETED" {
		r.capture.giveBack(at, r.row.amount[1:])
	}
}

func (r *Refund) render() object {
	o := r.row.resource(r.status, r.row.updated)
	o["links"] = []object{link("up", "/v2/payments/captures/"+r.capture.ID)}
	return o
}

type Authorization struct {
	ID string

	account  *Account
	checkout *checkout
	row      *row
	status   string
}

// Authorize makes a checkout and holds its amount.
func (a *Account) Authorize(p Purchase) *Authorization {
	defer a.lock()()
	hold := &Authorization{ID: a.newID(), account: a, checkout: a.newCheckout(p), status: "CREATED"}
	hold.row = a.book(row{id: hold.ID, code: "T1300", status: "P", amount: p.Amount, currency: p.Currency, invoice: p.Invoice, custom: p.Custom, created: p.At})
	hold.checkout.authorization, a.objects["/v2/payments/authorizations/"+hold.ID] = hold, hold.checkout.related(hold.render)
	return hold
}

// Capture is final: it releases the rest.
func (h *Authorization) Capture(at time.Time, amount string) *Capture {
	defer h.account.lock()()
	h.status, h.row.status, h.row.updated = "CAPTURED", "S", at
	return h.account.capture(h.checkout, at, amount, h.ID)
}

func (h *Authorization) render() object {
	o := h.row.resource(h.status, h.row.updated)
	o["expiration_time"] = stamp(h.row.created.Add(29 * day))
	return o
}
